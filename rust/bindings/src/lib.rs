//! `edutree._core`: converts and checks arguments, releases the GIL and calls `edutree-core`.

use pyo3::prelude::*;

mod arrays;
mod runtime;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    Ok(())
}
