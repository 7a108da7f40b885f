//! An ensemble as plain arrays: what converters write and model files hold.

use super::leaves::{Leaves, MAX_CLASSES};
use super::model::Ensemble;
use super::tree::{Split, Test, Tree};
use crate::bins::MISSING;
use crate::scan::MAX_FEATURES;
use crate::{Result, ensure};

/// All trees end to end. Each has at least one split, and its first is the root.
#[derive(Default)]
pub struct Arrays {
    /// For each tree.
    pub split_counts: Vec<u32>,
    pub leaf_counts: Vec<u32>,
    pub outputs: Vec<u32>,
    /// For each split. Bins up to the threshold go left.
    pub features: Vec<u32>,
    pub thresholds: Vec<u8>,
    pub missing_left: Vec<bool>,
    /// Two for each split: a later split of the same tree or, if negative, its leaf `!child`.
    pub children: Vec<i32>,
    /// Two for each split, or none at all: the training weight that went to each child.
    pub covers: Vec<f32>,
    /// For each leaf that is not pure.
    pub values: Vec<f32>,
}

impl Ensemble {
    /// # Errors
    /// If any count or index is out of range, or a value is not finite.
    pub fn from_arrays(arrays: &Arrays, leaves: Leaves, features: usize) -> Result<Self> {
        check_sizes(arrays, leaves, features)?;
        let (mut next_split, mut values) = (0, &arrays.values[..]);
        let mut trees = Vec::with_capacity(arrays.outputs.len());
        for (tree, &output) in arrays.outputs.iter().enumerate() {
            let count = arrays.split_counts[tree] as usize;
            let stored = arrays.leaf_counts[tree] as usize;
            ensure!(
                count > 0 && (output as usize) < leaves.outputs() / leaves.width(),
                "tree {tree} has no root, or an output out of range"
            );
            let mut splits = Vec::with_capacity(count);
            for (at, n) in (next_split..next_split + count).enumerate() {
                let children = [arrays.children[2 * n], arrays.children[2 * n + 1]];
                let exists = |&child: &i32| match usize::try_from(child) {
                    Ok(split) => at < split && split < count,
                    Err(_) => (!child as usize) < leaves.pure() + stored,
                };
                let (feature, threshold) = (arrays.features[n], arrays.thresholds[n]);
                ensure!(
                    (feature as usize) < features
                        && threshold < MISSING
                        && children.iter().all(exists),
                    "split {at} of tree {tree} has a feature, threshold or child out of range"
                );
                let test = Test::new(feature, threshold, arrays.missing_left[n]);
                splits.push(Split { test, children });
            }
            ensure!(is_tree(&splits), "a split of tree {tree} has no parent, or several");
            let (own, later) = values.split_at(stored * leaves.width());
            let mut packed = Tree::new(splits, own, output as usize, leaves);
            let covers = arrays.covers.as_chunks().0.get(next_split..next_split + count);
            packed.covers = covers.unwrap_or_default().to_vec();
            trees.push(packed);
            (next_split, values) = (next_split + count, later);
        }
        Ok(Self::new(trees, leaves, features))
    }

    pub fn to_arrays(&self) -> Arrays {
        let mut arrays = Arrays::default();
        for tree in &self.trees {
            let tests = || tree.splits.iter().map(|split| split.test);
            let stored = tree.values.chunks(self.leaves.stride()).skip(self.leaves.spelled_out());
            arrays.split_counts.push(tree.splits.len() as u32);
            arrays.leaf_counts.push(stored.len() as u32);
            arrays.outputs.push(tree.output as u32);
            arrays.features.extend(tests().map(|test| test.feature() as u32));
            arrays.thresholds.extend(tests().map(Test::threshold));
            arrays.missing_left.extend(tests().map(|test| test.shift() == 1));
            arrays.children.extend(tree.splits.iter().flat_map(|split| split.children));
            arrays.covers.extend(tree.covers.as_flattened());
            arrays.values.extend(stored.flat_map(|leaf| &leaf[..self.leaves.width()]));
        }
        arrays
    }
}

/// Whether each split but the root has one parent. Children are known to be in range.
fn is_tree(splits: &[Split]) -> bool {
    // Leaves are counted at the root's place.
    let mut parents = vec![0usize; splits.len()];
    for child in splits.iter().flat_map(|split| split.children) {
        parents[child.max(0) as usize] += 1;
    }
    parents[1..].iter().all(|&count| count == 1)
}

fn check_sizes(arrays: &Arrays, leaves: Leaves, features: usize) -> Result<()> {
    let total = |counts: &[u32]| counts.iter().map(|&count| count as usize).sum::<usize>();
    let (trees, splits) = (arrays.outputs.len(), total(&arrays.split_counts));
    ensure!(
        (1..=MAX_CLASSES).contains(&leaves.outputs()) && (1..=MAX_FEATURES).contains(&features),
        "trees cannot have {} outputs and {features} features",
        leaves.outputs()
    );
    ensure!(
        trees > 0
            && [arrays.split_counts.len(), arrays.leaf_counts.len()] == [trees; 2]
            && [arrays.features.len(), arrays.thresholds.len(), arrays.missing_left.len()]
                == [splits; 3]
            && arrays.children.len() == 2 * splits
            && [0, 2 * splits].contains(&arrays.covers.len())
            && arrays.values.len() == total(&arrays.leaf_counts).saturating_mul(leaves.width()),
        "the arrays of the trees disagree in length"
    );
    ensure!(arrays.values.iter().all(|value| value.is_finite()), "a leaf is not a finite number");
    ensure!(
        arrays.covers.iter().all(|cover| (0.0..f32::INFINITY).contains(cover)),
        "a cover is negative or not finite"
    );
    Ok(())
}
