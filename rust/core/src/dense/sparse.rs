//! A batch of a network's inputs, and products with it that skip its zeros.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::product::{Left, add_multiple, product, store};

/// A row's or a column's values that are not zero, each with its place.
type Entries = Vec<(u32, f32)>;

/// Zeros are skipped only where they are most of the values. That changes no bit of a product.
#[derive(Default)]
pub struct Batch {
    values: Vec<f32>,
    width: usize,
    is_sparse: bool,
    rows: Vec<Entries>,
    columns: Vec<Entries>,
}

impl Batch {
    /// Makes it these rows of `width` values, each as `write` changes it.
    #[inline(always)]
    pub fn fill<'a, S: Simd>(
        &mut self,
        simd: S,
        rows: impl ExactSizeIterator<Item = &'a [f32]>,
        width: usize,
        mut write: impl FnMut(&[f32], &mut [f32]),
    ) {
        let size = rows.len() * width;
        self.width = width;
        self.rows.resize_with(rows.len(), Vec::new);
        // The spare values let the last row's end be read as a whole vector.
        self.values.resize(size + 8, 0.0);
        for (row, out) in rows.zip(self.values.chunks_exact_mut(width)) {
            write(row, out);
        }
        let zeros: u32 = self.values[..size].iter().map(|&value| u32::from(value == 0.0)).sum();
        self.is_sparse = zeros as usize > size / 2;
        if self.is_sparse {
            for (row, entries) in self.rows.iter_mut().enumerate() {
                find_entries(simd, &self.values[row * width..], width, entries);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// As [`product`], with this batch on the left.
    #[inline(always)]
    pub fn product<S: Simd>(&self, simd: S, right: &[f32], width: usize, out: &mut [f32]) {
        if self.is_sparse {
            return sparse_product(simd, &self.rows, right, width, out);
        }
        product(
            simd,
            Left::<false> { values: &self.values, stride: self.width },
            right,
            width,
            out,
        );
    }

    /// As [`product`], with this batch's transpose on the left.
    #[inline(always)]
    pub fn transposed_product<S: Simd>(
        &mut self,
        simd: S,
        right: &[f32],
        width: usize,
        out: &mut [f32],
    ) {
        if !self.is_sparse {
            let left = Left::<true> { values: &self.values, stride: self.width };
            return product(simd, left, right, width, out);
        }
        self.columns.resize_with(self.width, Vec::new);
        self.columns.iter_mut().for_each(Vec::clear);
        for (row, entries) in (0..).zip(&self.rows) {
            for &(column, value) in entries {
                self.columns[column as usize].push((row, value));
            }
        }
        sparse_product(simd, &self.columns, right, width, out);
    }
}

/// Sets `entries` to those of the first `count` values.
#[inline(always)]
fn find_entries<S: Simd>(simd: S, values: &[f32], count: usize, entries: &mut Entries) {
    entries.clear();
    for first in (0..count).step_by(64) {
        let length = (count - first).min(64);
        let (values, mut zeros) = (&values[first..][..length.next_multiple_of(8)], 0);
        for (nth, &eight) in values.as_chunks::<8>().0.iter().enumerate() {
            zeros |= f32x8::load_array(simd, eight).simd_eq(0.0).to_bitmask() << (8 * nth);
        }
        let mut left = !zeros & (u64::MAX >> (64 - length));
        entries.extend((0..left.count_ones()).map(|_| {
            let place = left.trailing_zeros();
            left &= left - 1;
            (first as u32 + place, values[place as usize])
        }));
    }
}

#[simd]
fn sparse_product<S: Simd>(
    simd: S,
    left: &[Entries],
    right: &[f32],
    width: usize,
    out: &mut [f32],
) {
    let mut first = 0;
    while first < width {
        // Twelve sums leave just enough of AVX2's registers.
        first += match (width - first) / 8 {
            12.. => set_columns::<S, 12>(simd, left, right, width, first, out),
            4.. => set_columns::<S, 4>(simd, left, right, width, first, out),
            _ => set_columns::<S, 1>(simd, left, right, width, first, out),
        };
    }
}

/// Sets a few columns of the product from the `first` on, and returns their number.
#[inline(always)]
fn set_columns<S: Simd, const VECTORS: usize>(
    simd: S,
    left: &[Entries],
    right: &[f32],
    width: usize,
    first: usize,
    out: &mut [f32],
) -> usize {
    let right = &right[first..];
    for (entries, out) in left.iter().zip(out.chunks_exact_mut(width)) {
        let mut sums = [f32x8::splat(simd, 0.0); VECTORS];
        for &(inner, value) in entries {
            add_multiple(simd, value, &right[inner as usize * width..], &mut sums);
        }
        store(&sums, &mut out[first..]);
    }
    8 * VECTORS
}
