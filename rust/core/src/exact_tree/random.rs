//! A completely random tree.

use std::cell::OnceCell;

use super::grow::{Choice, Node, grow};
use super::rows::{Rows, between, levels};
use super::tree::Tree;
use super::uniform::Uniform;
use crate::{Result, Stop};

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
    let known = vec![OnceCell::new(); table.width];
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
        let levels = match shared {
            true => known[0].get_or_init(|| levels(table.values.iter().copied())),
            false => known[feature].get_or_init(|| levels(table.column(feature))),
        };
        let above = levels.partition_point(|&level| (level <= point) & (level < high));
        Some(Choice { feature, threshold: between(levels[above - 1], levels[above]), missing_left })
    };
    grow(table, choose, stop)
}
