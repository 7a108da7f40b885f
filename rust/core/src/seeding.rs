//! The published choice of first centres for K-means.

use multiversion::multiversion;
use rayon::prelude::*;

use crate::{Result, Stop, ensure};

/// Rows in one task. Fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 4096;
/// Room for rounding in the triangle inequality.
const SLACK: f64 = 1.0 + 1e-9;

pub trait Number: Copy + PartialEq + Into<f64> + Sync {}
impl Number for f32 {}
impl Number for f64 {}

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
    let row = |number: usize| &x[number * width..][..width];
    let chunk_sums: Vec<_> = x.par_chunks(CHUNK * width).map(|x| column_sums(x, width)).collect();
    let mean = divided(column_sums(&chunk_sums.concat(), width), x.len() / width);
    let chunks: Vec<_> = x.par_chunks(CHUNK * width).map(|x| Radii::new(x, &mean)).collect();
    ensure!(
        chunks.iter().all(|chunk| chunk.finite),
        "X holds a gap, an infinity or a number too large to square; fill or drop those rows."
    );

    let nearest =
        chunks.iter().enumerate().map(|(nth, c)| (c.nearest.0, nth * CHUNK + c.nearest.1));
    let mut centres = Vec::from_iter(nearest.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1));
    while centres.len() < k {
        stop.check()?;
        let chosen: Vec<T> = centres.iter().flat_map(|&centre| row(centre)).copied().collect();
        let origin = match centres.len() {
            1 => mean.clone(),
            n => divided(column_sums(&chosen, width), n),
        };
        let shift = squared_distance(&origin, &mean).sqrt();
        let challenge = |best: Option<(f64, usize)>, number: usize| {
            let distance = squared_distance(row(number), &origin);
            let wins = best.is_none_or(|best| farther((distance, number), best) != best);
            let is_new = || chosen.chunks_exact(width).all(|centre| centre != row(number));
            if wins && is_new() { Some((distance, number)) } else { best }
        };
        // A row is at most `shift` farther from the origin than from the mean. With a good
        // first guess, that rules out most rows without reading them.
        let outermost = chunks.iter().enumerate().map(|(nth, chunk)| nth * CHUNK + chunk.outermost);
        let guess = outermost.fold(None, challenge);
        let bound = guess.map_or(0.0, |guess| (guess.0.sqrt() / SLACK - shift * SLACK).max(0.0));
        let winners = chunks.par_iter().enumerate().filter_map(|(nth, chunk)| {
            let radii = (nth * CHUNK..).zip(&chunk.squared);
            radii
                .filter(|(_, squared)| **squared >= bound * bound)
                .map(|row| row.0)
                .fold(guess, challenge)
        });
        match winners.reduce_with(farther) {
            Some((_, number)) => centres.push(number),
            None => break,
        }
    }
    centres.truncate(k);
    Ok(centres)
}

/// Of two `(distance, row)`, the farther, or else the lower row.
fn farther(a: (f64, usize), b: (f64, usize)) -> (f64, usize) {
    if a.0 > b.0 || (a.0 == b.0 && a.1 < b.1) { a } else { b }
}

/// The distances of a chunk's rows from the mean.
struct Radii {
    squared: Vec<f64>,
    nearest: (f64, usize),
    outermost: usize,
    finite: bool,
}

impl Radii {
    fn new<T: Number>(x: &[T], mean: &[f64]) -> Self {
        let squared: Vec<_> =
            x.chunks_exact(mean.len()).map(|row| squared_distance(row, mean)).collect();
        let (mut nearest, mut outermost, mut finite) = ((f64::INFINITY, 0), (0.0, 0), true);
        for (number, &distance) in squared.iter().enumerate() {
            // Another origin can be twice as far away, which must not overflow either.
            finite &= distance < f64::MAX / 8.0;
            if distance < nearest.0 {
                nearest = (distance, number);
            }
            if distance > outermost.0 {
                outermost = (distance, number);
            }
        }
        Self { squared, nearest, outermost: outermost.1, finite }
    }
}

/// Adds left to right, so that ties fall as they do in the textbook version.
fn squared_distance<T: Number>(row: &[T], point: &[f64]) -> f64 {
    let gaps = row.iter().zip(point).map(|(&value, centre)| value.into() - centre);
    gaps.map(|gap| gap * gap).sum()
}

#[multiversion(targets("x86_64+avx2"))]
fn column_sums<T: Number>(x: &[T], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    for row in x.chunks_exact(width) {
        sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += value.into());
    }
    sums
}

fn divided(sums: Vec<f64>, n: usize) -> Vec<f64> {
    sums.into_iter().map(|sum| sum / n as f64).collect()
}
