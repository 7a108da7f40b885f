use edutree_core::pairs::{self, OPERATIONS};
use numpy::prelude::*;
use numpy::{PyArray2, PyArray3, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::to_python;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("PAIR_OUTPUTS", pairs::OUTPUTS)?;
    module.add_function(wrap_pyfunction!(combine_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(score_pairs, module)?)
}

#[pyfunction]
fn combine_pairs<'py>(
    x: PyReadonlyArray2<'py, f32>,
    pairs: PyReadonlyArray2<'py, u32>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, values, pairs) = (x.py(), slice(&x)?, slice(&pairs)?.as_chunks().0);
    let (rows, width) = (x.shape()[0], x.shape()[1]);
    let combined = py.detach(|| pairs::combine_rows(values, width, pairs)).map_err(to_python)?;
    combined.into_pyarray(py).reshape([rows, pairs.len()])
}

#[pyfunction]
fn score_pairs<'py>(
    columns: PyReadonlyArray2<'py, f32>,
    residuals: PyReadonlyArray2<'py, f32>,
) -> PyResult<Bound<'py, PyArray3<f32>>> {
    let (py, count) = (columns.py(), columns.shape()[0]);
    let (columns, residuals) = (slice(&columns)?, slice(&residuals)?.as_chunks().0);
    let scores = py.detach(|| pairs::score_pairs(columns, residuals)).map_err(to_python)?;
    scores.into_pyarray(py).reshape([count, count, OPERATIONS])
}
