//! Growing a tree, one depth at a time.

use rayon::prelude::*;

use super::prune::{is_noisy, prune};
use super::split::{Node, Split, Splitter, TOLERANCE};
use super::tree::{Grown, NONE, key};
use super::{Criterion, Settings, Table};
use crate::{Result, Stop, ensure};

/// A node with this many cells scores its columns in parallel.
const PARALLEL_CELLS: usize = 50_000;
/// This many cells stay in a core's own cache.
const CACHED_CELLS: usize = 200_000;

/// What became of a node: its class weights, and its split with the rows of each branch.
type Outcome = (Vec<f64>, Option<(Split, Vec<usize>)>);

/// # Errors
/// If the table's arrays do not fit together.
pub fn grow(table: &Table, settings: &Settings, stop: &Stop) -> Result<Grown> {
    table.check()?;
    ensure!(settings.min_leaf_rows > 0, "min_samples_leaf must be 1 or more");
    let mut rows: Vec<u32> = (0..table.labels.len() as u32).collect();
    let by_row = &transposed(table);
    let mut tree = Grown { edge_starts: vec![0], ..Grown::default() };
    let (mut frontier, mut n_nodes, mut depth) = (vec![rows.as_mut_slice()], 1, 0);
    while !frontier.is_empty() {
        let may_split = depth < settings.max_depth;
        let outcomes: Vec<_> = (frontier.par_iter_mut())
            .map_init(
                || Splitter::new(table, settings),
                |splitter, rows| {
                    stop.check().map(|()| visit(table, by_row, settings, splitter, rows, may_split))
                },
            )
            .collect::<Result<_>>()?;
        for (mut rows, (class_weights, outcome)) in
            std::mem::take(&mut frontier).into_iter().zip(outcomes)
        {
            tree.n_rows.push(rows.len() as u32);
            tree.class_weights.extend(class_weights);
            tree.columns.push(outcome.as_ref().map_or(NONE, |(split, _)| split.column as i32));
            tree.cuts.push(outcome.as_ref().map_or(NONE, |(split, _)| split.cut));
            if let Some((split, sizes)) = outcome {
                tree.edge_keys.extend(split.edges.iter().map(|edge| edge.0));
                tree.edge_children
                    .extend(split.edges.iter().map(|edge| n_nodes + u32::from(edge.1)));
                n_nodes += sizes.len() as u32;
                frontier.extend(sizes.into_iter().filter_map(|size| rows.split_off_mut(..size)));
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

/// The codes row by row, unless the whole table fits the cache. A small node's rows are scattered,
/// so this costs one cache miss a row where the columns cost one a cell.
fn transposed(table: &Table) -> Vec<u16> {
    const RUN: usize = 256;
    if table.codes.len() <= CACHED_CELLS {
        return Vec::new();
    }
    let (mut by_row, width) = (vec![0; table.codes.len()], table.n_codes.len());
    by_row.par_chunks_mut(RUN * width).enumerate().for_each(|(nth, rows)| {
        for column in 0..width {
            let places = rows.iter_mut().skip(column).step_by(width);
            places.zip(&table.column(column)[nth * RUN..]).for_each(|(place, &code)| *place = code);
        }
    });
    by_row
}

fn visit(
    table: &Table,
    by_row: &[u16],
    settings: &Settings,
    splitter: &mut Splitter,
    rows: &mut [u32],
    may_split: bool,
) -> Outcome {
    let sample = |&row: &u32| (table.labels[row as usize], table.weights[row as usize]);
    let samples: Vec<_> = rows.iter().map(sample).collect();
    let mut class_weights = vec![0.0; table.n_classes];
    samples.iter().for_each(|&(label, weight)| class_weights[label as usize] += weight);
    let is_mixed = class_weights.iter().filter(|&&weight| weight > 0.0).count() > 1;
    if !may_split || !is_mixed || rows.len() / 2 < settings.min_leaf_rows {
        return (class_weights, None);
    }
    let columns = 0..table.n_codes.len();
    let codes = match !by_row.is_empty() && rows.len() * columns.len().max(32) <= CACHED_CELLS {
        true => (by_row, columns.len(), 1),
        false => (table.codes, 1, table.labels.len()),
    };
    let node = Node { rows, samples: &samples, class_weights: &class_weights, codes };
    let splits: Vec<_> = if rows.len() * columns.len() < PARALLEL_CELLS {
        columns.filter_map(|column| splitter.split(&node, column)).collect()
    } else {
        let split = |splitter: &mut Splitter, column| splitter.split(&node, column);
        columns
            .into_par_iter()
            .map_init(|| Splitter::new(table, settings), split)
            .flatten_iter()
            .collect()
    };
    let outcome = choose(splits, settings.criterion).map(|split| {
        let sizes = partition(table, &split, rows);
        (split, sizes)
    });
    (class_weights, outcome)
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

/// Sorts `rows` by branch, keeping their order within each, and returns the branches' sizes.
fn partition(table: &Table, split: &Split, rows: &mut [u32]) -> Vec<usize> {
    let (codes, n_codes) = (table.column(split.column), table.n_codes[split.column]);
    let branch = |&row: &u32| {
        let key = key(codes[row as usize], split.cut, n_codes);
        // Where all the lower keys occur, a key is its own position.
        let direct = split.edges.get(key as usize).filter(|edge| edge.0 == key);
        let edge =
            direct.unwrap_or_else(|| &split.edges[split.edges.partition_point(|e| e.0 < key)]);
        (row, u32::from(edge.1))
    };
    let routed: Vec<_> = rows.iter().map(branch).collect();
    let mut sizes = vec![0; split.edges.iter().map(|edge| edge.1 as usize + 1).max().unwrap_or(0)];
    routed.iter().for_each(|&(_, branch)| sizes[branch as usize] += 1);
    let mut places: Vec<_> =
        sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
    for (row, branch) in routed {
        rows[places[branch as usize]] = row;
        places[branch as usize] += 1;
    }
    sizes
}
