//! Small matrix products with a fixed order of additions and no fused multiply-add, so that a
//! network trains to the same bits on every CPU. BLAS libraries promise neither.
//!
//! The right factor and the result are rows of `width` values, a multiple of eight. Each sum has a
//! lane of its own, so the width of the vectors does not change it.

use std::array::from_fn;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// A left factor, as rows of `stride` values or, if `TRANSPOSED`, as such columns.
#[derive(Clone, Copy)]
pub struct Left<'a, const TRANSPOSED: bool> {
    pub values: &'a [f32],
    pub stride: usize,
}

/// Sets `out` to `left × right`.
#[simd]
pub fn product<S: Simd, const TRANSPOSED: bool>(
    simd: S,
    left: Left<TRANSPOSED>,
    right: &[f32],
    width: usize,
    out: &mut [f32],
) {
    let (rows, mut column) = (out.len() / width, 0);
    while column < width {
        let (right, out) = (Columns { values: right, width, first: column }, &mut *out);
        // Eight sums at a time hide the wait for each addition.
        if width - column >= 2 * S::f32s::LEN {
            let done = tiles::<S, S::f32s, 4, 2, TRANSPOSED>(simd, left, right, 0..rows, out);
            tiles::<S, S::f32s, 1, 2, TRANSPOSED>(simd, left, right, done..rows, out);
            column += 2 * S::f32s::LEN;
        } else {
            let done = tiles::<S, f32x8<S>, 8, 1, TRANSPOSED>(simd, left, right, 0..rows, out);
            tiles::<S, f32x8<S>, 1, 1, TRANSPOSED>(simd, left, right, done..rows, out);
            column += 8;
        }
    }
}

/// The columns of a right factor from the `first` on.
#[derive(Clone, Copy)]
struct Columns<'a> {
    values: &'a [f32],
    width: usize,
    first: usize,
}

/// Sets a few columns of `out`, `ROWS` rows at a time, and returns the first row that is left over.
#[inline(always)]
fn tiles<S, V, const ROWS: usize, const VECTORS: usize, const TRANSPOSED: bool>(
    simd: S,
    Left { values, stride }: Left<TRANSPOSED>,
    Columns { values: right, width, first }: Columns,
    rows: std::ops::Range<usize>,
    out: &mut [f32],
) -> usize
where
    S: Simd,
    V: SimdFloat<S, Element = f32>,
{
    let (depth, end) = (right.len() / width, rows.end - rows.len() % ROWS);
    for top in (rows.start..end).step_by(ROWS) {
        let mut sums = [[V::splat(simd, 0.0); VECTORS]; ROWS];
        let lines: [_; ROWS] =
            from_fn(
                |row| if TRANSPOSED { values } else { &values[(top + row) * stride..][..depth] },
            );
        for (inner, right) in (0..depth).zip(right.chunks_exact(width)) {
            let right = &right[first..][..V::LEN * VECTORS];
            let factors: [f32; ROWS] = match TRANSPOSED {
                true => *values[inner * stride + top..].first_chunk().unwrap(),
                false => from_fn(|row| lines[row][inner]),
            };
            for row in 0..ROWS {
                add_multiple(simd, factors[row], right, &mut sums[row]);
            }
        }
        for row in 0..ROWS {
            store(&sums[row], &mut out[(top + row) * width + first..]);
        }
    }
    end
}

#[inline(always)]
pub fn add_multiple<S: Simd, V: SimdFloat<S, Element = f32>, const VECTORS: usize>(
    simd: S,
    factor: f32,
    row: &[f32],
    sums: &mut [V; VECTORS],
) {
    let (factor, row) = (V::splat(simd, factor), &row[..V::LEN * VECTORS]);
    for vector in 0..VECTORS {
        sums[vector] += factor * V::from_slice(simd, &row[V::LEN * vector..][..V::LEN]);
    }
}

#[inline(always)]
pub fn store<S: Simd, V: SimdFloat<S, Element = f32>, const VECTORS: usize>(
    sums: &[V; VECTORS],
    out: &mut [f32],
) {
    for (sum, out) in sums.iter().zip(out[..V::LEN * VECTORS].chunks_exact_mut(V::LEN)) {
        sum.store_slice(out);
    }
}

/// Adds `factor` times a row to the first of `sums`.
#[inline(always)]
pub fn add(factor: f32, row: &[f32], sums: &mut [f32]) {
    for (sums, values) in sums.as_chunks_mut::<8>().0.iter_mut().zip(row.as_chunks::<8>().0) {
        *sums = from_fn(|lane| sums[lane] + factor * values[lane]);
    }
}
