//! A table of numbers as NumPy holds it.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Result, ensure, transposed};

/// A matrix of numbers in either memory order, with NaN for missing values.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(crate) values: &'a [T],
    pub(crate) rows: usize,
    pub(crate) width: usize,
    pub(crate) by_column: bool,
}

impl<'a, T: Copy> Matrix<'a, T> {
    /// # Errors
    /// If there are no columns, or `values` does not hold whole rows.
    pub fn new(values: &'a [T], width: usize, by_column: bool) -> Result<Self> {
        ensure!(
            width > 0 && values.len().is_multiple_of(width),
            "{} values do not make rows of {width} columns",
            values.len()
        );
        Ok(Self { values, rows: values.len() / width, width, by_column })
    }

    /// A column's values from a row on, and the distance from one to the next.
    #[inline(always)]
    pub(crate) fn column(&self, column: usize, first_row: usize) -> (&'a [T], usize) {
        if self.by_column {
            (&self.values[column * self.rows..][first_row..self.rows], 1)
        } else {
            (self.values.get(first_row * self.width + column..).unwrap_or(&[]), self.width)
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize, column: usize) -> T {
        let [down, across] = if self.by_column { [1, self.rows] } else { [self.width, 1] };
        self.values[row * down + column * across]
    }

    /// Up to `most` values from all over a column.
    pub(crate) fn sample(&self, column: usize, most: usize) -> Vec<T> {
        let ((values, step), run) = (self.column(column, 0), self.rows.div_ceil(most));
        if run <= 1 {
            return (0..self.rows).map(|row| values[row * step]).collect();
        }
        // One row from each run, at a varying place, so that periodic data does not fool it.
        let pick = |n: usize| n * run + (n.wrapping_mul(0x9E37_79B1) >> 12) % run;
        (0..self.rows.div_ceil(run)).map(|n| values[pick(n).min(self.rows - 1) * step]).collect()
    }
}

impl Matrix<'_, f32> {
    /// The values, one row after another.
    pub fn by_row(&self) -> Vec<f32> {
        match self.by_column && self.rows > 0 {
            true => transposed(self.values, self.rows),
            false => self.values.to_vec(),
        }
    }
}

impl Matrix<'_, f64> {
    /// Whether any number would be infinite in single precision.
    pub fn any_huge(&self, parallel: bool) -> bool {
        let search = |values| dispatch!(Level::new(), simd => any_huge(simd, values));
        if parallel { self.values.par_chunks(1 << 15).any(search) } else { search(self.values) }
    }
}

#[simd]
fn any_huge<S: Simd>(_simd: S, values: &[f64]) -> bool {
    values.iter().fold(false, |found, value| found | (value.abs() > f64::from(f32::MAX)))
}
