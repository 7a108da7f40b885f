//! Finding each cell of an Arrow column of text among a column's categories.

use foldhash::HashMap;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::slice;

/// A text of fewer bytes fits into one number, with its length. Hashing and comparing that takes
/// no branch on the length, which the processor would often guess wrong.
const SHORT: usize = size_of::<u128>();

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Categories>()
}

#[pyclass(frozen, module = "edutree._core")]
#[derive(Default)]
struct Categories {
    short: HashMap<u128, isize>,
    long: HashMap<Vec<u8>, isize>,
}

#[pymethods]
impl Categories {
    #[new]
    fn new(texts: Vec<Vec<u8>>) -> Self {
        let mut known = Self::default();
        for (position, text) in (0..).zip(texts) {
            match text.len() {
                ..SHORT => known.short.insert(as_number(&text, text.len()), position),
                _ => known.long.insert(text, position),
            };
        }
        known
    }

    /// For the text between each offset and the next, its position or else `unseen`.
    fn positions<'py>(
        &self,
        py: Python<'py>,
        offsets: PyReadonlyArray1<'py, i64>,
        bytes: PyReadonlyArray1<'py, u8>,
        unseen: isize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let (offsets, bytes) = (slice(&offsets)?, slice(&bytes)?);
        let position = |ends: &[i64]| {
            let rest = bytes.get(ends[0] as usize..)?;
            match ends[1].wrapping_sub(ends[0]) as usize {
                length @ ..SHORT => self.short.get(&as_number(rest, length)),
                length => self.long.get(rest.get(..length)?),
            }
        };
        let positions = offsets.windows(2).map(|ends| *position(ends).unwrap_or(&unseen));
        Ok(py.detach(|| positions.collect::<Vec<_>>()).into_pyarray(py))
    }
}

/// The first `length` bytes, under a set bit that marks their end.
#[inline(always)]
fn as_number(bytes: &[u8], length: usize) -> u128 {
    let whole = match bytes.first_chunk() {
        Some(&first) => u128::from_le_bytes(first),
        None => bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)),
    };
    let end = 1 << (8 * length);
    whole & (end - 1) | end
}
