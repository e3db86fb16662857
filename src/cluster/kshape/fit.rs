//! One run of k-Shape.

use super::assign::Assign;
use super::job::{Job, Start};
use super::shard::Blocks;
use super::start::{Farthest, Partition, kmeans_plus_plus};
use super::tally::{Cut, Recount, Tally, drifts};
use crate::cluster::restarts::Convergence;
use crate::core::error::Result;
use crate::distance::sbd::nearest::UNBOUNDED;

/// A run: its centroids, and the sums of the assignment that the blocks hold.
pub(crate) struct Fit<'a, B> {
    pub blocks: B,
    /// z-normalised, time step by time step; zeros for a cluster that has none yet.
    pub centroids: Vec<f64>,
    pub tally: Tally,
    pub(super) job: &'a Job,
    pub(super) cut: Cut,
    /// The hash of the rows that each centroid was extracted from.
    pub(super) refined_from: Vec<Option<u64>>,
    /// By how much each centroid's sign is known to beat the other, in mean SBD.
    pub(super) sign_leads: Vec<f64>,
}

impl<'a, B: Blocks + Sync> Fit<'a, B> {
    /// Ends on an assignment, so that labels, distances and shifts belong to the centroids.
    pub fn run(blocks: B, job: &'a Job, seed: u64, convergence: &mut Convergence) -> Result<Self> {
        let mut fit = Self::new(blocks, job);
        let inertia = fit.start(seed)?;
        convergence.start(fit.tally.state, inertia);
        while convergence.goes_on() {
            if fit.blocks.forget()? {
                fit.assign(vec![UNBOUNDED; job.n_clusters])?;
            }
            let drifts = drifts(&mut fit.blocks, &fit.tally, fit.cut)?;
            let moves = fit.refine(drifts)?;
            fit.assign(moves)?;
            fit.reseed()?;
            convergence.record(fit.tally.state, fit.tally.inertia);
        }
        Ok(fit)
    }

    /// One refinement of one cluster.
    pub(super) fn extract(blocks: B, job: &'a Job) -> Result<Vec<f64>> {
        let mut fit = Self::new(blocks, job);
        match &job.start {
            Start::Centroids(reference) if reference.iter().any(|&x| x != 0.0) => {
                fit.centroids.clone_from(reference);
                fit.assign(vec![UNBOUNDED])?;
            }
            _ => fit.partition(0)?,
        }
        if is_continued(fit.refine(vec![0])?[0]) {
            let checks = fit.check_signs(&[true])?;
            fit.settle_signs(&[true], &checks)?;
        }
        Ok(fit.centroids)
    }

    fn new(blocks: B, job: &'a Job) -> Self {
        let k = job.n_clusters;
        let (centroids, refined_from) = (vec![0.0; k * job.width()], vec![None; k]);
        let (tally, sign_leads) = (Tally::empty(k), vec![0.0; k]);
        Self { blocks, centroids, tally, job, cut: Cut::NONE, refined_from, sign_leads }
    }

    /// Returns the inertia, if the start has centroids.
    fn start(&mut self, seed: u64) -> Result<Option<f64>> {
        match &self.job.start {
            Start::Random => return self.partition(seed).map(|()| None),
            Start::Centroids(centroids) => self.centroids.clone_from(centroids),
            Start::KMeansPlusPlus => {
                let centres = kmeans_plus_plus(&mut self.blocks, seed, self.job.n_clusters)?;
                for (cluster, centre) in centres.iter().enumerate() {
                    self.replace(cluster, centre)?;
                }
            }
        }
        self.assign(vec![UNBOUNDED; self.job.n_clusters])?;
        self.reseed()?;
        Ok(Some(self.tally.inertia))
    }

    fn partition(&mut self, seed: u64) -> Result<()> {
        let (n_counted, n_clusters) = (self.job.census.n_counted, self.job.n_clusters);
        self.tally = self.blocks.run(&Partition { seed, n_counted, n_clusters })?;
        Ok(())
    }

    /// Assigns and trims. If a moved centroid proves to have the wrong sign, it assigns again.
    fn assign(&mut self, moves: Vec<f32>) -> Result<()> {
        let unchecked: Vec<bool> = moves.iter().copied().map(is_continued).collect();
        let leads = moves.iter().zip(&self.sign_leads);
        let renewed = leads.map(|(&moved, &lead)| f64::from(moved) > lead).collect();
        let centroids = self.centroids.clone();
        let assigned = self.blocks.run(&Assign { centroids, moves, renewed })?;
        let negated = self.settle_signs(&unchecked, &assigned.signs)?;
        if negated.contains(&true) {
            return self
                .assign(negated.iter().map(|&is| if is { UNBOUNDED } else { 0.0 }).collect());
        }
        self.tally = assigned.tally;
        if self.job.n_trimmed > 0 {
            self.cut = Cut::trimming(&mut self.blocks, self.job.n_trimmed)?;
            self.tally =
                self.blocks.run(&Recount { n_clusters: self.job.n_clusters, cut: self.cut })?;
        }
        Ok(())
    }

    /// Makes the farthest series the centroid of an empty cluster, until none is empty or every
    /// distance is 0. That series stays in it, so no cluster needs this twice.
    fn reseed(&mut self) -> Result<()> {
        for _ in 0..self.job.n_clusters {
            let Some(empty) = self.tally.clusters.iter().position(|tally| tally.weight == 0.0)
            else {
                break;
            };
            let Some(farthest) = self.blocks.run(&Farthest)?.into_series() else { break };
            self.replace(empty, &farthest)?;
            let mut moves = vec![0.0; self.job.n_clusters];
            moves[empty] = UNBOUNDED;
            self.assign(moves)?;
        }
        Ok(())
    }

    fn replace(&mut self, cluster: usize, series: &[f64]) -> Result<()> {
        let centroid = self.job.centroid_from(series)?;
        self.centroid(cluster).copy_from_slice(&centroid);
        self.refined_from[cluster] = None;
        Ok(())
    }

    pub(super) fn centroid(&mut self, cluster: usize) -> &mut [f64] {
        &mut self.centroids[cluster * self.job.width()..][..self.job.width()]
    }
}

/// Whether a centroid has moved on from an older one, whose sign it has taken on trust.
fn is_continued(moved: f32) -> bool {
    0.0 < moved && moved < UNBOUNDED
}
