//! The options of a fit.

use crate::cluster::centres::Start;
use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::Restarts;
use crate::core::error::{Result, require};
use crate::core::series::Series;
use crate::distance::sbd::{Sbd, SbdOptions};

/// Where a run of k-Shape starts.
#[derive(Debug, Clone)]
pub enum Init<'a> {
    /// Restarts, which race and are repaired.
    Search(Start),
    /// One run, in which cluster `j` continues centroid `j`.
    Centroids(Series<'a>),
}

/// The options of [`kshape_fd`](crate::kshape_fd).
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
    /// What each channel is multiplied by, once it is z-normalised.
    pub channel_weights: Option<Vec<f64>>,
}

impl KShapeConfig<'_> {
    /// Ten restarts from mixed starts.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            n_init: 10,
            max_iter: 100,
            tol: 1e-4,
            seed: 0,
            init: Init::Search(Start::Auto),
            trim: 0.0,
            sample_weight: None,
            sbd: SbdOptions::default(),
            channel_weights: None,
        }
    }

    pub(crate) fn metric(&self) -> Sbd {
        Sbd::new(self.sbd, self.channel_weights.clone())
    }

    /// Checks the options that do not depend on the values of the series.
    pub(crate) fn restarts(&self, n_series: usize) -> Result<Restarts> {
        let Self { n_init, max_iter, tol, seed, trim, .. } = *self;
        check_n_clusters(self.n_clusters, n_series)?;
        require!((0.0..1.0).contains(&trim), "trim", "must be at least 0 and below 1, got {trim}.");
        Restarts { n_init, max_iter, tol, seed }.checked()
    }
}
