//! What a forest is grown on, and how.

use crate::bins::MAX_BINS;
use crate::scan::Windows;
use crate::{Result, ensure};

/// What is to be predicted, for each row.
#[derive(Clone, Copy)]
pub enum Labels<'a> {
    Classification { codes: &'a [u32], classes: usize },
    Regression(&'a [f32]),
}

pub struct Training<'a> {
    pub bins: &'a [u8],
    pub windows: &'a Windows,
    /// The value of each bin: one row for each column, or one for them all.
    pub centres: &'a [[f32; MAX_BINS]],
    pub labels: Labels<'a>,
    /// A row of weight zero is in no bag.
    pub weights: Option<&'a [f64]>,
    /// Rows with the same number are in or out of a bag together.
    pub groups: Option<&'a [u32]>,
}

pub struct Settings {
    pub trees: usize,
    /// The number of the first tree, which chooses its random stream.
    pub first_tree: usize,
    pub seed: u64,
    /// One random threshold for each feature tried, in place of its best one.
    pub random_thresholds: bool,
    /// Impurity is entropy in bits, in place of Gini's or the variance.
    pub entropy: bool,
    pub max_features: usize,
    pub max_depth: usize,
    pub min_split: usize,
    pub min_leaf: usize,
    /// The least weight of a leaf, as a share of its tree's.
    pub min_leaf_weight: f64,
    pub pruning: Pruning,
    /// Draws for each bag, as a share of the groups; without it, every tree has every row.
    pub bootstrap: Option<f64>,
    /// Gives the classes of each bag the same weight.
    pub balance_bags: bool,
    /// Keeps the weight on each side of each split, which Shapley values need.
    pub keep_covers: bool,
}

/// A decrease is in impurity times the node's share of the weight, as in scikit-learn.
#[derive(Clone, Copy)]
pub struct Pruning {
    pub max_leaves: Option<usize>,
    pub min_decrease: f64,
    /// The cost of a leaf in cost-complexity pruning.
    pub ccp_alpha: f64,
}

impl Pruning {
    pub(super) fn is_wanted(&self) -> bool {
        self.max_leaves.is_some() || self.min_decrease > 0.0 || self.ccp_alpha > 0.0
    }
}

impl Settings {
    pub(super) fn check(&self, labels: Labels) -> Result<()> {
        ensure!(
            self.trees > 0 && self.max_features > 0 && self.min_leaf > 0,
            "a forest needs at least one tree, one feature a split and one row a leaf"
        );
        ensure!(
            matches!(labels, Labels::Classification { .. }) || !(self.entropy || self.balance_bags),
            "entropy and balanced bags need classes"
        );
        Ok(())
    }

    /// Whether a split is chosen among several, or may be refused.
    pub(super) fn needs_scores(&self) -> bool {
        let is_free = self.min_leaf == 1 && self.min_leaf_weight == 0.0;
        !(is_free && self.random_thresholds && self.max_features == 1)
    }

    /// A tree of `n` leaves is at most `n - 1` deep.
    pub(super) fn depth_limit(&self) -> usize {
        self.max_depth.min(self.pruning.max_leaves.unwrap_or(usize::MAX).saturating_sub(1))
    }
}
