//! The one engine that predicts every kind of tree: our forests and converted boosters.

mod arrays;
mod predict;
mod tree;

pub use arrays::Arrays;
pub(crate) use tree::{Split, Test, Tree};

/// What the leaves of an ensemble hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaves {
    /// The share of each of this many classes. Leaf `c` is the pure leaf of class `c`.
    Shares(usize),
    /// One number, which counts towards the tree's own among this many outputs.
    Numbers(usize),
}

impl Leaves {
    pub fn outputs(self) -> usize {
        let (Self::Shares(outputs) | Self::Numbers(outputs)) = self;
        outputs
    }

    /// The values in one leaf.
    pub(crate) fn width(self) -> usize {
        self.pure().max(1)
    }

    /// The leaves that every tree has without storing them.
    pub(crate) fn pure(self) -> usize {
        match self {
            Self::Shares(classes) => classes,
            Self::Numbers(_) => 0,
        }
    }
}

/// Trees whose indices are all known to be in range.
pub struct Ensemble {
    pub(crate) trees: Vec<Tree>,
    pub(crate) leaves: Leaves,
    pub(crate) features: usize,
}

impl Ensemble {
    pub fn leaves(&self) -> Leaves {
        self.leaves
    }

    pub fn features(&self) -> usize {
        self.features
    }

    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }
}
