//! What leaves hold, and how they lie in memory.

pub const MAX_CLASSES: usize = 1024;
/// Leaves up to this wide are added as one vector.
const MAX_PADDED: usize = 8;

/// What the leaves of an ensemble hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaves {
    /// The share of each of this many classes. Leaf `c` is the pure leaf of class `c`.
    Shares(usize),
    /// One number, which counts towards the tree's own among this many outputs.
    Values(usize),
}

impl Leaves {
    pub fn outputs(self) -> usize {
        let (Self::Shares(outputs) | Self::Values(outputs)) = self;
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
            Self::Values(_) => 0,
        }
    }

    /// The distance between leaves in `Tree::values`.
    pub(super) fn stride(self) -> usize {
        if self.width() <= MAX_PADDED { self.width().next_power_of_two() } else { self.width() }
    }

    /// The pure leaves that `Tree::values` spells out.
    pub(super) fn spelled_out(self) -> usize {
        if self.width() <= MAX_PADDED { self.pure() } else { 0 }
    }
}
