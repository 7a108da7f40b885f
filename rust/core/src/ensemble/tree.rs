//! One tree, packed for prediction.

use super::Leaves;
use crate::bins::GAP;

/// Leaves up to this wide are added as one vector.
pub(super) const MAX_PADDED: usize = 8;
/// A crown step costs a row about this fraction of what walking one split does.
const CROWN_SHARE: u32 = 48;
const WHOLE_CROWN: usize = 127;

/// Which way a row goes. Adding one to every bin wraps the gap round to the far left.
#[derive(Clone, Copy, Default)]
pub(crate) struct Test(u32);

impl Test {
    /// Bins up to `threshold` go left.
    #[inline(always)]
    pub fn new(feature: u32, threshold: u8, gaps_left: bool) -> Self {
        let shift = u32::from(gaps_left);
        Self(feature << 9 | shift << 8 | (u32::from(threshold.min(GAP - 1)) + shift))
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
pub(super) struct CrownStep {
    pub test: Test,
    pub slot: u8,
}

pub(crate) struct Tree {
    pub(super) splits: Vec<Split>,
    /// Rows of `stride` values. Narrow ones are padded, and include the pure leaves.
    pub(super) values: Vec<f32>,
    pub(super) output: usize,
    pub(super) crown: Vec<CrownStep>,
    /// The child at which each slot of the crown ends.
    pub(super) exits: Vec<i32>,
}

impl Leaves {
    /// The distance between leaves in `Tree::values`.
    pub(super) fn stride(self) -> usize {
        if self.width() <= MAX_PADDED { self.width().next_power_of_two() } else { self.width() }
    }

    /// The pure leaves that `Tree::values` spells out.
    pub(super) fn spelled_out(self) -> usize {
        if self.width() <= MAX_PADDED { self.pure() } else { 0 }
    }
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
        let (crown, exits) = crown(&splits);
        Self { splits, values: padded, output, crown, exits }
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
fn crown(splits: &[Split]) -> (Vec<CrownStep>, Vec<i32>) {
    // Leaves read the spare last place, which stays zero.
    let place = |child: i32| (child as usize).min(splits.len());
    let mut sizes = vec![0u32; splits.len() + 1];
    for (at, split) in splits.iter().enumerate().rev() {
        let [left, right] = split.children.map(|child| sizes[place(child)]);
        sizes[at] = left.saturating_add(right).saturating_add(1);
    }
    let least = if splits.len() <= WHOLE_CROWN { 1 } else { sizes[0].div_ceil(CROWN_SHARE) };
    let (mut steps, mut exits) = (Vec::new(), vec![0]);
    let mut slot = 0;
    while slot < exits.len() && steps.len() < usize::from(u8::MAX) {
        if sizes[place(exits[slot])] < least {
            slot += 1;
            continue;
        }
        let split = splits[place(exits[slot])];
        steps.push(CrownStep { test: split.test, slot: slot as u8 });
        exits[slot] = split.children[0];
        exits.push(split.children[1]);
    }
    (steps, exits)
}
