//! Lloyd's iterations from greedy k-means++ starts (Arthur and Vassilvitskii, 2007).
//!
//! A row keeps bounds on its distances, and is measured again only when they no longer prove its
//! group (Hamerly, 2010).

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::distance::{Bounds, Centres, ROWS, add_row, column_sums, divided, rough_square};
use crate::draws::Draws;
use crate::{Result, Stop, ensure};

/// Rows in one task. Fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 4096;

pub struct Points<'a> {
    pub rows: &'a [f64],
    pub width: usize,
    /// Positive, one for each row.
    pub weights: &'a [f64],
}

pub struct Settings {
    pub k: usize,
    pub random_starts: usize,
    pub seed: u64,
    pub max_iter: usize,
    /// A run ends once the centres' squared moves add up to this share of the mean variance.
    pub tol: f64,
}

pub struct Solution {
    pub centres: Vec<f64>,
    pub labels: Vec<u32>,
    pub inertia: f64,
    pub iterations: usize,
}

/// The best solution from the `given` first centres and from random ones. The earlier wins a tie.
///
/// Random starts have fewer than `k` centres if there are fewer distinct rows.
///
/// # Errors
/// If the arrays disagree or there is no start, or on `stop`.
pub fn best_of(
    points: &Points,
    given: &[&[f64]],
    settings: &Settings,
    stop: &Stop,
) -> Result<Solution> {
    let Points { rows, width, weights } = *points;
    ensure!(
        !rows.is_empty()
            && weights.len().checked_mul(width) == Some(rows.len())
            && given.iter().all(|start| !start.is_empty() && start.len().is_multiple_of(width))
            && given.len() + settings.random_starts > 0,
        "K-means needs rows with a weight each, and first centres as wide as those"
    );
    let mean = divided(column_sums(rows.chunks_exact(width), width), weights.len());
    let spread: f64 = rows.chunks_exact(width).map(|row| rough_square(row, &mean)).sum();
    let least_move = settings.tol * spread / rows.len() as f64;
    let run = |start: usize| {
        let centres = match given.get(start) {
            Some(centres) => centres.to_vec(),
            None => {
                let mut draws = Draws::new(settings.seed, (start - given.len()) as u64);
                random_centres(points, settings.k, &mut draws, stop)?
            }
        };
        iterate(points, centres, settings.max_iter, least_move, stop)
    };
    let starts = (0..given.len() + settings.random_starts).into_par_iter();
    let mut solutions: Vec<_> = starts.map(run).collect::<Result<_>>()?;
    let least = solutions.iter().map(|solution| solution.inertia).fold(f64::INFINITY, f64::min);
    let best = solutions.iter().position(|solution| solution.inertia <= least * (1.0 + 1e-9));
    Ok(solutions.swap_remove(best.unwrap_or(0)))
}

impl Points<'_> {
    fn row(&self, number: usize) -> &[f64] {
        &self.rows[number * self.width..][..self.width]
    }
}

/// Each further centre is the best of a few rows, drawn by their squared distance from the others.
fn random_centres(points: &Points, k: usize, draws: &mut Draws, stop: &Stop) -> Result<Vec<f64>> {
    let (mut centres, mut costs) = (Vec::new(), vec![f64::INFINITY; points.weights.len()]);
    let mut total = points.weights.iter().sum();
    while centres.len() < k.max(1) * points.width && total > 0.0 {
        stop.check()?;
        let (odds, trials) = match centres.is_empty() {
            true => (points.weights, 1),
            false => (&costs[..], 2 + libm::log(k as f64) as usize),
        };
        let tried: Vec<_> =
            (0..trials).map(|_| points.row(row_at(odds, draws.uniform() * total))).collect();
        let found = dispatch!(Level::new(), simd => costs_with(simd, points, &costs, &tried));
        let best = tried.into_iter().zip(found).min_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let Some((row, least)) = best else { break };
        centres.extend_from_slice(row);
        (costs, total) = least;
    }
    Ok(centres)
}

/// The row in which the running sum of `odds` passes `point`.
fn row_at(odds: &[f64], mut point: f64) -> usize {
    let passes = |&odd: &f64| {
        point -= odd;
        point < 0.0
    };
    odds.iter().position(passes).or_else(|| odds.iter().rposition(|&odd| odd > 0.0)).unwrap_or(0)
}

/// For each of the `tried` centres, each row's weighted squared distance once it joins, and their
/// sum. A row is read once for them all.
#[simd]
fn costs_with<S: Simd>(
    _simd: S,
    points: &Points,
    costs: &[f64],
    tried: &[&[f64]],
) -> Vec<(Vec<f64>, f64)> {
    let mut found = vec![(costs.to_vec(), 0.0); tried.len()];
    let rows = points.rows.chunks_exact(points.width).zip(points.weights);
    for (number, (row, weight)) in rows.enumerate() {
        for ((costs, total), centre) in found.iter_mut().zip(tried) {
            costs[number] = costs[number].min(weight * rough_square(row, centre));
            *total += costs[number];
        }
    }
    found
}

const UNKNOWN: Bounds = Bounds { label: 0, own: f64::INFINITY, other: 0.0 };

fn iterate(
    points: &Points,
    mut centres: Vec<f64>,
    max_iter: usize,
    least_move: f64,
    stop: &Stop,
) -> Result<Solution> {
    let width = points.width;
    let mut bounds = vec![UNKNOWN; points.weights.len()];
    let (mut moves, mut iterations) = (vec![0.0; centres.len() / width], 0);
    while iterations < max_iter {
        stop.check()?;
        iterations += 1;
        let sums = assign(points, &centres, &moves, &mut bounds);
        let mut farthest = None;
        let groups = centres.chunks_exact_mut(width).zip(sums.chunks_exact(width + 1));
        for ((centre, sums), moved) in groups.zip(&mut moves) {
            let mean: Vec<f64> = match sums[width] {
                // A centre without rows starts again at a row that is far from its own.
                0.0 => {
                    let rows = farthest.get_or_insert_with(|| by_rising_distance(&bounds));
                    rows.pop().map_or(&*centre, |row| points.row(row)).to_vec()
                }
                weight => sums[..width].iter().map(|sum| sum / weight).collect(),
            };
            *moved = rough_square(centre, &mean).sqrt();
            centre.copy_from_slice(&mean);
        }
        if moves.iter().map(|moved| moved * moved).sum::<f64>() <= least_move {
            break;
        }
    }
    bounds.fill(UNKNOWN);
    assign(points, &centres, &moves, &mut bounds);
    let costs = bounds.iter().zip(points.weights).map(|(row, weight)| weight * row.own * row.own);
    let labels = bounds.iter().map(|row| row.label).collect();
    Ok(Solution { inertia: costs.sum(), centres, labels, iterations })
}

fn by_rising_distance(bounds: &[Bounds]) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..bounds.len()).filter(|&row| bounds[row].own > 0.0).collect();
    rows.sort_by(|&a, &b| bounds[a].own.total_cmp(&bounds[b].own));
    rows
}

/// Gives each row its group. For each group, returns the sum of its rows and then their weight.
fn assign(points: &Points, centres: &[f64], moves: &[f64], bounds: &mut [Bounds]) -> Vec<f64> {
    let (width, centres) = (points.width, &Centres::of(centres, points.width));
    let chunks = points.rows.par_chunks(CHUNK * width).zip(points.weights.par_chunks(CHUNK));
    let parts: Vec<_> = (chunks.zip(bounds.par_chunks_mut(CHUNK)))
        .map(|((rows, weights), bounds)| {
            let chunk = Points { rows, width, weights };
            dispatch!(Level::new(), simd => assign_chunk(simd, &chunk, centres, moves, bounds))
        })
        .collect();
    column_sums(parts.iter().map(Vec::as_slice), moves.len() * (width + 1))
}

#[simd]
fn assign_chunk<S: Simd>(
    simd: S,
    points: &Points,
    centres: &Centres,
    moves: &[f64],
    bounds: &mut [Bounds],
) -> Vec<f64> {
    let (width, most) = (points.width, moves.iter().copied().fold(0.0, f64::max));
    let (mut doubtful, mut count) = (vec![0; bounds.len()], 0);
    for (number, row) in bounds.iter_mut().enumerate() {
        (row.own, row.other) = (row.own + moves[row.label as usize], row.other - most);
        doubtful[count] = number;
        count += usize::from(row.own >= row.other);
    }
    for numbers in doubtful[..count].chunks(ROWS) {
        let rows = std::array::from_fn(|n| points.row(numbers[n.min(numbers.len() - 1)]));
        for (&number, found) in numbers.iter().zip(centres.nearest(simd, rows)) {
            bounds[number] = found;
        }
    }
    let mut sums = vec![0.0; moves.len() * (width + 1)];
    for ((row, &weight), bounds) in points.rows.chunks_exact(width).zip(points.weights).zip(bounds)
    {
        let sums = &mut sums[bounds.label as usize * (width + 1)..][..=width];
        add_row(sums, row, weight);
        sums[width] += weight;
    }
    sums
}
