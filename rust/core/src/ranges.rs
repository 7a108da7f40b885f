//! Cutting numeric columns at round numbers, and tables as small whole codes.

use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::{Result, ensure};

const ROWS_FOR_QUANTILES: usize = 50_000;
/// Rows and columns that are read together, so that either memory order uses the cache.
const TILE: [usize; 2] = [256, 8];

/// What a column's known values are like.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
}

/// Each column's extent, and rising cuts into at most `n_ranges` ranges of about equal size.
///
/// Whole numbers are cut at whole numbers, as is a column that is to be `floored`.
///
/// # Errors
/// If the arguments disagree.
pub fn learn(
    matrix: Matrix<f64>,
    n_ranges: &[usize],
    floored: &[bool],
) -> Result<Vec<(Extent, Vec<f64>)>> {
    ensure!(
        n_ranges.len() == matrix.width && floored.len() == matrix.width,
        "each of the {} columns needs a number of ranges",
        matrix.width
    );
    let learn_column = |(column, extent): (usize, Extent)| {
        if n_ranges[column] < 2 || extent.low >= extent.high {
            return (extent, Vec::new());
        }
        let mut known = matrix.sample(column, ROWS_FOR_QUANTILES);
        known.retain(|value| !value.is_nan());
        if matrix.rows > ROWS_FOR_QUANTILES {
            // With the extremes, a rare flag still gets its cut.
            known.extend([extent.low, extent.high]);
        }
        if floored[column] {
            known.iter_mut().for_each(|value| *value = value.floor());
        }
        radsort::sort(&mut known);
        (extent, cuts(&known, n_ranges[column], extent.whole || floored[column]))
    };
    let groups = (0..matrix.width).into_par_iter().step_by(TILE[1]);
    let extents: Vec<_> = groups.flat_map_iter(|first| extents(matrix, first, n_ranges)).collect();
    Ok(extents.into_par_iter().enumerate().map(learn_column).collect())
}

/// The extents of one tile's breadth of columns. One that is not to be cut is not read.
fn extents(matrix: Matrix<f64>, first: usize, n_ranges: &[usize]) -> Vec<Extent> {
    let empty = Extent { low: f64::INFINITY, high: f64::NEG_INFINITY, whole: true };
    let mut extents = vec![empty; TILE[1].min(matrix.width - first)];
    for row in (0..matrix.rows).step_by(TILE[0]) {
        for (column, extent) in (first..).zip(&mut extents) {
            if n_ranges[column] == 0 {
                continue;
            }
            let ((values, step), count) = (matrix.column(column, row), matrix.rows - row);
            let values = (0..count.min(TILE[0])).map(|nth| values[nth * step]);
            for value in values.clone() {
                extent.low = if value < extent.low { value } else { extent.low };
                extent.high = if value > extent.high { value } else { extent.high };
            }
            extent.whole = extent.whole && !values.clone().any(has_fraction);
        }
    }
    extents
}

fn has_fraction(value: f64) -> bool {
    value.abs() < 1e18 && value != value as i64 as f64
}

fn cuts(sorted: &[f64], n_ranges: usize, whole: bool) -> Vec<f64> {
    let firsts: Vec<usize> = (1..sorted.len()).filter(|&n| sorted[n - 1] != sorted[n]).collect();
    let between_values = |&first: &usize| {
        let (low, high) = (sorted[first - 1], sorted[first]);
        let quarter = (high - low) / 4.0;
        roundest((low + quarter).next_down().max(low), high - quarter)
    };
    // The nearest place at which the value changes, give or take some rows.
    let near_quantile = |nth: usize| {
        let wanted = (nth * sorted.len()) as f64 / n_ranges as f64;
        let after = firsts.partition_point(|&first| (first as f64) < wanted);
        let [before, after] =
            [after.saturating_sub(1), after.min(firsts.len() - 1)].map(|place| firsts[place]);
        let first = if ((before + after) as f64) < 2.0 * wanted { after } else { before };
        let slack = sorted.len() / (2 * n_ranges.max(10));
        roundest(
            sorted[(first - 1).saturating_sub(slack)],
            sorted[(first + slack).min(sorted.len() - 1)],
        )
    };
    let mut cuts: Vec<f64> = match firsts.len() < n_ranges {
        true => firsts.iter().map(between_values).collect(),
        false => (1..n_ranges).map(near_quantile).collect(),
    };
    // Adding zero turns -0.0 into 0.0.
    cuts.iter_mut().for_each(|cut| *cut = if whole { cut.ceil() } else { *cut } + 0.0);
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();
    cuts
}

/// The roundest number above `low` and up to `high`.
fn roundest(low: f64, high: f64) -> f64 {
    let finest = libm::log10((high - low).max(1e-290)).floor() as i32;
    let rounded = |(exponent, step): (i32, f64)| {
        // Dividing by a power of ten gives the nearest float to the decimal; multiplying does not.
        let power = libm::exp10(f64::from(exponent.abs()));
        let (up, down) = if exponent < 0 { (power, step) } else { (1.0, step * power) };
        (low.midpoint(high) * up / down).round_ties_even() * down / up
    };
    let steps = (finest..finest + 3).rev().flat_map(|exponent| [(exponent, 5.0), (exponent, 1.0)]);
    steps.map(rounded).find(|&cut| low < cut && cut <= high).unwrap_or(high)
}

/// How one column's values become codes. The last code is for a missing value.
pub struct Coder<'a> {
    /// A value equal to a cut is in the range above it. A column of categories has `None`.
    pub cuts: Option<&'a [f64]>,
    pub n_codes: u16,
}

impl Coder<'_> {
    /// A category is given as its position, or as a negative number if it is none of those known.
    #[inline(always)]
    pub fn code(&self, value: f64) -> u16 {
        let code = match self.cuts {
            Some(cuts) => cuts.partition_point(|&cut| cut <= value) as u16,
            None if value < 0.0 => self.n_codes.saturating_sub(2),
            None => value as u16,
        };
        if value.is_nan() { self.n_codes.saturating_sub(1) } else { code }
    }
}

/// The codes of `matrix`, one column after another.
///
/// # Errors
/// If there is not one coder for each column.
pub fn encode(matrix: Matrix<f64>, coders: &[Coder]) -> Result<Vec<u16>> {
    ensure!(coders.len() == matrix.width, "there are codes for {} columns", coders.len());
    let mut codes = vec![0; matrix.values.len()];
    let height = matrix.rows.max(1);
    codes.par_chunks_mut(TILE[1] * height).enumerate().for_each(|(group, codes)| {
        for row in (0..height).step_by(TILE[0]) {
            for (column, codes) in (group * TILE[1]..).zip(codes.chunks_mut(height)) {
                let ((values, step), coder) = (matrix.column(column, row), &coders[column]);
                for (nth, code) in codes[row..].iter_mut().take(TILE[0]).enumerate() {
                    *code = coder.code(values[nth * step]);
                }
            }
        }
    });
    Ok(codes)
}
