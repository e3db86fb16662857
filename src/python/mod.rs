//! The `shapeclust._core` extension: conversion, errors, the GIL and signals, and nothing else.

mod call;
mod distances;
mod exit;
mod fits;
mod input;
mod models;
mod remote;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::Matrix;

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::distances::{
        gak_gram_matrix, ncc, sbd, sbd_distance_matrix, sbd_neighbors, shape_extraction, sigma_gak,
        z_normalize,
    };
    #[pymodule_export]
    use super::fits::{kernel_kmeans, kmedoids, kshape};
    #[pymodule_export]
    use super::models::{KernelModel, SbdModel};
    #[pymodule_export]
    use super::remote::{Shard, ShardState, kshape_remote};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::exit::register(module)
    }
}

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Table<'py, T> = Bound<'py, PyArray2<T>>;

fn table(py: Python<'_>, matrix: Matrix) -> PyResult<Table<'_, f64>> {
    let shape = [matrix.rows(), matrix.columns];
    matrix.values.into_pyarray(py).reshape(shape)
}

fn indices(py: Python<'_>, indices: Vec<usize>) -> Vector<'_, i64> {
    indices.into_iter().map(|index| index as i64).collect::<Vec<_>>().into_pyarray(py)
}
