//! Kernel k-means (Dhillon, Guan and Kulis, KDD 2004) on the Global Alignment Kernel.
//!
//! A cluster's centre is the mean of its members in the kernel's feature space, and is known only
//! through the kernel: `d²(i, C) = K_ii − (2/|C|)·Σ_{j∈C} K_ij + (1/|C|²)·Σ_{j,l∈C} K_jl`.

mod means;
mod model;
mod space;

use std::sync::Arc;

pub use model::KernelModel;

use crate::cluster::centres::{Lloyd, Start, resume, search};
use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::{Result, require};
use crate::core::memory::check_memory;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::gak::{BandwidthCheck, default_sigma};
use crate::distance::scaling::Scaling;
use means::{Points, coefficients};
use space::Space;

/// The options of [`kernel_kmeans_fd`].
#[derive(Debug, Clone)]
pub struct KernelKmeansConfig<'a> {
    pub n_clusters: usize,
    /// By default, [`sigma_gak`](crate::sigma_gak).
    pub sigma: Option<f64>,
    /// By default the series are not normalised. The kernel of unequal series is near 0 whatever
    /// their shape, so they are stretched: to their median length, unless this has one.
    pub scaling: Scaling,
    pub n_init: usize,
    pub max_iter: usize,
    /// A run stops when its inertia moves by a smaller share than this.
    pub tol: f64,
    pub seed: u64,
    /// Labels to start one run from, in place of restarts. It is not repaired.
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
            scaling: Scaling::NONE,
            n_init: 10,
            max_iter: 300,
            tol: 1e-4,
            seed: 0,
            init: None,
            n_landmarks: None,
            sample_weight: None,
        }
    }

    pub(crate) fn restarts(&self, n_series: usize) -> Result<Restarts> {
        let Self { n_clusters: k, n_init, max_iter, tol, seed, .. } = *self;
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
        Ok(restarts)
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
    config.restarts(series.count())?;
    PreparedKernelKmeans::new(series, config)?.fit(config)
}

/// The kernel of some series, for fits that differ in `n_clusters` or `seed`.
pub(crate) struct PreparedKernelKmeans {
    space: Space,
    sigma: f64,
    scaling: Scaling,
    support: Arc<Series<'static>>,
}

impl PreparedKernelKmeans {
    pub fn new(series: &Series, config: &KernelKmeansConfig) -> Result<Self> {
        let (n, mut scaling) = (series.count(), config.scaling.clone());
        let weights = Weights::new(config.sample_weight, n)?;
        let counted: Vec<usize> = (0..n).filter(|&i| weights.get(i) > 0.0).collect();
        scaling.length.get_or_insert_with(|| series.median_length(counted.iter().copied()));
        scaling.check(series)?;
        let sigma = config.sigma.map_or_else(|| default_sigma(series, &scaling, &counted), Ok)?;
        let scaled = scaling.apply(series)?;
        let space = match config.n_landmarks {
            None => Space::exact(&scaled, sigma)?,
            Some(count) => {
                let weights: Vec<f64> = (0..n).map(|i| weights.get(i)).collect();
                Space::nystrom(&scaled, sigma, &weights, count)?
            }
        };
        let support = Arc::new(series.select(space.support())?);
        Ok(Self { space, sigma, scaling, support })
    }

    pub fn fit(&self, config: &KernelKmeansConfig) -> Result<KernelKmeansResult> {
        let space = &self.space;
        let (n, k) = (space.rows.rows(), config.n_clusters);
        let (restarts, weights) = (config.restarts(n)?, Weights::new(config.sample_weight, n)?);
        // The centres of the best run and of the current one, and two copies as coefficients.
        check_memory(k, space.rows.columns, 4 * size_of::<f64>(), "Lower n_clusters.")?;
        let points = Points {
            space,
            indices: (0..n).collect(),
            weights: (0..n).map(|i| weights.get(i)).collect(),
        };
        let mut run = Lloyd::new(&points, k);
        let outcome = match config.init {
            Some(labels) => {
                run.labels.copy_from_slice(labels);
                resume(&mut run, false, &restarts)?
            }
            None => search(&mut run, Start::Auto, &restarts)?,
        };
        // In the whole feature space, so with the part of each series that landmarks miss.
        let distances: Vec<f64> =
            (0..n).map(|i| (run.costs[i] + (1.0 - space.norm(i))).max(0.0)).collect();
        let inertia =
            distances.iter().zip(&points.weights).map(|(distance, weight)| distance * weight).sum();
        let (coefficients, within) = (
            coefficients(&run.centres, space)?,
            run.centres.iter().map(|mean| mean.within).collect(),
        );
        let labels: Vec<i64> = run.labels.iter().map(|&label| label as i64).collect();
        let own_labels = config.n_landmarks.is_none().then(|| labels.clone());
        let model = KernelModel::sharing(
            self.support.clone(),
            self.sigma,
            coefficients,
            within,
            own_labels,
        )?;
        Ok(KernelKmeansResult {
            model: model.scaled(self.scaling.clone())?,
            distances,
            labels,
            outcome: Outcome { inertia, ..outcome },
            support_indices: space.support(),
            bandwidth_check: space.bandwidth_check,
        })
    }
}
