//! The training rows, with what the split searches need to know about each feature.

use super::settings::{Settings, Training};
use crate::bins::{MISSING, Rising};
use crate::scan::Windows;
use crate::{Result, ensure, transposed};

/// Vector loads may run this far past a window's end.
const PADDING: usize = 64;
/// A table of this many cells stays in the cache, whichever way it is read.
const CACHED_CELLS: usize = 1_000_000;
/// Several random thresholds cost a pass each by column, which pays only beyond the last cache.
const CACHED_CELLS_FOR_RANGES: usize = 16_000_000;
/// A node is read by column while it holds one row in this many, and at least `FEWEST_SLICES`.
const SPARSEST: usize = 16;
const FEWEST_SLICES: usize = 64;
/// A copy of more slices would not stay in any cache.
const MOST_GATHERED: usize = 1 << 20;

/// One copy of the bins. A slice's bin is at its start plus `step` times the feature.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub bins: &'a [u8],
    pub step: usize,
}

impl<'a> Layout<'a> {
    #[inline(always)]
    pub fn feature(self, feature: usize) -> &'a [u8] {
        &self.bins[feature * self.step..]
    }

    #[inline(always)]
    pub fn by_row(self) -> bool {
        self.step == 1
    }
}

/// A small node's rows are scattered, so it reads one cache line a row. A large node would drag
/// the whole table through the cache that way, so it reads only the columns that it tries.
pub struct Table<'a> {
    by_row: Vec<u8>,
    by_column: Vec<u8>,
    /// The fewest slices of a node that is read by column.
    large: usize,
    pub rows: usize,
    pub windows: &'a Windows,
    /// By feature: the highest bin that occurs, which is `MISSING` if any value is.
    pub highest: Vec<u8>,
    centres: Vec<Rising<'a>>,
}

impl<'a> Table<'a> {
    pub fn new(training: &Training<'a>, settings: &Settings) -> Result<Self> {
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
        let mut of_column = vec![0; windows.row_width()];
        for row in bins.chunks(windows.row_width()) {
            of_column.iter_mut().zip(row).for_each(|(highest, &bin)| *highest = bin.max(*highest));
        }
        let mut highest = vec![0; windows.span()];
        for &start in &windows.starts {
            let columns = &of_column[start as usize..];
            highest
                .iter_mut()
                .zip(columns)
                .for_each(|(highest, &bin)| *highest = bin.max(*highest));
        }
        let needs_ranges = settings.random_thresholds && settings.max_features > 1;
        let cached = if needs_ranges { CACHED_CELLS_FOR_RANGES } else { CACHED_CELLS };
        let (by_column, large) = match bins.len() > cached && rows > 1 {
            true => (
                transposed(bins, windows.row_width()),
                (rows * windows.starts.len() / SPARSEST).max(FEWEST_SLICES),
            ),
            false => (Vec::new(), usize::MAX),
        };
        let by_row = [bins, &[0; PADDING]].concat();
        let centres = centres.iter().map(Rising::new).collect();
        Ok(Self { by_row, by_column, large, rows, windows, highest, centres })
    }

    pub fn has_columns(&self) -> bool {
        !self.by_column.is_empty()
    }

    /// Whether a node of this many slices is read by column.
    #[inline(always)]
    pub fn is_large(&self, slices: usize) -> bool {
        slices >= self.large
    }

    /// The copy that a node of this many slices reads. `gathered` is what `gather` last filled.
    #[inline(always)]
    pub fn layout<'b>(&'b self, slices: usize, gathered: &'b [u8]) -> Layout<'b> {
        match self.is_large(slices) {
            true => Layout { bins: &self.by_column, step: self.rows },
            false if gathered.is_empty() => Layout { bins: &self.by_row, step: 1 },
            false => Layout { bins: gathered, step: 1 },
        }
    }

    /// Turns starts by column into starts by row. Narrow slices are copied side by side to
    /// `gathered`, where they stay in the cache while their subtrees grow. Returns any such copy.
    pub fn gather<'b>(&self, starts: &mut [u32], gathered: &'b mut Vec<u8>) -> &'b [u8] {
        let (rows, width) = (self.rows as u32, self.windows.row_width() as u32);
        match self.windows.starts[..] {
            [0] => starts.iter_mut().for_each(|start| *start *= width),
            _ => starts.iter_mut().for_each(|start| *start = *start % rows * width + *start / rows),
        }
        match self.windows.span() {
            _ if starts.len() > MOST_GATHERED => &[],
            ..=16 => self.copy::<16>(starts, gathered),
            17..=32 => self.copy::<32>(starts, gathered),
            33..=64 => self.copy::<64>(starts, gathered),
            65..=128 => self.copy::<128>(starts, gathered),
            _ => &[],
        }
    }

    fn copy<'b, const N: usize>(&self, starts: &mut [u32], gathered: &'b mut Vec<u8>) -> &'b [u8] {
        gathered.resize(gathered.len().max(starts.len() * N + PADDING), 0);
        for (nth, (start, to)) in starts.iter_mut().zip(gathered.as_chunks_mut::<N>().0).enumerate()
        {
            to.copy_from_slice(&self.by_row[*start as usize..][..N]);
            *start = (nth * N) as u32;
        }
        gathered
    }

    #[inline(always)]
    pub fn has_missing(&self, feature: usize) -> bool {
        self.highest[feature] == MISSING
    }

    #[inline(always)]
    pub fn centres(&self, feature: usize) -> &Rising<'a> {
        &self.centres[feature.min(self.centres.len() - 1)]
    }
}
