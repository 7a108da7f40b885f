//! A table of mixed columns as points, and the centre that is nearest to each.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::{Result, Stop, ensure};

/// Rows whose coordinates on one axis are worked out together.
const TILE: usize = 64;
const ROWS_A_TASK: usize = 16 * TILE;
/// Two rows that differ in one category are then a distance of 1 apart.
const ONE_HOT: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// Where one coordinate of a point comes from.
pub enum Axis {
    /// A missing value is taken as `fill`, and so is any value below `least`.
    Amount { column: usize, least: f64, fill: f64, centre: f64, factor: f64 },
    /// Whether the column has this value, which may be NaN.
    Is { column: usize, value: f64 },
}

/// The points of the rows of `table`, one after another.
///
/// # Errors
/// If an axis names no column.
pub fn place(table: Matrix<f64>, axes: &[Axis]) -> Result<Vec<f64>> {
    check(table, axes)?;
    let mut points = crate::zeros(table.rows.saturating_mul(axes.len()))?;
    let tiles = points.par_chunks_mut(TILE * axes.len()).enumerate();
    tiles.for_each(|(nth, points)| {
        dispatch!(Level::new(), simd => place_tile(simd, table, axes, nth * TILE, points));
    });
    Ok(points)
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
        let tiles = labels.chunks_mut(TILE).zip(distances.chunks_mut(TILE));
        for (row, (labels, distances)) in (task * ROWS_A_TASK..).step_by(TILE).zip(tiles) {
            dispatch!(Level::new(), simd => {
                search_tile(simd, table, axes, row, centres, labels, distances)
            });
        }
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

    /// The coordinates of one tile of rows. Those past the table's end mean nothing.
    #[inline(always)]
    fn coordinates(&self, table: Matrix<f64>, first_row: usize) -> [f64; TILE] {
        let ((values, step), mut tile) = (table.column(self.column(), first_row), [0.0; TILE]);
        match values.first_chunk() {
            Some(&run) if step == 1 => tile = run,
            _ => {
                let cells = tile.iter_mut().take(table.rows - first_row).enumerate();
                cells.for_each(|(row, x)| *x = values[row * step]);
            }
        }
        match *self {
            Self::Amount { least, fill, centre, factor, .. } => {
                tile.iter_mut()
                    .for_each(|x| *x = (if *x >= least { *x } else { fill } - centre) * factor);
            }
            Self::Is { value, .. } => tile.iter_mut().for_each(|x| {
                *x = if (*x == value) | (x.is_nan() & value.is_nan()) { ONE_HOT } else { 0.0 };
            }),
        }
        tile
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
    for (nth, axis) in axes.iter().enumerate() {
        let coordinates = axis.coordinates(table, first_row);
        for (point, &coordinate) in points.chunks_exact_mut(axes.len()).zip(&coordinates) {
            point[nth] = coordinate;
        }
    }
}

#[simd]
fn search_tile<S: Simd>(
    _simd: S,
    table: Matrix<f64>,
    axes: &[Axis],
    first_row: usize,
    centres: &[f64],
    labels: &mut [i64],
    distances: &mut [f64],
) {
    let mut squares = vec![[0.0; TILE]; centres.len() / axes.len()];
    for (nth, axis) in axes.iter().enumerate() {
        let coordinates = axis.coordinates(table, first_row);
        for (label, squares) in squares.iter_mut().enumerate() {
            let centre = centres[label * axes.len() + nth];
            for (square, x) in squares.iter_mut().zip(&coordinates) {
                *square += (x - centre) * (x - centre);
            }
        }
    }
    distances.fill(f64::INFINITY);
    for (label, squares) in (0..).zip(&squares) {
        for ((best, least), &square) in labels.iter_mut().zip(&mut *distances).zip(squares) {
            (*best, *least) = if square < *least { (label, square) } else { (*best, *least) };
        }
    }
    distances.iter_mut().for_each(|square| *square = square.sqrt());
}
