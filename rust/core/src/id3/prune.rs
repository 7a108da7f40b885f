//! Error-based pruning, as in C4.5: a subtree stays only if it is expected to make fewer errors
//! on new rows than a leaf in its place.

use super::Pessimism;
use super::tree::{Grown, NONE};

/// The share of training errors above which labels count as noisy.
const NOISE: f64 = 0.03;

pub fn is_noisy(tree: &Grown, n_classes: usize) -> bool {
    let nodes = tree.columns.iter().zip(tree.class_weights.chunks(n_classes));
    let leaves = nodes.filter(|(column, _)| **column == NONE);
    leaves.map(|(_, weights)| errors(weights)).sum::<f64>() > NOISE * f64::from(tree.n_rows[0])
}

fn errors(class_weights: &[f64]) -> f64 {
    class_weights.iter().sum::<f64>() - class_weights.iter().copied().fold(0.0, f64::max)
}

pub fn prune(tree: &Grown, n_classes: usize, pessimism: Pessimism) -> Grown {
    let n = tree.columns.len();
    let edges = |node: usize| tree.edge_starts[node] as usize..tree.edge_starts[node + 1] as usize;
    let weights = |node: usize| &tree.class_weights[node * n_classes..][..n_classes];
    // A node's children are numbered in one run.
    let children = |node: usize| {
        let children = tree.edge_children[edges(node)].iter().map(|&child| child as usize);
        children.clone().min().unwrap_or(0)..children.max().map_or(0, |last| last + 1)
    };

    let (mut errors, mut splits) = (vec![0.0; n], vec![false; n]);
    for node in (0..n).rev() {
        let as_leaf = expected_errors(weights(node), pessimism);
        let as_subtree: f64 = errors[children(node)].iter().sum();
        splits[node] = tree.columns[node] != NONE && as_subtree < as_leaf;
        errors[node] = if splits[node] { as_subtree } else { as_leaf };
    }

    let mut pruned = Grown { edge_starts: vec![0], ..Grown::default() };
    let mut kept = vec![0];
    while let Some(&node) = kept.get(pruned.columns.len()) {
        pruned.n_rows.push(tree.n_rows[node]);
        pruned.class_weights.extend_from_slice(weights(node));
        pruned.columns.push(if splits[node] { tree.columns[node] } else { NONE });
        pruned.cuts.push(if splits[node] { tree.cuts[node] } else { NONE });
        if splits[node] {
            let children = children(node);
            let renumber = |&child: &u32| (child as usize - children.start + kept.len()) as u32;
            pruned.edge_keys.extend_from_slice(&tree.edge_keys[edges(node)]);
            pruned.edge_children.extend(tree.edge_children[edges(node)].iter().map(renumber));
            kept.extend(children);
        }
        pruned.edge_starts.push(pruned.edge_keys.len() as u32);
    }
    pruned
}

/// The upper confidence limit of the number of errors at a leaf with these class weights.
fn expected_errors(class_weights: &[f64], Pessimism { chance, z }: Pessimism) -> f64 {
    let n: f64 = class_weights.iter().sum();
    let errors = errors(class_weights);
    // Wilson's limit, with a continuity correction.
    let wilson = |errors: f64| {
        let rate = ((errors + 0.5) / n).min(1.0);
        let margin = z * (rate * (1.0 - rate) / n + z * z / (4.0 * n * n)).sqrt();
        n * (rate + z * z / (2.0 * n) + margin) / (1.0 + z * z / n)
    };
    if errors >= 1.0 {
        return wilson(errors);
    }
    // That is poor near no errors, where the exact binomial limit is simple.
    let at_none = n * (1.0 - chance.powf(1.0 / n));
    at_none + errors * (wilson(1.0) - at_none)
}
