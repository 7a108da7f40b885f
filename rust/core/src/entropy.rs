//! Entropy and information gain, in bits.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Result, Stop, ensure};

/// Values that one task reads, at least.
const CHUNK: usize = 1 << 16;

/// Most of a tree's nodes are small, and logarithms of their counts would take half of its time.
static SMALL: LazyLock<[f64; 1024]> =
    LazyLock::new(|| std::array::from_fn(|n| n as f64 * (n.max(1) as f64).log2()));

#[inline]
pub(crate) fn x_log_x(x: f64) -> f64 {
    let whole = x as i32;
    match SMALL.get(whole as usize) {
        Some(&known) if f64::from(whole) == x => known,
        _ if x > 0.0 => x * x.log2(),
        _ => 0.0,
    }
}

/// # Errors
/// If there are no labels.
pub fn entropy(labels: &[i64], stop: &Stop) -> Result<f64> {
    let no_classes = Classes { labels: &[], low: 0, span: 1 };
    ensure!(!labels.is_empty(), "y is empty; give at least one label.");
    stop.check()?;
    let n = labels.len() as f64;
    Ok(((x_log_x(n) - sums(labels, 1, &no_classes)[0].values) / n).max(0.0))
}

/// The gain of each column of the row-major tables in `blocks`, which have one row a label.
///
/// # Errors
/// If there are no labels, or a block's size is not a multiple of their number.
pub fn information_gain(blocks: &[&[i64]], labels: &[i64], stop: &Stop) -> Result<Vec<f64>> {
    let (before, n) = (entropy(labels, stop)?, labels.len());
    ensure!(blocks.iter().all(|x| x.len() % n == 0), "X must have a row for each of {n} labels.");
    let (low, span) = ranges(labels, 1)[0];
    let classes = Classes { labels, low, span };
    let gains = blocks.par_iter().filter(|x| !x.is_empty()).map(|x| {
        stop.check()?;
        let sums = sums(x, x.len() / n, &classes).into_iter();
        Ok(sums.map(|sum| (before - (sum.values - sum.cells) / n as f64).max(0.0)).collect())
    });
    Ok(gains.collect::<Result<Vec<Vec<f64>>>>()?.concat())
}

/// Labels from `low`, fewer than `span` apart. With no labels, all rows are of one class.
struct Classes<'a> {
    labels: &'a [i64],
    low: i64,
    span: usize,
}

/// The sum of `n log n` over a column's values, and over its pairs of value and class.
struct Sums {
    values: f64,
    cells: f64,
}

fn sums(x: &[i64], width: usize, classes: &Classes) -> Vec<Sums> {
    let ranges = ranges(x, width);
    let sizes = ranges.iter().map(|(_, span)| span.saturating_mul(classes.span));
    let size = sizes.fold(0, usize::saturating_add);
    if size > x.len().max(CHUNK) {
        let column = |j| x.iter().skip(j).step_by(width).copied();
        return (0..width).into_par_iter().map(|j| sums_by_sorting(column(j), classes)).collect();
    }
    let table = count_cells(x, &ranges, classes, size);
    let mut rest = table.as_slice();
    let sum_column = |&(_, span): &(i64, usize)| {
        let cells = rest.split_off(..span * classes.span).expect("the table has every column");
        let totals = cells.chunks(classes.span).map(|counts| counts.iter().sum());
        Sums { values: sum_x_log_x(totals), cells: sum_x_log_x(cells.iter().copied()) }
    };
    ranges.iter().map(sum_column).collect()
}

fn sum_x_log_x(counts: impl Iterator<Item = usize>) -> f64 {
    counts.map(|count| x_log_x(count as f64)).sum()
}

/// One table of value by class after another, a table for each column.
fn count_cells(x: &[i64], ranges: &[(i64, usize)], classes: &Classes, size: usize) -> Vec<usize> {
    let (width, mut start) = (ranges.len(), 0usize);
    // Where value 0 would be, in wrapping arithmetic, so that a cell takes one multiplication.
    let origins: Vec<_> = (ranges.iter())
        .map(|&(low, span)| {
            let origin = start.wrapping_sub((low as usize).wrapping_mul(classes.span));
            start += span * classes.span;
            origin
        })
        .collect();
    let rows = CHUNK.max(4 * size).div_ceil(width);
    let count = |(nth, x): (usize, &[i64])| {
        let mut table = vec![0; size];
        for (row, values) in (nth * rows..).zip(x.chunks_exact(width)) {
            let class = classes.labels.get(row).map_or(0, |label| label.abs_diff(classes.low));
            let cells = &mut table[class as usize..];
            for (&value, origin) in values.iter().zip(&origins) {
                cells[origin.wrapping_add((value as usize).wrapping_mul(classes.span))] += 1;
            }
        }
        table
    };
    let add = |mut total: Vec<usize>, part: Vec<usize>| {
        total.iter_mut().zip(part).for_each(|(sum, count)| *sum += count);
        total
    };
    x.par_chunks(rows * width).enumerate().map(count).reduce_with(add).unwrap_or_default()
}

/// For values too far apart for a table.
fn sums_by_sorting(column: impl Iterator<Item = i64>, classes: &Classes) -> Sums {
    let labels = classes.labels.iter().copied().chain(std::iter::repeat(0));
    let mut pairs: Vec<_> = column.zip(labels).collect();
    pairs.sort_unstable();
    Sums {
        values: sum_x_log_x(pairs.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len)),
        cells: sum_x_log_x(pairs.chunk_by(|a, b| a == b).map(<[_]>::len)),
    }
}

/// Each column's least value, and how many whole numbers its values span.
fn ranges(x: &[i64], width: usize) -> Vec<(i64, usize)> {
    let merge = |a: Vec<(i64, i64)>, b: Vec<(i64, i64)>| {
        a.iter().zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).collect()
    };
    let chunks = x
        .par_chunks(CHUNK.next_multiple_of(width))
        .map(|x| dispatch!(Level::new(), simd => extremes(simd, x, width)));
    let extremes = chunks.reduce_with(merge).unwrap_or_default().into_iter();
    extremes.map(|(low, high)| (low, (high.abs_diff(low) as usize).saturating_add(1))).collect()
}

#[simd]
fn extremes<S: Simd>(_simd: S, x: &[i64], width: usize) -> Vec<(i64, i64)> {
    // Several rows at a time fill the vector registers however narrow a row is.
    let run = 256usize.next_multiple_of(width);
    let (mut lows, mut highs) = (vec![i64::MAX; run], vec![i64::MIN; run]);
    for values in x.chunks(run) {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
            (*low, *high) = (value.min(*low), value.max(*high));
        }
    }
    let column = |j: usize| {
        let places = (j..run).step_by(width);
        places.fold((i64::MAX, i64::MIN), |(low, high), i| (low.min(lows[i]), high.max(highs[i])))
    };
    (0..width).map(column).collect()
}
