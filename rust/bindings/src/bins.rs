use edutree_core::bins::{self, MAX_BINS};
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{matrix, slice};
use crate::runtime::{InputError, run, run_unless_small};

/// Fewer cells are binned sooner than a thread wakes.
const FEW_CELLS: usize = 20_000;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(learn_bins, module)?)?;
    module.add_function(wrap_pyfunction!(by_row, module)?)?;
    module.add_function(wrap_pyfunction!(apply_bins, module)?)
}

/// One row of 255 numbers for each column of a table.
pub fn by_column<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<&'a [[f32; MAX_BINS]]> {
    if array.shape()[1] != MAX_BINS {
        return Err(InputError::new_err(format!("bins must have {MAX_BINS} numbers a column")));
    }
    Ok(slice(array)?.as_chunks().0)
}

type Floats<'py> = Bound<'py, PyArray2<f32>>;

#[pyfunction]
fn by_row<'py>(x: PyReadonlyArray2<'py, f32>, threads: usize) -> PyResult<Floats<'py>> {
    let (py, matrix) = (x.py(), matrix(&x)?);
    run(py, threads, |_| Ok(matrix.by_row()))?.into_pyarray(py).reshape(x.dims())
}

#[pyfunction]
fn learn_bins<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<'py, f32>,
    threads: usize,
) -> PyResult<(Floats<'py>, Floats<'py>)> {
    let matrix = matrix(&x)?;
    let columns = run(py, threads, |_| Ok(bins::learn(matrix)))?;
    let shape = [columns.len(), MAX_BINS];
    let (edges, centres): (Vec<_>, Vec<_>) = columns.iter().map(|c| (c.edges, c.centres)).unzip();
    let export = |rows: Vec<[f32; MAX_BINS]>| rows.into_flattened().into_pyarray(py).reshape(shape);
    Ok((export(edges)?, export(centres)?))
}

#[pyfunction]
fn apply_bins<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<'py, f32>,
    edges: PyReadonlyArray2<'py, f32>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<u8>>> {
    let (matrix, edges) = (matrix(&x)?, by_column(&edges)?);
    let apply = |_: &_, parallel| bins::apply(matrix, edges, parallel);
    let bins = run_unless_small(py, threads, x.len() < FEW_CELLS, apply)?;
    bins.into_pyarray(py).reshape(x.dims())
}
