//! A block of slices, held by column.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

/// Slices a block: a byte numbers them, so indexing needs no checks.
pub const BLOCK: usize = 256;

/// One feature's bins.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Column(pub [u8; BLOCK]);

/// Fills one block's `columns` from its slices, which begin at `starts` in `bins`.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, bins: &[u8], starts: &[usize], columns: &mut [Column]) {
    if columns.len() < 16 {
        for (n, &start) in starts.iter().enumerate() {
            columns.iter_mut().zip(&bins[start..]).for_each(|(to, &bin)| to.0[n % BLOCK] = bin);
        }
        return;
    }
    // Squares of 16 by 16. The last ones overlap their neighbours, or repeat a slice.
    let last_square = columns.len() - 16;
    for (first_slice, starts) in (0..BLOCK).step_by(16).zip(starts.chunks(16)) {
        let starts: [usize; 16] = array::from_fn(|n| starts[n.min(starts.len() - 1)]);
        for first_column in (0..last_square).step_by(16).chain([last_square]) {
            let mut square = [u8x16::splat(simd, 0); 16];
            for (row, start) in square.iter_mut().zip(&starts) {
                *row = u8x16::from_slice(simd, &bins[start + first_column..][..16]);
            }
            let square = riffled(riffled(riffled(riffled(square))));
            for (column, bins) in columns[first_column..][..16].iter_mut().zip(&square) {
                bins.store_slice(&mut column.0[first_slice..][..16]);
            }
        }
    }
}

/// The first half of the bytes interleaved with the second. Four times transposes the square.
#[inline(always)]
fn riffled<S: Simd>(square: [u8x16<S>; 16]) -> [u8x16<S>; 16] {
    let mut out = square;
    for n in 0..8 {
        (out[2 * n], out[2 * n + 1]) = square[n].interleave(square[n + 8]);
    }
    out
}
