//! Each feature's fall in Gini impurity or variance, from the leaves up, with no pass over the rows.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::draft::Draft;
use super::lanes::{LANES, lane_sum, padded};
use crate::ensemble::Leaves;

/// `means` is working memory.
#[simd]
pub fn importances<S: Simd>(
    simd: S,
    draft: &Draft,
    leaves: Leaves,
    features: usize,
    means: &mut Vec<f32x8<S>>,
) -> Vec<f32> {
    let (zero, width) = (f32x8::splat(simd, 0.0), leaves.width());
    let count = leaves.pure() + draft.values.len() / width;
    means.resize(means.len().max(count + draft.splits.len()), zero);
    // A child's mean is at `count + child`, whether it is a leaf or a split.
    let place = |child: i32| count.wrapping_add_signed(child as isize);
    let mut gains = vec![0.0; features];
    for first in (0..width).step_by(LANES) {
        let (stored, pure) = means[..count].split_at_mut(count - leaves.pure());
        for (class, mean) in pure.iter_mut().rev().enumerate() {
            *mean = f32x8::from_fn(simd, |lane| f32::from(first + lane == class));
        }
        for (mean, values) in stored.iter_mut().rev().zip(draft.values.chunks_exact(width)) {
            *mean = f32x8::load_array(simd, padded(&values[first..]));
        }
        for (at, (split, &[left, right])) in
            draft.splits.iter().zip(&draft.covers).enumerate().rev()
        {
            let of_left = means[place(split.children[0])];
            let (apart, share) =
                (means[place(split.children[1])] - of_left, right / (left + right));
            means[count + at] = of_left + apart * share;
            gains[split.test.feature()] += lane_sum(apart * apart) * left * share;
        }
    }
    gains
}
