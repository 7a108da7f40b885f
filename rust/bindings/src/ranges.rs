//! Cutting columns into ranges, and tables as codes.

use edutree_core::ranges::{self, Coder};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{matrix, slice};
use crate::runtime::{InputError, run, run_unless_small};

/// Fewer cells are looked through sooner than a thread wakes.
pub const FEW_CELLS: usize = 100_000;

/// All columns' cuts one after another, and for each column its codes and whether it is ordered.
#[derive(FromPyObject)]
pub struct Coding<'py>(PyReadonlyArray1<'py, f64>, Vec<u16>, Vec<bool>);

impl Coding<'_> {
    pub fn coders(&self) -> PyResult<Vec<Coder<'_>>> {
        let mut rest = slice(&self.0)?;
        let coder = |(&n_codes, &ordered): (&u16, &bool)| {
            let count = usize::from(n_codes).saturating_sub(2);
            let cuts = ordered.then(|| rest.split_off(..count).ok_or(())).transpose();
            Ok(Coder { cuts: cuts.map_err(|()| InputError::new_err("a cut is missing"))?, n_codes })
        };
        self.1.iter().zip(&self.2).map(coder).collect()
    }
}

#[pyfunction]
fn any_huge(x: PyReadonlyArray2<f64>, threads: usize) -> PyResult<bool> {
    let table = matrix(&x)?;
    run_unless_small(x.py(), threads, x.len() < FEW_CELLS, |_, parallel| {
        Ok(table.any_huge(parallel))
    })
}

type Learnt<'py> = (Bound<'py, PyArray1<f64>>, f64, f64, bool);

/// For each column: its cuts, its lowest and highest value, and whether all are whole.
#[pyfunction]
fn learn_ranges<'py>(
    x: PyReadonlyArray2<'py, f64>,
    n_ranges: Vec<usize>,
    floored: Vec<bool>,
    threads: usize,
) -> PyResult<Vec<Learnt<'py>>> {
    let (py, table) = (x.py(), matrix(&x)?);
    let columns = run(py, threads, |_| ranges::learn(table, &n_ranges, &floored))?;
    Ok(columns
        .into_iter()
        .map(|(e, cuts)| (cuts.into_pyarray(py), e.low, e.high, e.whole))
        .collect())
}

#[pyfunction]
fn encode_ranges<'py>(
    x: PyReadonlyArray2<'py, f64>,
    coding: Coding,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<u16>>> {
    let (py, table, coders) = (x.py(), matrix(&x)?, coding.coders()?);
    let codes = run(py, threads, |_| ranges::encode(table, &coders))?;
    codes.into_pyarray(py).reshape([x.shape()[1], x.shape()[0]])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(any_huge, module)?)?;
    module.add_function(wrap_pyfunction!(learn_ranges, module)?)?;
    module.add_function(wrap_pyfunction!(encode_ranges, module)?)
}
