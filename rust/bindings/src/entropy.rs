//! Entropy and information gain.

use edutree_core::entropy as core;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::run;

#[pyfunction]
fn entropy(py: Python<'_>, labels: PyReadonlyArray1<i64>, threads: usize) -> PyResult<f64> {
    let labels = slice(&labels)?;
    run(py, threads, |stop| core::entropy(labels, stop))
}

#[pyfunction]
fn information_gain<'py>(
    py: Python<'py>,
    blocks: Vec<PyReadonlyArray1<i64>>,
    labels: PyReadonlyArray1<i64>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let blocks: Vec<_> = blocks.iter().map(slice).collect::<PyResult<_>>()?;
    let labels = slice(&labels)?;
    Ok(run(py, threads, |stop| core::information_gain(&blocks, labels, stop))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(entropy, module)?)?;
    module.add_function(wrap_pyfunction!(information_gain, module)?)
}
