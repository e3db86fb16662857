//! One run of k-Shape (the paper's Algorithm 3).

use super::assign::Assign;
use super::centroids::Centroids;
use super::executor::Executor;
use super::extract::extract;
use super::init::{Farthest, Partition, kmeans_plus_plus};
use super::recentre::drifts;
use super::settings::{Settings, Start};
use super::sign::{choose_signs, settle_signs};
use super::summary::{Recount, Summary};
use super::trim::Cut;
use crate::cluster::restarts::Convergence;
use crate::core::error::Result;
use crate::distance::sbd::nearest::Move;

/// A run: its centroids, and the summary of the assignment that the executor holds.
pub(crate) struct Fit<'a, E> {
    pub executor: E,
    pub centroids: Centroids,
    pub summary: Summary,
    settings: &'a Settings,
    cut: Cut,
}

impl<'a, E: Executor> Fit<'a, E> {
    /// Ends on an assignment, so that labels, distances and shifts belong to the centroids.
    pub fn run(
        executor: E,
        settings: &'a Settings,
        seed: u64,
        convergence: &mut Convergence,
    ) -> Result<Self> {
        let mut fit = Self::new(executor, settings);
        let inertia = fit.start(seed)?;
        convergence.start(fit.summary.state, inertia);
        while convergence.goes_on() {
            let drifts = drifts(&mut fit.executor, &fit.summary, fit.cut)?;
            let moves = fit.extract(drifts)?;
            fit.assign(moves)?;
            fit.reseed()?;
            convergence.record(fit.summary.state, fit.summary.inertia);
        }
        Ok(fit)
    }

    /// One extraction of one cluster.
    pub(super) fn extract_once(executor: E, settings: &'a Settings) -> Result<Vec<f64>> {
        let mut fit = Self::new(executor, settings);
        match &settings.start {
            Start::Centroids(reference) if reference.iter().any(|&x| x != 0.0) => {
                fit.centroids.replace(0, reference);
                fit.assign(vec![Move::Replaced])?;
            }
            _ => fit.partition(0)?,
        }
        let is_unchecked = matches!(fit.extract(vec![0])?[0], Move::By(_));
        choose_signs(&mut fit.executor, &mut fit.centroids, &[is_unchecked])?;
        Ok(fit.centroids.values)
    }

    fn new(executor: E, settings: &'a Settings) -> Self {
        let centroids = Centroids::none(settings.n_clusters, settings.data_shape);
        let summary = Summary::empty(settings.n_clusters);
        Self { executor, centroids, summary, settings, cut: Cut::NONE }
    }

    /// Returns the inertia, if the start has centroids.
    fn start(&mut self, seed: u64) -> Result<Option<f64>> {
        match &self.settings.start {
            Start::Random => return self.partition(seed).map(|()| None),
            Start::Centroids(centroids) => self.centroids.values.clone_from(centroids),
            Start::KMeansPlusPlus => {
                let centres = kmeans_plus_plus(&mut self.executor, seed, self.centroids.count())?;
                for (cluster, centre) in centres.iter().enumerate() {
                    self.centroids.replace(cluster, &self.settings.centroid_from(centre)?);
                }
            }
        }
        self.assign(vec![Move::Replaced; self.centroids.count()])?;
        self.reseed()?;
        Ok(Some(self.summary.inertia))
    }

    fn partition(&mut self, seed: u64) -> Result<()> {
        let (n_counted, n_clusters) = (self.settings.data_shape.n_counted, self.centroids.count());
        self.summary = self.executor.run(&Partition { seed, n_counted, n_clusters })?;
        Ok(())
    }

    fn extract(&mut self, drifts: Vec<i32>) -> Result<Vec<Move>> {
        let Self { executor, centroids, summary, settings, cut } = self;
        extract(executor, settings, centroids, summary, (drifts, *cut))
    }

    /// Assigns and trims. If a moved centroid proves to have the wrong sign, it assigns again.
    fn assign(&mut self, moves: Vec<Move>) -> Result<()> {
        let Self { executor, centroids, settings, .. } = self;
        let unchecked: Vec<bool> = moves.iter().map(|moved| matches!(moved, Move::By(_))).collect();
        let leads = moves.iter().zip(&centroids.sign_leads);
        let renewed = leads.map(|(moved, &lead)| f64::from(moved.size()) > lead).collect();
        let assigned =
            executor.run(&Assign { centroids: centroids.values.clone(), moves, renewed })?;
        let negated = settle_signs(executor, centroids, &unchecked, &assigned.signs)?;
        if negated.contains(&true) {
            let moves = negated.iter().map(|&is| if is { Move::Replaced } else { Move::Still });
            return self.assign(moves.collect());
        }
        self.summary = assigned.summary;
        if settings.n_trimmed > 0 {
            self.cut = Cut::trimming(executor, settings.n_trimmed)?;
            self.summary =
                executor.run(&Recount { n_clusters: centroids.count(), cut: self.cut })?;
        }
        Ok(())
    }

    /// Makes the farthest series the centroid of an empty cluster, until none is empty or every
    /// distance is 0. That series stays in it, so no cluster needs this twice.
    fn reseed(&mut self) -> Result<()> {
        for _ in 0..self.centroids.count() {
            let mut clusters = self.summary.clusters.iter();
            let Some(empty) = clusters.position(|cluster| cluster.weight == 0.0) else { break };
            let Some(farthest) = self.executor.run(&Farthest)?.into_series() else { break };
            self.centroids.replace(empty, &self.settings.centroid_from(&farthest)?);
            let mut moves = vec![Move::Still; self.centroids.count()];
            moves[empty] = Move::Replaced;
            self.assign(moves)?;
        }
        Ok(())
    }
}
