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
        let mut column = 0;
        while column < width {
            // Each sum has a lane of its own, so the width of the vectors does not change it.
            let wide = width - column >= 2 * S::f32s::LEN;
            column += match (height, wide) {
                (4, true) => tile::<S, S::f32s, 4, 2>(simd, left, right, width, column, out),
                (4, false) => tile::<S, f32x8<S>, 4, 1>(simd, left, right, width, column, out),
                (_, true) => tile::<S, S::f32s, 1, 2>(simd, left, right, width, column, out),
                (_, false) => tile::<S, f32x8<S>, 1, 1>(simd, left, right, width, column, out),
            };
        }
        row += height;
    }
}

/// Adds to a few rows and columns of `out`, and returns the number of columns.
#[inline(always)]
fn tile<S: Simd, V: SimdFloat<S, Element = f32>, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Strided,
    right: &[f32],
    width: usize,
    column: usize,
    out: &mut [f32],
) -> usize {
    let mut sums = [[V::splat(simd, 0.0); VECTORS]; ROWS];
    for (inner, right) in right.chunks_exact(width).enumerate() {
        let right = &right[column..][..V::LEN * VECTORS];
        let factors = &left.values[inner * left.column_step..];
        for row in 0..ROWS {
            let factor = V::splat(simd, factors[row * left.row_step]);
            for vector in 0..VECTORS {
                sums[row][vector] +=
                    factor * V::from_slice(simd, &right[V::LEN * vector..][..V::LEN]);
            }
        }
    }
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            let out = &mut out[row * width + column + V::LEN * vector..][..V::LEN];
            (V::from_slice(simd, out) + sums[row][vector]).store_slice(out);
        }
    }
    V::LEN * VECTORS
}
