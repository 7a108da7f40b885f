//! Numbering the items in Python's lists of lists.

use foldhash::HashMap;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::runtime::InputError;

/// Whole numbers below this are looked up by position.
const SMALL: usize = 1 << 20;
const UNSEEN: i32 = -1;

/// Gives equal items one number. Python's dict decides what is equal; the other tables remember
/// its answers for the usual kinds of item, which is several times as fast as asking again.
struct Numbering<'py> {
    numbers: Bound<'py, PyDict>,
    small: Vec<i32>,
    large: HashMap<i64, i32>,
    texts: HashMap<Box<str>, i32>,
}

impl<'py> Numbering<'py> {
    #[inline]
    fn number(&mut self, item: &Bound<'py, PyAny>) -> PyResult<i32> {
        if item.is_exact_instance_of::<PyInt>()
            && let Ok(value) = item.extract::<i64>()
        {
            let slot = match usize::try_from(value) {
                Ok(place) if place < SMALL => {
                    if place >= self.small.len() {
                        self.small.resize(place + 1, UNSEEN);
                    }
                    &mut self.small[place]
                }
                _ => self.large.entry(value).or_insert(UNSEEN),
            };
            if *slot == UNSEEN {
                *slot = look_up(&self.numbers, item)?;
            }
            return Ok(*slot);
        }
        let Some(text) = item.cast_exact::<PyString>().ok().and_then(|text| text.to_str().ok())
        else {
            return look_up(&self.numbers, item);
        };
        if let Some(&number) = self.texts.get(text) {
            return Ok(number);
        }
        let number = look_up(&self.numbers, item)?;
        self.texts.insert(text.into(), number);
        Ok(number)
    }
}

fn look_up(numbers: &Bound<'_, PyDict>, item: &Bound<'_, PyAny>) -> PyResult<i32> {
    // No NaN equals another, so each would be an item of its own.
    let none = item.py().None().into_bound(item.py());
    let item = if item.cast::<PyFloat>().is_ok_and(|x| x.value().is_nan()) { &none } else { item };
    if let Some(number) = numbers.get_item(item)? {
        return number.extract();
    }
    let number = numbers.len() as i32;
    numbers.set_item(item, number)?;
    Ok(number)
}

/// The baskets' offsets, their items' numbers, and the item that each number stands for.
type Numbered<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyList>);

#[pyfunction]
fn number_items<'py>(baskets: &Bound<'py, PyAny>) -> PyResult<Numbered<'py>> {
    let py = baskets.py();
    let (small, large, texts) = Default::default();
    let mut numbering = Numbering { numbers: PyDict::new(py), small, large, texts };
    let (mut offsets, mut items) = (vec![0], Vec::new());
    for (position, basket) in baskets.try_iter()?.enumerate() {
        let basket = basket?;
        read_basket(&basket, &mut numbering, &mut items).map_err(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return error;
            }
            InputError::new_err(format!(
                "Basket {position} is not a list of items ({}); give each basket as a list, \
                 tuple or set of texts or numbers.",
                error.value(py)
            ))
        })?;
        offsets.push(items.len() as i64);
        if position % 4096 == 0 {
            py.check_signals()?;
        }
    }
    Ok((offsets.into_pyarray(py), items.into_pyarray(py), numbering.numbers.keys()))
}

fn read_basket<'py>(
    basket: &Bound<'py, PyAny>,
    numbering: &mut Numbering<'py>,
    items: &mut Vec<i32>,
) -> PyResult<()> {
    if let Ok(list) = basket.cast_exact::<PyList>() {
        for item in list {
            items.push(numbering.number(&item)?);
        }
    } else if basket.is_instance_of::<PyString>() || basket.is_instance_of::<PyBytes>() {
        return Err(PyTypeError::new_err("it is one text, which needs splitting"));
    } else if basket.is_instance_of::<PyDict>() {
        return Err(PyTypeError::new_err("it is a dict; records belong in a DataFrame"));
    } else if !basket.is_none() {
        for item in basket.try_iter()? {
            items.push(numbering.number(&item?)?);
        }
    }
    Ok(())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_items, module)?)
}
