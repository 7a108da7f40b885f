//! A node as the split searches see it.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u64x2};

use super::items::Items;
use super::settings::Settings;
use super::table::{Layout, Table};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub table: &'a Table<'a>,
    pub layout: Layout<'a>,
    pub settings: &'a Settings,
    pub items: Items<'a>,
}

/// A feature's lowest and highest bin in a node.
#[derive(Clone, Copy, Default)]
pub struct Range {
    pub feature: u32,
    pub low: u8,
    pub high: u8,
}

impl Range {
    #[inline(always)]
    pub fn varies(self) -> bool {
        self.low < self.high
    }
}

/// One feature's bins for a vector of items, the first in the lowest byte.
#[derive(Clone, Copy, Default)]
pub struct Bins(u64);

impl Bins {
    #[inline(always)]
    pub fn of_pair(bins: [u8; 2]) -> Self {
        Self(u64::from(u16::from_le_bytes(bins)) * 0x0001_0001_0001_0001)
    }

    #[inline(always)]
    pub fn twice<S: Simd>(self, simd: S) -> u8x16<S> {
        u64x2::splat(simd, self.0).bitcast()
    }
}

impl Node<'_> {
    /// Writes the items' bins in one feature to `out`.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, feature: u32, out: &mut [Bins]) -> Range {
        let column = self.layout.feature(feature as usize);
        let (mut low, mut high) = (u8x16::splat(simd, u8::MAX), u8x16::splat(simd, 0));
        for (out, starts) in out[..self.items.starts.len()].iter_mut().zip(self.items.starts) {
            let mut bins = Bins(0);
            for (lane, &start) in starts.iter().enumerate() {
                bins.0 |= u64::from(column[start as usize]) << (8 * lane);
            }
            (*out, low, high) = (bins, low.min(bins.twice(simd)), high.max(bins.twice(simd)));
        }
        Range { feature, low: low.reduce_min(), high: high.reduce_max() }
    }
}
