//! Reading eight features of a slice into the lanes of one vector.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u8x16, u8x32, u16x8, u32x8};

use super::items::Items;
use super::node::Node;
use super::table::Layout;

pub const LANES: usize = 8;
/// A lane holds its bin in the top byte, above a sort key's payload.
pub const BIN_SHIFT: u32 = 24;

/// The features being tried, each with the shift that is added to its bins. That may wrap a
/// missing value round to the far left, or move a node's lowest bin to zero.
#[derive(Clone, Copy, Default)]
pub struct Lanes {
    pub features: [u32; LANES],
    pub shifts: [u32; LANES],
    pub count: usize,
}

impl Lanes {
    /// Takes a lane if the feature is `wanted`, without a branch.
    #[inline(always)]
    pub fn push(&mut self, feature: u32, shift: u8, wanted: bool) {
        self.features[self.count % LANES] = feature;
        self.shifts[self.count % LANES] = u32::from(shift);
        self.count += usize::from(wanted);
    }

    /// Writes each item's shifted bins to `out`, above the `payload` of its label and position.
    ///
    /// Spare lanes have bin zero.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        simd: S,
        node: &Node,
        items: &Items,
        out: &mut [u32x8<S>],
        payload: impl Fn(u32, usize) -> u32,
    ) {
        let (Layout { bins, step }, zero) = (node.layout, u32x8::splat(simd, 0));
        let used = lanes_below(simd, self.count);
        let shifts = used.select(u32x8::load_array(simd, self.shifts), zero) << BIN_SHIFT;
        let features = u32x8::load_array(simd, self.features);
        let (low, high) = used.select(features, u32x8::splat(simd, 255)).split();
        let features = low.narrow(high).narrow(u16x8::splat(simd, 255));
        match node.table.windows.span().div_ceil(16) * usize::from(node.layout.by_row()) {
            1 => shuffle::<S, 1>(features, shifts, bins, items, out, payload),
            2 => shuffle::<S, 2>(features, shifts, bins, items, out, payload),
            3 => shuffle::<S, 3>(features, shifts, bins, items, out, payload),
            4 => shuffle::<S, 4>(features, shifts, bins, items, out, payload),
            5..=6 => shuffle::<S, 6>(features, shifts, bins, items, out, payload),
            7..=8 => shuffle::<S, 8>(features, shifts, bins, items, out, payload),
            _ => {
                let out = &mut out[..items.starts.len() * LANES];
                out.fill(zero);
                for (lane, &feature) in self.features[..self.count].iter().enumerate() {
                    let column = &bins[feature as usize * step..];
                    for (out, starts) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(items.starts)
                    {
                        for (out, &start) in out.iter_mut().zip(starts) {
                            out[lane % LANES] = u32::from(column[start as usize]);
                        }
                    }
                }
                for (position, (out, (_, label))) in out.iter_mut().zip(items.iter()).enumerate() {
                    *out = (*out << BIN_SHIFT) + shifts + payload(label, position);
                }
            }
        }
    }
}

/// A narrow row is loaded whole, 16 bytes at a time, and its bytes are shuffled into place.
#[inline(always)]
fn shuffle<S: Simd, const PARTS: usize>(
    features: u8x16<S>,
    shifts: u32x8<S>,
    bins: &[u8],
    items: &Items,
    out: &mut [u32x8<S>],
    payload: impl Fn(u32, usize) -> u32,
) {
    let (simd, mut places) = (features.simd, [features; PARTS]);
    // A place outside a part picks zero from it.
    for (part, places) in places.iter_mut().enumerate() {
        *places -= 16 * part as u8;
    }
    // The last byte that is picked is zero, and fills each lane below its bin.
    let spread =
        u32x8::from_fn(simd, |lane| (lane as u32) << BIN_SHIFT | 0x0F_0F0F).bitcast::<u8x32<S>>();
    for (position, (out, (start, label))) in out.iter_mut().zip(items.iter()).enumerate() {
        let row = bins[start..start + 16 * PARTS].as_chunks::<16>().0;
        let mut picked = u8x16::splat(simd, 0);
        for (part, &places) in row.iter().zip(&places) {
            picked |= u8x16::from_slice(simd, part).swizzle_dyn_precise(places);
        }
        let keys: u32x8<S> = u8x32::block_splat(picked).swizzle_dyn_within_blocks(spread).bitcast();
        *out = keys + shifts + payload(label, position);
    }
}

/// Up to eight values, and then zeros.
#[inline(always)]
pub fn padded<T: Copy + Default>(values: &[T]) -> [T; LANES] {
    values.first_chunk().copied().unwrap_or_else(|| {
        let mut lanes = [T::default(); LANES];
        lanes[..values.len()].copy_from_slice(values);
        lanes
    })
}

/// The first `count` lanes, or all of them.
#[inline(always)]
pub fn lanes_below<S: Simd>(simd: S, count: usize) -> mask32x8<S> {
    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt(count as i32)
}

/// Added in a fixed order, which `reduce_sum` does not promise across CPUs.
#[inline(always)]
pub fn lane_sum<S: Simd>(lanes: f32x8<S>) -> f32 {
    let (low, high) = lanes.split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
}

/// The highest gain, and the first lane that has it.
#[inline(always)]
pub fn best_lane<S: Simd>(gains: f32x8<S>) -> (f32, usize) {
    let best = gains.reduce_max();
    (best, gains.simd_eq(best).to_bitmask().trailing_zeros() as usize % LANES)
}
