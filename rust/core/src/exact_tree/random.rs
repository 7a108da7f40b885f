//! A completely random tree.

use std::hint::select_unpredictable;

use super::grow::{Choice, Node, grow};
use super::rows::{Rows, between, levels};
use super::tree::Tree;
use super::uniform::Uniform;
use crate::{Result, Stop};

/// Sorting a column costs about as much as this many passes over it.
const FEW_SPLITS: usize = 16;

/// Splits at a random point in the range of a random column, until the leaves are pure.
///
/// A threshold lies halfway between the two values around that point: those of its column or, if
/// `shared`, of the whole table.
///
/// # Errors
/// On `stop`.
pub fn completely_random_tree(
    table: Rows,
    shared: bool,
    mut uniform: Uniform,
    stop: &Stop,
) -> Result<Tree> {
    let choose = |node: Node| {
        let feature = node.varying[uniform.below(node.varying.len())] as usize;
        let (mut low, mut high, mut any_missing) = (f64::INFINITY, f64::NEG_INFINITY, false);
        for value in node.rows.iter().map(|&row| table.get(row, feature)) {
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
            any_missing |= value.is_nan();
        }
        if low == high {
            return Some(Choice { feature, threshold: f64::INFINITY, missing_left: Some(false) });
        }
        let missing_left = any_missing.then(|| uniform.below(2) == 1);
        let point = low + uniform.next() * (high - low);
        Some(Choice { feature, threshold: point.min(high.next_down()), missing_left })
    };
    let mut tree = grow(table, choose, stop)?;
    move_halfway(&mut tree, table, shared, stop)?;
    Ok(tree)
}

/// Moves each threshold halfway between the values around it, which sends no row another way.
fn move_halfway(tree: &mut Tree, table: Rows, shared: bool, stop: &Stop) -> Result<()> {
    let splits = tree.features.iter().map(|&feature| if shared { 0 } else { feature as usize });
    let mut splits: Vec<_> = splits.zip(&mut tree.thresholds).collect();
    splits.retain(|(_, point)| point.is_finite());
    radsort::sort_by_key(&mut splits, |&(column, _)| column as u32);
    let table = Rows { width: if shared { 1 } else { table.width }, ..table };
    let mut rare = Vec::new();
    for same in splits.chunk_by_mut(|a, b| a.0 == b.0) {
        if same.len() <= FEW_SPLITS {
            rare.extend(same);
            continue;
        }
        stop.check()?;
        let levels = levels(table.column(same[0].0));
        for (_, point) in same {
            let above = levels.partition_point(|&level| level <= **point);
            **point = between(levels[above - 1], levels[above]);
        }
    }
    // Most columns of a wide table have a split or two, so one pass over the rows serves them all.
    let points: Vec<_> = rare.iter().map(|(column, point)| (*column, **point)).collect();
    let mut around = vec![(f64::NEG_INFINITY, f64::INFINITY); rare.len()];
    for row in table.values.chunks(table.width) {
        for ((below, above), &(column, point)) in around.iter_mut().zip(&points) {
            let value = row[column];
            *below = select_unpredictable((*below < value) & (value <= point), value, *below);
            *above = select_unpredictable((point < value) & (value < *above), value, *above);
        }
    }
    for ((_, point), (below, above)) in rare.into_iter().zip(around) {
        **point = between(below, above);
    }
    Ok(())
}
