use edutree_core::exact_tree::{self, Forest, Limits, Rows, Tree, Uniform};
use edutree_core::scan::Windows;
use edutree_core::{Result, Stop};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::slice;
use crate::runtime::{InputError, run_unless_small, to_python};

/// Less work than this is done sooner than a thread wakes, and too soon to need Ctrl-C.
const FEW_CELLS: usize = 20_000;
const FEW_WALKS: usize = 5000;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(completely_random_tree, module)?)?;
    module.add_function(wrap_pyfunction!(gini_tree, module)?)?;
    module.add_function(wrap_pyfunction!(predict_exact_trees, module)?)
}

#[derive(FromPyObject)]
struct Training<'py> {
    values: PyReadonlyArray2<'py, f64>,
    codes: PyReadonlyArray1<'py, u32>,
    n_classes: usize,
    draws: PyReadonlyArray1<'py, f64>,
    seed: u64,
}

impl<'py> Training<'py> {
    /// The arrays of the tree that `kernel` grows.
    fn grow(
        &self,
        kernel: impl FnOnce(Rows, Uniform, &Stop) -> Result<Tree> + Send,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, width) = (self.values.py(), self.values.shape()[1]);
        let rows = Rows::new(slice(&self.values)?, width, slice(&self.codes)?, self.n_classes);
        let uniform = Uniform::new(slice(&self.draws)?, self.seed);
        let small = self.values.len() < FEW_CELLS;
        let tree = run_unless_small(py, 1, small, |stop, _| kernel(rows?, uniform?, stop))?;
        let shape = [tree.shares.len() / self.n_classes, self.n_classes];
        let arrays = (
            tree.features.into_pyarray(py),
            tree.thresholds.into_pyarray(py),
            tree.left.into_pyarray(py),
            tree.right.into_pyarray(py),
            tree.shares.into_pyarray(py).reshape(shape)?,
            tree.missing_left.into_pyarray(py),
        );
        arrays.into_pyobject(py)
    }
}

#[pyfunction]
fn completely_random_tree(training: Training<'_>, shared: bool) -> PyResult<Bound<'_, PyTuple>> {
    training
        .grow(|rows, uniform, stop| exact_tree::completely_random_tree(rows, shared, uniform, stop))
}

#[pyfunction]
fn gini_tree(
    training: Training<'_>,
    max_features: usize,
    max_depth: usize,
    min_leaf: usize,
) -> PyResult<Bound<'_, PyTuple>> {
    let limits = Limits { max_features, max_depth, min_leaf };
    training.grow(|rows, uniform, stop| exact_tree::gini_tree(rows, &limits, uniform, stop))
}

#[derive(FromPyObject)]
struct Arrays<'py> {
    feature: PyReadonlyArray1<'py, i64>,
    threshold: PyReadonlyArray1<'py, f64>,
    left: PyReadonlyArray1<'py, i64>,
    right: PyReadonlyArray1<'py, i64>,
    shares: PyReadonlyArray2<'py, f64>,
    missing_left: PyReadonlyArray1<'py, bool>,
}

/// The trees' mean class shares for each slice of each row, flat.
#[pyfunction]
fn predict_exact_trees<'py>(
    x: PyReadonlyArray2<'py, f64>,
    trees: Vec<Arrays<'py>>,
    window: usize,
    stride: usize,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let classes = trees.first().map_or(0, |tree| tree.shares.shape()[1]);
    let copy = |arrays: &Arrays| -> PyResult<Tree> {
        if arrays.shares.shape()[1] != classes {
            return Err(InputError::new_err("the trees differ in their number of classes"));
        }
        Ok(Tree {
            features: slice(&arrays.feature)?.to_vec(),
            thresholds: slice(&arrays.threshold)?.to_vec(),
            missing_left: slice(&arrays.missing_left)?.to_vec(),
            left: slice(&arrays.left)?.to_vec(),
            right: slice(&arrays.right)?.to_vec(),
            shares: slice(&arrays.shares)?.to_vec(),
        })
    };
    let trees: Vec<_> = trees.iter().map(copy).collect::<PyResult<_>>()?;
    let windows = Windows::sliding([1, x.shape()[1]], [1, window], stride, 1).map_err(to_python)?;
    let (values, walks) = (slice(&x)?, x.shape()[0] * windows.slice_count() * trees.len());
    let predict = |stop: &_, parallel| {
        Forest::new(&trees, classes, &windows)?.predict(values, parallel, stop)
    };
    Ok(run_unless_small(x.py(), threads, walks < FEW_WALKS, predict)?.into_pyarray(x.py()))
}
