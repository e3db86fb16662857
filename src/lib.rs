//! Time-series clustering by shape: consensus, k-Shape, k-means, kernel k-means and k-medoids, on
//! the shape-based distance, DTW, MSM, soft-DTW, the Global Alignment Kernel or Euclidean distance.
//!
//! ```
//! use shapeclust::{KShapeConfig, Series, kshape_fd};
//!
//! let spike = |at: usize| (0..32).map(|t| f64::from(t == at)).collect::<Vec<_>>();
//! let step = |at: usize| (0..32).map(|t| f64::from(t >= at)).collect::<Vec<_>>();
//! let series = Series::from_rows(&[spike(8), step(14), spike(20), step(17)])?;
//!
//! let result = kshape_fd(&series, &KShapeConfig::new(2))?;
//! let labels = &result.assignment.labels;
//! assert!(labels[0] == labels[2] && labels[1] == labels[3] && labels[0] != labels[1]);
//! assert_eq!(&result.predict(&series)?, labels);
//! # Ok::<(), shapeclust::Error>(())
//! ```
//!
//! Calls use every core. [`Runtime`] chooses the threads, reports progress and cancels.

#![deny(unsafe_code)]

mod cluster;
mod core;
mod distance;
mod features;
mod graph;
#[cfg(feature = "python")]
mod python;
mod search;

pub use crate::cluster::barycenter::barycenter;
pub use crate::cluster::centres::Start;
pub use crate::cluster::consensus::{
    ConsensusConfig, ConsensusModel, ConsensusResult, Recipe, Rule, consensus,
};
pub use crate::cluster::hierarchy::merge_medoids;
pub use crate::cluster::kernel_kmeans::{
    KernelKmeansConfig, KernelKmeansResult, KernelModel, kernel_kmeans_fd,
};
pub use crate::cluster::kmeans::{KMeansConfig, KMeansResult, kmeans};
pub use crate::cluster::kmedoids::{KMedoidsConfig, KMedoidsResult, kmedoids, sbd_kmedoids};
pub use crate::cluster::kshape::{Init, KShapeConfig, KShapeResult, kshape_fd, shape_extraction};
pub use crate::cluster::restarts::Outcome;
pub use crate::core::error::{Error, Result};
pub use crate::core::matrix::Matrix;
pub use crate::core::runtime::{Progress, Runtime};
pub use crate::core::series::{NO_SHAPE, Samples, Series};
pub use crate::distance::elastic::{Dtw, Msm, SoftDtw};
pub use crate::distance::euclidean::Euclidean;
pub use crate::distance::gak::{
    BandwidthCheck, Gak, gak, gak_gram_predict, gak_gram_train, sigma_gak,
};
pub use crate::distance::normalize::z_normalize;
pub use crate::distance::precomputed::{Precomputed, check_distances};
pub use crate::distance::sbd::{Alignment, Normalization, Sbd, SbdOptions, ncc, sbd};
pub use crate::distance::scaling::{Normalize, Scaling, channel_scales};
pub use crate::distance::traits::Metric;
pub use crate::search::matrix::{distance_matrix, sbd_distance_matrix};
pub use crate::search::model::{Assignment, Model, SbdModel};
pub use crate::search::neighbors::{Neighbors, neighbors, sbd_neighbors};
pub use crate::search::pair::{distance, dtw_path};
pub use crate::search::silhouette::{Reference, silhouettes};

/// Runs the Rust example of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/api.md")]
struct Manual;
