//! k-Shape (Paparrizos and Gravano, SIGMOD 2015).
//!
//! It alternates two steps. *Refine:* align each cluster's members to its centroid, and take as
//! the new centroid the top eigenvector of their scatter matrix. *Assign:* give each series to the
//! centroid of least SBD.
//!
//! [`fit`] is the one loop. It never touches a series: it sends [`shard::Pass`]es to the blocks
//! that hold them, here or on other machines, and gets back sums whose size does not depend on
//! the number of series.

mod aligned;
pub(crate) mod assign;
mod costs;
pub(crate) mod fit;
pub(crate) mod job;
mod lanczos;
pub(crate) mod products;
mod refine;
pub(crate) mod rows;
pub(crate) mod shard;
pub(crate) mod sign;
pub(crate) mod start;
pub(crate) mod tally;

use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::sbd::{Assignment, SbdModel, SbdOptions};
use fit::Fit;
use job::Job;
use shard::{Local, Shard};

/// Where a run of k-Shape starts.
#[derive(Debug, Clone)]
pub enum Init<'a> {
    /// A random partition.
    Random,
    /// Greedy k-means++ by SBD.
    KMeansPlusPlus,
    /// One run, in which cluster `j` continues centroid `j`.
    Centroids(Series<'a>),
}

/// The options of [`kshape_fd`].
#[derive(Debug, Clone)]
pub struct KShapeConfig<'a> {
    pub n_clusters: usize,
    pub n_init: usize,
    pub max_iter: usize,
    /// A run stops when its inertia moves by a smaller share than this.
    pub tol: f64,
    pub seed: u64,
    pub init: Init<'a>,
    /// The share of series, the farthest, that is left out of centroids and inertia.
    pub trim: f64,
    pub sample_weight: Option<&'a [f64]>,
    pub sbd: SbdOptions,
}

impl KShapeConfig<'_> {
    /// Ten restarts from random partitions.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            n_init: 10,
            max_iter: 100,
            tol: 1e-6,
            seed: 0,
            init: Init::Random,
            trim: 0.0,
            sample_weight: None,
            sbd: SbdOptions::default(),
        }
    }
}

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
    let job = Job::new(config, shard.census())?;
    // Large fits fill every thread with one run, and would only multiply their memory.
    let side_by_side = shard.transformed_samples() < 1 << 21;
    let ((centroids, matches), outcome) = restarts.best(side_by_side, |seed, convergence| {
        let fit = Fit::run(Local::new(shard), &job, seed, convergence)?;
        let inertia = fit.tally.inertia;
        Ok(((fit.centroids, fit.blocks.into_matches()), inertia))
    })?;
    let model = SbdModel::new(&job.finish(centroids)?, config.sbd)?;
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
    Fit::extract(Local::new(&shard), &Job::new(&config, shard.census())?)
}
