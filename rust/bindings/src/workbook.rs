//! Writing workbooks.

use edutree_core::workbook::{self, Column, Table};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::slice;
use crate::runtime::run;

#[derive(FromPyObject)]
struct SheetColumn<'py> {
    name: String,
    numbers: PyReadonlyArray1<'py, f64>,
    texts: Vec<Option<String>>,
    number_format: String,
    width: f64,
    wrap: bool,
    boolean: bool,
}

impl SheetColumn<'_> {
    fn borrowed(&self) -> PyResult<Column<'_>> {
        Ok(Column {
            name: &self.name,
            numbers: slice(&self.numbers)?,
            texts: &self.texts,
            number_format: &self.number_format,
            width: self.width,
            wrap: self.wrap,
            boolean: self.boolean,
        })
    }
}

#[pyfunction]
fn workbook_bytes<'py>(
    py: Python<'py>,
    sheets: Vec<(String, Vec<SheetColumn>, u32)>,
    notes: Vec<String>,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let mut tables = Vec::new();
    for (name, columns, rows) in &sheets {
        let columns = columns.iter().map(SheetColumn::borrowed).collect::<PyResult<_>>()?;
        tables.push(Table { name, columns, rows: *rows });
    }
    Ok(run(py, 1, |stop| workbook::write(&tables, &notes, stop))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(workbook_bytes, module)?)
}
