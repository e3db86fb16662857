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

use std::sync::Arc;

use crate::cluster::restarts::Outcome;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::normalize::z_normalize;
use crate::distance::sbd::{Sbd, SbdOptions};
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
    shard: Arc<Shard>,
    n_series: usize,
}

impl PreparedKShape {
    pub fn new(series: &Series, config: &KShapeConfig) -> Result<Self> {
        let weights = Weights::new(config.sample_weight, series.count())?;
        Ok(Self {
            shard: Arc::new(Shard::new(series, weights, &config.metric(), None)?),
            n_series: series.count(),
        })
    }

    pub fn fit(&self, config: &KShapeConfig) -> Result<KShapeResult> {
        let restarts = config.restarts(self.n_series)?;
        let settings = Settings::new(config, self.shard.data_shape())?;
        let (fit, outcome) = Fit::best(Local::new(&self.shard), &settings, config, &restarts)?;
        let model = SbdModel::new(&settings.finish(fit.centroids.values)?, config.metric())?;
        let assignment = fit.executor.into_matches().into_iter().flatten().collect();
        Ok(KShapeResult { model, assignment, outcome })
    }
}

/// The z-normalised centroid of some series, time step by time step: as long as `reference`, to
/// which the series are first aligned, or else as the longest of them that has weight.
pub fn shape_extraction(
    series: &Series,
    reference: Option<&Series>,
    sample_weight: Option<&[f64]>,
    options: SbdOptions,
) -> Result<Vec<f64>> {
    let weights = Weights::new(sample_weight, series.count())?;
    if let Some(reference) = reference {
        reference.require_one()?;
        options.check(reference, series)?;
    }
    let weighted = (0..series.count()).filter(|&index| weights.get(index) > 0.0);
    let length =
        reference.map(Series::longest).or(weighted.map(|index| series.length(index)).max());
    let shard = Arc::new(Shard::new(series, weights, &Sbd::new(options, None), length)?);
    let settings = Settings::new(&KShapeConfig::new(1), shard.data_shape())?;
    let reference =
        reference.map(|reference| z_normalize(reference, options.shared_scale)).transpose()?;
    let reference = reference.map(|reference| settings.centroid_from(&reference));
    Fit::extract_once(Local::new(&shard), &settings, reference)
}
