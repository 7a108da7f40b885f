use edutree_core::forest::{self, Outcome, Settings, Training};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::bins::by_column;
use crate::ensemble::{Ensemble, Sliding, windows};
use crate::runtime::run_within;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(grow_forest, module)?)
}

#[derive(FromPyObject)]
enum Labels<'py> {
    Classes(PyReadonlyArray1<'py, u32>, usize),
    Numbers(PyReadonlyArray1<'py, f32>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Rows<'py> {
    bins: PyReadonlyArray2<'py, u8>,
    centres: PyReadonlyArray2<'py, f32>,
    sliding: Option<Sliding>,
    labels: Labels<'py>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
}

#[derive(FromPyObject)]
struct Growth<'py> {
    n_trees: usize,
    random_thresholds: bool,
    max_features: usize,
    max_depth: Option<usize>,
    min_split: usize,
    min_leaf: usize,
    bootstrap: Option<f64>,
    seed: u64,
    draws: Option<PyReadonlyArray1<'py, f64>>,
    out_of_bag: bool,
}

type Grown<'py> = (Ensemble, Bound<'py, PyArray1<f64>>, Option<Bound<'py, PyArray2<f64>>>);

/// The trees, the features' importances and, if wanted, the out-of-bag predictions.
#[pyfunction]
fn grow_forest<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    growth: Growth<'py>,
    threads: usize,
    seconds: Option<f64>,
) -> PyResult<Grown<'py>> {
    let windows = windows(rows.sliding, &rows.bins)?;
    let training = Training {
        bins: slice(&rows.bins)?,
        windows: &windows,
        centres: by_column(&rows.centres)?,
        outcome: match &rows.labels {
            Labels::Classes(codes, count) => {
                Outcome::Classes { codes: slice(codes)?, count: *count }
            }
            Labels::Numbers(values) => Outcome::Numbers(slice(values)?),
        },
        weights: rows.weights.as_ref().map(slice).transpose()?,
        groups: rows.groups.as_ref().map(slice).transpose()?,
    };
    let settings = Settings {
        trees: growth.n_trees,
        random_thresholds: growth.random_thresholds,
        max_features: growth.max_features,
        max_depth: growth.max_depth.unwrap_or(usize::MAX),
        min_split: growth.min_split,
        min_leaf: growth.min_leaf,
        bootstrap: growth.bootstrap,
        seed: growth.seed,
        draws: growth.draws.as_ref().map(slice).transpose()?.unwrap_or_default(),
    };
    let out_of_bag = growth.out_of_bag;
    let (forest, unseen) = run_within(py, threads, seconds, |stop| {
        let forest = forest::grow(&training, &settings, stop)?;
        let predict =
            || forest.ensemble.predict(training.bins, &windows, Some(&forest.bags), true, stop);
        let unseen = out_of_bag.then(predict).transpose()?;
        Ok((forest, unseen))
    })?;
    let shape = [rows.bins.shape()[0], windows.pool_count() * forest.ensemble.leaves().outputs()];
    let unseen = unseen.map(|means| means.into_pyarray(py).reshape(shape)).transpose()?;
    Ok((Ensemble(forest.ensemble), forest.importances.into_pyarray(py), unseen))
}
