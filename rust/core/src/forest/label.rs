//! A label is 24 bits: the class, under a weight with 5 bits of exponent and 9 of fraction.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use crate::ensemble::MAX_CLASSES;

const CLASS_BITS: u32 = MAX_CLASSES.ilog2();
pub const CLASS_MASK: u32 = MAX_CLASSES as u32 - 1;
pub const MASK: u32 = (1 << 24) - 1;
/// The weights that five bits of exponent can hold. Any other counts as the nearest.
pub const LIGHTEST: f32 = 1.0 / 65_536.0;
const HEAVIEST: f32 = 60_000.0;

#[inline(always)]
pub fn new<S: Simd>(classes: u32x8<S>, weights: f32x8<S>) -> u32x8<S> {
    let bits = weights.max(LIGHTEST).min(HEAVIEST).bitcast::<u32x8<S>>() - LIGHTEST.to_bits();
    ((bits >> 4) + (1 << (CLASS_BITS - 1))) & !CLASS_MASK | classes
}

#[inline(always)]
pub fn class(label: u32) -> usize {
    (label & CLASS_MASK) as usize
}

#[inline(always)]
pub fn weight(label: u32) -> f32 {
    f32::from_bits(((label & !CLASS_MASK) << 4) + LIGHTEST.to_bits())
}

/// The bits above the labels are ignored.
#[inline(always)]
pub fn weights<S: Simd>(labels: u32x8<S>) -> f32x8<S> {
    (((labels & (MASK & !CLASS_MASK)) << 4) + LIGHTEST.to_bits()).bitcast()
}
