//! Moving a node's items to a split's two sides, eight at a time and without a branch.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u32x8};

use super::items::{Buffer, Items, Place, Vector};
use super::lanes::LANES;
use super::node::Bins;
use super::target::Target;
use crate::ensemble::Test;

/// The vectors that a partition needs beyond its items': between the sides, and after them.
pub const SPARE: usize = 2;

impl Buffer {
    /// Writes the sides of `test` to the two ends of a room of [`SPARE`] more vectors than the
    /// items have, from position `first` on. `bins` are their own in the test's feature.
    #[inline(always)]
    pub fn partition<S: Simd, T: Target>(
        &mut self,
        simd: S,
        first: usize,
        items: Items,
        bins: &[Bins],
        test: Test,
    ) -> [Place; 2] {
        let size = LANES * (items.starts.len() + 1);
        let (starts, labels) =
            (&mut self.starts[first..][..size], &mut self.labels[first..][..size]);
        let values = if T::HAS_VALUES { &mut self.values[first..][..size] } else { &mut [] };
        let (mut rights, count) = (0, items.starts.len());
        let (shift, cut) = (u8x16::splat(simd, test.shift()), u8x16::splat(simd, test.cut()));
        let last = u8::MAX >> (items.count.wrapping_neg() % LANES);
        for (nth, &bins) in bins[..count].iter().enumerate() {
            let used = if nth + 1 < count { u8::MAX } else { last };
            let right = (bins.twice(simd) + shift).simd_gt(cut).to_bitmask() as u8 & used;
            let order = u8x32::load_array_ref(simd, &LEFT_THEN_RIGHT.0[usize::from(right)]);
            let ends = [(LANES * nth - rights) as u32, (size - LANES - rights) as u32];
            write_twice(simd, &items.starts[nth], order, starts, ends);
            write_twice(simd, &items.labels[nth], order, labels, ends);
            if T::HAS_VALUES {
                write_twice(simd, &items.values[nth], order, values, ends);
            }
            rights += right.count_ones() as usize;
        }
        [
            Place { first: first as u32, count: (items.count - rights) as u32 },
            Place { first: (first + size - rights) as u32, count: rights as u32 },
        ]
    }
}

/// The lanes that belong to the other side land between the sides, and are written over later.
#[inline(always)]
fn write_twice<S: Simd>(simd: S, lanes: &Vector, order: u8x32<S>, to: &mut [u32], ends: [u32; 2]) {
    let ordered = u32x8::load_array_ref(simd, lanes).swizzle_dyn(order);
    for end in ends {
        ordered.store_slice(&mut to[end as usize..end as usize + LANES]);
    }
}

#[repr(align(32))]
struct Orders([[u8; 32]; 256]);

/// For each set of lanes that go right, the order of bytes that puts them after the others.
static LEFT_THEN_RIGHT: Orders = {
    let (mut orders, mut n) = ([[0; 32]; 256], 0usize);
    while n < 256 * 32 {
        let (right, byte) = (n / 32, n % 32);
        let lane = byte / 4;
        let rights_before = (right & ((1 << lane) - 1)).count_ones() as usize;
        let place = match right >> lane & 1 {
            0 => lane - rights_before,
            _ => LANES - right.count_ones() as usize + rights_before,
        };
        orders[right][4 * place + byte % 4] = byte as u8;
        n += 1;
    }
    Orders(orders)
};
