//! Scoring every threshold along an order of steps, in eight lanes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};

use crate::forest::gain::gains;
use crate::forest::lanes::best_lane;
use crate::forest::totals::Totals;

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
    totals: &Totals,
    sums: &mut Vec<f32x8<S>>,
) -> Option<(f32, usize, usize)> {
    let zero = f32x8::splat(simd, 0.0);
    let is_default = !totals.entropy && totals.min_side_weight == 0.0;
    // With the number of channels known, the residuals stay in registers.
    let (gains, places) = match totals.channels {
        2 if is_default => sweep_residuals(steps, totals, 2, &mut [zero; 1]),
        3 if is_default => sweep_residuals(steps, totals, 3, &mut [zero; 3]),
        4 if is_default => sweep_residuals(steps, totals, 4, &mut [zero; 4]),
        5 if is_default => sweep_residuals(steps, totals, 5, &mut [zero; 5]),
        6 if is_default => sweep_residuals(steps, totals, 6, &mut [zero; 6]),
        channels => {
            sums.clear();
            sums.resize(totals.shares.len(), zero);
            match is_default {
                true => sweep_residuals(steps, totals, channels, sums),
                false => sweep_amounts(steps, totals, sums),
            }
        }
    };
    let (gain, lane) = best_lane(gains);
    (gain >= 0.0).then(|| (gain, lane, places[lane] as usize))
}

/// The default score, with each residual kept up to date rather than worked out anew.
#[inline(always)]
fn sweep_residuals<S: Simd>(
    mut steps: impl Steps<S>,
    totals: &Totals,
    channels: usize,
    residuals: &mut [f32x8<S>],
) -> (f32x8<S>, u32x8<S>) {
    let simd = residuals[0].simd;
    let (zero, total) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, totals.weight));
    let shares = &totals.shares[..residuals.len()];
    let (mut left, mut best) = (zero, f32x8::splat(simd, -1.0));
    let (mut place, mut best_place) = (u32x8::splat(simd, 0), u32x8::splat(simd, 0));
    for step in 0..steps.count() {
        let (weight, allowed) = steps.enter(step, channels);
        let mut squares = zero;
        for (channel, (residual, &share)) in residuals.iter_mut().zip(shares).enumerate() {
            squares += *residual * *residual;
            *residual += steps.amount(step, weight, channel) - weight * share;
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

/// Any score that [`gains`] gives.
#[inline(always)]
fn sweep_amounts<S: Simd>(
    mut steps: impl Steps<S>,
    totals: &Totals,
    amounts: &mut [f32x8<S>],
) -> (f32x8<S>, u32x8<S>) {
    let simd = amounts[0].simd;
    let (mut left, mut best) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, -1.0));
    let mut best_place = u32x8::splat(simd, 0);
    for step in 0..steps.count() {
        let (weight, allowed) = steps.enter(step, totals.channels);
        let allowed = allowed & left.simd_gt(0.0);
        if allowed.any_true() {
            let gain = gains(totals, left, amounts);
            let better = allowed & gain.simd_gt(best);
            best = better.select(gain, best);
            best_place = better.select(u32x8::splat(simd, step as u32), best_place);
        }
        for (channel, amount) in amounts.iter_mut().enumerate() {
            *amount += steps.amount(step, weight, channel);
        }
        left += weight;
    }
    (best, best_place)
}
