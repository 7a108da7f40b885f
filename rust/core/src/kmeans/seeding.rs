//! The published choice of first centres for K-means.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::distance::{Number, add_row, column_sums, divided, exact_square, rough_square};
use crate::{Result, Stop, ensure};

/// Rows in one task. Fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 4096;
/// Rows whose mean is the pivot.
const PIVOT_ROWS: usize = 1024;
/// Room for rounding in the triangle inequality.
const SLACK: f64 = 1.0 + 1e-9;

/// The row numbers of `k` centres in row-major `x`, or of fewer if it has fewer distinct rows.
///
/// The first is the row nearest to the mean, the second the row farthest from the mean, and each
/// further one the row farthest from the mean of the centres so far. A row equal to a centre is
/// passed over, and a tie goes to the lowest row.
///
/// # Errors
/// If `x` is empty or holds a value that is not finite.
pub fn seed_centroids<T: Number>(
    x: &[T],
    width: usize,
    k: usize,
    stop: &Stop,
) -> Result<Vec<usize>> {
    ensure!(!x.is_empty() && x.len().is_multiple_of(width), "X needs at least one row and column.");
    let rows = Rows::survey(x, width);
    ensure!(
        rows.chunks.iter().all(|chunk| chunk.finite),
        "X holds a missing value, an infinity or a number too large to square; fill or drop those rows."
    );
    let sums: Vec<_> = rows.chunks.iter().flat_map(|chunk| &chunk.sums).copied().collect();
    let mean = divided(column_sums(sums.chunks_exact(width), width), x.len() / width);
    let mut centres = Vec::new();
    while centres.len() < k {
        stop.check()?;
        let chosen: Vec<_> = centres.iter().map(|&centre| rows.get(centre)).collect();
        let origin = match chosen.len() {
            0 | 1 => mean.clone(),
            n => divided(column_sums(chosen.iter().copied(), width), n),
        };
        let sign = if chosen.is_empty() { -1.0 } else { 1.0 };
        match (Search { rows: &rows, origin, sign, chosen }).best_row() {
            Some(number) => centres.push(number),
            None => break,
        }
    }
    Ok(centres)
}

/// The table, with each row's distance from a pivot near the mean. Reading the table is the whole
/// cost, and by the triangle inequality these distances spare most rows a second reading.
struct Rows<'a, T> {
    x: &'a [T],
    pivot: Vec<f64>,
    chunks: Vec<Chunk>,
}

impl<'a, T: Number> Rows<'a, T> {
    fn survey(x: &'a [T], width: usize) -> Self {
        let sample = x.chunks_exact(width).step_by(x.len() / width / PIVOT_ROWS + 1);
        let pivot = divided(column_sums(sample.clone(), width), sample.len());
        let chunks = x
            .par_chunks(CHUNK * width)
            .map(|x| dispatch!(Level::new(), simd => survey_chunk(simd, x, &pivot)))
            .collect();
        Self { x, pivot, chunks }
    }

    fn get(&self, number: usize) -> &'a [T] {
        &self.x[number * self.pivot.len()..][..self.pivot.len()]
    }
}

struct Chunk {
    sums: Vec<f64>,
    /// Each row's squared distance from the pivot.
    squares: Vec<f64>,
    /// The rows nearest to the pivot and farthest from it.
    extremes: [usize; 2],
    finite: bool,
}

#[simd]
fn survey_chunk<S: Simd, T: Number>(_simd: S, x: &[T], pivot: &[f64]) -> Chunk {
    let (mut sums, mut squares) = (vec![0.0; pivot.len()], vec![0.0; x.len() / pivot.len()]);
    let (mut least, mut most, mut extremes, mut finite) = (f64::INFINITY, 0.0, [0, 0], true);
    for (number, (row, square)) in x.chunks_exact(pivot.len()).zip(&mut squares).enumerate() {
        add_row(&mut sums, row, 1.0);
        *square = rough_square(row, pivot);
        // Another origin can be twice as far away, which must not overflow either.
        finite &= *square < f64::MAX / 8.0;
        if *square < least {
            (least, extremes[0]) = (*square, number);
        }
        if *square > most {
            (most, extremes[1]) = (*square, number);
        }
    }
    Chunk { sums, squares, extremes, finite }
}

/// A row's squared distance times the search's sign, and its number.
type Entry = (f64, usize);
const NO_ENTRY: Entry = (f64::NEG_INFINITY, usize::MAX);

fn better(a: Entry, b: Entry) -> Entry {
    if a.0 > b.0 || (a.0 == b.0 && a.1 < b.1) { a } else { b }
}

/// The search for the row farthest from `origin`, or with a `sign` of -1 the nearest.
struct Search<'a, T> {
    rows: &'a Rows<'a, T>,
    origin: Vec<f64>,
    sign: f64,
    chosen: Vec<&'a [T]>,
}

impl<T: Number> Search<'_, T> {
    fn best_row(&self) -> Option<usize> {
        let chunks = &self.rows.chunks;
        let likely = chunks.iter().enumerate();
        let likely: Vec<_> =
            likely.flat_map(|(nth, c)| c.extremes.map(|row| nth * CHUNK + row)).collect();
        let guess = dispatch!(Level::new(), simd => best_among(simd, self, NO_ENTRY, &likely));
        let shift = exact_square(&self.origin, &self.rows.pivot).sqrt() * SLACK;
        let bests = chunks.par_iter().enumerate().fold(
            || (guess, vec![0; CHUNK]),
            |(best, mut numbers), (nth, chunk)| {
                let reach = (best.0 * self.sign).max(0.0).sqrt();
                let (low, high) = match self.sign > 0.0 {
                    true => ((reach / SLACK - shift).max(0.0).powi(2), f64::INFINITY),
                    false => (0.0, (reach * SLACK + shift).powi(2)),
                };
                let mut n = 0;
                for (number, square) in (nth * CHUNK..).zip(&chunk.squares) {
                    numbers[n] = number;
                    n += usize::from((low <= *square) & (*square <= high));
                }
                (
                    dispatch!(Level::new(), simd => best_among(simd, self, best, &numbers[..n])),
                    numbers,
                )
            },
        );
        let best = bests.map(|(best, _)| best).reduce(|| guess, better);
        (best != NO_ENTRY).then_some(best.1)
    }
}

/// The best of `best` and these rows.
#[simd]
fn best_among<S: Simd, T: Number>(
    _simd: S,
    search: &Search<T>,
    mut best: Entry,
    numbers: &[usize],
) -> Entry {
    let favour = search.sign * SLACK.powf(search.sign);
    for &number in numbers {
        let row = search.rows.get(number);
        if rough_square(row, &search.origin) * favour >= best.0 && !search.chosen.contains(&row) {
            best = better((exact_square(row, &search.origin) * search.sign, number), best);
        }
    }
    best
}
