use edutree_core::dense::{self, Batches, Layer, Logistic, Standardiser};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::{run_unless_small, to_python};

/// Fewer rows are done sooner than a thread wakes.
const FEW_ROWS: usize = 256;

type Floats<'py> = PyReadonlyArray2<'py, f32>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(predict_dense, module)?)?;
    module.add_function(wrap_pyfunction!(standardise, module)?)?;
    module.add_function(wrap_pyfunction!(logistic_loss, module)?)?;
    module.add_class::<Trainer>()
}

fn network<'a>(layers: &'a [Floats]) -> PyResult<Vec<Layer<'a>>> {
    layers
        .iter()
        .map(|layer| Ok(Layer { weights: slice(layer)?, width: layer.shape()[1] }))
        .collect()
}

type Row<'py> = PyReadonlyArray1<'py, f32>;
type Places<'py> = PyReadonlyArray1<'py, i64>;

#[derive(FromPyObject)]
struct Scaler<'py> {
    centre: Row<'py>,
    factor: Row<'py>,
}

#[derive(FromPyObject)]
struct Scales<'py> {
    scaler: Scaler<'py>,
    marked: Places<'py>,
    piecewise: Option<(Places<'py>, Row<'py>, Row<'py>)>,
}

impl Scales<'_> {
    fn standardiser(&self) -> PyResult<Standardiser<'_>> {
        let piecewise = match &self.piecewise {
            Some((columns, middles, slopes)) => (slice(columns)?, slice(middles)?, slice(slopes)?),
            None => Default::default(),
        };
        let (mean, scale) = (slice(&self.scaler.centre)?, slice(&self.scaler.factor)?);
        Ok(Standardiser { mean, scale, marked: slice(&self.marked)?, piecewise })
    }
}

#[pyfunction]
fn standardise<'py>(x: Floats<'py>, scales: Scales) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, standardiser, values) = (x.py(), scales.standardiser()?, slice(&x)?);
    let (rows, width) = (x.shape()[0], x.shape()[1]);
    let outputs = standardiser.outputs(width).map_err(to_python)?;
    let standard = py.detach(|| standardiser.apply(values, width)).map_err(to_python)?;
    standard.into_pyarray(py).reshape([rows, outputs])
}

#[pyfunction]
#[pyo3(signature = (networks, x, outputs, threads, scales = None))]
fn predict_dense<'py>(
    py: Python<'py>,
    networks: Vec<Vec<Floats<'py>>>,
    x: Floats<'py>,
    outputs: usize,
    threads: usize,
    scales: Option<Scales>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let standardiser = scales.as_ref().map(Scales::standardiser).transpose()?;
    let networks = networks.iter().map(|layers| network(layers)).collect::<PyResult<Vec<_>>>()?;
    let ((rows, inputs), x) = ((x.shape()[0], x.shape()[1]), slice(&x)?);
    let predict = |stop: &_, parallel| {
        dense::predict(&networks, x, standardiser.as_ref(), [inputs, outputs], parallel, stop)
    };
    let means = run_unless_small(py, threads, threads == 1 || rows < FEW_ROWS, predict)?;
    means.into_pyarray(py).reshape([rows, outputs])
}

#[pyfunction]
fn logistic_loss<'py>(
    point: PyReadonlyArray1<f64>,
    x: Floats<'py>,
    labels: PyReadonlyArray1<u32>,
    classes: usize,
    weights: PyReadonlyArray1<f64>,
    c: f64,
) -> PyResult<(f64, Bound<'py, PyArray1<f64>>)> {
    let (py, inputs) = (x.py(), x.shape()[1]);
    let (x, labels, weights) = (slice(&x)?, slice(&labels)?, slice(&weights)?);
    let (logistic, point) = (Logistic { x, inputs, labels, classes, weights, c }, slice(&point)?);
    let (loss, slopes) = py.detach(|| logistic.loss(point)).map_err(to_python)?;
    Ok((loss, slopes.into_pyarray(py)))
}

#[derive(FromPyObject)]
struct Schedule {
    batch_size: usize,
    #[pyo3(attribute("learning_rate"))]
    rate: f32,
    #[pyo3(attribute("weight_decay"))]
    decay: f32,
    averaging: f32,
}

#[pyclass(module = "edutree._core")]
struct Trainer(dense::Trainer);

#[pymethods]
impl Trainer {
    #[new]
    fn new(layers: Vec<Floats>, scales: Scales, outputs: usize) -> PyResult<Self> {
        dense::Trainer::new(&network(&layers)?, &scales.standardiser()?, outputs)
            .map(Self)
            .map_err(to_python)
    }

    fn train(
        &mut self,
        py: Python<'_>,
        data: (Floats, PyReadonlyArray1<f32>, PyReadonlyArray1<f32>),
        rows: PyReadonlyArray1<u32>,
        schedule: Schedule,
    ) -> PyResult<()> {
        let Schedule { batch_size: size, rate, decay, averaging } = schedule;
        let (x, targets, weights) = (slice(&data.0)?, slice(&data.1)?, slice(&data.2)?);
        let batches =
            Batches { x, targets, weights, rows: slice(&rows)?, size, rate, decay, averaging };
        py.detach(|| self.0.train(&batches)).map_err(to_python)
    }

    fn layers<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let export = |Layer { weights, width }| {
            PyArray1::from_slice(py, weights).reshape([weights.len() / width, width])
        };
        self.0.layers().map(export).collect()
    }
}
