//! Trees that predict together.

use std::sync::OnceLock;

use super::leaves::Leaves;
use super::plan::Batch;
use super::tree::Tree;

/// Trees whose indices are all known to be in range.
pub struct Ensemble {
    pub(crate) trees: Vec<Tree>,
    pub(crate) leaves: Leaves,
    pub(crate) features: usize,
    /// Planned when first needed.
    pub(super) batches: OnceLock<Vec<Batch>>,
}

impl Ensemble {
    pub(crate) fn new(trees: Vec<Tree>, leaves: Leaves, features: usize) -> Self {
        Self { trees, leaves, features, batches: OnceLock::new() }
    }

    pub fn leaves(&self) -> Leaves {
        self.leaves
    }

    pub fn features(&self) -> usize {
        self.features
    }

    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    pub fn has_covers(&self) -> bool {
        self.trees.iter().all(|tree| !tree.covers.is_empty())
    }
}
