//! Nearest neighbours by comparing every pair, with the same result on every CPU.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Result, Stop, ensure};

/// The most that a column adds to a squared distance: that of two values of a one-hot column.
/// So a category can be one column of codes that lie two apart.
const FARTHEST: f32 = 2.0;
/// The distances of this many points from this many queries fit in the vector registers.
const TILE: usize = 16;
const QUERIES_AT_ONCE: usize = 4;
/// They share each tile while it is in the cache.
const QUERIES_A_TASK: usize = 32;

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
    let task = |(places, queries): (&mut [i64], &[f32])| {
        dispatch!(Level::new(), simd => search(simd, &tiles, n_points, queries, count, places));
        stop.check()
    };
    let mut places = crate::zeros(queries.len() / width * count)?;
    let (out_step, in_step) = (QUERIES_A_TASK * count, QUERIES_A_TASK * width);
    if parallel {
        places.par_chunks_mut(out_step).zip(queries.par_chunks(in_step)).try_for_each(task)?;
    } else {
        places.chunks_mut(out_step).zip(queries.chunks(in_step)).try_for_each(task)?;
    }
    Ok(places)
}

/// Fills `places` with the `count` nearest to each query among the `n_points` in `tiles`.
#[simd]
fn search<S: Simd>(
    simd: S,
    tiles: &[f32],
    n_points: usize,
    queries: &[f32],
    count: usize,
    places: &mut [i64],
) {
    let n_queries = places.len() / count;
    let (width, mut least) = (queries.len() / n_queries, vec![f32::INFINITY; places.len()]);
    let mut groups = vec![[0.0; QUERIES_AT_ONCE]; n_queries.div_ceil(QUERIES_AT_ONCE) * width];
    for (nth, query) in queries.chunks_exact(width).enumerate() {
        for (group, &value) in groups[nth / QUERIES_AT_ONCE * width..].iter_mut().zip(query) {
            group[nth % QUERIES_AT_ONCE] = value;
        }
    }
    for (first_point, tile) in (0..).step_by(TILE).zip(tiles.chunks_exact(width * TILE)) {
        for (first, group) in (0..).step_by(QUERIES_AT_ONCE).zip(groups.chunks_exact(width)) {
            for (query, distances) in (first..n_queries).zip(distances(simd, tile, group)) {
                let own = query * count..(query + 1) * count;
                if distances.simd_lt(least[own.end - 1]).any_true() {
                    for (place, distance) in (first_point..n_points).zip(distances.to_array()) {
                        insert(&mut least[own.clone()], &mut places[own.clone()], distance, place);
                    }
                }
            }
        }
    }
}

/// For each of some queries, which are given by column, its squared distances to a tile's points.
#[inline(always)]
fn distances<S: Simd>(
    simd: S,
    tile: &[f32],
    queries: &[[f32; QUERIES_AT_ONCE]],
) -> [f32x16<S>; QUERIES_AT_ONCE] {
    let mut sums = [f32x16::splat(simd, 0.0); QUERIES_AT_ONCE];
    for (column, values) in tile.as_chunks::<TILE>().0.iter().zip(queries) {
        for (sum, &value) in sums.iter_mut().zip(values) {
            let difference = f32x16::load_array_ref(simd, column) - value;
            *sum += (difference * difference).min(FARTHEST);
        }
    }
    sums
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
