//! ID3: a tree with one branch for each value of a category, and a cut for an ordered column.

mod grow;
mod prune;
mod split;
mod tree;

pub use grow::grow;
pub use tree::{Grown, Tree};

use crate::{Result, ensure};

/// The training rows.
pub struct Table<'a> {
    /// One column after another.
    pub codes: &'a [u16],
    /// How many codes each column has. The last code of an ordered column is for missing values.
    pub n_codes: &'a [u32],
    pub ordered: &'a [bool],
    pub labels: &'a [u32],
    pub n_classes: usize,
    /// Positive, with a mean of 1, so that pruning can read them as numbers of rows.
    pub weights: &'a [f64],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    Entropy,
    GainRatio,
    /// Entropy with `ln p` replaced by `p - 1`: the Gini impurity over `ln 2`.
    Taylor,
}

pub struct Settings {
    pub criterion: Criterion,
    pub max_depth: usize,
    pub min_leaf_rows: usize,
    /// Take off the gain that a column of many values would have by chance.
    pub penalize_many_values: bool,
    /// How far above the observed error rate pruning assumes the true one to be.
    pub pruning: Option<Pessimism>,
    /// Prunes again if the pruned tree's errors show that the labels are noisy.
    pub pruning_if_noisy: Option<Pessimism>,
}

/// An upper confidence limit: the chance of exceeding it, and that chance's normal quantile.
#[derive(Clone, Copy)]
pub struct Pessimism {
    pub chance: f64,
    pub z: f64,
}

impl Table<'_> {
    fn column(&self, column: usize) -> &[u16] {
        &self.codes[column * self.labels.len()..][..self.labels.len()]
    }

    fn check(&self) -> Result<()> {
        let (rows, width) = (self.labels.len(), self.n_codes.len());
        ensure!((1..1 << 30).contains(&rows), "ID3 takes from 1 to {} rows, not {rows}.", 1 << 30);
        let fits = self.codes.len() == rows * width && self.ordered.len() == width;
        ensure!(fits && self.weights.len() == rows, "the codes, labels and weights differ in size");
        let is_class = |&label: &u32| (label as usize) < self.n_classes;
        ensure!(self.n_classes < 1 << 16, "ID3 takes fewer than 65,536 classes.");
        ensure!(self.labels.iter().all(is_class), "a label is not below {}", self.n_classes);
        ensure!(self.weights.iter().all(|w| w.is_finite() && *w > 0.0), "weights must be positive");
        for (column, &n_codes) in self.n_codes.iter().enumerate() {
            let highest = self.column(column).iter().copied().max().map_or(0, u32::from);
            ensure!(
                highest < n_codes && n_codes < 1 << 16,
                "column {column} has a code out of range"
            );
        }
        Ok(())
    }
}
