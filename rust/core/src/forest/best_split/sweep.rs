//! Scoring every threshold along an order of steps, in eight lanes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};

use crate::forest::lanes::best_lane;
use crate::forest::target::Mix;

/// A node's contents in order of bin: a step is one slice, or all those of one bin.
pub trait Steps<S: Simd> {
    fn count(&self) -> usize;
    /// The step's weight, and the lanes in which a split may come just before it.
    fn enter(&mut self, step: usize, channels: usize) -> (f32x8<S>, mask32x8<S>);
    fn amount(&self, step: usize, weight: f32x8<S>, channel: usize) -> f32x8<S>;
}

/// The highest gain, its lane, and the step that its split comes before.
#[inline(always)]
pub fn sweep<S: Simd>(
    simd: S,
    steps: impl Steps<S>,
    mix: &Mix,
    drifts: &mut Vec<f32x8<S>>,
) -> Option<(f32, usize, usize)> {
    // With the number of channels known, the drifts stay in registers.
    let zero = f32x8::splat(simd, 0.0);
    let (gains, places) = match mix.channels {
        2 => run(steps, mix, 2, &mut [zero; 1]),
        3 => run(steps, mix, 3, &mut [zero; 3]),
        4 => run(steps, mix, 4, &mut [zero; 4]),
        channels => {
            drifts.clear();
            drifts.resize(channels, zero);
            run(steps, mix, channels, drifts)
        }
    };
    let (gain, lane) = best_lane(gains);
    (gain >= 0.0).then(|| (gain, lane, places[lane] as usize))
}

#[inline(always)]
fn run<S: Simd>(
    mut steps: impl Steps<S>,
    mix: &Mix,
    channels: usize,
    drifts: &mut [f32x8<S>],
) -> (f32x8<S>, u32x8<S>) {
    let simd = drifts[0].simd;
    let (zero, total) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, mix.weight));
    let shares = &mix.shares[..drifts.len()];
    let (mut left, mut best) = (zero, f32x8::splat(simd, -1.0));
    let (mut place, mut best_place) = (u32x8::splat(simd, 0), u32x8::splat(simd, 0));
    for step in 0..steps.count() {
        let (weight, allowed) = steps.enter(step, channels);
        let mut squares = zero;
        for (channel, (drift, &share)) in drifts.iter_mut().zip(shares).enumerate() {
            squares += *drift * *drift;
            *drift += steps.amount(step, weight, channel) - weight * share;
        }
        // Rounding must not make the right side lighter than this step alone.
        let gain = squares / (left * (total - left).max(weight));
        let better = allowed & left.simd_gt(zero) & gain.simd_gt(best);
        (best, best_place) = (better.select(gain, best), better.select(place, best_place));
        left += weight;
        place += 1;
    }
    (best, best_place)
}
