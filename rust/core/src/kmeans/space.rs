//! A table of mixed columns as points, and the centre that is nearest to each.

use std::hint::select_unpredictable;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::{Result, Stop, ensure};

/// Rows whose coordinates on one axis are worked out together. Their sums fit in eight registers.
const TILE: usize = 32;
type Tile = [f64; TILE];
/// Their tiles take half of the first-level cache.
const AXES_AT_ONCE: usize = 64;
const ROWS_A_TASK: usize = 8 * TILE;
/// Two rows that differ in one category are then a distance of 1 apart.
const ONE_HOT: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// Where one coordinate of a point comes from.
pub enum Axis {
    /// A missing value is taken as `fill`, and so is any value below `least`.
    Amount { column: usize, least: f64, fill: f64, centre: f64, factor: f64 },
    /// Whether the column has this value, which may be NaN.
    Is { column: usize, value: f64 },
}

/// Writes the points of the rows of `table`, one after another.
///
/// # Errors
/// If an axis names no column, or `points` has another size.
pub fn place(table: Matrix<f64>, axes: &[Axis], points: &mut [f64]) -> Result<()> {
    check(table, axes)?;
    ensure!(points.len() == table.rows * axes.len(), "each row needs a place for its point");
    let tiles = points.par_chunks_mut(TILE * axes.len()).enumerate();
    tiles.for_each(|(nth, points)| {
        dispatch!(Level::new(), simd => place_tile(simd, table, axes, nth * TILE, points));
    });
    Ok(())
}

/// The nearest of the `centres` to each row's point, and its distance.
///
/// # Errors
/// If an axis names no column or the centres have other axes, or on `stop`.
pub fn nearest(
    table: Matrix<f64>,
    axes: &[Axis],
    centres: &[f64],
    parallel: bool,
    stop: &Stop,
) -> Result<(Vec<i64>, Vec<f64>)> {
    check(table, axes)?;
    ensure!(
        !centres.is_empty() && centres.len().is_multiple_of(axes.len()),
        "the centres do not have {} axes",
        axes.len()
    );
    let (mut labels, mut distances) = (vec![0; table.rows], vec![0.0; table.rows]);
    let fill = |(task, (labels, distances)): (usize, (&mut [i64], &mut [f64]))| {
        let row = task * ROWS_A_TASK;
        dispatch!(Level::new(), simd => search(simd, table, axes, row, centres, labels, distances));
        stop.check()
    };
    let step = ROWS_A_TASK;
    if parallel {
        let tasks = labels.par_chunks_mut(step).zip(distances.par_chunks_mut(step));
        tasks.enumerate().try_for_each(fill)?;
    } else {
        labels.chunks_mut(step).zip(distances.chunks_mut(step)).enumerate().try_for_each(fill)?;
    }
    Ok((labels, distances))
}

fn check(table: Matrix<f64>, axes: &[Axis]) -> Result<()> {
    let has_column = |axis: &Axis| axis.column() < table.width;
    ensure!(!axes.is_empty() && axes.iter().all(has_column), "an axis has no column");
    Ok(())
}

impl Axis {
    fn column(&self) -> usize {
        let (Self::Amount { column, .. } | Self::Is { column, .. }) = *self;
        column
    }

    /// Turns the values of this axis's column into coordinates.
    #[inline(always)]
    fn convert(&self, tile: &mut Tile) {
        match *self {
            Self::Amount { least, fill, centre, factor, .. } => {
                tile.iter_mut()
                    .for_each(|x| *x = (if *x >= least { *x } else { fill } - centre) * factor);
            }
            Self::Is { value, .. } => tile.iter_mut().for_each(|x| {
                *x = if (*x == value) | (x.is_nan() & value.is_nan()) { ONE_HOT } else { 0.0 };
            }),
        }
    }
}

/// A tile of coordinates for each of `axes`. Those past the table's end mean nothing.
#[inline(always)]
fn coordinates(table: Matrix<f64>, axes: &[Axis], first_row: usize, tiles: &mut [Tile]) {
    let n_rows = TILE.min(table.rows - first_row);
    if table.by_column {
        for (axis, tile) in axes.iter().zip(&mut *tiles) {
            match table.column(axis.column(), first_row).0 {
                values if values.len() >= TILE => tile.copy_from_slice(&values[..TILE]),
                values => tile[..n_rows].copy_from_slice(values),
            }
        }
    } else {
        // Row after row, which is the order in which the processor fetches memory ahead.
        let rows = table.values[first_row * table.width..].chunks_exact(table.width);
        for (nth, row) in (0..TILE).zip(rows) {
            axes.iter().zip(&mut *tiles).for_each(|(axis, tile)| tile[nth] = row[axis.column()]);
        }
    }
    for (axis, tile) in axes.iter().zip(tiles) {
        axis.convert(tile);
    }
}

#[simd]
fn place_tile<S: Simd>(
    _simd: S,
    table: Matrix<f64>,
    axes: &[Axis],
    first_row: usize,
    points: &mut [f64],
) {
    let mut tiles = [[0.0; TILE]; AXES_AT_ONCE];
    for (first, some) in (0..).step_by(AXES_AT_ONCE).zip(axes.chunks(AXES_AT_ONCE)) {
        coordinates(table, some, first_row, &mut tiles);
        for (row, point) in (0..TILE).zip(points.chunks_exact_mut(axes.len())) {
            point[first..].iter_mut().zip(&tiles).for_each(|(x, tile)| *x = tile[row]);
        }
    }
}

#[simd]
fn search<S: Simd>(
    _simd: S,
    table: Matrix<f64>,
    axes: &[Axis],
    first_row: usize,
    centres: &[f64],
    labels: &mut [i64],
    distances: &mut [f64],
) {
    let mut squares = vec![[0.0; TILE]; centres.len() / axes.len()];
    let mut tiles = [[0.0; TILE]; AXES_AT_ONCE];
    let results = labels.chunks_mut(TILE).zip(distances.chunks_mut(TILE));
    for (row, (labels, distances)) in (first_row..).step_by(TILE).zip(results) {
        squares.fill([0.0; TILE]);
        for (first, some) in (0..).step_by(AXES_AT_ONCE).zip(axes.chunks(AXES_AT_ONCE)) {
            coordinates(table, some, row, &mut tiles);
            for (centre, squares) in centres.chunks_exact(axes.len()).zip(&mut squares) {
                *squares = add_squares(*squares, &tiles, &centre[first..]);
            }
        }
        distances.fill(f64::INFINITY);
        for (label, squares) in (0..).zip(&squares) {
            for ((best, least), &square) in labels.iter_mut().zip(&mut *distances).zip(squares) {
                *best = select_unpredictable(square < *least, label, *best);
                *least = select_unpredictable(square < *least, square, *least);
            }
        }
        distances.iter_mut().for_each(|square| *square = square.sqrt());
    }
}

#[inline(always)]
fn add_squares(mut sums: Tile, tiles: &[Tile], centre: &[f64]) -> Tile {
    for (&centre, tile) in centre.iter().zip(tiles) {
        sums = std::array::from_fn(|row| sums[row] + (tile[row] - centre) * (tile[row] - centre));
    }
    sums
}
