//! Trees, packed for prediction.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::leaves::Leaves;
use crate::bins::MISSING;

/// Which way a row goes. Adding one to every bin wraps a missing value round to the far left.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Test(pub(super) u32);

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

    /// [`Self::feature`] for the bits of eight tests.
    #[inline(always)]
    pub(super) fn features<S: Simd>(tests: u32x8<S>) -> u32x8<S> {
        tests >> 9
    }

    /// [`Self::goes_right`] for the bits of eight tests.
    #[inline(always)]
    pub(super) fn go_right<S: Simd>(tests: u32x8<S>, bins: u32x8<S>) -> mask32x8<S> {
        ((bins + (tests >> 8 & 1)) & 255).cast_signed().simd_gt((tests & 255).cast_signed())
    }
}

/// A child is a later split or, if negative, the leaf `!child`.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub test: Test,
    pub children: [i32; 2],
}

pub(crate) struct Tree {
    pub(super) splits: Vec<Split>,
    /// Rows of `stride` values. Narrow ones are padded, and include the pure leaves.
    pub(super) values: Vec<f32>,
    pub(super) output: usize,
    /// The training weight on each side of each split, or empty if that is unknown.
    pub(crate) covers: Vec<[f32; 2]>,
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
        Self { splits, values: padded, output, covers: Vec::new() }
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
