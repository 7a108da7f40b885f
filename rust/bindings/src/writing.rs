//! Writing delimited text and workbooks.

use edutree_core::writing::{self, Column, Sheet, Style};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::{InputError, run};

type Bytes<'py> = Bound<'py, PyArray1<u8>>;

#[derive(FromPyObject)]
struct Cells<'py> {
    numbers: PyReadonlyArray1<'py, f64>,
    integers: PyReadonlyArray1<'py, i64>,
    offsets: PyReadonlyArray1<'py, i64>,
    text: PyReadonlyArray1<'py, u8>,
}

fn columns<'a>(cells: &'a [Cells]) -> PyResult<Vec<Column<'a>>> {
    let column = |cells: &'a Cells| {
        let text = str::from_utf8(slice(&cells.text)?);
        Ok(Column {
            numbers: slice(&cells.numbers)?,
            integers: slice(&cells.integers)?,
            offsets: slice(&cells.offsets)?,
            text: text
                .map_err(|error| InputError::new_err(format!("A text is damaged: {error}")))?,
        })
    };
    cells.iter().map(column).collect()
}

#[pyfunction]
fn delimited_lines<'py>(
    py: Python<'py>,
    cells: Vec<Cells>,
    separator: u8,
    threads: usize,
) -> PyResult<Vec<Bytes<'py>>> {
    let columns = columns(&cells)?;
    let runs = run(py, threads, |_| writing::lines(&columns, separator))?;
    Ok(runs.into_iter().map(|run| run.into_pyarray(py)).collect())
}

#[pyfunction]
fn workbook_bytes<'py>(
    py: Python<'py>,
    name: &str,
    cells: Vec<Cells>,
    styles: Vec<(String, String, f64, bool, bool)>,
    notes: Vec<String>,
) -> PyResult<Bytes<'py>> {
    let style = |(name, number_format, width, wrap, boolean)| Style {
        name,
        number_format,
        width,
        wrap,
        boolean,
    };
    let styles: Vec<_> = styles.into_iter().map(style).collect();
    let sheet = Sheet { name, columns: &columns(&cells)?, styles: &styles };
    Ok(run(py, 1, |stop| writing::workbook(&sheet, &notes, stop))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(delimited_lines, module)?)?;
    module.add_function(wrap_pyfunction!(workbook_bytes, module)?)
}
