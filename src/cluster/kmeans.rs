//! k-means (Lloyd, 1982) on any distance that has a barycentre.

use super::partition::{check_n_clusters, farthest, fingerprint, first_empty, members};
use super::restarts::{Convergence, Outcome, Restarts};
use crate::core::error::{Error, Result, require};
use crate::core::random::{purpose, random_words};
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::traits::{Averaging, Metric};
use crate::search::model::{Assignment, Model};

/// The options of [`kmeans`].
#[derive(Clone)]
pub struct KMeansConfig<'a> {
    pub n_clusters: usize,
    pub n_init: usize,
    pub max_iter: usize,
    /// A run stops when its inertia moves by a smaller share than this.
    pub tol: f64,
    pub seed: u64,
    /// Centroids in the metric's own units to start one run from, in place of k-means++.
    pub init: Option<Series<'a>>,
    pub sample_weight: Option<&'a [f64]>,
}

impl KMeansConfig<'_> {
    /// Ten restarts by k-means++.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            n_init: 10,
            max_iter: 100,
            tol: 1e-4,
            seed: 0,
            init: None,
            sample_weight: None,
        }
    }
}

/// The best run of k-means.
pub struct KMeansResult {
    /// The centroids in the metric's own units, and what they say of new series.
    pub model: Model,
    pub assignment: Assignment,
    pub outcome: Outcome,
}

/// Clusters series around their barycentres.
pub fn kmeans(series: &Series, metric: &Metric, config: &KMeansConfig) -> Result<KMeansResult> {
    let KMeansConfig { n_clusters: k, n_init, max_iter, tol, seed, .. } = *config;
    check_n_clusters(k, series.count())?;
    let restarts = Restarts { n_init, max_iter, tol, seed }.checked()?;
    let restarts = Restarts { n_init: if config.init.is_some() { 1 } else { n_init }, ..restarts };
    metric.check(series, series)?;
    if let Some(init) = &config.init {
        let count = init.count();
        require!(
            count == k,
            "init",
            "has {count} centroids, but n_clusters is {k}. Give one for each."
        );
        metric.check(init, series)?;
    }
    let weights = Weights::new(config.sample_weight, series.count())?;
    let weights = metric.scaling().shaped_weights(series, weights)?;
    let lloyd =
        Lloyd { series, metric, weights: Weights::of_part(Some(&weights), series.count())? };
    let ((model, assignment), outcome) =
        restarts.best(series.size() < 1 << 21, |seed, convergence| {
            let centroids = match &config.init {
                Some(init) => (0..k).map(|cluster| init.get(cluster).into_owned()).collect(),
                None => runtime::unwatched(|| lloyd.kmeans_plus_plus(k, seed))?,
            };
            lloyd.run(centroids, convergence)
        })?;
    Ok(KMeansResult { model, assignment, outcome })
}

struct Lloyd<'a> {
    series: &'a Series<'a>,
    metric: &'a Metric,
    /// Zero for a series without a shape too.
    weights: Weights<'a>,
}

impl Lloyd<'_> {
    fn run(
        &self,
        mut centroids: Vec<Vec<f64>>,
        convergence: &mut Convergence,
    ) -> Result<((Model, Assignment), f64)> {
        let mut fit = self.assign_and_reseed(&mut centroids)?;
        let state = |found: &Assignment| {
            let hashes =
                found.labels.iter().enumerate().map(|(i, &label)| fingerprint(i, label as u64));
            hashes.fold(0, u64::wrapping_add)
        };
        convergence.start(state(&fit.1), Some(self.inertia(&fit.1)?));
        while convergence.goes_on() {
            let labels = fit.1.labels.iter().map(|&label| label as usize);
            let clusters = members(labels, self.weights, centroids.len());
            runtime::map(centroids.iter_mut().zip(clusters), |(centroid, members)| {
                if !members.is_empty() {
                    *centroid =
                        self.averaging()?.average(self.series, &members, self.weights, centroid)?;
                }
                Ok(())
            })?;
            fit = self.assign_and_reseed(&mut centroids)?;
            convergence.record(state(&fit.1), self.inertia(&fit.1)?);
        }
        let inertia = self.inertia(&fit.1)?;
        Ok((fit, inertia))
    }

    /// Each centroid is a series drawn with odds of its weight times its cost so far.
    fn kmeans_plus_plus(&self, k: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        let (mut centroids, mut costs) = (Vec::new(), vec![f64::MAX.sqrt(); self.series.count()]);
        for round in 0..k {
            let words = random_words(seed, purpose::FIRST_DRAW + round as u64, 0);
            let waits = costs.iter().zip(words).enumerate().map(|(index, (cost, word))| {
                let uniform = ((word >> 11) + 1) as f64 / (1u64 << 53) as f64;
                (-uniform.ln() / (self.weights.get(index) * cost), index)
            });
            let drawn =
                waits.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).map_or(0, |first| first.1);
            centroids.push(self.as_centroid(drawn)?);
            let (_, found) = self.assign(&centroids[round..])?;
            for (cost, &distance) in costs.iter_mut().zip(&found.distances) {
                *cost = cost.min(self.averaging()?.cost(distance));
            }
        }
        Ok(centroids)
    }

    fn assign_and_reseed(&self, centroids: &mut [Vec<f64>]) -> Result<(Model, Assignment)> {
        let mut fit = self.assign(centroids)?;
        for _ in 0..centroids.len() {
            let labels = fit.1.labels.iter().map(|&label| label as usize);
            let Some(empty) = first_empty(labels, self.weights, centroids.len()) else { break };
            let distances = fit.1.distances.iter().copied();
            let Some(far) = farthest(distances, self.weights, self.metric.ties()) else { break };
            centroids[empty] = self.as_centroid(far)?;
            fit = self.assign(centroids)?;
        }
        Ok(fit)
    }

    fn assign(&self, centroids: &[Vec<f64>]) -> Result<(Model, Assignment)> {
        let (channels, mut offsets) = (self.series.channels(), vec![0]);
        for centroid in centroids {
            offsets.push(offsets[offsets.len() - 1] + centroid.len() / channels);
        }
        let centres = Series::ragged(centroids.concat(), offsets, channels)?.normalized();
        let model = Model::new(&centres, self.metric.clone())?;
        let assignment = runtime::unwatched(|| model.assign(self.series))?;
        Ok((model, assignment))
    }

    fn as_centroid(&self, index: usize) -> Result<Vec<f64>> {
        Ok(self.metric.scaling().select(self.series, &[index])?.get(0).into_owned())
    }

    fn inertia(&self, found: &Assignment) -> Result<f64> {
        let averaging = self.averaging()?;
        Ok(found
            .distances
            .iter()
            .enumerate()
            .map(|(i, &d)| self.weights.get(i) * averaging.cost(d))
            .sum())
    }

    fn averaging(&self) -> Result<&dyn Averaging> {
        let problem = || "has no barycentre. Use k-medoids.".to_owned();
        self.metric
            .averaging()
            .ok_or_else(|| Error::Invalid { argument: "metric", problem: problem() })
    }
}
