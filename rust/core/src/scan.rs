//! Windows over binned rows. A slice is a place in the table, never a copy of it.

use crate::{Result, ensure};

/// Where a window sits in each row. A plain table has one window, the whole row.
pub struct Windows {
    row_width: usize,
    /// Each slice's first cell within the row.
    pub(crate) starts: Vec<u32>,
    /// The window's cells, counted from its first. Trees know a feature by this offset.
    pub(crate) cells: Vec<u32>,
    /// For each slice, the pool of neighbouring slices that it is averaged with.
    pub(crate) pools: Vec<u32>,
}

impl Windows {
    /// # Errors
    /// If the row is empty.
    pub fn whole_row(width: usize) -> Result<Self> {
        Self::sliding([1, width], [1, width], 1, 1)
    }

    /// Slides `window` over rows that are grids of `shape`; both are `[height, width]`.
    ///
    /// # Errors
    /// If the window does not fit, or `stride` or `pool` is zero.
    pub fn sliding(
        shape: [usize; 2],
        window: [usize; 2],
        stride: usize,
        pool: usize,
    ) -> Result<Self> {
        let row_width = shape[0].saturating_mul(shape[1]);
        ensure!(row_width <= MAX_FEATURES, "{row_width} features are more than {MAX_FEATURES}");
        ensure!(
            (0..2).all(|axis| (1..=shape[axis]).contains(&window[axis])),
            "a window of {window:?} does not fit a row of shape {shape:?}; choose a smaller one"
        );
        ensure!(stride > 0 && pool > 0, "stride={stride} and pool={pool} must be at least 1");
        let places = [0, 1].map(|axis| (shape[axis] - window[axis]) / stride + 1);
        let grid = |[height, width]: [usize; 2], at: &dyn Fn(usize, usize) -> usize| {
            (0..height * width).map(|n| at(n / width, n % width) as u32).collect()
        };
        Ok(Self {
            row_width,
            starts: grid(places, &|down, across| (down * shape[1] + across) * stride),
            cells: grid(window, &|down, across| down * shape[1] + across),
            pools: grid(places, &|down, across| {
                down / pool * places[1].div_ceil(pool) + across / pool
            }),
        })
    }

    pub fn row_width(&self) -> usize {
        self.row_width
    }

    /// The distance from a window's first cell to just past its last.
    pub fn span(&self) -> usize {
        self.cells.last().map_or(0, |&last| last as usize + 1)
    }

    pub fn slice_count(&self) -> usize {
        self.starts.len()
    }

    pub fn pool_count(&self) -> usize {
        self.pools.last().map_or(0, |&last| last as usize + 1)
    }

    /// The number of rows in `bins`.
    pub(crate) fn rows_in<T>(&self, bins: &[T]) -> Result<usize> {
        ensure!(
            bins.len().is_multiple_of(self.row_width),
            "{} bins do not make rows of {} columns",
            bins.len(),
            self.row_width
        );
        Ok(bins.len() / self.row_width)
    }
}

pub const MAX_FEATURES: usize = 1_000_000;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_window_moves_across_and_then_down() {
        let windows = Windows::sliding([3, 4], [2, 2], 1, 2).unwrap();
        assert_eq!(windows.starts, [0, 1, 2, 4, 5, 6]);
        assert_eq!(windows.cells, [0, 1, 4, 5]);
        assert_eq!(windows.pools, [0, 0, 1, 0, 0, 1]);
    }
}
