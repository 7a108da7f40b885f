//! Adding the leaves that slices reach to their sums.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x32, u16x16, u32x8};

use super::block::BLOCK;
use super::leaves::Leaves;
use super::top::FEW_EXITS;
use super::tree::Tree;

/// Adds to each of a block's sums the value at its exit, which is below `16 * TABLES`.
///
/// A shuffle looks up one byte of 32 values at once, in a table of 16.
#[inline(always)]
pub fn add_by_shuffles<S: Simd, const TABLES: usize>(
    simd: S,
    value_bytes: &[[u8; FEW_EXITS]; 4],
    exits: [u8x32<S>; BLOCK / 32],
    sums: &mut [f32],
) {
    for (exits, sums) in exits.into_iter().zip(sums[..BLOCK].as_chunks_mut::<32>().0) {
        // Interleaving keeps to each half of a vector, so the exits are dealt to the halves first.
        let [a, b, c, d, e, f, g, h] = exits.bitcast::<u32x8<S>>().to_array();
        let exits: u8x32<S> = u32x8::load_array(simd, [a, c, e, g, b, d, f, h]).bitcast();
        let mut bytes = [exits; 4];
        for (bytes, tables) in bytes.iter_mut().zip(value_bytes) {
            let tables = tables.as_chunks::<16>().0;
            *bytes = look_up(tables[0], if TABLES == 1 { exits } else { exits & 15 });
            if TABLES == 2 {
                *bytes =
                    exits.cast_signed().simd_gt(15).select(look_up(tables[1], exits & 15), *bytes);
            }
        }
        let (low, high) =
            (interleave_halves(bytes[0], bytes[1]), interleave_halves(bytes[2], bytes[3]));
        for ((low, high), sums) in low.into_iter().zip(high).zip(sums.as_chunks_mut::<16>().0) {
            let values = interleave_halves::<S, u16x16<S>>(low.bitcast(), high.bitcast());
            for (values, sums) in values.into_iter().zip(sums.as_chunks_mut::<8>().0) {
                (f32x8::load_array(simd, *sums) + values.bitcast::<f32x8<S>>()).store_slice(sums);
            }
        }
    }
}

#[inline(always)]
fn look_up<S: Simd>(table: [u8; 16], places: u8x32<S>) -> u8x32<S> {
    u8x32::block_splat(table.simd_into(places.simd)).swizzle_dyn_within_blocks(places)
}

/// Interleaves the lower halves of `a` and `b` with each other, and likewise the upper ones.
#[inline(always)]
fn interleave_halves<S: Simd, V: SimdSplit<S>>(a: V, b: V) -> [V; 2] {
    let ((a_lower, a_upper), (b_lower, b_upper)) = (a.split(), b.split());
    let (lower, upper) = (a_lower.interleave(b_lower), a_upper.interleave(b_upper));
    [lower.0.combine(upper.0), lower.1.combine(upper.1)]
}

/// Adds to each slice's sums the leaf `!child` that it reached.
#[inline(always)]
pub fn add_leaves(
    tree: &Tree,
    leaves: Leaves,
    sums: &mut [f32],
    found: impl Iterator<Item = (usize, i32)>,
) {
    match leaves.width() {
        1 => add_padded::<1>(&tree.values, sums, found),
        2 => add_padded::<2>(&tree.values, sums, found),
        3..=4 => add_padded::<4>(&tree.values, sums, found),
        5..=8 => add_padded::<8>(&tree.values, sums, found),
        classes => {
            for (n, child) in found {
                let Some(stored) = (!child as usize).checked_sub(classes) else {
                    sums[n * classes + !child as usize] += 1.0;
                    continue;
                };
                let shares = &tree.values[stored * classes..][..classes];
                sums[n * classes..].iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
            }
        }
    }
}

#[inline(always)]
fn add_padded<const N: usize>(
    values: &[f32],
    sums: &mut [f32],
    found: impl Iterator<Item = (usize, i32)>,
) {
    let (values, sums) = (values.as_chunks::<N>().0, sums.as_chunks_mut::<N>().0);
    for (n, child) in found {
        let (sum, leaf) = (sums[n], values[!child as u32 as usize]);
        sums[n] = array::from_fn(|lane| sum[lane] + leaf[lane]);
    }
}
