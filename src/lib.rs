//! Time-series clustering by shape: k-Shape, kernel k-means on the Global Alignment Kernel, and
//! k-medoids on the shape-based distance.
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

mod error;
mod gak;
mod kernel_kmeans;
mod kmedoids;
mod kshape;
mod matrix;
mod pairwise;
mod partition;
#[cfg(feature = "python")]
mod python;
mod restarts;
mod runtime;
mod sbd;
mod series;
mod vector;

pub use error::{Error, Result};
pub use gak::{Contrast, gak, gak_gram_predict, gak_gram_train, sigma_gak};
pub use kernel_kmeans::{
    KernelKmeansConfig, KernelKmeansResult, KernelModel, kernel_kmeans_fd, kernel_kmeans_trials,
};
pub use kmedoids::{KMedoidsConfig, KMedoidsResult, sbd_kmedoids, sbd_kmedoids_trials};
pub use kshape::{Init, KShapeConfig, KShapeResult, kshape_fd, kshape_trials, shape_extraction};
pub use matrix::Matrix;
pub use partition::NO_SHAPE;
pub use restarts::{Outcome, Trial};
pub use runtime::{Progress, Runtime};
pub use sbd::{
    Alignment, Assignment, Neighbors, Normalization, SbdModel, SbdOptions, ncc, sbd,
    sbd_distance_matrix, sbd_neighbors, z_normalize,
};
pub use series::{Samples, Series};

/// Runs the Rust example of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/api.md")]
struct Manual;
