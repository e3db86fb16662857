//! Where the passes of a run are carried out: in this process, or on other machines. Each place
//! has its own cheapest way to the eigenvectors.

use std::sync::Arc;

use super::centroids::Centroids;
use super::lanczos::Lanczos;
use super::members::Gather;
use super::pass::{Pass, Shards, State};
use super::scatter::keeps_scatters;
use super::shard::{DataShape, Shard};
use super::trim::Cut;
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::sampling::Pick;
use crate::distance::sbd::nearest::Match;

pub(crate) trait Executor: Shards {
    /// The top eigenvector of `M` for each cluster that has a solver, as `(cluster, eigenvector)`.
    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>>;

    fn data_shape(&self) -> DataShape;

    /// A shard in this process that has the series of some disjoint samples, and the same samples by
    /// their ranks in that shard.
    fn at_hand(&mut self, samples: &[Vec<Pick>]) -> Result<(Arc<Shard>, Vec<Vec<Pick>>)>;
}

pub(crate) struct Extraction<'a> {
    /// Those of the last assignment.
    pub(super) centroids: &'a Centroids,
    /// For each cluster, what to subtract from its members' shifts.
    pub(super) drifts: Vec<i32>,
    pub(super) cut: Cut,
    pub(super) solvers: Vec<Option<Lanczos>>,
}

/// A run on series that are all in this process.
pub(super) struct Local<'a> {
    shard: &'a Arc<Shard>,
    state: State,
}

impl<'a> Local<'a> {
    pub fn new(shard: &'a Arc<Shard>) -> Self {
        Self { shard, state: State::new(shard, 0) }
    }

    pub fn into_matches(self) -> Vec<Vec<Match>> {
        self.state.chunks.into_iter().map(|chunk| chunk.matches).collect()
    }
}

impl Shards for Local<'_> {
    fn run<P: Pass>(&mut self, pass: &P) -> Result<P::Sum> {
        pass.run(self.shard, &mut self.state)
    }
}

impl Executor for Local<'_> {
    fn data_shape(&self) -> DataShape {
        self.shard.data_shape()
    }

    fn at_hand(&mut self, samples: &[Vec<Pick>]) -> Result<(Arc<Shard>, Vec<Vec<Pick>>)> {
        Ok((self.shard.clone(), samples.to_vec()))
    }

    /// Solves each cluster to the end in turn, which keeps its members in the cache.
    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>> {
        let Extraction { centroids, drifts, cut, solvers } = extraction;
        let keeps_scatters = keeps_scatters(self.data_shape(), centroids.count());
        self.run(&Gather { drifts, cut, keeps_scatters })?;
        let clusters = solvers.into_iter().zip(&mut self.state.operators).enumerate();
        let open =
            clusters.filter_map(|(cluster, (solver, operator))| Some((cluster, solver?, operator)));
        runtime::map(open, |(cluster, solver, operator)| {
            Ok((cluster, solver.solve(|vector| operator.times(self.shard, vector))?))
        })
    }
}
