//! Reading eight features of a slice into the lanes of one vector.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x16, u8x32, u32x8};

use super::node::Node;
use super::table::Layout;
use super::target::{Item, Target};

pub const LANES: usize = 8;
/// A lane holds its bin in the top byte, above a sort key's payload.
pub const BIN_SHIFT: u32 = 24;

/// The features being tried, each with the shift that says where its missing values go.
#[derive(Clone, Copy, Default)]
pub struct Lanes {
    pub features: [u32; LANES],
    pub shifts: [u32; LANES],
    pub count: usize,
}

impl Lanes {
    #[inline(always)]
    pub fn push(&mut self, feature: u32, missing_left: bool) {
        // Spare lanes repeat the first, so that they hold no bin beyond those expected.
        if self.count == 0 {
            (self.features, self.shifts) = ([feature; LANES], [u32::from(missing_left); LANES]);
        }
        self.features[self.count % LANES] = feature;
        self.shifts[self.count % LANES] = u32::from(missing_left);
        self.count += 1;
    }

    /// Writes each item's shifted bins to `out`, above the `payload` of its label and position.
    #[inline(always)]
    pub fn read<S: Simd, T: Target>(
        &self,
        simd: S,
        node: &Node<T>,
        items: &[Item<T::Label>],
        out: &mut [u32x8<S>],
        payload: impl Fn(T::Label, usize) -> u32,
    ) {
        let shifts = u32x8::load_array(simd, self.shifts) << BIN_SHIFT;
        let Layout { bins, step } = node.layout;
        match node.table.windows.span().div_ceil(16) * usize::from(node.layout.by_row()) {
            1 => self.shuffle::<S, _, 1>(shifts, bins, items, out, payload),
            2 => self.shuffle::<S, _, 2>(shifts, bins, items, out, payload),
            3 => self.shuffle::<S, _, 3>(shifts, bins, items, out, payload),
            4 => self.shuffle::<S, _, 4>(shifts, bins, items, out, payload),
            _ => {
                let places = self.features.map(|feature| feature as usize * step);
                for (position, (out, item)) in out.iter_mut().zip(items).enumerate() {
                    let row = &bins[item.start as usize..];
                    let mut bins = [0; LANES];
                    for (bin, place) in bins.iter_mut().zip(places) {
                        *bin = u32::from(row[place]);
                    }
                    *out = (u32x8::load_array(simd, bins) << BIN_SHIFT)
                        + shifts
                        + payload(item.label, position);
                }
            }
        }
    }

    /// A narrow row is loaded whole, 16 bytes at a time, and its bytes are shuffled into place.
    #[inline(always)]
    fn shuffle<S: Simd, L: Copy, const PARTS: usize>(
        &self,
        shifts: u32x8<S>,
        bins: &[u8],
        items: &[Item<L>],
        out: &mut [u32x8<S>],
        payload: impl Fn(L, usize) -> u32,
    ) {
        let simd = shifts.simd;
        let features = u32x8::load_array(simd, self.features);
        let places: u8x32<S> = ((features & 15) << BIN_SHIFT).bitcast();
        let mut masks = [u32x8::splat(simd, 0); PARTS];
        for (part, mask) in masks.iter_mut().enumerate() {
            *mask = (features >> 4)
                .simd_eq(part as u32)
                .select(u32x8::splat(simd, 255 << BIN_SHIFT), *mask);
        }
        for (position, (out, item)) in out.iter_mut().zip(items).enumerate() {
            let row = bins[item.start as usize..][..16 * PARTS].as_chunks::<16>().0;
            let mut picked = shifts + payload(item.label, position);
            for (part, &mask) in row.iter().zip(&masks) {
                let part = u8x32::block_splat(u8x16::from_slice(simd, part));
                picked += part.swizzle_dyn_within_blocks(places).bitcast::<u32x8<S>>() & mask;
            }
            *out = picked;
        }
    }
}

/// The highest gain, and the first lane that has it.
#[inline(always)]
pub fn best_lane<S: Simd>(gains: f32x8<S>) -> (f32, usize) {
    let best = gains.reduce_max();
    (best, gains.simd_eq(best).to_bitmask().trailing_zeros() as usize % LANES)
}
