//! k-means (Lloyd, 1982) on any distance that has a barycentre.
//!
//! This file says what a centroid is and what it costs. Starts, reseeding, repair and the race of
//! the restarts are those of [`centres`](super::centres).

use std::borrow::Cow;

use super::barycenter::{averaging_of, stretched};
use super::centres::{Lloyd, LloydSteps, Method, Pick, Run, Start, resume, search};
use super::partition::check_n_clusters;
use super::restarts::{Outcome, Restarts};
use crate::core::error::{Result, require};
use crate::core::memory;
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::magnitude::{check_not_too_large, check_scale, magnitude};
use crate::distance::scaling::Scaling;
use crate::distance::traits::{Averaging, Metric};
use crate::search::model::{Assignment, Model};

/// A barycentre's search stops at this many times `tol`, since the next iteration continues it.
const AVERAGING_SLACK: f64 = 10.0;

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
    let averaging = averaging_of(metric)?;
    metric.check(series, series)?;
    check_squares(metric.scaling(), series)?;
    if let Some(init) = &config.init {
        let count = init.count();
        require!(
            count == k,
            "init",
            "has {count} centroids, but n_clusters is {k}. Give one for each."
        );
        metric.check(init, series)?;
    }
    let given = Weights::new(config.sample_weight, series.count())?;
    let median = series.median_length((0..series.count()).filter(|&index| given.get(index) > 0.0));
    averaging.check_room(config.init.as_ref().map_or(median, Series::longest), series)?;

    let weights = metric.scaling().shaped_weights(series, given)?;
    let length = config.init.is_none().then_some(median);
    let method = KMeans { series: Cow::Borrowed(series), weights, metric, averaging, length, tol };
    let mut run = Lloyd::new(&method, k);
    let outcome = if run.n_counted() == 0 {
        // Every series is constant, so every cluster stays empty.
        memory::check(k * median * series.channels() * size_of::<f64>())?;
        run.centres = vec![vec![0.0; median * series.channels()]; k];
        Outcome { inertia: 0.0, n_iter: 0, converged: true, best_restart: 0 }
    } else if let Some(init) = &config.init {
        run.place((0..k).map(|cluster| (cluster, init.get(cluster).into_owned())).collect())?;
        resume(&mut run, true, &restarts)?
    } else {
        search(&mut run, Start::KMeansPlusPlus, &restarts)?
    };
    let model = method.model(&run.centres)?;
    Ok(KMeansResult { assignment: model.assign(series)?, model, outcome })
}

/// The inertia must neither overflow nor vanish. Z-normalised series cannot make it do so.
fn check_squares(scaling: &Scaling, series: &Series) -> Result<()> {
    if *scaling == Scaling::default() {
        return Ok(());
    }
    runtime::map(series.blocks(), |mut block| {
        let mut reader = scaling.reader(series);
        block.try_for_each(|index| check_not_too_large(series, index, reader.read(index)?))
    })?;
    check_scale(scaling, series, series)
}

struct KMeans<'a> {
    series: Cow<'a, Series<'a>>,
    /// Zero for a series without a shape too.
    weights: Vec<f64>,
    metric: &'a Metric,
    averaging: &'a dyn Averaging,
    /// What averaging stretches a centroid to, unless the caller has chosen the lengths. A seed keeps
    /// its own length until then, so that its series is sure to join it.
    length: Option<usize>,
    tol: f64,
}

impl KMeans<'_> {
    fn model(&self, centroids: &[Vec<f64>]) -> Result<Model> {
        let (channels, mut offsets) = (self.series.channels(), vec![0]);
        for centroid in centroids {
            offsets.push(offsets[offsets.len() - 1] + centroid.len() / channels);
        }
        memory::check(offsets[centroids.len()] * channels * size_of::<f64>())?;
        let centres = Series::ragged(centroids.concat(), offsets, channels)?.normalized();
        Model::new(&centres, self.metric.clone())
    }

    /// Turns a distance into a cost, which is 0 within the `noise` of its centroid.
    fn cost(&self, distance: f64, noise: f64) -> f64 {
        if distance > noise { self.averaging.cost(distance) } else { 0.0 }
    }
}

/// The distance that rounding alone can put between a centroid and a copy of it.
fn noise(centroid: &[f64]) -> f64 {
    4.0 * f64::EPSILON * centroid.len() as f64 * magnitude(centroid)
}

impl Method for KMeans<'_> {
    /// In the metric's own units, time step by time step.
    type Centre = Vec<f64>;

    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn centre_at(&self, index: usize) -> Result<Vec<f64>> {
        self.metric.scaling().select(&self.series, &[index])?.into_samples()
    }

    fn costs(&self, centroids: &[Vec<f64>], _limits: &[f64]) -> Result<Vec<f64>> {
        let mut table =
            runtime::unwatched(|| self.model(centroids)?.transform(&self.series))?.values;
        let noises: Vec<_> = centroids.iter().map(|centroid| noise(centroid)).collect();
        for (cell, &noise) in table.iter_mut().zip(noises.iter().cycle()) {
            *cell = self.cost(*cell, noise);
        }
        Ok(table)
    }

    fn run(&self, n_clusters: usize) -> Result<impl Run<Method = Self>> {
        Ok(Lloyd::new(self, n_clusters))
    }
}

impl LloydSteps for KMeans<'_> {
    fn subset(&self, picks: &[Pick]) -> Result<Self> {
        let (indices, weights): (Vec<_>, _) =
            picks.iter().map(|pick| (pick.index, pick.weight)).unzip();
        let series = Cow::Owned(self.metric.scaling().select(&self.series, &indices)?);
        Ok(Self { series, weights, ..*self })
    }

    fn average(&self, members: &[usize], centroid: Option<&Vec<f64>>) -> Result<Option<Vec<f64>>> {
        let channels = self.series.channels();
        let start = centroid.map_or_else(|| self.centre_at(members[0]), |old| Ok(old.clone()))?;
        let length = self.length.unwrap_or(start.len() / channels);
        let (start, weights) = (
            stretched(start, channels, length)?,
            Weights::of_part(Some(&self.weights), self.weights.len())?,
        );
        let tolerance = AVERAGING_SLACK * self.tol;
        let new = self.averaging.average(&self.series, members, weights, &start, tolerance)?;
        // A centroid that only rounding has moved would lose the ties to its own copies.
        let noise = noise(&new);
        let is_same = |old: &Vec<f64>| {
            old.len() == new.len()
                && old.iter().zip(&new).map(|(a, b)| (a - b).abs()).sum::<f64>() <= noise
        };
        Ok((!centroid.is_some_and(is_same)).then_some(new))
    }

    fn assign(
        &self,
        centroids: &[Vec<f64>],
        moved: &[bool],
        labels: &mut [usize],
        costs: &mut [f64],
    ) -> Result<()> {
        if !moved.contains(&true) {
            return Ok(());
        }
        let found = runtime::unwatched(|| self.model(centroids)?.assign(&self.series))?;
        let noises: Vec<_> = centroids.iter().map(|centroid| noise(centroid)).collect();
        for (index, (&label, &distance)) in found.labels.iter().zip(&found.distances).enumerate() {
            labels[index] = label.max(0) as usize;
            costs[index] = self.cost(distance, noises[labels[index]]);
        }
        Ok(())
    }
}
