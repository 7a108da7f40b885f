//! Borrowing NumPy arrays as slices.

use edutree_core::matrix::Matrix;
use numpy::ndarray::Dimension;
use numpy::{Element, PyReadonlyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::runtime::{InputError, to_python};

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

/// A table in C or Fortran order.
pub fn matrix<'a, T: Element + Copy>(x: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
    let values = x.as_slice().map_err(|_| InputError::new_err("x is not one block of memory"))?;
    Matrix::new(values, x.shape()[1], !x.is_c_contiguous()).map_err(to_python)
}
