//! Large nodes: each slice is added to the cell of its bin.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::search::{Found, MAX_ITEMS, Search};
use super::sweep::{Steps, sweep};
use crate::forest::lanes::{BIN_SHIFT, Lanes};
use crate::forest::node::Node;
use crate::forest::target::Target;
use crate::forest::totals::Totals;

/// With this many cells after a channel's first, no bin needs a check.
const BINS: usize = 256;

impl<S: Simd> Search<S> {
    #[simd]
    pub(super) fn search_histogram<T: Target>(
        &mut self,
        simd: S,
        node: &Node,
        totals: &Totals,
        lanes: &Lanes,
        bins: usize,
    ) -> Option<Found> {
        // A last channel counts slices, if leaves have a least size.
        let counted = node.settings.min_leaf > 1;
        let channels = totals.channels + usize::from(counted);
        // An odd distance between the channels keeps them from evicting each other from the cache.
        let (zero, stride) = (f32x8::splat(simd, 0.0), bins | 1);
        self.cells.resize(self.cells.len().max(channels * stride + BINS), zero);
        self.cells[..channels * stride].fill(zero);
        for first in (0..node.items.count).step_by(MAX_ITEMS) {
            let items = node.items.part(first, MAX_ITEMS);
            lanes.read(simd, node, &items, &mut self.keys, |_, _| 0);
            let (cells, keys) = (&mut self.cells[..], &self.keys[..items.count]);
            let deposits = T::deposits(&items, totals);
            match lanes.count {
                1 => add::<S, _, 1>(cells, stride, keys, deposits),
                2 => add::<S, _, 2>(cells, stride, keys, deposits),
                3 => add::<S, _, 3>(cells, stride, keys, deposits),
                4 => add::<S, _, 4>(cells, stride, keys, deposits),
                5 => add::<S, _, 5>(cells, stride, keys, deposits),
                6 => add::<S, _, 6>(cells, stride, keys, deposits),
                7 => add::<S, _, 7>(cells, stride, keys, deposits),
                _ => add::<S, _, 8>(cells, stride, keys, deposits),
            }
            if counted {
                add::<S, _, 8>(cells, stride, keys, std::iter::repeat([(channels - 1, 1.0)]));
            }
        }
        let cells = &self.cells[..channels * stride];
        let steps = Cells::<S, T> {
            target: PhantomData,
            node,
            cells,
            stride,
            bins,
            counted,
            slices_left: zero,
        };
        // Spare lanes are empty, so they never win.
        let (gain, lane, above) = sweep(simd, steps, totals, &mut self.sums)?;
        let weight = |bin: usize| {
            T::cell_weight(|channel| cells[channel * stride + bin], totals.channels)[lane]
        };
        let below = (0..above).rfind(|&bin| weight(bin) > 0.0)?;
        Some(Found { gain, lane, below: below as u8, above: above as u8 })
    }
}

/// Goes slice by slice, not lane by lane, so that additions to one cell lie far apart.
#[inline(always)]
fn add<S: Simd, D: IntoIterator<Item = (usize, f32)>, const USED: usize>(
    cells: &mut [f32x8<S>],
    stride: usize,
    keys: &[u32x8<S>],
    deposits: impl Iterator<Item = D>,
) {
    for (keys, deposit) in keys.iter().zip(deposits) {
        for (channel, amount) in deposit {
            let first = (channel * stride) as u32 as usize;
            let (cells, keys) = (&mut cells[first..first + BINS], keys.as_array());
            for lane in 0..USED {
                cells[(keys[lane] >> BIN_SHIFT) as usize][lane] += amount;
            }
        }
    }
}

struct Cells<'a, S: Simd, T: Target> {
    node: &'a Node<'a>,
    target: PhantomData<T>,
    cells: &'a [f32x8<S>],
    stride: usize,
    bins: usize,
    counted: bool,
    slices_left: f32x8<S>,
}

impl<S: Simd, T: Target> Steps<S> for Cells<'_, S, T> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.bins
    }

    #[inline(always)]
    fn enter(&mut self, bin: usize, channels: usize) -> (f32x8<S>, mask32x8<S>) {
        let cell = |channel: usize| self.cells[channel * self.stride + bin];
        let weight = T::cell_weight(cell, channels);
        let mut allowed = weight.simd_gt(0.0);
        if self.counted {
            let (least, all) = (self.node.settings.min_leaf as f32, self.node.items.count as f32);
            allowed &= self.slices_left.simd_ge(least) & self.slices_left.simd_le(all - least);
            self.slices_left += cell(channels);
        }
        (weight, allowed)
    }

    #[inline(always)]
    fn amount(&self, bin: usize, _: f32x8<S>, channel: usize) -> f32x8<S> {
        self.cells[channel * self.stride + bin]
    }
}
