//! Large nodes: each slice is added to the cell of its bin.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::search::{Found, Search};
use super::sweep::{Steps, sweep};
use crate::forest::lanes::{BIN_SHIFT, Lanes};
use crate::forest::node::Node;
use crate::forest::target::{Item, Target};

impl<S: Simd> Search<S> {
    #[simd]
    pub(super) fn search_histogram<T: Target>(
        &mut self,
        simd: S,
        node: &Node<T>,
        lanes: &Lanes,
        bins: usize,
    ) -> Option<Found> {
        // A last channel counts slices, if leaves have a least size.
        let counted = node.settings.min_leaf > 1;
        let stride = node.totals.channels + usize::from(counted);
        let zero = f32x8::splat(simd, 0.0);
        self.cells.clear();
        self.cells.resize(bins * stride, zero);
        for items in node.items.chunks(self.keys.len()) {
            let places = &mut self.keys[..items.len()];
            lanes.read(simd, node, items, places, |_, _| 0);
            for place in places.iter_mut() {
                *place = (*place >> BIN_SHIFT) * stride as u32;
            }
            let cells = &mut self.cells[..];
            let deposit = |item: &Item<T::Label>| T::deposit(item.label, node.totals);
            match lanes.count {
                ..=3 => add::<S, _, 3>(cells, places, items.iter().map(deposit)),
                4 => add::<S, _, 4>(cells, places, items.iter().map(deposit)),
                5 => add::<S, _, 5>(cells, places, items.iter().map(deposit)),
                6 => add::<S, _, 6>(cells, places, items.iter().map(deposit)),
                7 => add::<S, _, 7>(cells, places, items.iter().map(deposit)),
                _ => add::<S, _, 8>(cells, places, items.iter().map(deposit)),
            }
            if counted {
                add::<S, _, 8>(cells, places, std::iter::repeat([(stride - 1, 1.0)]));
            }
        }
        let cells = &self.cells[..];
        let steps = Cells { node, cells, stride, counted, slices_left: zero };
        // Spare lanes are empty or copies of the first, so they never win.
        let (gain, lane, above) = sweep(simd, steps, node.totals, &mut self.sums)?;
        let occupied =
            |&bin: &usize| cells[bin * stride..][..stride].iter().any(|c| c[lane] != 0.0);
        let below = (0..above).rfind(occupied)?;
        Some(Found { gain, lane, below: below as u8, above: above as u8 })
    }
}

/// Goes slice by slice, not lane by lane, so that additions to one cell lie far apart.
#[inline(always)]
fn add<S: Simd, D: IntoIterator<Item = (usize, f32)>, const USED: usize>(
    cells: &mut [f32x8<S>],
    places: &[u32x8<S>],
    deposits: impl Iterator<Item = D>,
) {
    for (places, deposit) in places.iter().zip(deposits) {
        for (channel, amount) in deposit {
            // All loads come first, for the reason given at `load_then_store`.
            let (cells, places) = (&mut cells[channel..], places.to_array());
            let mut sums = [0.0; USED];
            for lane in 0..USED {
                sums[lane] = cells[places[lane] as usize][lane] + amount;
            }
            for lane in 0..USED {
                cells[places[lane] as usize][lane] = sums[lane];
            }
        }
    }
}

struct Cells<'a, S: Simd, T: Target> {
    node: &'a Node<'a, T>,
    cells: &'a [f32x8<S>],
    stride: usize,
    counted: bool,
    slices_left: f32x8<S>,
}

impl<S: Simd, T: Target> Steps<S> for Cells<'_, S, T> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.cells.len() / self.stride
    }

    #[inline(always)]
    fn enter(&mut self, bin: usize, channels: usize) -> (f32x8<S>, mask32x8<S>) {
        let cell = &self.cells[bin * self.stride..];
        let weight = T::cell_weight(&cell[..channels]);
        let mut allowed = weight.simd_gt(0.0);
        if self.counted {
            let (least, all) = (self.node.settings.min_leaf as f32, self.node.items.len() as f32);
            allowed &= self.slices_left.simd_ge(least) & self.slices_left.simd_le(all - least);
            self.slices_left += cell[channels];
        }
        (weight, allowed)
    }

    #[inline(always)]
    fn amount(&self, bin: usize, _: f32x8<S>, channel: usize) -> f32x8<S> {
        self.cells[bin * self.stride + channel]
    }
}
