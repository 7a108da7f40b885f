//! The training rows, with what the split searches need to know about each feature.

use super::Training;
use crate::bins::{GAP, MAX_BINS};
use crate::scan::Windows;
use crate::{Result, ensure};

/// Vector loads may run this far past a window's end.
const PADDING: usize = 64;

pub struct Table<'a> {
    pub bins: Vec<u8>,
    pub rows: usize,
    pub windows: &'a Windows,
    /// By feature: the highest bin that occurs, which is `GAP` if it has gaps.
    pub highest: Vec<u8>,
    centres: &'a [[f32; MAX_BINS]],
}

impl<'a> Table<'a> {
    pub fn new(training: &Training<'a>) -> Result<Self> {
        let Training { bins, windows, centres, .. } = *training;
        let rows = windows.rows_in(bins)?;
        ensure!(
            rows > 0 && bins.len() <= i32::MAX as usize,
            "a forest takes 1 to {} cells, not {}; use fewer rows or columns",
            i32::MAX,
            bins.len()
        );
        ensure!(
            centres.len() == 1 || (centres.len() == windows.span() && windows.starts.len() == 1),
            "centres must have one row, or one for each column"
        );
        let mut by_column = vec![0; windows.row_width()];
        for row in bins.chunks(windows.row_width()) {
            by_column.iter_mut().zip(row).for_each(|(highest, &bin)| *highest = bin.max(*highest));
        }
        let mut highest = vec![0; windows.span()];
        for &start in &windows.starts {
            let columns = &by_column[start as usize..];
            highest
                .iter_mut()
                .zip(columns)
                .for_each(|(highest, &bin)| *highest = bin.max(*highest));
        }
        Ok(Self { bins: [bins, &[0; PADDING]].concat(), rows, windows, highest, centres })
    }

    #[inline(always)]
    pub fn has_gaps(&self, feature: usize) -> bool {
        self.highest[feature] == GAP
    }

    #[inline(always)]
    pub fn centres(&self, feature: usize) -> &[f32; MAX_BINS] {
        &self.centres[feature.min(self.centres.len() - 1)]
    }
}
