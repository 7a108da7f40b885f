use edutree_core::neighbours;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::run_unless_small;

/// Fewer differences are taken in a few milliseconds, so neither threads nor Ctrl-C matter.
const FEW_DIFFERENCES: usize = 50_000_000;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(nearest_neighbours, module)?)
}

#[pyfunction]
fn nearest_neighbours<'py>(
    points: PyReadonlyArray2<'py, f32>,
    queries: PyReadonlyArray2<'py, f32>,
    count: usize,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (py, rows, width) = (points.py(), queries.shape()[0], points.shape()[1]);
    let (points, queries) = (slice(&points)?, slice(&queries)?);
    let search =
        |stop: &_, parallel| neighbours::nearest(points, queries, width, count, parallel, stop);
    let small = rows.saturating_mul(points.len()) < FEW_DIFFERENCES;
    run_unless_small(py, threads, small, search)?.into_pyarray(py).reshape([rows, count])
}
