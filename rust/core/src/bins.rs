//! Numbers as ordered bins of one byte, which is all that the trees ever see.

use std::array::from_fn;
use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::{Result, ensure, transposed};

/// The bin of a missing value.
pub const MISSING: u8 = 255;
pub const MAX_BINS: usize = 255;
/// Quantiles come from at most this many values, about 60 a bin, and from both tails in full.
const SAMPLE: usize = 16_000;
/// This many values at each end of a sample give way to the rows that they stand for.
const TAIL: usize = 32;
/// A bin holds at most about one in `EVEN_BINS` of the rows, and one in `TAIL_STEPS` of those
/// between it and the nearer end. Rare classes, such as the top thousandth, lie in the tails.
const EVEN_BINS: f64 = 220.0;
const TAIL_STEPS: f64 = 5.0;
/// Rows up to this wide stay in the cache while a sample's columns are read one by one.
const WIDE: usize = 128;
const ROWS_A_TASK: usize = 512;
/// The cells of this many rows and columns, and those columns' edges, stay in the first cache.
const TILE: [usize; 2] = [64, 16];

/// One column's bins. A value's bin is the number of edges below it.
pub struct ColumnBins {
    /// Rising, and padded with infinity.
    pub edges: [f32; MAX_BINS],
    /// The middle of each bin's values, padded with infinity.
    pub centres: [f32; MAX_BINS],
}

/// A column's edges or centres, which are searched sixteen at a time: first every sixteenth, and
/// then those between.
pub(crate) struct Rising<'a> {
    pub values: &'a [f32; MAX_BINS],
    coarse: [f32; 16],
}

impl<'a> Rising<'a> {
    #[inline(always)]
    pub fn new(values: &'a [f32; MAX_BINS]) -> Self {
        Self { values, coarse: from_fn(|n| *values.get(16 * n + 15).unwrap_or(&f32::INFINITY)) }
    }

    #[inline(always)]
    pub fn count_below<S: Simd>(&self, simd: S, value: f32) -> u8 {
        let start = (16 * usize::from(count_below(simd, &self.coarse, value))).min(MAX_BINS - 16);
        start as u8 + count_below(simd, &self.values[start..], value)
    }
}

/// How many of the first sixteen `values` are below `value`.
#[inline(always)]
fn count_below<S: Simd>(simd: S, values: &[f32], value: f32) -> u8 {
    let (low, high) = f32x16::from_slice(simd, &values[..16]).split();
    (low.simd_lt(value).to_bitmask().count_ones() + high.simd_lt(value).to_bitmask().count_ones())
        as u8
}

/// Gives each value of a column its own bin where they fit. Otherwise the bins are about equally
/// full, but finer towards both ends.
pub fn learn(matrix: Matrix<f32>) -> Vec<ColumnBins> {
    if !matrix.by_column && matrix.width > WIDE && (1..=SAMPLE).contains(&matrix.rows) {
        let values = &transposed(matrix.values, matrix.width);
        return learn(Matrix { values, by_column: true, ..matrix });
    }
    let is_indicator = dispatch!(Level::new(), simd => find_indicators(simd, matrix));
    let learn_column = |column| {
        let (values, step) = matrix.column(column, 0);
        let distinct = match is_indicator[column] {
            true => Some(vec![0.0, 1.0]),
            false => few_distinct(values.iter().step_by(step).map(|&value| f64::from(value))),
        };
        let ranges = match distinct {
            Some(distinct) => {
                distinct.into_iter().map(|value| (value as f32, value as f32)).collect()
            }
            None => quantile_ranges(&value_counts(matrix, column)),
        };
        let mut bins =
            ColumnBins { edges: [f32::INFINITY; MAX_BINS], centres: [f32::INFINITY; MAX_BINS] };
        for (centre, &(low, high)) in bins.centres.iter_mut().zip(&ranges) {
            *centre = low.midpoint(high);
        }
        for (edge, pair) in bins.edges.iter_mut().zip(ranges.windows(2)) {
            // Between neighbouring floats the midpoint may round up to the higher one.
            *edge = pair[0].1.midpoint(pair[1].0).min(pair[1].0.next_down());
        }
        bins
    };
    (0..matrix.width).into_par_iter().map(learn_column).collect()
}

/// For each column, whether it holds 0 and 1 and nothing else. One pass tells that of them all.
#[simd]
fn find_indicators<S: Simd>(_simd: S, matrix: Matrix<f32>) -> Vec<bool> {
    const OTHER: u32 = 4;
    let kind = |value: f32| {
        if value == 0.0 {
            1
        } else if value == 1.0 {
            2
        } else {
            OTHER
        }
    };
    let mut seen = vec![0; matrix.width];
    if matrix.by_column {
        for (seen, column) in seen.iter_mut().zip(matrix.values.chunks(matrix.rows.max(1))) {
            for values in column.chunks(256) {
                *seen = values.iter().fold(*seen, |seen, &value| seen | kind(value));
                if *seen >= OTHER {
                    break;
                }
            }
        }
    } else {
        for rows in matrix.values.chunks(64 * matrix.width) {
            for row in rows.chunks(matrix.width) {
                seen.iter_mut().zip(row).for_each(|(seen, &value)| *seen |= kind(value));
            }
            if seen.iter().all(|&seen| seen >= OTHER) {
                break;
            }
        }
    }
    seen.into_iter().map(|seen| seen == 1 | 2).collect()
}

/// The sorted distinct values, unless there are more than fit the bins.
pub(crate) fn few_distinct(values: impl Iterator<Item = f64>) -> Option<Vec<f64>> {
    const SLOT_BITS: u32 = 11;
    const EMPTY: u64 = f64::NAN.to_bits();
    let mut slots = [EMPTY; 1 << SLOT_BITS];
    let mut found = Vec::new();
    // Adding zero turns -0.0 into 0.0.
    for value in values.filter(|value| !value.is_nan()).map(|value| value + 0.0) {
        let bits = value.to_bits();
        let hash = (bits ^ (bits >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut slot = (hash >> (64 - SLOT_BITS)) as usize;
        while slots[slot] != bits {
            if slots[slot] != EMPTY {
                slot = (slot + 1) % slots.len();
            } else if found.len() == MAX_BINS {
                return None;
            } else {
                slots[slot] = bits;
                found.push(value);
            }
        }
    }
    found.sort_unstable_by(f64::total_cmp);
    Some(found)
}

/// A column's distinct values in order, each with about the number of its rows.
fn value_counts(matrix: Matrix<f32>, column: usize) -> Vec<(f32, u32)> {
    let sorted = |mut values: Vec<f32>| {
        values.retain(|value| !value.is_nan());
        radsort::sort(&mut values);
        values
    };
    let counted = |sorted: &[f32], rows_each: usize| {
        let mut counts = Vec::with_capacity(sorted.len());
        let runs = sorted.chunk_by(|a, b| a == b);
        counts.extend(runs.map(|run| (run[0], (run.len() * rows_each) as u32)));
        counts
    };
    let sample = sorted(matrix.sample(column, SAMPLE));
    if matrix.rows <= SAMPLE {
        return counted(&sample, 1);
    }
    // A sample of a column that is mostly missing holds too few values.
    if sample.len() < SAMPLE / 8 {
        return counted(&sorted(matrix.sample(column, matrix.rows)), 1);
    }
    let middle = sample[TAIL]..=sample[sample.len() - 1 - TAIL];
    let (values, step) = matrix.column(column, 0);
    let beyond = |value: &f32| value < middle.start() || value > middle.end();
    let tails = sorted(values.iter().step_by(step).copied().filter(beyond).collect());
    let (low, high) = tails.split_at(tails.partition_point(|value| value < middle.start()));
    let mut between = counted(&sample, matrix.rows.div_ceil(SAMPLE));
    between.retain(|(value, _)| middle.contains(value));
    [counted(low, 1), between, counted(high, 1)].concat()
}

/// The lowest and highest value of each bin. A very common value gets a bin to itself.
fn quantile_ranges(counts: &[(f32, u32)]) -> Vec<(f32, f32)> {
    if counts.len() <= MAX_BINS {
        return counts.iter().map(|&(value, _)| (value, value)).collect();
    }
    // A value's mass is the number of bins that it would fill, were there no limit on them.
    let rows = counts.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() as f64;
    let (mut below, mut total) = (0.0, 0.0);
    let mut masses = vec![0.0; counts.len()];
    for (mass, count) in masses.iter_mut().zip(counts.iter().map(|&(_, count)| f64::from(count))) {
        let (before, after) = (below + count / 2.0, rows - below - count / 2.0);
        let to_end = if before < after { before } else { after };
        *mass = count * (EVEN_BINS / rows + TAIL_STEPS / (to_end + TAIL_STEPS));
        (below, total) = (below + count, total + *mass);
    }
    let common_mass = 2.0 * total / MAX_BINS as f64;
    let is_common = |mass: f64| mass > common_mass;
    let common: Vec<f64> = masses.iter().copied().filter(|&mass| is_common(mass)).collect();
    let (mut common_left, mut others_left) = (common.len(), total - common.iter().sum::<f64>());
    let mut ranges: Vec<(f32, f32)> = Vec::with_capacity(MAX_BINS);
    let mut room = 0.0;
    for (&(value, _), mass) in counts.iter().zip(masses) {
        let bins_left = MAX_BINS - ranges.len();
        let fits = room >= mass / 2.0 && !is_common(mass);
        match ranges.last_mut() {
            Some(last) if bins_left == 0 || fits => last.1 = value,
            _ => {
                ranges.push((value, value));
                room = others_left / bins_left.saturating_sub(common_left).max(1) as f64;
            }
        }
        if is_common(mass) {
            (common_left, room) = (common_left - 1, 0.0);
        } else {
            (others_left, room) = (others_left - mass, room - mass);
        }
    }
    ranges
}

/// The bins of `matrix`, row by row. With `parallel` false, no thread pool is touched.
///
/// # Errors
/// If `edges` is not one row for each column.
pub fn apply(matrix: Matrix<f32>, edges: &[[f32; MAX_BINS]], parallel: bool) -> Result<Vec<u8>> {
    let width = matrix.width;
    ensure!(edges.len() == width, "there are bins for {} columns, not {width}", edges.len());
    let fill = |(task, out): (usize, &mut [u8])| {
        dispatch!(Level::new(), simd => fill_rows(simd, matrix, edges, task * ROWS_A_TASK, out));
    };
    let mut bins = vec![0; matrix.values.len()];
    if parallel {
        bins.par_chunks_mut(ROWS_A_TASK * width).enumerate().for_each(fill);
    } else {
        bins.chunks_mut(ROWS_A_TASK * width).enumerate().for_each(fill);
    }
    Ok(bins)
}

#[simd]
fn fill_rows<S: Simd>(
    simd: S,
    matrix: Matrix<f32>,
    edges: &[[f32; MAX_BINS]],
    first_row: usize,
    out: &mut [u8],
) {
    let ([height, breadth], width) = (TILE, matrix.width);
    for (first_column, edges) in (0..).step_by(breadth).zip(edges.chunks(breadth)) {
        for (row, out) in (first_row..).step_by(height).zip(out.chunks_mut(height * width)) {
            for (column, edges) in (first_column..).zip(edges) {
                let (values, step) = matrix.column(column, row);
                let (cells, first) = (out[column..].iter_mut().step_by(width), edges[0]);
                if edges[1].is_infinite() {
                    fill_column(
                        cells,
                        values,
                        step,
                        #[inline(always)]
                        |value| u8::from(first < value),
                    );
                } else if edges[15].is_infinite() {
                    fill_column(
                        cells,
                        values,
                        step,
                        #[inline(always)]
                        |value| count_below(simd, edges, value),
                    );
                } else {
                    let edges = Rising::new(edges);
                    fill_column(
                        cells,
                        values,
                        step,
                        #[inline(always)]
                        |value| edges.count_below(simd, value),
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn fill_column<'a>(
    cells: impl Iterator<Item = &'a mut u8>,
    values: &[f32],
    step: usize,
    bin: impl Fn(f32) -> u8,
) {
    for (nth, cell) in cells.enumerate() {
        let value = values[nth * step];
        *cell = select_unpredictable(value.is_nan(), MISSING, bin(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binned(values: &[f32]) -> Vec<u8> {
        let matrix = Matrix::new(values, 1, false).unwrap();
        apply(matrix, &[learn(matrix)[0].edges], false).unwrap()
    }

    #[test]
    fn few_values_get_a_bin_each() {
        let values = [2.0, f32::NAN, -0.0, 0.0, 2f32.next_up(), -5.0];
        assert_eq!(binned(&values), [2, MISSING, 1, 1, 3, 0]);
    }

    #[test]
    fn a_bin_is_the_number_of_edges_below() {
        for count in [0, 1, 15, 16, 17, 239, 240, 241, 254] {
            let edges = from_fn(|n| if n < count { n as f32 } else { f32::INFINITY });
            let values: Vec<f32> =
                (-1..520).map(|n| n as f32 / 2.0).chain([f32::INFINITY]).collect();
            let below = |value: &f32| edges.iter().filter(|&edge| edge < value).count() as u8;
            let bins = apply(Matrix::new(&values, 1, false).unwrap(), &[edges], false).unwrap();
            assert_eq!(bins, values.iter().map(below).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_common_value_does_not_use_up_the_bins() {
        let values: Vec<f32> = (0..10_000).map(|n| (n - 9000).max(0) as f32).collect();
        let bins = binned(&values);
        assert_eq!((bins[9000], bins[9001]), (0, 1));
        // Plain quantiles would leave 25 bins. Some go unused where the tail runs out of values.
        assert!(bins[9999] > 230 && bins[9998] < bins[9999]);
        assert!(bins.is_sorted());
    }

    #[test]
    fn both_tails_are_finely_binned_also_beyond_the_sample() {
        for rows in [3000, 400_000] {
            let bins = binned(&(0..rows).map(|n| n as f32).collect::<Vec<_>>());
            let sizes: Vec<_> = bins.chunk_by(|a, b| a == b).map(<[u8]>::len).collect();
            assert!(sizes[0].max(sizes[sizes.len() - 1]) <= 2, "{sizes:?}");
            assert!(sizes.iter().all(|&size| size < rows / 150), "{sizes:?}");
        }
    }
}
