//! What the two ways of ordering a node share.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

/// The most items that are sorted, and that a histogram reads at a time.
pub const MAX_ITEMS: usize = 128;

/// Keys are sorted this many at a time in registers, and those runs are then merged in memory.
pub const RUN: usize = 8;

/// The best split of one set of lanes, between two shifted bins that occur in the node.
pub struct Found {
    pub gain: f32,
    pub lane: usize,
    pub below: u8,
    pub above: u8,
}

/// Working memory.
pub struct Search<S: Simd> {
    pub keys: Vec<u32x8<S>>,
    pub cells: Vec<f32x8<S>>,
    /// A running sum for each channel.
    pub sums: Vec<f32x8<S>>,
}

impl<S: Simd> Search<S> {
    pub fn new(simd: S) -> Self {
        Self {
            keys: vec![u32x8::splat(simd, 0); MAX_ITEMS + RUN],
            cells: Vec::new(),
            sums: Vec::new(),
        }
    }
}
