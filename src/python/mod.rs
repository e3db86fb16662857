//! The `shapeclust._core` extension: conversion, errors, the GIL and signals, and nothing else.

mod arrays;
mod call;
mod consensus;
mod distances;
mod elastic;
mod exit;
mod fits;
mod input;
mod kshape;
mod metric;
mod model;
mod remote;
mod search;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::consensus::{consensus, consensus_model};
    #[pymodule_export]
    use super::distances::{gak_gram_matrix, ncc, sbd, shape_extraction, sigma_gak, z_normalize};
    #[pymodule_export]
    use super::elastic::{barycenter, dtw_path, quick_distance};
    #[pymodule_export]
    use super::fits::{Prepared, kernel_kmeans, kmeans, kmedoids};
    #[pymodule_export]
    use super::kshape::kshape;
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::remote::{Shard, ShardState, kshape_remote};
    #[pymodule_export]
    use super::search::{
        channel_scales, check_distances, check_weights, condensed_matrix, distance_matrix,
        have_shape, merge_medoids, neighbors, priority_sample, scale, silhouettes,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::exit::register(module)
    }
}
