//! k-medoids on the shape-based distance: the centres are series of the input.
//!
//! [`pam`] searches the matrix of all distances or, with a sample, that of the sample alone. A
//! sample's medoids are then improved and judged on all the series, in [`clara`].

mod clara;
mod pam;

use std::collections::HashMap;
use std::sync::Mutex;

use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::{Outcome, Restarts, Trial};
use crate::core::error::{Result, require};
use crate::core::random::{SAMPLE_SEED, purpose, random_words};
use crate::core::runtime::{self, lock};
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::sbd::shapes::Shapes;
use crate::distance::sbd::{Assignment, SbdModel, SbdOptions, distance_matrix};
use clara::{Clara, Clustering};

/// The options of [`sbd_kmedoids`].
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
}

/// The best run of k-medoids.
pub struct KMedoidsResult {
    /// The medoids as they were given, and what they say of new series.
    pub model: SbdModel,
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
pub fn sbd_kmedoids(series: &Series, config: &KMedoidsConfig) -> Result<KMedoidsResult> {
    let trial = Trial { n_clusters: config.n_clusters, seed: config.seed };
    Ok(sbd_kmedoids_trials(series, config, &[trial])?.remove(0))
}

/// [`sbd_kmedoids`] with each trial's number of clusters and seed. The distances are computed once.
pub fn sbd_kmedoids_trials(
    series: &Series,
    config: &KMedoidsConfig,
    trials: &[Trial],
) -> Result<Vec<KMedoidsResult>> {
    let KMedoidsConfig { n_init, max_iter, seed, sbd, .. } = *config;
    let restarts = Restarts { n_init, max_iter, tol: 0.0, seed }.checked()?;
    let sample_size = config.sample_size.unwrap_or(usize::MAX);
    for &Trial { n_clusters: k, .. } in trials {
        check_n_clusters(k, series.count())?;
        require!(
            sample_size >= k,
            "sample_size",
            "must be at least n_clusters, {k}, got {sample_size}."
        );
    }
    sbd.check(series, series)?;
    let weights = shaped_weights(series, Weights::new(config.sample_weight, series.count())?)?;
    let (sample, sample_weights) = priority_sample(&weights, sample_size);
    let is_sampled = sample.len() < weights.iter().filter(|&&weight| weight > 0.0).count();
    let weights = Weights::of_part(Some(&weights), series.count())?;

    let remedy = match config.sample_size {
        None => "Pass sample_size, 1000 say, for memory linear in the number of series.",
        Some(_) => "Lower sample_size.",
    };
    let matrix = (!sample.is_empty())
        .then(|| distance_matrix(&series.select(sample.iter().copied()), None, sbd, remedy))
        .transpose()?;
    let whole = Clara { series, weights, options: sbd };
    let best_run = |&Trial { n_clusters: k, seed }: &Trial| {
        // Restarts often agree on a sample, and then share the work on the whole set.
        let improved = Mutex::new(HashMap::new());
        let run = |seed, convergence: &mut _| {
            let (found, loss) =
                pam::search(matrix.as_ref(), &sample_weights, k, seed, convergence)?;
            let medoids: Vec<usize> = found.into_iter().map(|place| sample[place]).collect();
            if !is_sampled {
                return Ok((medoids, loss));
            }
            if !lock(&improved).contains_key(&medoids) {
                let fit = runtime::unwatched(|| whole.improve(whole.around(medoids.clone(), k)?))?;
                lock(&improved).insert(medoids.clone(), (fit.medoids, fit.inertia));
            }
            Ok(lock(&improved)[&medoids].clone())
        };
        let (medoids, outcome) = Restarts { seed, ..restarts }.best(!is_sampled, run)?;
        let Clustering { model, medoids, assignment, inertia } = whole.around(medoids, k)?;
        let outcome = Outcome { inertia, ..outcome };
        Ok(KMedoidsResult { model, medoid_indices: medoids, assignment, outcome })
    };
    trials.iter().map(best_run).collect()
}

/// The weights, with zero for each constant series.
fn shaped_weights(series: &Series, weights: Weights) -> Result<Vec<f64>> {
    let blocks = runtime::map(series.blocks(), |block| {
        Ok(Shapes::of(series, block.clone(), false)?.weights(weights, block.start))
    })?;
    Ok(blocks.concat())
}

/// At most `size` series of positive weight, heavy ones first, with weights that make the sample's
/// sums unbiased (Duffield, Lund and Thorup, JACM 2007). The sample does not depend on the seed, so
/// that one matrix serves every restart and any restart can be replayed alone.
fn priority_sample(weights: &[f64], size: usize) -> (Vec<usize>, Vec<f64>) {
    let counted = weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
    let priority = |((index, weight), word): ((usize, &f64), u64)| {
        (weight / (word as f64 + 1.0) * u64::MAX as f64, index)
    };
    let mut ranked: Vec<(f64, usize)> =
        counted.zip(random_words(SAMPLE_SEED, purpose::SAMPLE, 0)).map(priority).collect();
    let mut threshold = 0.0;
    if size < ranked.len() {
        threshold = ranked.select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0)).1.0;
        ranked.truncate(size);
        ranked.sort_unstable_by_key(|&(_, index)| index);
    }
    ranked.into_iter().map(|(_, index)| (index, weights[index].max(threshold))).unzip()
}
