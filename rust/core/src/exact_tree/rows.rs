//! The training rows.

use crate::bins::few_distinct;
use crate::ensemble::MAX_CLASSES;
use crate::{Result, ensure};

/// The sum or difference of any two values is then finite.
const LARGEST: f64 = 1e300;

/// A table in row order, with NaN for missing values, and each row's class.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) values: &'a [f64],
    pub(super) width: usize,
    pub(super) codes: &'a [u32],
    pub(super) classes: usize,
}

impl<'a> Rows<'a> {
    /// # Errors
    /// If there is no row, a value is infinite, or the codes do not suit the table.
    pub fn new(values: &'a [f64], width: usize, codes: &'a [u32], classes: usize) -> Result<Self> {
        ensure!(
            (1..=i32::MAX as usize).contains(&codes.len())
                && width > 0
                && values.len() == codes.len() * width
                && classes <= MAX_CLASSES
                && codes.iter().all(|&code| (code as usize) < classes),
            "a tree needs rows and columns, and for each row a code below {classes}"
        );
        ensure!(
            !values.iter().fold(false, |found, value| found | (value.abs() > LARGEST)),
            "X holds infinity or a number beyond {LARGEST:e}; replace it, or make it NaN"
        );
        Ok(Self { values, width, codes, classes })
    }

    #[inline(always)]
    pub(super) fn get(&self, row: u32, column: usize) -> f64 {
        self.values[row as usize * self.width + column]
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.values[column..].iter().step_by(self.width).copied()
    }
}

/// The distinct values in order, without NaN.
pub fn levels(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    few_distinct(values.clone()).unwrap_or_else(|| {
        let mut levels: Vec<_> = values.filter(|value| !value.is_nan()).collect();
        radsort::sort(&mut levels);
        levels.dedup();
        levels
    })
}

/// A threshold that `low` is at most and `high` is above, halfway if rounding allows.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = (low + high) / 2.0;
    if middle < high { middle } else { low }
}
