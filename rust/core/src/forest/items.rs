//! The slices of a bag, held in vectors of eight.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::label;
use super::lanes::{LANES, lane_sum, lanes_below, padded};
use super::table::Table;
use super::target::Target;

pub type Vector = [u32; LANES];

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

    /// Lists the slices of the rows that have weight.
    #[simd]
    pub fn fill<S: Simd, T: Target>(
        &mut self,
        simd: S,
        table: &Table,
        target: &T,
        weights: &[f32],
    ) -> Place {
        let windows = table.windows;
        let slices = windows.starts.len() * weights.iter().filter(|&&weight| weight > 0.0).count();
        let layout = table.layout(slices, &[]);
        let row_step = if layout.by_row() { windows.row_width() as u32 } else { 1 };
        self.make_room::<T>(slices + LANES);
        let (mut firsts, mut count) = (u32x8::from_fn(simd, |row| row as u32) * row_step, 0);
        for (weights, targets) in weights.chunks(LANES).zip(target.bits().chunks(LANES)) {
            let weights = f32x8::load_array(simd, padded(weights));
            let targets = u32x8::load_array(simd, padded(targets));
            let classes = if T::HAS_VALUES { u32x8::splat(simd, 0) } else { targets };
            let (labels, in_bag) = (label::new(classes, weights), weights.simd_gt(0.0));
            for &start in &windows.starts {
                let starts = firsts + start * layout.step as u32;
                starts.compress(in_bag).store_slice(&mut self.starts[count..][..LANES]);
                labels.compress(in_bag).store_slice(&mut self.labels[count..][..LANES]);
                if T::HAS_VALUES {
                    targets.compress(in_bag).store_slice(&mut self.values[count..][..LANES]);
                }
                count += in_bag.to_bitmask().count_ones() as usize;
            }
            firsts += LANES as u32 * row_step;
        }
        Place { first: 0, count: count as u32 }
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
}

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
