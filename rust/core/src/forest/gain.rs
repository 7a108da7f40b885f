//! How much a split lowers the impurity, up to a factor that is the same throughout a node.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};

use super::totals::Totals;

/// Each lane's gain, from the weight and the channels' amounts on its left; -1 if a side is too
/// light.
#[inline(always)]
pub fn gains<S: Simd>(totals: &Totals, left: f32x8<S>, amounts: &[f32x8<S>]) -> f32x8<S> {
    let simd = left.simd;
    // Rounding must not leave the right side without weight.
    let right = (f32x8::splat(simd, totals.weight) - left).max(totals.weight * f32::EPSILON);
    let mut gain = f32x8::splat(simd, 0.0);
    if totals.entropy {
        // As each side's divergence from the node, which needs no difference of large numbers.
        for (&amount, &share) in amounts.iter().zip(&totals.shares) {
            gain += divergence(amount, left * share);
            gain += divergence(f32x8::splat(simd, totals.weight * share) - amount, right * share);
        }
        gain = gain.max(0.0);
    } else {
        for (&amount, &share) in amounts.iter().zip(&totals.shares) {
            let residual = amount - left * share;
            gain += residual * residual;
        }
        gain /= left * right;
    }
    left.min(right).simd_ge(totals.min_side_weight).select(gain, f32x8::splat(simd, -1.0))
}

/// `found * ln(found / expected)`, which is 0 where nothing is found.
#[inline(always)]
fn divergence<S: Simd>(found: f32x8<S>, expected: f32x8<S>) -> f32x8<S> {
    let term = found * ln(found / expected);
    found.simd_gt(0.0).select(term, f32x8::splat(found.simd, 0.0))
}

/// The natural logarithm of positive numbers, with the same bits on every CPU.
#[inline(always)]
fn ln<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    // x is a power of two times a number between √½ and √2, where the series of artanh is short.
    let bits: i32x8<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let near_one: f32x8<S> = (bits - (exponent << 23)).bitcast();
    let s = (near_one - 1.0) / (near_one + 1.0);
    let square = s * s;
    let series = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0;
    exponent.to_float::<f32x8<S>>() * LN_2 + s * series
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_logarithm_has_single_precision() {
        let x = [1e-12, 0.3, 0.71, 0.999, 1.0, 1.41, 1.42, 5e8];
        let found = dispatch!(Level::new(), simd => ln(f32x8::load_array(simd, x)).to_array());
        for (found, x) in found.into_iter().zip(x) {
            assert!((found - x.ln()).abs() <= 3e-7 * x.ln().abs(), "{x}");
        }
    }
}
