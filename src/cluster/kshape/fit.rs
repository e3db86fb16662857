//! One run of k-Shape (the paper's Algorithm 3), in the steps that the search for centres asks for.

use std::sync::Arc;

use super::assign::Assign;
use super::centroids::Centroids;
use super::config::{Init, KShapeConfig};
use super::executor::{Executor, Local};
use super::extract::extract;
use super::init::{Farthest, Offer, Partition};
use super::recentre::{drifts, slid};
use super::settings::Settings;
use super::shard::Shard;
use super::sign::{choose_signs, settle_signs};
use super::summary::{Recount, Summary};
use super::trim::Cut;
use crate::cluster::centres::{Method, Run, Score, resume, search};
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::sampling::{Draw, Pick};
use crate::core::{memory, runtime};
use crate::distance::sbd::nearest::Move;

/// The samples in a subset of series, past which copying them costs too much memory.
const LARGEST_SUBSET: usize = 1 << 22;

/// From this many samples on, one run fills every thread, and more would only multiply the memory.
const FILLS_THREADS: usize = 1 << 21;

/// A run: its centroids, and the summary of the assignment that the executor holds.
pub(crate) struct Fit<'a, E> {
    pub executor: E,
    pub centroids: Centroids,
    pub summary: Summary,
    settings: &'a Settings,
    cut: Cut,
}

impl<'a, E: Executor> Fit<'a, E> {
    /// The whole fit. It ends on an assignment, so labels, distances and shifts belong to the centroids.
    pub fn best(
        executor: E,
        settings: &'a Settings,
        config: &KShapeConfig,
        restarts: &Restarts,
    ) -> Result<(Self, Outcome)> {
        let mut fit = Self::new(executor, settings, config.n_clusters);
        let outcome = match &config.init {
            Init::Search(start) if fit.n_counted() > 0 => search(&mut fit, *start, restarts)?,
            Init::Search(_) => resume(&mut fit, false, restarts)?,
            Init::Centroids(centroids) => {
                let equal_lengths = fit.executor.data_shape().equal_lengths;
                fit.place(settings.starting_centroids(centroids, config, equal_lengths)?)?;
                resume(&mut fit, true, restarts)?
            }
        };
        Ok((fit, outcome))
    }

    /// One extraction of one cluster, whose members are aligned to `reference` or else left as they are.
    pub(super) fn extract_once(
        executor: E,
        settings: &'a Settings,
        reference: Option<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let mut fit = Self::new(executor, settings, 1);
        fit.sharpen();
        match reference.filter(|reference| reference.iter().any(|&x| x != 0.0)) {
            Some(reference) => fit.place(vec![(0, reference)])?,
            None => fit.partition(0)?,
        }
        let is_unchecked = matches!(fit.extract(vec![0])?[0], Move::By(_));
        choose_signs(&mut fit.executor, &mut fit.centroids, &[is_unchecked])?;
        Ok(fit.centroids.values)
    }

    fn new(executor: E, settings: &'a Settings, n_clusters: usize) -> Self {
        let centroids = Centroids::none(n_clusters, executor.data_shape());
        Self { executor, centroids, summary: Summary::empty(n_clusters), settings, cut: Cut::NONE }
    }

    fn extract(&mut self, drifts: Vec<i32>) -> Result<Vec<Move>> {
        let Self { executor, centroids, summary, settings, cut } = self;
        extract(executor, settings, centroids, summary, (drifts, *cut))
    }

    /// Assigns and trims. If a moved centroid proves to have the wrong sign, it assigns again.
    fn assign(&mut self, moves: Vec<Move>) -> Result<()> {
        let Self { executor, centroids, settings, .. } = self;
        let unchecked: Vec<bool> = moves.iter().map(|moved| matches!(moved, Move::By(_))).collect();
        let assigned = executor.run(&Assign { centroids: centroids.values.clone(), moves })?;
        let negated = settle_signs(executor, centroids, &unchecked, &assigned.signs)?;
        if negated.contains(&true) {
            let moves = negated.iter().map(|&is| if is { Move::Replaced } else { Move::Still });
            return self.assign(moves.collect());
        }
        self.summary = assigned.summary;
        let n_trimmed = settings.n_trimmed(executor.data_shape().n_counted);
        if n_trimmed > 0 {
            self.cut = Cut::trimming(executor, n_trimmed)?;
            self.summary =
                executor.run(&Recount { n_clusters: centroids.count(), cut: self.cut })?;
        }
        Ok(())
    }
}

impl<'a, E: Executor> Run for Fit<'a, E> {
    type Method = Sample<'a>;

    fn iterate(&mut self) -> Result<()> {
        let drifts = drifts(&mut self.executor, &self.summary, self.cut)?;
        let moves = self.extract(drifts)?;
        self.assign(moves)
    }

    fn sharpen(&mut self) -> bool {
        self.centroids.sharpen();
        true
    }

    fn n_clusters(&self) -> usize {
        self.centroids.count()
    }

    fn n_counted(&self) -> usize {
        self.executor.data_shape().n_counted
    }

    fn partition(&mut self, seed: u64) -> Result<()> {
        let (n_counted, n_clusters) = (self.n_counted(), self.n_clusters());
        self.summary = self.executor.run(&Partition { seed, n_counted, n_clusters })?;
        Ok(())
    }

    fn place(&mut self, centroids: Vec<(usize, Vec<f64>)>) -> Result<()> {
        let mut moves = vec![Move::Still; self.n_clusters()];
        for (cluster, centroid) in centroids {
            self.centroids.replace(cluster, &centroid);
            moves[cluster] = Move::Replaced;
        }
        self.assign(moves)
    }

    fn centres(&self) -> Vec<Vec<f64>> {
        (0..self.n_clusters()).map(|cluster| self.centroids.get(cluster).to_vec()).collect()
    }

    fn score(&self) -> Score {
        let Summary { clusters, inertia, state } = &self.summary;
        Score {
            inertia: *inertia,
            state: *state,
            weights: clusters.iter().map(|cluster| cluster.weight).collect(),
        }
    }

    fn farthest(&mut self) -> Result<Option<Vec<f64>>> {
        let farthest = self.executor.run(&Farthest)?.0;
        Ok(farthest.map(|(_, series)| self.settings.centroid_from(&series)))
    }

    fn offer(&mut self, draw: Draw) -> Result<Draw> {
        self.executor.run(&Offer { draw, cut: self.cut })
    }

    fn with_subsets<T: Send>(
        &mut self,
        samples: &[Vec<Pick>],
        visit: impl Fn(usize, Sample<'a>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let ((shard, samples), settings) = (self.executor.at_hand(samples)?, self.settings);
        runtime::map(samples.iter().enumerate(), |(at, picks)| {
            visit(at, Sample::new(shard.subset(picks)?, settings))
        })
    }

    fn largest_subset(&self) -> usize {
        LARGEST_SUBSET / self.settings.width()
    }
}

/// Some series in this process, all of which count.
pub(crate) struct Sample<'a> {
    shard: Arc<Shard>,
    weights: Vec<f64>,
    settings: &'a Settings,
}

impl<'a> Sample<'a> {
    fn new(shard: Arc<Shard>, settings: &'a Settings) -> Self {
        let weights = shard.chunks.iter().flat_map(|chunk| &chunk.weights).copied().collect();
        Self { shard, weights, settings }
    }
}

impl Method for Sample<'_> {
    /// Time step by time step.
    type Centre = Vec<f64>;

    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn centre_at(&self, index: usize) -> Result<Vec<f64>> {
        Ok(self.settings.centroid_from(&self.shard.copy(0, &[index])?.samples))
    }

    fn costs(&self, centroids: &[Vec<f64>], limits: &[f64]) -> Result<Vec<f64>> {
        let (k, centres) = (centroids.len(), self.shard.centres(&centroids.concat())?);
        let (mut costs, chunk_size) =
            (memory::filled(limits.len() * k, f64::MAX)?, self.shard.chunks[0].weights.len());
        let chunks = self
            .shard
            .chunks
            .iter()
            .zip(limits.chunks(chunk_size))
            .zip(costs.chunks_mut(chunk_size * k));
        runtime::map(chunks, |((chunk, limits), costs)| {
            let write =
                |index: usize, centre: usize, distance| costs[index * k + centre] = distance;
            centres
                .meet(chunk, |centres, series| centres.within(series, |index| limits[index], write))
        })?;
        Ok(costs)
    }

    fn run(&self, n_clusters: usize) -> Result<impl Run<Method = Self>> {
        Ok(Fit::new(Local::new(&self.shard), self.settings, n_clusters))
    }

    fn variants(&self, centroid: &Vec<f64>) -> Vec<Vec<f64>> {
        let slid = slid(centroid, self.settings.channels, self.shard.options);
        slid.map(|samples| self.settings.centroid_from(&samples)).collect()
    }

    fn runs_side_by_side(&self, _: usize) -> bool {
        self.weights.len() * self.settings.width() < FILLS_THREADS
    }
}
