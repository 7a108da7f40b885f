//! Reading Python's lists of lists as numbered items.

use std::ops::Range;

use edutree_core::prefetch;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple};

use crate::numbering::{Numbering, whole};
use crate::runtime::InputError;

/// Baskets whose items are numbered in one loop.
const BATCH: usize = 64;

struct Reader<'py> {
    numbering: Numbering<'py>,
    offsets: Vec<i64>,
    items: Vec<i32>,
    /// Space for the addresses of a batch's items.
    objects: Vec<*mut ffi::PyObject>,
}

impl<'py> Reader<'py> {
    fn read_list(&mut self, baskets: &Bound<'py, PyList>) -> PyResult<()> {
        let (py, n_baskets) = (baskets.py(), baskets.len());
        self.offsets.reserve(n_baskets);
        for start in (0..n_baskets).step_by(BATCH) {
            let end = n_baskets.min(start + BATCH);
            match self.read_batch(baskets, start..end) {
                Ok(true) => py.check_signals()?,
                Err(error) if !error.is_instance_of::<PyException>(py) => return Err(error),
                // One by one, any kind of basket can be read, and an error can name its basket.
                _ => {
                    self.offsets.truncate(start + 1);
                    self.items.truncate(self.offsets[start] as usize);
                    (start..end).try_for_each(|nth| self.read_basket(&baskets.get_item(nth)?))?;
                }
            }
        }
        Ok(())
    }

    /// Returns false at a basket that is no list, tuple or None.
    fn read_batch(&mut self, baskets: &Bound<'py, PyList>, batch: Range<usize>) -> PyResult<bool> {
        // SAFETY: it is given only lists, and it checks the position.
        let address = |list, nth| unsafe { ffi::PyList_GetItem(list, nth as isize) };
        let (first, n_baskets) = (self.items.len(), baskets.len());
        self.objects.clear();
        for nth in batch {
            if nth + BATCH < n_baskets {
                prefetch(address(baskets.as_ptr(), nth + BATCH));
            }
            let basket = address(baskets.as_ptr(), nth);
            // SAFETY: the list keeps the basket alive while we hold the GIL and run no Python code.
            let basket = unsafe { Borrowed::from_ptr_or_err(baskets.py(), basket) }?;
            if let Ok(list) = basket.cast_exact::<PyList>() {
                let (len, list) = (list.len(), list.as_ptr());
                self.objects.extend((0..len).map(|nth| address(list, nth)));
            } else if let Ok(tuple) = basket.cast_exact::<PyTuple>() {
                self.objects.extend(tuple.iter_borrowed().map(|item| item.as_ptr()));
            } else if !basket.is_none() {
                return Ok(false);
            }
            self.offsets.push((first + self.objects.len()) as i64);
        }
        self.items.resize(first + self.objects.len(), 0);
        // SAFETY: the baskets keep their items alive, and no Python code has run.
        unsafe { self.numbering.number_borrowed(&self.objects, &mut self.items[first..]) }?;
        Ok(true)
    }

    fn read_basket(&mut self, basket: &Bound<'py, PyAny>) -> PyResult<()> {
        let py = basket.py();
        self.read_items(basket).map_err(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return error;
            }
            InputError::new_err(format!(
                "Basket {} is not a list of items ({}); give each basket as a list, tuple or set \
                 of texts or numbers.",
                self.offsets.len() - 1,
                error.value(py)
            ))
        })?;
        self.offsets.push(self.items.len() as i64);
        py.check_signals()
    }

    fn read_items(&mut self, basket: &Bound<'py, PyAny>) -> PyResult<()> {
        if basket.is_instance_of::<PyString>() || basket.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err("it is one text, which needs splitting"));
        } else if basket.is_instance_of::<PyDict>() {
            return Err(PyTypeError::new_err("it is a dict; records belong in a DataFrame"));
        } else if !basket.is_none() {
            for item in basket.try_iter()? {
                self.items.push(self.numbering.number(&item?)?);
            }
        }
        Ok(())
    }
}

/// The baskets' offsets, their items' numbers, and the item that each number stands for: in an
/// array if all are ints from 0 that fit one, and otherwise in a list.
type Numbered<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyAny>);

#[pyfunction]
fn number_items<'py>(baskets: &Bound<'py, PyAny>) -> PyResult<Numbered<'py>> {
    let py = baskets.py();
    let (items, objects) = Default::default();
    let mut reader = Reader { numbering: Numbering::new(py), offsets: vec![0], items, objects };
    match baskets.cast_exact::<PyList>() {
        Ok(list) => reader.read_list(list)?,
        Err(_) => baskets.try_iter()?.try_for_each(|basket| reader.read_basket(&basket?))?,
    }
    let labels = reader.numbering.labels();
    let as_name = |label| i32::try_from(whole(&label)?).ok().filter(|&name| name >= 0);
    let labels = match labels.iter().map(as_name).collect::<Option<Vec<_>>>() {
        Some(names) => names.into_pyarray(py).into_any(),
        None => labels.into_any(),
    };
    Ok((reader.offsets.into_pyarray(py), reader.items.into_pyarray(py), labels))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_items, module)?)
}
