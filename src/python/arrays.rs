//! The core's vectors and matrices as NumPy's, and back.

use numpy::{IntoPyArray, PyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::intern;
use pyo3::prelude::*;

use crate::Matrix;
use crate::core::memory;

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Table<'py, T> = Bound<'py, PyArray2<T>>;

pub fn table(py: Python<'_>, matrix: Matrix) -> PyResult<Table<'_, f64>> {
    let shape = [matrix.rows(), matrix.columns];
    matrix.values.into_pyarray(py).reshape(shape)
}

pub fn indices(py: Python<'_>, indices: Vec<usize>) -> Vector<'_, i64> {
    indices.into_iter().map(|index| index as i64).collect::<Vec<_>>().into_pyarray(py)
}

/// A negative position becomes one that is out of every range.
pub fn positions(array: &PyReadonlyArray1<i64>) -> crate::Result<Vec<usize>> {
    memory::collect(array.as_array().iter().map(|&position| position as usize))
}

/// An array for the core to fill. NumPy asks for huge pages, with which a large matrix takes half
/// the time to write.
pub fn empty<'py, D: numpy::ndarray::Dimension>(
    py: Python<'py>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyArray<f64, D>>> {
    Ok(py
        .import(intern!(py, "numpy"))?
        .call_method1(intern!(py, "empty"), (shape,))?
        .cast_into()?)
}
