//! A small matrix product with a fixed order of additions and no fused multiply-add, so that a
//! network trains to the same bits on every CPU. BLAS libraries promise neither.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// The left factor: a matrix or its transpose.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    pub row_step: usize,
    pub column_step: usize,
}

/// Adds `left × right` to `out`. Both are rows of `width` values, a multiple of eight.
#[simd]
pub fn add_product<S: Simd>(simd: S, left: Strided, right: &[f32], width: usize, out: &mut [f32]) {
    let rows = out.len() / width;
    let mut row = 0;
    while row < rows {
        let height = if rows - row >= 4 { 4 } else { 1 };
        let left = Strided { values: &left.values[row * left.row_step..], ..left };
        let out = &mut out[row * width..];
        for column in (0..width).step_by(16) {
            match (height, width - column) {
                (4, 16..) => tile::<S, 4, 2>(simd, left, right, width, column, out),
                (4, _) => tile::<S, 4, 1>(simd, left, right, width, column, out),
                (_, 16..) => tile::<S, 1, 2>(simd, left, right, width, column, out),
                _ => tile::<S, 1, 1>(simd, left, right, width, column, out),
            }
        }
        row += height;
    }
}

#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Strided,
    right: &[f32],
    width: usize,
    column: usize,
    out: &mut [f32],
) {
    let mut sums = [[f32x8::splat(simd, 0.0); VECTORS]; ROWS];
    for (inner, right) in right.chunks_exact(width).enumerate() {
        let right = &right[column..][..8 * VECTORS];
        let factors = &left.values[inner * left.column_step..];
        for row in 0..ROWS {
            let factor = f32x8::splat(simd, factors[row * left.row_step]);
            for vector in 0..VECTORS {
                sums[row][vector] += factor * f32x8::from_slice(simd, &right[8 * vector..][..8]);
            }
        }
    }
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            let out = &mut out[row * width + column + 8 * vector..][..8];
            (f32x8::from_slice(simd, out) + sums[row][vector]).store_slice(out);
        }
    }
}
