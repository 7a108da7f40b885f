//! Frequent itemsets and association rules.
//!
//! NumPy allocates the large results: it asks for huge pages, which are far quicker to fill.

use edutree_core::apriori::rules::{self, Itemsets, MEASURES, Selection, Side};
use edutree_core::apriori::{Baskets, Limits, Output, mine};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::arrays::slice;
use crate::runtime::{run, run_unless_small};

/// So few are written in less time than other threads take to wake.
const FEW_ITEMS: usize = 20_000;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[derive(FromPyObject)]
enum Layout<'py> {
    Rows(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i32>),
    Columns(PyReadonlyArray1<'py, u64>, usize),
}

/// The itemsets' items, offsets, counts and supports.
type Mined<'py> = (Array<'py, i32>, Array<'py, i32>, Array<'py, i64>, Array<'py, f64>);

#[pyfunction]
fn mine_itemsets<'py>(
    baskets: Layout<'py>,
    names: PyReadonlyArray1<'py, i32>,
    min_count: u32,
    max_len: usize,
    max_itemsets: usize,
    threads: usize,
) -> PyResult<Mined<'py>> {
    let baskets = match &baskets {
        Layout::Rows(offsets, items) => {
            Baskets::Rows { offsets: slice(offsets)?, items: slice(items)? }
        }
        Layout::Columns(words, n_baskets) => {
            Baskets::Columns { words: slice(words)?, n_baskets: *n_baskets }
        }
    };
    let (py, names) = (names.py(), slice(&names)?);
    let limits = Limits { min_count, max_len, max_itemsets };
    let found = run(py, threads, |stop| mine(&baskets, names, limits, stop))?;
    let n = found.n_itemsets;
    let arrays = (empty(py, found.n_items)?, empty(py, n + 1)?, empty(py, n)?, empty(py, n)?);
    let (mut items, mut offsets, mut counts, mut supports) =
        (arrays.0.readwrite(), arrays.1.readwrite(), arrays.2.readwrite(), arrays.3.readwrite());
    let output = Output {
        items: items.as_slice_mut()?,
        offsets: offsets.as_slice_mut()?,
        counts: counts.as_slice_mut()?,
        supports: supports.as_slice_mut()?,
    };
    run_unless_small(py, threads, found.n_items < FEW_ITEMS, |_, parallel| {
        found.write(output, parallel);
        Ok(())
    })?;
    Ok(arrays)
}

#[derive(FromPyObject)]
struct Wanted {
    min_confidence: f64,
    consequent_items: Option<Vec<i32>>,
    max_consequent_len: usize,
    drop_redundant: bool,
    max_rules: usize,
}

/// Items and offsets.
type Lists<'py> = (Array<'py, i32>, Array<'py, i32>);

/// Returns the antecedents, the consequents, the counts, and one of `RULE_MEASURES` after another.
#[pyfunction]
fn find_rules<'py>(
    items: PyReadonlyArray1<'py, i32>,
    offsets: PyReadonlyArray1<'py, i32>,
    counts: PyReadonlyArray1<'py, i64>,
    n_baskets: f64,
    wanted: Wanted,
    threads: usize,
) -> PyResult<(Lists<'py>, Lists<'py>, Array<'py, i64>, Array<'py, f64>)> {
    let py = items.py();
    let itemsets =
        Itemsets { items: slice(&items)?, offsets: slice(&offsets)?, counts: slice(&counts)? };
    let selection = Selection {
        min_confidence: wanted.min_confidence,
        consequent_items: wanted.consequent_items.as_deref(),
        max_consequent_len: wanted.max_consequent_len,
        drop_redundant: wanted.drop_redundant,
        max_rules: wanted.max_rules,
    };
    let (rules, [if_offsets, then_offsets]) = run(py, threads, |stop| {
        let rules = rules::find(itemsets, &selection, stop)?;
        let offsets = [rules.offsets(Side::Antecedent)?, rules.offsets(Side::Consequent)?];
        Ok((rules, offsets))
    })?;
    let n = rules.count();
    let (ifs, thens) = (empty(py, if_offsets[n] as usize)?, empty(py, then_offsets[n] as usize)?);
    let (counts, measures) = (empty(py, n)?, empty(py, n * MEASURES.len())?);
    let mut writable =
        (ifs.readwrite(), thens.readwrite(), counts.readwrite(), measures.readwrite());
    let (if_places, then_places) = (writable.0.as_slice_mut()?, writable.1.as_slice_mut()?);
    let (count_places, measure_places) = (writable.2.as_slice_mut()?, writable.3.as_slice_mut()?);
    run(py, threads, |_| {
        rules.write_items(Side::Antecedent, &if_offsets, if_places);
        rules.write_items(Side::Consequent, &then_offsets, then_places);
        rules.write_measures(n_baskets, count_places, measure_places);
        Ok(())
    })?;
    Ok((
        (ifs, if_offsets.into_pyarray(py)),
        (thens, then_offsets.into_pyarray(py)),
        counts,
        measures,
    ))
}

/// Zeros would be written on one thread, only to be overwritten.
fn empty<T: numpy::Element>(py: Python<'_>, len: usize) -> PyResult<Array<'_, T>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(EMPTY.import(py, "numpy", "empty")?.call1((len, T::get_dtype(py)))?.cast_into()?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("RULE_MEASURES", MEASURES)?;
    module.add_function(wrap_pyfunction!(mine_itemsets, module)?)?;
    module.add_function(wrap_pyfunction!(find_rules, module)?)
}
