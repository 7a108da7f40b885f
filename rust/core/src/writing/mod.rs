//! Columns of numbers and text as the bytes of a file.

mod delimited;
mod workbook;

pub use delimited::lines;
pub use workbook::{Sheet, Style, workbook};

use crate::{Result, ensure};

/// Each cell is in one of the parts or is empty. A part that holds no cell may have no values.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// NaN where the cell is not a number.
    pub numbers: &'a [f64],
    pub integers: &'a [i64],
    /// Where each cell's text starts in `text`, and where the last one ends.
    pub offsets: &'a [i64],
    pub text: &'a str,
}

enum Cell<'a> {
    Empty,
    Number(f64),
    Integer(i64),
    Text(&'a str),
}

impl Column<'_> {
    #[inline(always)]
    fn cell(&self, row: usize) -> Cell<'_> {
        let text = |ends: &[i64]| self.text.get(ends[0] as usize..ends[1] as usize);
        if let Some(&number) = self.numbers.get(row).filter(|number| !number.is_nan()) {
            Cell::Number(number)
        } else if let Some(&integer) = self.integers.get(row) {
            Cell::Integer(integer)
        } else {
            let text = self.offsets.get(row..row + 2).and_then(text);
            text.filter(|text| !text.is_empty()).map_or(Cell::Empty, Cell::Text)
        }
    }

    fn rows(&self) -> usize {
        self.numbers.len().max(self.integers.len()).max(self.offsets.len().saturating_sub(1))
    }
}

fn row_count(columns: &[Column]) -> Result<usize> {
    let rows = columns.first().map_or(0, Column::rows);
    ensure!(columns.iter().all(|column| column.rows() == rows), "the columns differ in length");
    Ok(rows)
}
