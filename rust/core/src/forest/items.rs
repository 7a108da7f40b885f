//! The slices of a bag, held in vectors of eight, and their way into a split's two sides.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u8x16, u8x32, u32x8};

use super::label;
use super::lanes::{LANES, lane_sum, lanes_below};
use super::node::Bins;
use super::target::Target;
use crate::ensemble::Test;

pub type Vector = [u32; LANES];
/// The vectors that a partition needs beyond its items': between the sides, and after them.
pub const SPARE: usize = 2;

/// Where a node's items lie in a [`Buffer`]. The rest of its last vector is its own too.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub first: u32,
    pub count: u32,
}

impl Place {
    #[inline(always)]
    pub fn vectors(self) -> usize {
        (self.count as usize).div_ceil(LANES)
    }

    #[inline(always)]
    pub fn padded(self) -> Range<usize> {
        self.first as usize..self.first as usize + LANES * self.vectors()
    }
}

/// For each item: where its bins start, its [`label`], and in regression the bits of its value.
#[derive(Default)]
pub struct Buffer {
    pub starts: Vec<u32>,
    pub labels: Vec<u32>,
    pub values: Vec<u32>,
}

impl Buffer {
    pub fn make_room<T: Target>(&mut self, items: usize) {
        if self.starts.len() < items {
            self.starts.resize(items, 0);
            self.labels.resize(items, 0);
            self.values.resize(if T::HAS_VALUES { items } else { 0 }, 0);
        }
    }

    #[inline(always)]
    pub fn items<T: Target>(&self, place: Place) -> Items<'_> {
        Items {
            count: place.count as usize,
            starts: self.starts[place.padded()].as_chunks().0,
            labels: self.labels[place.padded()].as_chunks().0,
            values: if T::HAS_VALUES { self.values[place.padded()].as_chunks().0 } else { &[] },
        }
    }

    #[inline(always)]
    pub fn pair<T: Target>(&self, place: Place) -> Items<'_> {
        self.items::<T>(Place { count: 2, ..place })
    }

    /// Copies the items at `place` in `other` to the positions from `first` on.
    pub fn put<T: Target>(&mut self, first: u32, other: &Self, place: Place) -> Place {
        let (from, to) = (place.padded(), Place { first, ..place });
        self.make_room::<T>(to.padded().end);
        self.starts[to.padded()].copy_from_slice(&other.starts[from.clone()]);
        self.labels[to.padded()].copy_from_slice(&other.labels[from.clone()]);
        if T::HAS_VALUES {
            self.values[to.padded()].copy_from_slice(&other.values[from]);
        }
        to
    }

    /// Makes the spare lanes repeat the first start, so that reading bins needs no mask.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S, place: Place) {
        let first = u32x8::splat(simd, self.starts[place.first as usize]);
        first.store_slice(&mut self.starts[place.first as usize + place.count as usize..][..LANES]);
    }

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

/// One node's part of a [`Buffer`].
#[derive(Clone, Copy)]
pub struct Items<'a> {
    pub count: usize,
    pub starts: &'a [Vector],
    pub labels: &'a [Vector],
    pub values: &'a [Vector],
}

impl<'a> Items<'a> {
    /// The lanes of the `nth` vector that hold an item.
    #[inline(always)]
    pub fn used<S: Simd>(&self, simd: S, nth: usize) -> mask32x8<S> {
        lanes_below(simd, self.count - nth * LANES)
    }

    /// The `nth` vector's weights, which are zero in spare lanes.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, nth: usize) -> f32x8<S> {
        let weights = label::weights(u32x8::load_array(simd, self.labels[nth]));
        self.used(simd, nth).select(weights, f32x8::splat(simd, 0.0))
    }

    #[inline(always)]
    pub fn weight<S: Simd>(&self, simd: S) -> f32 {
        let mut sums = self.weights(simd, 0);
        for nth in 1..self.labels.len() {
            sums += self.weights(simd, nth);
        }
        lane_sum(sums)
    }

    /// Whether all have the same class or value.
    #[inline(always)]
    pub fn is_pure<S: Simd, T: Target>(&self, simd: S) -> bool {
        let (targets, mask) =
            if T::HAS_VALUES { (self.values, u32::MAX) } else { (self.labels, label::CLASS_MASK) };
        let (mut is_pure, mut nth) = (true, 0);
        // One condition, since the first vector nearly always ends the loop, but either way.
        while nth < targets.len() * usize::from(is_pure) {
            let apart = (u32x8::load_array(simd, targets[nth]) ^ targets[0][0]) & mask;
            is_pure = (self.used(simd, nth) & !apart.simd_eq(0)).to_bitmask() == 0;
            nth += 1;
        }
        is_pure
    }

    /// Up to `most` items from the `first` on, which is a multiple of eight.
    #[inline(always)]
    pub fn part(&self, first: usize, most: usize) -> Self {
        let count = most.min(self.count - first);
        let vectors = first / LANES..(first + count).div_ceil(LANES);
        Self {
            count,
            starts: &self.starts[vectors.clone()],
            labels: &self.labels[vectors.clone()],
            values: self.values.get(vectors).unwrap_or_default(),
        }
    }

    /// Each item's start and label.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> + 'a {
        let starts = self.starts.as_flattened()[..self.count].iter().map(|&start| start as usize);
        starts.zip(self.labels.as_flattened().iter().copied())
    }

    #[inline(always)]
    pub fn label(&self, position: usize) -> u32 {
        self.labels.as_flattened()[position]
    }

    #[inline(always)]
    pub fn value(&self, position: usize) -> f32 {
        f32::from_bits(self.values.as_flattened()[position])
    }
}
