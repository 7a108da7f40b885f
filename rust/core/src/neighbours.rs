//! Nearest neighbours by comparing every pair, with the same result on every CPU.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Result, Stop, ensure};

/// The most that a column adds to a squared distance: that of two values of a one-hot column.
/// So a category can be one column of codes that lie two apart.
const FARTHEST: f32 = 2.0;
/// The points whose distances fit in the vector registers.
const TILE: usize = 64;
/// They share each tile while it is in the cache.
const QUERIES_A_TASK: usize = 64;

/// For each row of `queries`, the places of its `count` nearest `points`, nearest first.
///
/// Of equally near points, the first comes first.
///
/// # Errors
/// If the shapes do not fit together, or on `stop`.
pub fn nearest(
    points: &[f32],
    queries: &[f32],
    width: usize,
    count: usize,
    parallel: bool,
    stop: &Stop,
) -> Result<Vec<i64>> {
    ensure!(width > 0 && (1..=points.len() / width).contains(&count), "there are too few points");
    let n_points = points.len() / width;
    let mut tiles: Vec<f32> = crate::zeros(n_points.next_multiple_of(TILE) * width)?;
    for (place, point) in points.chunks_exact(width).enumerate() {
        for (column, &value) in point.iter().enumerate() {
            tiles[(place / TILE * width + column) * TILE + place % TILE] = value;
        }
    }
    let search = |(places, queries): (&mut [i64], &[f32])| {
        let mut least = vec![f32::INFINITY; places.len()];
        for (number, tile) in tiles.chunks_exact(width * TILE).enumerate() {
            let found = least.chunks_exact_mut(count).zip(places.chunks_exact_mut(count));
            for (query, (least, places)) in queries.chunks_exact(width).zip(found) {
                let limit = least[count - 1];
                let nearer =
                    dispatch!(Level::new(), simd => distances_if_any(simd, tile, query, limit));
                for (place, distance) in (number * TILE..n_points).zip(nearer.into_iter().flatten())
                {
                    insert(least, places, distance, place);
                }
            }
        }
        stop.check()
    };
    let mut places = crate::zeros(queries.len() / width * count)?;
    let (out_step, in_step) = (QUERIES_A_TASK * count, QUERIES_A_TASK * width);
    if parallel {
        places.par_chunks_mut(out_step).zip(queries.par_chunks(in_step)).try_for_each(search)?;
    } else {
        places.chunks_mut(out_step).zip(queries.chunks(in_step)).try_for_each(search)?;
    }
    Ok(places)
}

/// The squared distances from `query` to the points of a tile, if any is below `limit`.
#[simd]
fn distances_if_any<S: Simd>(
    simd: S,
    tile: &[f32],
    query: &[f32],
    limit: f32,
) -> Option<[f32; TILE]> {
    let (mut sums, farthest) =
        ([f32x16::splat(simd, 0.0); TILE / 16], f32x16::splat(simd, FARTHEST));
    for (column, &value) in tile.chunks_exact(TILE).zip(query) {
        for (sum, values) in sums.iter_mut().zip(column.chunks_exact(16)) {
            let difference = f32x16::from_slice(simd, values) - value;
            *sum += (difference * difference).min(farthest);
        }
    }
    let mut distances = [0.0; TILE];
    for (sum, out) in sums.iter().zip(distances.chunks_exact_mut(16)) {
        sum.store_slice(out);
    }
    distances.iter().fold(false, |any, &distance| any | (distance < limit)).then_some(distances)
}

/// Puts a point into the sorted list of the nearest, if it belongs there.
fn insert(least: &mut [f32], places: &mut [i64], distance: f32, place: usize) {
    if distance < least[least.len() - 1] {
        let rank = least.partition_point(|&other| other <= distance);
        least[rank..].rotate_right(1);
        places[rank..].rotate_right(1);
        (least[rank], places[rank]) = (distance, place as i64);
    }
}
