//! Growing a tree, one depth at a time.

use std::borrow::Cow;

use rayon::prelude::*;

use super::prune::{is_noisy, prune};
use super::split::{Node, Split, Splitter, TOLERANCE};
use super::tree::{Grown, NONE, key, place_of};
use super::{Criterion, Settings, Table};
use crate::{Result, Stop, ensure};

/// A node with this many cells scores its columns in parallel.
const PARALLEL_CELLS: usize = 50_000;

/// What became of a node: its class weights, and its split with the rows of each branch.
type Visited<'a> = (Vec<f64>, Option<(Split, Vec<Rows<'a>>)>);

/// A node's own copy of its rows, so that every pass reads memory in order.
struct Rows<'a> {
    /// One column after another. Empty if the rows are all of one class.
    codes: Cow<'a, [u16]>,
    labels: Cow<'a, [u32]>,
    /// Empty if every weight is 1.
    weights: Cow<'a, [f64]>,
}

/// # Errors
/// If the table's arrays do not fit together.
pub fn grow(table: &Table, settings: &Settings, stop: &Stop) -> Result<Grown> {
    table.check()?;
    ensure!(settings.min_leaf_rows > 0, "min_samples_leaf must be 1 or more");
    let weights = if table.weights.iter().all(|&w| w == 1.0) { &[] } else { table.weights };
    let root =
        Rows { codes: table.codes.into(), labels: table.labels.into(), weights: weights.into() };
    let mut tree = Grown { edge_starts: vec![0], ..Grown::default() };
    let (mut frontier, mut n_nodes, mut depth) = (vec![root], 1, 0);
    while !frontier.is_empty() {
        let may_split = depth < settings.max_depth;
        tree.n_rows.extend(frontier.iter().map(|rows| rows.labels.len() as u32));
        let visited: Vec<_> = (std::mem::take(&mut frontier).into_par_iter())
            .map_init(
                || Splitter::new(table, settings),
                |splitter, rows| {
                    stop.check().map(|()| visit(table, settings, splitter, &rows, may_split))
                },
            )
            .collect::<Result<_>>()?;
        for (class_weights, chosen) in visited {
            tree.class_weights.extend(class_weights);
            tree.columns.push(chosen.as_ref().map_or(NONE, |(split, _)| split.column as i32));
            tree.cuts.push(chosen.as_ref().map_or(NONE, |(split, _)| split.cut));
            if let Some((split, branches)) = chosen {
                tree.edge_keys.extend(split.edges.iter().map(|edge| edge.0));
                tree.edge_children
                    .extend(split.edges.iter().map(|edge| n_nodes + u32::from(edge.1)));
                n_nodes += branches.len() as u32;
                frontier.extend(branches);
            }
            tree.edge_starts.push(tree.edge_keys.len() as u32);
        }
        depth += 1;
    }
    if let Some(pessimism) = settings.pruning {
        tree = prune(&tree, table.n_classes, pessimism);
    }
    if let Some(pessimism) = settings.pruning_if_noisy.filter(|_| is_noisy(&tree, table.n_classes))
    {
        tree = prune(&tree, table.n_classes, pessimism);
    }
    Ok(tree)
}

fn visit(
    table: &Table,
    settings: &Settings,
    splitter: &mut Splitter,
    Rows { codes, labels, weights }: &Rows,
    may_split: bool,
) -> Visited<'static> {
    let mut class_weights = vec![0.0; table.n_classes];
    for (row, &label) in labels.iter().enumerate() {
        class_weights[label as usize] += weights.get(row).unwrap_or(&1.0);
    }
    let is_mixed = class_weights.iter().filter(|&&weight| weight > 0.0).count() > 1;
    if !may_split || !is_mixed || labels.len() / 2 < settings.min_leaf_rows {
        return (class_weights, None);
    }
    let columns = 0..table.n_codes.len();
    let node = Node { codes, labels, weights, class_weights: &class_weights };
    let splits: Vec<_> = if codes.len() < PARALLEL_CELLS {
        columns.filter_map(|column| splitter.split(&node, column)).collect()
    } else {
        let split = |splitter: &mut Splitter, column| splitter.split(&node, column);
        columns
            .into_par_iter()
            .map_init(|| Splitter::new(table, settings), split)
            .flatten_iter()
            .collect()
    };
    let chosen = choose(splits, settings.criterion).map(|split| {
        let branches = partition(&node, &split, table.n_codes[split.column]);
        (split, branches)
    });
    (class_weights, chosen)
}

/// The best split; of equals, that on the first column.
fn choose(splits: Vec<Split>, criterion: Criterion) -> Option<Split> {
    // A lopsided split has a high ratio at next to no gain, so only above-average gains compete.
    let mean_gain = splits.iter().map(|split| split.gain).sum::<f64>() / splits.len() as f64;
    let merit = |split: &Split| match criterion {
        Criterion::GainRatio if split.gain < mean_gain - TOLERANCE => f64::NEG_INFINITY,
        Criterion::GainRatio => split.gain / split.spread,
        _ => split.gain,
    };
    splits
        .into_iter()
        .reduce(|best, next| if merit(&next) > merit(&best) + TOLERANCE { next } else { best })
}

/// The rows of each branch, in their order.
fn partition(node: &Node, split: &Split, n_codes: u32) -> Vec<Rows<'static>> {
    let (keys, branches): (Vec<u16>, Vec<u16>) = split.edges.iter().copied().unzip();
    let count = branches.iter().max().map_or(0, |&last| usize::from(last) + 1);
    let usual = 2 * node.labels.len() / count.max(1);
    let mut members: Vec<_> = (0..count).map(|_| Vec::with_capacity(usual)).collect();
    for (row, &code) in (0..).zip(node.column(split.column)) {
        let edge = place_of(key(code, split.cut, n_codes), &keys).unwrap_or(0);
        members[usize::from(branches[edge])].push(row);
    }
    let height = node.labels.len();
    let branch = |rows: &Vec<u32>| {
        let labels = take(node.labels, height, rows);
        let is_pure = labels.iter().all(|&label| label == labels[0]);
        Rows {
            codes: if is_pure { Vec::new() } else { take(node.codes, height, rows) }.into(),
            labels: labels.into(),
            weights: take(node.weights, height, rows).into(),
        }
    };
    if node.codes.len() < PARALLEL_CELLS {
        members.iter().map(branch).collect()
    } else {
        members.par_iter().map(branch).collect()
    }
}

/// These rows of each column of `height` values.
fn take<T: Copy>(columns: &[T], height: usize, rows: &[u32]) -> Vec<T> {
    let mut taken = Vec::with_capacity(columns.len() / height * rows.len());
    for column in columns.chunks_exact(height) {
        taken.extend(rows.iter().map(|&row| column[row as usize]));
    }
    taken
}
