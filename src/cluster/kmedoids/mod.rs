//! k-medoids on any distance: the centres are series of the input.
//!
//! [`pam`] searches the matrix of all distances or, with a sample, that of the sample alone. A
//! sample's medoids are then improved and judged on all the series, in [`clara`].

mod clara;
mod pam;

use std::collections::HashMap;
use std::sync::Mutex;

use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::{Result, require};
use crate::core::random::{priority_sample, random_subset};
use crate::core::runtime::{self, lock};
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::sbd::SbdOptions;
use crate::distance::traits::Metric;
use crate::search::matrix::matrix_or_remedy;
use crate::search::model::{Assignment, Model};
use clara::{Clara, Clustering};

/// The options of [`kmedoids`] and [`sbd_kmedoids`].
#[derive(Debug, Clone)]
pub struct KMedoidsConfig<'a> {
    pub n_clusters: usize,
    pub n_init: usize,
    /// The most passes over the candidates.
    pub max_iter: usize,
    pub seed: u64,
    /// Chooses the medoids within a sample of this many series, for memory linear in `n`.
    pub sample_size: Option<usize>,
    pub sample_weight: Option<&'a [f64]>,
    /// Read by [`sbd_kmedoids`] alone.
    pub sbd: SbdOptions,
}

impl KMedoidsConfig<'_> {
    /// Ten restarts on all the series.
    pub fn new(n_clusters: usize) -> Self {
        let sbd = SbdOptions::default();
        Self {
            n_clusters,
            n_init: 10,
            max_iter: 100,
            seed: 0,
            sample_size: None,
            sample_weight: None,
            sbd,
        }
    }

    pub(crate) fn restarts(&self, n_series: usize) -> Result<Restarts> {
        let Self { n_clusters: k, n_init, max_iter, seed, .. } = *self;
        let restarts = Restarts { n_init, max_iter, tol: 0.0, seed }.checked()?;
        check_n_clusters(k, n_series)?;
        let size = self.sample_size.unwrap_or(k);
        require!(size >= k, "sample_size", "must be at least n_clusters, {k}, got {size}.");
        Ok(restarts)
    }
}

/// The best run of k-medoids.
pub struct KMedoidsResult {
    /// The medoids as they were given, and what they say of new series.
    pub model: Model,
    pub medoid_indices: Vec<usize>,
    pub assignment: Assignment,
    pub outcome: Outcome,
}

impl KMedoidsResult {
    /// The labels of new series. On the training series they are the labels of the fit.
    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        self.model.predict(series)
    }
}

/// Clusters series around the members that represent them best.
pub fn kmedoids(
    series: &Series,
    metric: &Metric,
    config: &KMedoidsConfig,
) -> Result<KMedoidsResult> {
    config.restarts(series.count())?;
    PreparedKMedoids::new(series, metric, config)?.fit(series, config, None)
}

/// [`kmedoids`] by the shape-based distance.
pub fn sbd_kmedoids(series: &Series, config: &KMedoidsConfig) -> Result<KMedoidsResult> {
    kmedoids(series, &config.sbd.into(), config)
}

/// The distances that are searched, for fits that differ in `n_clusters` or `seed`.
pub(crate) struct PreparedKMedoids {
    metric: Metric,
    /// Zero for a series without a shape too.
    weights: Vec<f64>,
    sample: Vec<usize>,
    sample_weights: Vec<f64>,
    /// Of the sample, or `None` if the input is that matrix.
    distances: Option<Vec<f64>>,
}

impl PreparedKMedoids {
    pub fn new(series: &Series, metric: &Metric, config: &KMedoidsConfig) -> Result<Self> {
        metric.check(series, series)?;
        let weights = Weights::new(config.sample_weight, series.count())?;
        let weights = metric.scaling().shaped_weights(series, weights)?;
        let (sample, sample_weights) =
            priority_sample(&weights, config.sample_size.unwrap_or(usize::MAX));
        let remedy = match config.sample_size {
            None => "Pass sample_size, 1000 say, for memory linear in the number of series.",
            Some(_) => "Lower sample_size.",
        };
        let compare = |series: &Series| {
            matrix_or_remedy(series, None, metric, remedy).map(|found| found.values)
        };
        let distances = match sample.len() {
            0 => Some(Vec::new()),
            size if size < series.count() => {
                Some(compare(&series.select(sample.iter().copied())?)?)
            }
            _ if metric.given_matrix(series).is_some() => None,
            _ => Some(compare(series)?),
        };
        Ok(Self { metric: metric.clone(), weights, sample, sample_weights, distances })
    }

    /// `series` are those that it was prepared for. Given `centres`, it searches once, from the
    /// series that are nearest to them.
    pub fn fit(
        &self,
        series: &Series,
        config: &KMedoidsConfig,
        centres: Option<&Series>,
    ) -> Result<KMedoidsResult> {
        let (k, mut restarts) = (config.n_clusters, config.restarts(series.count())?);
        let start = centres.map(|centres| self.nearest_to(centres, series, k)).transpose()?;
        if start.is_some() {
            restarts.n_init = 1;
        }
        let distances =
            self.distances.as_deref().or(self.metric.given_matrix(series)).unwrap_or_default();
        let is_sampled =
            self.sample.len() < self.weights.iter().filter(|&&weight| weight > 0.0).count();
        let weights = Weights::of_part(Some(&self.weights), series.count())?;
        let clara = Clara { series, weights, metric: &self.metric };
        // Restarts often agree on a sample, and then share the work on the whole set.
        let improved = Mutex::new(HashMap::new());
        let (medoids, outcome) = restarts.best(!is_sampled, |seed, convergence| {
            let start = start.clone().unwrap_or_else(|| random_subset(seed, self.sample.len(), k));
            let (found, loss) = pam::search(distances, &self.sample_weights, start, convergence)?;
            let medoids: Vec<usize> = found.into_iter().map(|place| self.sample[place]).collect();
            if !is_sampled {
                return Ok((medoids, loss));
            }
            if !lock(&improved).contains_key(&medoids) {
                let fit = runtime::unwatched(|| clara.improve(clara.around(medoids.clone(), k)?))?;
                lock(&improved).insert(medoids.clone(), (fit.medoids, fit.inertia));
            }
            Ok(lock(&improved)[&medoids].clone())
        })?;
        let Clustering { model, medoids, assignment, inertia } = clara.around(medoids, k)?;
        let outcome = Outcome { inertia, ..outcome };
        Ok(KMedoidsResult { model, medoid_indices: medoids, assignment, outcome })
    }

    /// The places in the sample of the series nearest to each of `k` centres, none of them twice.
    fn nearest_to(&self, centres: &Series, series: &Series, k: usize) -> Result<Vec<usize>> {
        require!(centres.count() == k, "centres", "must be n_clusters series, {k}.");
        let distances = Model::new(centres, self.metric.clone())?.transform(series)?;
        let (ties, mut is_free) = (self.metric.ties(), vec![true; self.sample.len()]);
        let nearest_free = |centre: usize| {
            let place = (0..self.sample.len())
                .filter(|&place| is_free[place])
                .min_by_key(|&place| ties.key(distances.values[self.sample[place] * k + centre]))?;
            is_free[place] = false;
            Some(place)
        };
        Ok((0..k).map_while(nearest_free).collect())
    }
}
