//! K-means, its published first centres, and tables as points.

use edutree_core::kmeans::{self as core, Axis, Number, Points, Settings};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{matrix, slice};
use crate::ranges::FEW_CELLS;
use crate::runtime::{InputError, run, run_unless_small};

#[derive(FromPyObject)]
enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

#[pyfunction]
fn seed_centroids(x: Matrix, k: usize, threads: usize) -> PyResult<Vec<usize>> {
    match x {
        Matrix::Double(x) => seed(&x, k, threads),
        Matrix::Single(x) => seed(&x, k, threads),
    }
}

fn seed<T: Number + Element>(
    x: &PyReadonlyArray2<T>,
    k: usize,
    threads: usize,
) -> PyResult<Vec<usize>> {
    let (values, width) = (slice(x)?, x.shape()[1]);
    run(x.py(), threads, |stop| core::seed_centroids(values, width, k, stop))
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Solution<'py> = (Bound<'py, PyArray2<f64>>, Array<'py, u32>, f64, usize);

/// The centres, labels, inertia and iterations of the best run.
#[pyfunction]
fn run_kmeans<'py>(
    x: PyReadonlyArray2<'py, f64>,
    weights: PyReadonlyArray1<f64>,
    given: Vec<PyReadonlyArray2<f64>>,
    settings: (usize, usize, u64, usize, f64),
    threads: usize,
) -> PyResult<Solution<'py>> {
    let (py, width) = (x.py(), x.shape()[1]);
    let points = Points { rows: slice(&x)?, width, weights: slice(&weights)? };
    let given = given.iter().map(slice).collect::<PyResult<Vec<_>>>()?;
    let (k, random_starts, seed, max_iter, tol) = settings;
    let settings = Settings { k, random_starts, seed, max_iter, tol };
    let best = run(py, threads, |stop| core::best_of(&points, &given, &settings, stop))?;
    let shape = [best.centres.len() / width, width];
    let centres = best.centres.into_pyarray(py).reshape(shape)?;
    Ok((centres, best.labels.into_pyarray(py), best.inertia, best.iterations))
}

/// Each row is `column, least, fill, centre, factor`; with a factor of 0, `fill` is a value to mark.
fn axes(rows: &PyReadonlyArray2<f64>) -> PyResult<Vec<Axis>> {
    if rows.shape()[1] != 5 {
        return Err(InputError::new_err("an axis is five numbers"));
    }
    let axis = |&[column, least, fill, centre, factor]: &[f64; 5]| match factor {
        0.0 => Axis::Is { column: column as usize, value: fill },
        _ => Axis::Amount { column: column as usize, least, fill, centre, factor },
    };
    Ok(slice(rows)?.as_chunks().0.iter().map(axis).collect())
}

#[pyfunction]
fn place_points<'py>(
    x: PyReadonlyArray2<'py, f64>,
    space: PyReadonlyArray2<f64>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, table, axes) = (x.py(), matrix(&x)?, axes(&space)?);
    // NumPy asks for huge pages, which are far quicker to fill, and raises if memory is short.
    let shape = (x.shape()[0], axes.len());
    let points =
        py.import("numpy")?.call_method1("empty", (shape,))?.cast_into::<PyArray2<f64>>()?;
    let mut writable = points.readwrite();
    let places = writable.as_slice_mut()?;
    run(py, threads, |_| core::place(table, &axes, places))?;
    Ok(points)
}

#[pyfunction]
fn nearest_centres<'py>(
    x: PyReadonlyArray2<'py, f64>,
    space: PyReadonlyArray2<f64>,
    centres: PyReadonlyArray2<f64>,
    threads: usize,
) -> PyResult<(Array<'py, i64>, Array<'py, f64>)> {
    let (py, table, axes, centres) = (x.py(), matrix(&x)?, axes(&space)?, slice(&centres)?);
    let small = x.shape()[0].saturating_mul(centres.len()) < FEW_CELLS;
    let (labels, distances) = run_unless_small(py, threads, small, |stop, parallel| {
        core::nearest(table, &axes, centres, parallel, stop)
    })?;
    Ok((labels.into_pyarray(py), distances.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(place_points, module)?)?;
    module.add_function(wrap_pyfunction!(nearest_centres, module)?)?;
    module.add_function(wrap_pyfunction!(seed_centroids, module)?)
}
