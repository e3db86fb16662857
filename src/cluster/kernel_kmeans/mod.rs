//! Kernel k-means (Dhillon, Guan and Kulis, KDD 2004) on the Global Alignment Kernel.
//!
//! A cluster's centre is the mean of its members in the kernel's feature space, and is known only
//! through the kernel: `d²(i, C) = K_ii − (2/|C|)·Σ_{j∈C} K_ij + (1/|C|²)·Σ_{j,l∈C} K_jl`.

mod lloyd;
mod model;
mod space;

pub use model::KernelModel;

use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::{Outcome, Restarts, Trial};
use crate::core::error::{Result, require};
use crate::core::matrix::check_memory;
use crate::core::random::RandomPartition;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::gak::{BandwidthCheck, sigma_gak};
use lloyd::Lloyd;
use space::Space;

/// The options of [`kernel_kmeans_fd`].
#[derive(Debug, Clone)]
pub struct KernelKmeansConfig<'a> {
    pub n_clusters: usize,
    /// By default, [`sigma_gak`].
    pub sigma: Option<f64>,
    pub n_init: usize,
    pub max_iter: usize,
    /// A run stops when its inertia moves by a smaller share than this.
    pub tol: f64,
    pub seed: u64,
    /// Labels to start one run from, in place of random partitions.
    pub init: Option<&'a [usize]>,
    /// Keeps the centres in the span of this many series (Nyström), for memory linear in `n`.
    pub n_landmarks: Option<usize>,
    pub sample_weight: Option<&'a [f64]>,
}

impl KernelKmeansConfig<'_> {
    /// Ten restarts on the exact kernel, at the default bandwidth.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            sigma: None,
            n_init: 10,
            max_iter: 300,
            tol: 1e-4,
            seed: 0,
            init: None,
            n_landmarks: None,
            sample_weight: None,
        }
    }

    fn restarts(&self, trial: Trial, n_series: usize) -> Result<Restarts> {
        let (Trial { n_clusters: k, seed }, Self { n_init, max_iter, tol, .. }) =
            (trial, self.clone());
        check_n_clusters(k, n_series)?;
        let landmarks = self.n_landmarks.unwrap_or(k);
        require!(
            landmarks >= k,
            "n_landmarks",
            "must be at least n_clusters, {k}, got {landmarks}."
        );
        let restarts = Restarts { n_init, max_iter, tol, seed }.checked()?;
        let Some(labels) = self.init else { return Ok(restarts) };
        require!(
            labels.len() == n_series && labels.iter().all(|&label| label < k),
            "init",
            "must hold a label from 0 to {} for each of the {n_series} series.",
            k - 1
        );
        Ok(Restarts { n_init: 1, ..restarts })
    }
}

/// The best run of kernel k-means.
pub struct KernelKmeansResult {
    pub model: KernelModel,
    pub labels: Vec<i64>,
    /// The squared distance of each series to its centre, in the feature space.
    pub distances: Vec<f64>,
    pub outcome: Outcome,
    /// The series that the model holds, by their index in the training set.
    pub support_indices: Vec<usize>,
    /// Tells whether the bandwidth suited the series. `None` if they were all the same.
    pub bandwidth_check: Option<BandwidthCheck>,
}

impl KernelKmeansResult {
    /// The labels of new series. On the training series they are the labels of the fit.
    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        self.model.predict(series)
    }
}

/// Clusters series by their Global Alignment Kernel.
pub fn kernel_kmeans_fd(
    series: &Series,
    config: &KernelKmeansConfig,
) -> Result<KernelKmeansResult> {
    let trial = Trial { n_clusters: config.n_clusters, seed: config.seed };
    Ok(kernel_kmeans_trials(series, config, &[trial])?.remove(0))
}

/// [`kernel_kmeans_fd`] with each trial's number of clusters and seed. The kernel is computed once.
pub fn kernel_kmeans_trials(
    series: &Series,
    config: &KernelKmeansConfig,
    trials: &[Trial],
) -> Result<Vec<KernelKmeansResult>> {
    let n = series.count();
    let restarts: Vec<_> =
        trials.iter().map(|&trial| config.restarts(trial, n)).collect::<Result<_>>()?;
    let weights = Weights::new(config.sample_weight, n)?;
    let counted: Vec<usize> = (0..n).filter(|&i| weights.get(i) > 0.0).collect();
    let sigma = match config.sigma {
        Some(sigma) => sigma,
        None if counted.len() < n => sigma_gak(&series.select(counted.iter().copied()))?,
        None => sigma_gak(series)?,
    };
    let space = match config.n_landmarks {
        None => Space::exact(series, sigma)?,
        Some(count) => Space::nystrom(series, sigma, &counted, count)?,
    };
    let support = series.select(space.support());

    let start = |seed, k| match config.init {
        Some(labels) => labels.to_vec(),
        None => {
            let (mut labels, partition) =
                (vec![0; n], RandomPartition::new(seed, counted.len(), k));
            counted.iter().zip(partition.labels(0)).for_each(|(&i, label)| labels[i] = label);
            labels
        }
    };
    let best_run = |(&Trial { n_clusters: k, .. }, restarts): (&Trial, Restarts)| {
        // The centres of the best run and of the current one, and two copies as coefficients.
        check_memory(k, space.rows.columns, 4 * size_of::<f64>(), "Lower n_clusters.")?;
        let (run, outcome) = restarts.best(n * k < 1 << 20, |seed, convergence| {
            let run = Lloyd::run(&space, weights, k, start(seed, k), convergence)?;
            let inertia = run.inertia();
            Ok((run, inertia))
        })?;
        let (coefficients, within) = run.centres()?;
        let labels: Vec<i64> = run.labels().iter().map(|&label| label as i64).collect();
        let own_labels = config.n_landmarks.is_none().then(|| labels.clone());
        Ok(KernelKmeansResult {
            model: KernelModel::new(&support, sigma, coefficients, within, own_labels)?,
            distances: (0..n).map(|i| run.distance(i)).collect(),
            labels,
            outcome,
            support_indices: space.support(),
            bandwidth_check: space.bandwidth_check,
        })
    };
    trials.iter().zip(restarts).map(best_run).collect()
}
