//! k-Shape (Paparrizos and Gravano, SIGMOD 2015).
//!
//! It alternates two steps. *Extract:* align each cluster's members to its centroid, and take as
//! the new centroid the top eigenvector of their scatter matrix. *Assign:* give each series to the
//! centroid of least SBD.
//!
//! Read [`fit`], the loop, and then [`extract`] and [`assign`], its steps. They never touch a series:
//! they send a [`pass`] to an [`executor`], which holds the series here or on other machines, and
//! get back a sum whose size does not depend on the number of series.

mod aligned;
pub(crate) mod assign;
mod centroids;
mod config;
mod costs;
#[cfg(feature = "python")]
pub(crate) mod distant;
mod executor;
mod extract;
pub(crate) mod fit;
pub(crate) mod init;
mod lanczos;
pub(crate) mod members;
pub(crate) mod merge;
pub(crate) mod pass;
pub(crate) mod recentre;
mod scatter;
pub(crate) mod settings;
pub(crate) mod shard;
pub(crate) mod sign;
pub(crate) mod summary;
pub(crate) mod trim;

pub use config::{Init, KShapeConfig};

use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::sbd::SbdOptions;
use crate::search::model::{Assignment, SbdModel};
use executor::Local;
use fit::Fit;
use settings::Settings;
use shard::Shard;

/// The best run of k-Shape.
pub struct KShapeResult {
    /// The z-normalised centroids, and what they say of new series.
    pub model: SbdModel,
    pub assignment: Assignment,
    pub outcome: Outcome,
}

impl KShapeResult {
    /// The labels of new series. On the training series they are the labels of the fit.
    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        self.model.predict(series)
    }
}

/// Clusters series by shape.
pub fn kshape_fd(series: &Series, config: &KShapeConfig) -> Result<KShapeResult> {
    config.restarts(series.count())?;
    PreparedKShape::new(series, config)?.fit(config)
}

/// Series that are normalised and transformed once, for fits that differ in `n_clusters` or `seed`.
pub(crate) struct PreparedKShape {
    shard: Shard,
    n_series: usize,
}

impl PreparedKShape {
    pub fn new(series: &Series, config: &KShapeConfig) -> Result<Self> {
        let weights = Weights::new(config.sample_weight, series.count())?;
        Ok(Self { shard: Shard::new(series, weights, config.sbd, None)?, n_series: series.count() })
    }

    pub fn fit(&self, config: &KShapeConfig) -> Result<KShapeResult> {
        best_run(&self.shard, config, config.restarts(self.n_series)?)
    }
}

fn best_run(shard: &Shard, config: &KShapeConfig, restarts: Restarts) -> Result<KShapeResult> {
    let settings = Settings::new(config, shard.data_shape())?;
    // Large fits fill every thread with one run, and would only multiply their memory.
    let side_by_side = shard.transformed_samples() < 1 << 21;
    let ((centroids, matches), outcome) = restarts.best(side_by_side, |seed, convergence| {
        let fit = Fit::run(Local::new(shard), &settings, seed, convergence)?;
        let inertia = fit.summary.inertia;
        Ok(((fit.centroids.values, fit.executor.into_matches()), inertia))
    })?;
    let model = SbdModel::new(&settings.finish(centroids)?, config.sbd)?;
    Ok(KShapeResult { model, assignment: matches.into_iter().flatten().collect(), outcome })
}

/// The z-normalised centroid of some series, time step by time step: as long as `reference`, to
/// which the series are first aligned, or else as the longest of them.
pub fn shape_extraction(
    series: &Series,
    reference: Option<&Series>,
    sample_weight: Option<&[f64]>,
    options: SbdOptions,
) -> Result<Vec<f64>> {
    let weights = Weights::new(sample_weight, series.count())?;
    if let Some(reference) = reference {
        options.check(reference, series)?;
    }
    let shard = Shard::new(series, weights, options, Some(reference.unwrap_or(series).longest()))?;
    let init = reference.map_or(Init::Random, |reference| Init::Centroids(reference.clone()));
    let config = KShapeConfig { init, sbd: options, ..KShapeConfig::new(1) };
    Fit::extract_once(Local::new(&shard), &Settings::new(&config, shard.data_shape())?)
}
