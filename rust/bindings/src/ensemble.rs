use edutree_core::ensemble::{self, Arrays, Leaves};
use edutree_core::scan::Windows;
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::slice;
use crate::runtime::{InputError, run, run_unless_small, to_python};

/// Fewer walks from root to leaf are done sooner than a thread wakes.
const FEW_WALKS: usize = 30_000;

/// A row's shape, the window's, the stride and the pool.
pub type Sliding = ([usize; 2], [usize; 2], usize, usize);

type Floats<'py> = Bound<'py, PyArray1<f64>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Ensemble>()
}

pub fn windows(sliding: Option<Sliding>, bins: &PyReadonlyArray2<u8>) -> PyResult<Windows> {
    let width = bins.shape()[1];
    match sliding {
        None => Windows::whole_row(width).map_err(to_python),
        Some((shape, ..)) if shape[0].checked_mul(shape[1]) != Some(width) => {
            Err(InputError::new_err(format!("a shape of {shape:?} does not fit {width} columns")))
        }
        Some((shape, window, stride, pool)) => {
            Windows::sliding(shape, window, stride, pool).map_err(to_python)
        }
    }
}

#[pyclass(frozen, module = "edutree._core")]
pub struct Ensemble(pub ensemble::Ensemble);

#[pymethods]
impl Ensemble {
    /// Checks and packs the arrays that `state` gives.
    #[new]
    fn new(py: Python<'_>, state: &Bound<'_, PyAny>) -> PyResult<Self> {
        fn field<T: Element + Copy>(state: &Bound<'_, PyAny>, name: &str) -> PyResult<Vec<T>> {
            let array: PyReadonlyArray1<T> = state.get_item(name)?.extract()?;
            Ok(slice(&array)?.to_vec())
        }
        let arrays = Arrays {
            split_counts: field(state, "split_counts")?,
            leaf_counts: field(state, "leaf_counts")?,
            outputs: field(state, "outputs")?,
            features: field(state, "features")?,
            thresholds: field(state, "thresholds")?,
            missing_left: field(state, "missing_left")?,
            children: field(state, "children")?,
            covers: if state.contains("covers")? { field(state, "covers")? } else { Vec::new() },
            values: field(state, "values")?,
        };
        let outputs = state.get_item("n_outputs")?.extract()?;
        let shares = state.get_item("shares")?.is_truthy()?;
        let leaves = if shares { Leaves::Shares(outputs) } else { Leaves::Values(outputs) };
        let features = state.get_item("n_features")?.extract()?;
        let packed = py.detach(|| ensemble::Ensemble::from_arrays(&arrays, leaves, features));
        packed.map(Self).map_err(to_python)
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (arrays, state) = (py.detach(|| self.0.to_arrays()), PyDict::new(py));
        state.set_item("n_features", self.0.features())?;
        state.set_item("n_outputs", self.0.leaves().outputs())?;
        state.set_item("shares", matches!(self.0.leaves(), Leaves::Shares(_)))?;
        state.set_item("split_counts", arrays.split_counts.into_pyarray(py))?;
        state.set_item("leaf_counts", arrays.leaf_counts.into_pyarray(py))?;
        state.set_item("outputs", arrays.outputs.into_pyarray(py))?;
        state.set_item("features", arrays.features.into_pyarray(py))?;
        state.set_item("thresholds", arrays.thresholds.into_pyarray(py))?;
        state.set_item("missing_left", arrays.missing_left.into_pyarray(py))?;
        state.set_item("children", arrays.children.into_pyarray(py))?;
        state.set_item("values", arrays.values.into_pyarray(py))?;
        if self.0.has_covers() {
            state.set_item("covers", arrays.covers.into_pyarray(py))?;
        }
        Ok(state)
    }

    fn __len__(&self) -> usize {
        self.0.tree_count()
    }

    fn n_features(&self) -> usize {
        self.0.features()
    }

    fn has_covers(&self) -> bool {
        self.0.has_covers()
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        bins: PyReadonlyArray2<'py, u8>,
        sliding: Option<Sliding>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (windows, rows, bins) = (windows(sliding, &bins)?, bins.shape()[0], slice(&bins)?);
        let small = rows * windows.slice_count() * self.0.tree_count() < FEW_WALKS;
        let predict = |stop: &_, parallel| self.0.predict(bins, &windows, None, parallel, stop);
        let means = run_unless_small(py, threads, small, predict)?;
        means.into_pyarray(py).reshape([rows, windows.pool_count() * self.0.leaves().outputs()])
    }

    /// The Shapley values, flat, and the base value of each output.
    fn shap_values<'py>(
        &self,
        py: Python<'py>,
        bins: PyReadonlyArray2<'py, u8>,
        background: Option<PyReadonlyArray2<'py, u8>>,
        columns: PyReadonlyArray1<'py, u32>,
        threads: usize,
    ) -> PyResult<(Floats<'py>, Floats<'py>)> {
        let (bins, columns) = (slice(&bins)?, slice(&columns)?);
        let background = background.as_ref().map(slice).transpose()?;
        let found = run(py, threads, |stop| self.0.shap_values(bins, background, columns, stop))?;
        Ok((found.values.into_pyarray(py), found.base.into_pyarray(py)))
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        bins: PyReadonlyArray2<'py, u8>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let (shape, bins) = ([bins.shape()[0], self.0.tree_count()], slice(&bins)?);
        run(py, threads, |stop| self.0.apply(bins, stop))?.into_pyarray(py).reshape(shape)
    }
}
