//! The published first centres for K-means.

use edutree_core::seeding::{self as core, Number};
use numpy::{Element, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::run;

#[derive(FromPyObject)]
enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

#[pyfunction]
fn seed_centroids(x: Matrix, k: usize, threads: usize) -> PyResult<Vec<usize>> {
    match x {
        Matrix::Double(x) => seed(&x, k, threads),
        Matrix::Single(x) => seed(&x, k, threads),
    }
}

fn seed<T: Number + Element>(
    x: &PyReadonlyArray2<T>,
    k: usize,
    threads: usize,
) -> PyResult<Vec<usize>> {
    let (values, width) = (slice(x)?, x.shape()[1]);
    run(x.py(), threads, |stop| core::seed_centroids(values, width, k, stop))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seed_centroids, module)?)
}
