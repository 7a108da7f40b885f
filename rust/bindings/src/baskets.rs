//! Numbering the items in Python's lists of lists.

use foldhash::HashMap;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::runtime::InputError;

/// Whole numbers below this are looked up by position.
const SMALL: usize = 1 << 20;
/// Objects that are known by their address: few enough to stay in the cache.
const OBJECTS: usize = 2048;
const UNSEEN: i32 = -1;

/// Gives equal items one number. Python's dict decides what is equal; the other tables remember
/// its answers for the usual kinds of item, which is several times as fast as asking again.
struct Numbering<'py> {
    numbers: Bound<'py, PyDict>,
    small: Vec<i32>,
    large: HashMap<i64, i32>,
    texts: HashMap<Box<str>, i32>,
    /// Objects and their numbers, by address. Holding an object keeps another from taking that.
    objects: Box<[(Bound<'py, PyAny>, i32); OBJECTS]>,
}

fn place_of(object: *mut ffi::PyObject) -> usize {
    // Ints and texts lie at least 32 bytes apart.
    object.addr() / 32 % OBJECTS
}

impl<'py> Numbering<'py> {
    /// The number of a whole number or text that was seen before. This runs no Python code.
    #[inline(always)]
    fn recall(&self, item: &Bound<'py, PyAny>) -> Option<i32> {
        match Plain::of(item)? {
            Plain::Small(place) => self.small.get(place).copied().filter(|&n| n != UNSEEN),
            Plain::Large(value) => self.large.get(&value).copied(),
            Plain::Text(text) => self.texts.get(text).copied(),
        }
    }

    #[inline(never)]
    fn learn(&mut self, item: &Bound<'py, PyAny>) -> PyResult<i32> {
        let number = look_up(&self.numbers, item)?;
        self.objects[place_of(item.as_ptr())] = (item.clone(), number);
        match Plain::of(item) {
            Some(Plain::Small(place)) => {
                self.small.resize(self.small.len().max(place + 1), UNSEEN);
                self.small[place] = number;
            }
            Some(Plain::Large(value)) => drop(self.large.insert(value, number)),
            Some(Plain::Text(text)) => drop(self.texts.insert(text.into(), number)),
            None => {}
        }
        Ok(number)
    }

    fn read_list(&mut self, list: &Bound<'py, PyList>, items: &mut Vec<i32>) -> PyResult<()> {
        // Counting a reference to each item, as the safe iterator does, doubles the time.
        // SAFETY: `PyList_GetItem` checks the position.
        let address = |position| unsafe { ffi::PyList_GetItem(list.as_ptr(), position as isize) };
        let first = items.len();
        items.resize(first + list.len(), UNSEEN);
        let numbers = &mut items[first..];
        // Small ints and repeated literals are one object each, which need not even be read.
        let mut n_known = 0;
        for number in &mut *numbers {
            let item = address(n_known);
            let (object, known) = &self.objects[place_of(item)];
            if object.as_ptr() != item {
                break;
            }
            (*number, n_known) = (*known, n_known + 1);
        }
        for (position, number) in (n_known..).zip(&mut numbers[n_known..]) {
            // SAFETY: the list keeps the item alive while we hold the GIL and run no Python code,
            // and `learn` gets a reference of its own.
            let item = unsafe { Borrowed::from_ptr_or_err(list.py(), address(position))? };
            *number = self.recall(&item).map_or_else(|| self.learn(&item.to_owned()), Ok)?;
        }
        Ok(())
    }
}

enum Plain<'a> {
    Small(usize),
    Large(i64),
    Text(&'a str),
}

impl<'a> Plain<'a> {
    #[inline(always)]
    fn of(item: &'a Bound<'_, PyAny>) -> Option<Self> {
        if item.is_exact_instance_of::<PyInt>() {
            let mut overflow = 0;
            // SAFETY: `item` is an int, for which this sets no exception. PyO3's `extract` takes
            // three calls where this takes one.
            let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &mut overflow) };
            return match usize::try_from(value) {
                Ok(place @ ..SMALL) => Some(Self::Small(place)),
                _ => (overflow == 0).then_some(Self::Large(value)),
            };
        }
        item.cast_exact::<PyString>().ok()?.to_str().ok().map(Self::Text)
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
    let numbers = PyDict::new(py);
    // The dictionary is no item, so it can stand for an empty place.
    let objects = Box::new(std::array::from_fn(|_| (numbers.clone().into_any(), UNSEEN)));
    let mut numbering = Numbering { numbers, small, large, texts, objects };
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
        numbering.read_list(list, items)?;
    } else if basket.is_instance_of::<PyString>() || basket.is_instance_of::<PyBytes>() {
        return Err(PyTypeError::new_err("it is one text, which needs splitting"));
    } else if basket.is_instance_of::<PyDict>() {
        return Err(PyTypeError::new_err("it is a dict; records belong in a DataFrame"));
    } else if !basket.is_none() {
        for item in basket.try_iter()? {
            let item = item?;
            items.push(numbering.recall(&item).map_or_else(|| numbering.learn(&item), Ok)?);
        }
    }
    Ok(())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(number_items, module)?)
}
