//! Splitting delimited text.

use edutree_core::delimited::{self, Blocks, Dialect};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::run;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Texts<'py> = Option<(Array<'py, i64>, Array<'py, u8>)>;
type Split<'py> = (Array<'py, u32>, Vec<Texts<'py>>, Option<usize>);

#[pyfunction]
fn is_utf8(py: Python<'_>, text: PyReadonlyArray1<'_, u8>, threads: usize) -> PyResult<bool> {
    let text = slice(&text)?;
    run(py, threads, |_| Ok(delimited::is_utf8(text)))
}

/// `allocate` takes the number of lines, and returns an array or `None` for each column.
#[pyfunction]
fn split_delimited<'py>(
    text: PyReadonlyArray1<'py, u8>,
    separator: u8,
    decimal: u8,
    allocate: Bound<'py, PyAny>,
    threads: usize,
) -> PyResult<Split<'py>> {
    let (py, text) = (allocate.py(), slice(&text)?);
    let blocks = run(py, threads, |_| Ok(Blocks::of(text)))?;
    let mut arrays: Vec<Option<PyReadwriteArray1<'py, f64>>> =
        allocate.call1((blocks.lines(),))?.extract()?;
    let mut numbers = (arrays.iter_mut())
        .map(|array| array.as_mut().map(|array| array.as_slice_mut()).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    let dialect = Dialect { separator, decimal };
    let split = run(py, threads, |stop| delimited::split(&blocks, dialect, &mut numbers, stop))?;
    let texts = (split.texts.into_iter())
        .map(|text| text.map(|text| (text.offsets.into_pyarray(py), text.bytes.into_pyarray(py))))
        .collect();
    Ok((split.fields.into_pyarray(py), texts, split.unclosed_quote))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_utf8, module)?)?;
    module.add_function(wrap_pyfunction!(split_delimited, module)?)
}
