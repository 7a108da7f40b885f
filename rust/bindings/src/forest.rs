use edutree_core::forest::{self, Labels, Pruning, Settings, Training};
use edutree_core::scan::Windows;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::bins::by_column;
use crate::ensemble::{Ensemble, Sliding, windows};
use crate::runtime::{run, run_within};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(grow_forest, module)?)?;
    module.add_function(wrap_pyfunction!(predict_out_of_bag, module)?)
}

#[derive(FromPyObject)]
enum Target<'py> {
    Classification(PyReadonlyArray1<'py, u32>, usize),
    Regression(PyReadonlyArray1<'py, f32>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Rows<'py> {
    bins: PyReadonlyArray2<'py, u8>,
    centres: PyReadonlyArray2<'py, f32>,
    sliding: Option<Sliding>,
    labels: Target<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
}

impl Rows<'_> {
    fn training<'a>(&'a self, windows: &'a Windows) -> PyResult<Training<'a>> {
        Ok(Training {
            bins: slice(&self.bins)?,
            windows,
            centres: by_column(&self.centres)?,
            labels: match &self.labels {
                Target::Classification(codes, classes) => {
                    Labels::Classification { codes: slice(codes)?, classes: *classes }
                }
                Target::Regression(values) => Labels::Regression(slice(values)?),
            },
            weights: self.weights.as_ref().map(slice).transpose()?,
            groups: self.groups.as_ref().map(slice).transpose()?,
        })
    }
}

#[derive(FromPyObject)]
struct Growth {
    n_trees: usize,
    first_tree: usize,
    seed: u64,
    random_thresholds: bool,
    entropy: bool,
    max_features: usize,
    max_depth: Option<usize>,
    min_split: usize,
    min_leaf: usize,
    min_leaf_weight: f64,
    max_leaves: Option<usize>,
    min_decrease: f64,
    ccp_alpha: f64,
    bootstrap: Option<f64>,
    balance_bags: bool,
    keep_covers: bool,
    out_of_bag: bool,
}

impl Growth {
    fn settings(&self) -> Settings {
        Settings {
            trees: self.n_trees,
            first_tree: self.first_tree,
            seed: self.seed,
            random_thresholds: self.random_thresholds,
            entropy: self.entropy,
            max_features: self.max_features,
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_split: self.min_split,
            min_leaf: self.min_leaf,
            min_leaf_weight: self.min_leaf_weight,
            pruning: Pruning {
                max_leaves: self.max_leaves,
                min_decrease: self.min_decrease,
                ccp_alpha: self.ccp_alpha,
            },
            bootstrap: self.bootstrap,
            balance_bags: self.balance_bags,
            keep_covers: self.keep_covers,
        }
    }
}

type Predictions<'py> = Bound<'py, PyArray2<f64>>;

/// The trees, the features' importances and, if wanted, the out-of-bag predictions.
#[pyfunction]
fn grow_forest<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    growth: Growth,
    threads: usize,
    seconds: Option<f64>,
) -> PyResult<(Ensemble, Bound<'py, PyArray1<f64>>, Option<Predictions<'py>>)> {
    let windows = windows(rows.sliding, &rows.bins)?;
    let training = rows.training(&windows)?;
    let (forest, out_of_bag) = run_within(py, threads, seconds, |stop| {
        let forest = forest::grow(&training, &growth.settings(), stop)?;
        let predict =
            || forest.ensemble.predict(training.bins, &windows, Some(&forest.bags), true, stop);
        let out_of_bag = growth.out_of_bag.then(predict).transpose()?;
        Ok((forest, out_of_bag))
    })?;
    let out_of_bag = out_of_bag.map(|means| by_row(&rows, means)).transpose()?;
    Ok((Ensemble(forest.ensemble), forest.importances.into_pyarray(py), out_of_bag))
}

/// The out-of-bag predictions of trees whose bags were drawn for these rows, by this growth.
#[pyfunction]
fn predict_out_of_bag<'py>(
    py: Python<'py>,
    trees: &Ensemble,
    rows: Rows<'py>,
    growth: Growth,
    threads: usize,
) -> PyResult<Predictions<'py>> {
    let windows = windows(rows.sliding, &rows.bins)?;
    let training = rows.training(&windows)?;
    let settings = Settings { trees: trees.0.tree_count(), first_tree: 0, ..growth.settings() };
    let means = run(py, threads, |stop| {
        let bags = forest::bags(&training, &settings)?;
        trees.0.predict(training.bins, &windows, Some(&bags), true, stop)
    })?;
    by_row(&rows, means)
}

fn by_row<'py>(rows: &Rows<'py>, means: Vec<f64>) -> PyResult<Predictions<'py>> {
    let count = rows.bins.shape()[0];
    let shape = [count, means.len() / count];
    means.into_pyarray(rows.bins.py()).reshape(shape)
}
