//! Differences, ratios, sums and products of two features, and how much of a residual each explains.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use crate::{Result, ensure};

pub const OPERATIONS: usize = 4;
/// The residuals of a row, one for each output and padded with zeros.
pub const OUTPUTS: usize = 4;

const EDGES: usize = 11;
/// The edges are quantiles of this many of the first rows, so the rows must be shuffled.
const ROWS_FOR_EDGES: usize = 96;
/// A bin below, on and above each edge, since an exact tie such as "no change" often matters.
const BINS: usize = 2 * EDGES + 2;
const MISSING_BIN: usize = BINS - 1;
/// Rows' worth of variance that each bin starts with, so that a few rows cannot look certain.
const PRIOR_ROWS: f32 = 3.0;

/// The difference, ratio, sum or product, in that order. A ratio to zero is missing.
#[inline(always)]
fn combine(operation: usize, first: f32, second: f32) -> f32 {
    let value = match operation {
        0 => first - second,
        1 => first / second,
        2 => first + second,
        _ => first * second,
    };
    if value.is_finite() { value } else { f32::NAN }
}

/// For each row of `width` features, a value for each of `pairs`: two features and an operation.
///
/// # Errors
/// If a feature is out of range.
pub fn combine_rows(rows: &[f32], width: usize, pairs: &[[u32; 3]]) -> Result<Vec<f32>> {
    ensure!(
        width > 0 && pairs.iter().all(|&[first, second, _]| (first.max(second) as usize) < width),
        "a pair names a feature that is not among the {width}"
    );
    let mut combined = Vec::with_capacity(rows.len() / width * pairs.len());
    for row in rows.chunks_exact(width) {
        combined.extend(pairs.iter().map(|&[first, second, operation]| {
            combine(operation as usize, row[first as usize], row[second as usize])
        }));
    }
    Ok(combined)
}

/// By how many standard errors each combination explains more than the better of its features.
///
/// `columns` holds one feature after another. The result has an entry for each first feature,
/// second feature and operation, which is zero unless the first comes before the second.
///
/// # Errors
/// If the columns and the residuals are not of the same rows.
pub fn score_pairs(columns: &[f32], residuals: &[[f32; OUTPUTS]]) -> Result<Vec<f32>> {
    let rows = residuals.len();
    ensure!(
        rows > 0 && columns.len().is_multiple_of(rows),
        "{} values do not make columns of {rows} rows",
        columns.len()
    );
    let columns: Vec<&[f32]> = columns.chunks_exact(rows).collect();
    let mut test = ScoreTest::new(residuals);
    let alone: Vec<f32> = columns.iter().map(|column| test.score(column).max(0.0)).collect();
    let mut scores = vec![0.0; columns.len() * columns.len() * OPERATIONS];
    let mut combined = vec![0.0; rows];
    for first in 0..columns.len() {
        for second in first + 1..columns.len() {
            for operation in 0..OPERATIONS {
                let pair = [columns[first], columns[second]];
                dispatch!(Level::new(), simd => combine_columns(simd, operation, pair, &mut combined));
                scores[(first * columns.len() + second) * OPERATIONS + operation] =
                    test.score(&combined) - alone[first].max(alone[second]);
            }
        }
    }
    Ok(scores)
}

#[simd]
fn combine_columns<S: Simd>(_simd: S, operation: usize, pair: [&[f32]; 2], combined: &mut [f32]) {
    for ((value, &first), &second) in combined.iter_mut().zip(pair[0]).zip(pair[1]) {
        *value = combine(operation, first, second);
    }
}

/// Each output's residual, then each one's square.
type Moments = [f32; 2 * OUTPUTS];

/// A chi-squared test of whether the mean residual differs between the bins of a feature.
struct ScoreTest {
    moments: Vec<Moments>,
    variances: [f32; OUTPUTS],
    bins: Vec<u32>,
}

impl ScoreTest {
    fn new(residuals: &[[f32; OUTPUTS]]) -> Self {
        let moments: Vec<Moments> = residuals
            .iter()
            .map(|row| std::array::from_fn(|n| row[n % OUTPUTS].powi(1 + (n / OUTPUTS) as i32)))
            .collect();
        let variances = std::array::from_fn(|output| {
            moments.iter().map(|row| row[OUTPUTS + output]).sum::<f32>() / moments.len() as f32
        });
        Self { bins: vec![0; moments.len()], moments, variances }
    }

    /// The statistic's distance above its mean under chance, in standard errors.
    fn score(&mut self, values: &[f32]) -> f32 {
        let (edges, moments, bins) = (edges(values), &self.moments, &mut self.bins);
        let sums = dispatch!(Level::new(), simd => sum_by_bin(simd, values, &edges, moments, bins));
        let (mut statistic, mut expected) = (0.0, 0.0);
        for sum in sums {
            for output in (0..OUTPUTS).filter(|&output| self.variances[output] > 0.0) {
                let variance = sum[OUTPUTS + output] + PRIOR_ROWS * self.variances[output];
                statistic += sum[output] * sum[output] / variance;
                expected += sum[OUTPUTS + output] / variance;
            }
        }
        (statistic - expected) / (2.0 * expected.max(1.0)).sqrt()
    }
}

fn edges(values: &[f32]) -> [f32; EDGES] {
    let known = values.iter().copied().filter(|value| !value.is_nan());
    let mut sample: Vec<f32> = known.take(ROWS_FOR_EDGES).collect();
    sample.sort_unstable_by(f32::total_cmp);
    std::array::from_fn(|n| *sample.get((n + 1) * sample.len() / (EDGES + 1)).unwrap_or(&0.0))
}

#[simd]
fn sum_by_bin<S: Simd>(
    _simd: S,
    values: &[f32],
    edges: &[f32; EDGES],
    moments: &[Moments],
    bins: &mut [u32],
) -> [Moments; BINS] {
    // In two passes, so that the first is vectorised across the rows.
    for (bin, &value) in bins.iter_mut().zip(values) {
        let passed = edges.iter().map(|&edge| u32::from(edge < value) + u32::from(edge <= value));
        let passed: u32 = passed.sum();
        *bin = if value.is_nan() { MISSING_BIN as u32 } else { passed };
    }
    let mut sums = [[0.0; 2 * OUTPUTS]; BINS];
    for (&bin, row) in bins.iter().zip(moments) {
        let sum = &mut sums[bin as usize];
        *sum = std::array::from_fn(|n| sum[n] + row[n]);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_to_zero_is_missing() {
        let combined = combine_rows(&[6.0, 0.0, 6.0, 3.0], 2, &[[0, 1, 0], [0, 1, 1]]).unwrap();
        assert!(combined[1].is_nan());
        assert_eq!([combined[0], combined[2], combined[3]], [6.0, 3.0, 2.0]);
        assert!(combine_rows(&[6.0, 0.0], 2, &[[0, 2, 0]]).is_err());
    }

    #[test]
    fn the_difference_that_decides_the_residual_scores_highest() {
        let first: Vec<f32> = (0..900).map(|n| (n * 37 % 101) as f32).collect();
        let changes: Vec<f32> = (0..900).map(|n| (n * 5 % 7) as f32 - 3.0).collect();
        let second = first.iter().zip(&changes).map(|(value, change)| value + change);
        let columns: Vec<f32> = first.iter().copied().chain(second).collect();
        let residuals: Vec<_> = changes.iter().map(|&change| [change, 0.0, 0.0, 0.0]).collect();
        let scores = score_pairs(&columns, &residuals).unwrap();
        let [difference, _, sum, product] = scores[OPERATIONS..][..OPERATIONS] else { panic!() };
        assert!(difference > 50.0 && sum < 3.0 && product < 3.0);
    }
}
