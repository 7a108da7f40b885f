//! `edutree._core`: converts and checks arguments, releases the GIL and calls `edutree-core`.

use pyo3::prelude::*;

mod apriori;
mod arrays;
mod baskets;
mod bins;
mod categories;
mod dense;
mod ensemble;
mod entropy;
mod exact_tree;
mod forest;
mod id3;
mod kmeans;
mod neighbours;
mod numbering;
mod pairs;
mod ranges;
mod runtime;
mod workbook;

// Reading baskets borrows list items, and arrays are read in place, which only the GIL keeps safe.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    apriori::register(module)?;
    baskets::register(module)?;
    bins::register(module)?;
    categories::register(module)?;
    dense::register(module)?;
    ensemble::register(module)?;
    exact_tree::register(module)?;
    forest::register(module)?;
    entropy::register(module)?;
    id3::register(module)?;
    kmeans::register(module)?;
    neighbours::register(module)?;
    pairs::register(module)?;
    ranges::register(module)?;
    workbook::register(module)?;
    Ok(())
}
