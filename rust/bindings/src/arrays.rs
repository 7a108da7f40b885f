//! Borrowing NumPy arrays as slices.

use numpy::ndarray::Dimension;
use numpy::{Element, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::runtime::InputError;

/// The array's values in C order. `as_slice` alone would also accept Fortran order.
pub fn slice<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    match array.as_slice() {
        Ok(values) if array.is_c_contiguous() => Ok(values),
        _ => Err(InputError::new_err(
            "an array is not aligned and in C order; pass np.require(array, requirements='CA')",
        )),
    }
}
