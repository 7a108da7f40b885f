//! Trees, packed for prediction.

use super::leaves::Leaves;
use crate::bins::MISSING;

/// Trying a split on a whole block costs a row about a 48th of walking it, so that pays for the
/// splits that one row in 48 meets.
const TOP_SHARE: u32 = 48;
/// A tree with at most this many splits has them all at its top, which spares it any walk.
const SMALL_TREE: usize = 127;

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

    pub fn has_covers(&self) -> bool {
        self.trees.iter().all(|tree| !tree.covers.is_empty())
    }
}

/// Which way a row goes. Adding one to every bin wraps a missing value round to the far left.
#[derive(Clone, Copy, Default)]
pub(crate) struct Test(u32);

impl Test {
    /// Bins up to `threshold` go left.
    #[inline(always)]
    pub fn new(feature: u32, threshold: u8, missing_left: bool) -> Self {
        let shift = u32::from(missing_left);
        Self(feature << 9 | shift << 8 | (u32::from(threshold.min(MISSING - 1)) + shift))
    }

    #[inline(always)]
    pub fn feature(self) -> usize {
        (self.0 >> 9) as usize
    }

    #[inline(always)]
    pub fn shift(self) -> u8 {
        (self.0 >> 8) as u8 & 1
    }

    /// The highest shifted bin that goes left.
    #[inline(always)]
    pub fn cut(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub fn threshold(self) -> u8 {
        self.cut() - self.shift()
    }

    #[inline(always)]
    pub fn goes_right(self, bin: u8) -> bool {
        bin.wrapping_add(self.shift()) > self.cut()
    }
}

/// A child is a later split or, if negative, the leaf `!child`.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub test: Test,
    pub children: [i32; 2],
}

/// A split near the root, which is tried on 32 rows at once. Rows in `slot` that go right move
/// to a new slot, numbered one more than the step.
pub(super) struct TopSplit {
    pub test: Test,
    pub slot: u8,
}

pub(crate) struct Tree {
    pub(super) splits: Vec<Split>,
    /// Rows of `stride` values. Narrow ones are padded, and include the pure leaves.
    pub(super) values: Vec<f32>,
    pub(super) output: usize,
    /// The training weight on each side of each split, or empty if that is unknown.
    pub(crate) covers: Vec<[f32; 2]>,
    pub(super) top: Vec<TopSplit>,
    /// The child at which each slot leaves the top splits.
    pub(super) exits: Vec<i32>,
}

impl Tree {
    /// `splits` starts with the root, and `values` holds the leaves that are not pure.
    pub fn new(splits: Vec<Split>, values: &[f32], output: usize, leaves: Leaves) -> Self {
        let (stride, pure) = (leaves.stride(), leaves.spelled_out());
        let mut padded = vec![0.0; (pure + values.len() / leaves.width()) * stride];
        (0..pure).for_each(|class| padded[class * stride + class] = 1.0);
        let stored = padded.chunks_exact_mut(stride).skip(pure);
        for (to, from) in stored.zip(values.chunks_exact(leaves.width())) {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        }
        let (top, exits) = top_splits(&splits);
        Self { splits, values: padded, output, covers: Vec::new(), top, exits }
    }

    /// The outputs of the leaf `!child`, and their values. Others are zero.
    #[inline(always)]
    pub(super) fn leaf(&self, leaves: Leaves, child: i32) -> impl Iterator<Item = (usize, f32)> {
        let leaf = !child as usize;
        let (first, values) = match leaf.checked_sub(leaves.pure()) {
            Some(stored) => {
                let start = (stored + leaves.spelled_out()) * leaves.stride();
                (self.output, &self.values[start..][..leaves.width()])
            }
            None => (leaf, &[1.0][..]),
        };
        (first..).zip(values.iter().copied())
    }

    /// The last split that a row meets, and the side on which it leaves.
    #[inline(always)]
    pub(super) fn walk(&self, row: &[u8]) -> (usize, usize) {
        let mut at = 0;
        loop {
            let split = &self.splits[at];
            let side = usize::from(split.test.goes_right(row[split.test.feature()]));
            match usize::try_from(split.children[side]) {
                Ok(child) => at = child,
                Err(_) => return (at, side),
            }
        }
    }
}

/// The splits that enough rows meet, judging by the number of splits below them.
fn top_splits(splits: &[Split]) -> (Vec<TopSplit>, Vec<i32>) {
    // Leaves read the spare last place, which stays zero.
    let place = |child: i32| (child as usize).min(splits.len());
    let mut sizes = vec![0u32; splits.len() + 1];
    for (at, split) in splits.iter().enumerate().rev() {
        let [left, right] = split.children.map(|child| sizes[place(child)]);
        sizes[at] = left.saturating_add(right).saturating_add(1);
    }
    let least = if splits.len() <= SMALL_TREE { 1 } else { sizes[0].div_ceil(TOP_SHARE) };
    let (mut steps, mut exits) = (Vec::new(), vec![0]);
    let mut slot = 0;
    while slot < exits.len() && steps.len() < usize::from(u8::MAX) {
        if sizes[place(exits[slot])] < least {
            slot += 1;
            continue;
        }
        let split = splits[place(exits[slot])];
        steps.push(TopSplit { test: split.test, slot: slot as u8 });
        exits[slot] = split.children[0];
        exits.push(split.children[1]);
    }
    (steps, exits)
}
