//! Where the passes of a run are carried out: in this process, or on other machines. Each place
//! has its own cheapest way to the eigenvectors.

use super::centroids::Centroids;
use super::costs::COLD_PRODUCTS;
use super::lanczos::Lanczos;
use super::members::{Gather, Scatters};
use super::pass::{Pass, Shards, State};
use super::shard::Shard;
use super::trim::Cut;
use crate::core::error::Result;
use crate::core::runtime;
use crate::distance::sbd::nearest::Match;

pub(crate) trait Executor: Shards {
    /// The top eigenvector of `M` for each cluster that has a solver, as `(cluster, eigenvector)`.
    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>>;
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
    shard: &'a Shard,
    state: State,
}

impl<'a> Local<'a> {
    pub fn new(shard: &'a Shard) -> Self {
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
    /// Solves each cluster to the end in turn, which keeps its members in the cache.
    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>> {
        let Extraction { centroids, drifts, cut, solvers } = extraction;
        self.run(&Gather { drifts, cut, scatters: Scatters::WhereCheaper })?;
        let clusters = solvers.into_iter().zip(&mut self.state.operators).enumerate();
        let open =
            clusters.filter_map(|(cluster, (solver, operator))| Some((cluster, solver?, operator)));
        runtime::map(open, |(cluster, solver, operator)| {
            let mut taken = if centroids.exists(cluster) { 0 } else { COLD_PRODUCTS };
            let times = |vector: &[f64]| {
                taken += 1;
                operator.keep_scatter_if_slow(self.shard, taken)?;
                operator.times(self.shard, vector)
            };
            Ok((cluster, solver.solve(times)?))
        })
    }
}
