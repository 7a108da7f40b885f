//! Growing an ID3 tree and sending rows through it.

use edutree_core::id3::{self, Criterion, Pessimism, Settings, Table, Tree};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{matrix, slice};
use crate::ranges::Coding;
use crate::runtime::{InputError, run, run_unless_small};

/// Fewer rows are walked sooner than a thread wakes.
const FEW_ROWS: usize = 2000;

#[derive(FromPyObject)]
struct Options {
    criterion: String,
    max_depth: usize,
    min_leaf_rows: usize,
    penalize_many_values: bool,
    pruning: Option<(f64, f64)>,
    pruning_if_noisy: Option<(f64, f64)>,
}

impl Options {
    fn settings(&self) -> PyResult<Settings> {
        let criterion = match self.criterion.as_str() {
            "entropy" => Criterion::Entropy,
            "gain_ratio" => Criterion::GainRatio,
            "taylor" => Criterion::Taylor,
            other => return Err(InputError::new_err(format!("there is no criterion {other:?}"))),
        };
        Ok(Settings {
            criterion,
            max_depth: self.max_depth,
            min_leaf_rows: self.min_leaf_rows,
            penalize_many_values: self.penalize_many_values,
            pruning: self.pruning.map(|(chance, z)| Pessimism { chance, z }),
            pruning_if_noisy: self.pruning_if_noisy.map(|(chance, z)| Pessimism { chance, z }),
        })
    }
}

#[derive(FromPyObject)]
struct TreeArrays<'py> {
    columns: PyReadonlyArray1<'py, i32>,
    cuts: PyReadonlyArray1<'py, i32>,
    edge_starts: PyReadonlyArray1<'py, u32>,
    edge_keys: PyReadonlyArray1<'py, u16>,
    edge_children: PyReadonlyArray1<'py, u32>,
}

#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn grow_id3<'py>(
    codes: PyReadonlyArray2<'py, u16>,
    n_codes: Vec<u32>,
    ordered: Vec<bool>,
    labels: PyReadonlyArray1<u32>,
    n_classes: usize,
    weights: PyReadonlyArray1<f64>,
    options: Options,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, settings) = (codes.py(), options.settings()?);
    let (codes, labels, weights) = (slice(&codes)?, slice(&labels)?, slice(&weights)?);
    let table = Table { codes, n_codes: &n_codes, ordered: &ordered, labels, n_classes, weights };
    let tree = run(py, threads, |stop| id3::grow(&table, &settings, stop))?;
    let arrays = PyDict::new(py);
    arrays.set_item("columns", tree.columns.into_pyarray(py))?;
    arrays.set_item("cuts", tree.cuts.into_pyarray(py))?;
    arrays.set_item("edge_starts", tree.edge_starts.into_pyarray(py))?;
    arrays.set_item("edge_keys", tree.edge_keys.into_pyarray(py))?;
    arrays.set_item("edge_children", tree.edge_children.into_pyarray(py))?;
    arrays.set_item("n_rows", tree.n_rows.into_pyarray(py))?;
    arrays.set_item("class_weights", tree.class_weights.into_pyarray(py))?;
    Ok(arrays)
}

#[pyfunction]
fn apply_id3<'py>(
    tree: TreeArrays,
    x: PyReadonlyArray2<'py, f64>,
    coding: Coding,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let tree = Tree {
        columns: slice(&tree.columns)?,
        cuts: slice(&tree.cuts)?,
        edge_starts: slice(&tree.edge_starts)?,
        edge_keys: slice(&tree.edge_keys)?,
        edge_children: slice(&tree.edge_children)?,
    };
    let (py, table, coders) = (x.py(), matrix(&x)?, coding.coders()?);
    let apply = |_: &_, parallel| tree.apply(table, &coders, parallel);
    Ok(run_unless_small(py, threads, x.shape()[0] < FEW_ROWS, apply)?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(grow_id3, module)?)?;
    module.add_function(wrap_pyfunction!(apply_id3, module)?)
}
