//! The executor for shards on other machines, where each pass costs a round trip.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assign::Assign;
use super::executor::{Executor, Extraction};
use super::lanczos::Lanczos;
use super::members::{Gather, Multiply};
use super::pass::{Pass, Shards, State};
use super::scatter::keeps_scatters;
use super::shard::{Copies, DataShape, Shard};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::sampling::Pick;
use crate::distance::sbd::Sbd;
use crate::distance::sbd::nearest::Move;

/// A lost shard is recovered by running its passes again, so a scheduler remembers them all. After
/// this many, the shards start afresh from the centroids.
const MOST_PASSES_REMEMBERED: usize = 100;

/// Carries passes to the shards.
pub(crate) trait Transport: Shards {
    /// Drops the state of the run from every shard.
    fn reset(&mut self) -> Result<()>;
}

pub(crate) struct Distant<T> {
    transport: T,
    data_shape: DataShape,
    metric: Sbd,
    passes_remembered: usize,
}

impl<T: Transport> Distant<T> {
    pub fn new(mut transport: T, data_shape: DataShape, metric: Sbd) -> Result<Self> {
        transport.reset()?;
        Ok(Self { transport, data_shape, metric, passes_remembered: 0 })
    }

    /// Lets each pass serve all the clusters.
    fn solve_together(
        &mut self,
        mut open: Vec<(usize, Lanczos)>,
        n_clusters: usize,
    ) -> Result<Vec<(usize, Vec<f64>)>> {
        let mut solved = Vec::new();
        while !open.is_empty() {
            let mut vectors = vec![Vec::new(); n_clusters];
            open.iter().for_each(|(cluster, solver)| vectors[*cluster] = solver.vector().to_vec());
            let mut products = self.run(&Multiply(vectors))?;
            open.retain_mut(|(cluster, solver)| {
                let answer = solver.absorb(std::mem::take(&mut products[*cluster]));
                answer.map(|eigenvector| solved.push((*cluster, eigenvector))).is_none()
            });
        }
        Ok(solved)
    }
}

impl<T: Transport> Shards for Distant<T> {
    fn run<P: Pass>(&mut self, pass: &P) -> Result<P::Sum> {
        self.passes_remembered += 1;
        self.transport.run(pass)
    }
}

/// Copies the series of some ranks, which come in rising order.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fetch(Vec<usize>);

impl Pass for Fetch {
    const NAME: &str = "fetch";
    type Sum = Copies;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Copies> {
        shard.copy(state.first_rank(), &self.0)
    }
}

impl<T: Transport> Executor for Distant<T> {
    fn data_shape(&self) -> DataShape {
        self.data_shape
    }

    fn at_hand(&mut self, samples: &[Vec<Pick>]) -> Result<(Arc<Shard>, Vec<Vec<Pick>>)> {
        let mut all = samples.concat();
        all.sort_unstable_by_key(|pick| pick.index);
        let ranks: Vec<usize> = all.iter().map(|pick| pick.index).collect();
        let copies = self.run(&Fetch(ranks.clone()))?;
        let renumbered =
            |pick: &Pick| Pick { index: ranks.partition_point(|&rank| rank < pick.index), ..*pick };
        let samples = samples.iter().map(|picks| picks.iter().map(renumbered).collect()).collect();
        Ok((Arc::new(Shard::of_copies(copies, &all, &self.metric, self.data_shape)?), samples))
    }

    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>> {
        let Extraction { centroids, drifts, cut, solvers } = extraction;
        let k = centroids.count();
        if self.passes_remembered >= MOST_PASSES_REMEMBERED {
            self.transport.reset()?;
            self.passes_remembered = 0;
            self.run(&Assign {
                centroids: centroids.values.clone(),
                moves: vec![Move::Replaced; k],
            })?;
        }
        let open = solvers
            .into_iter()
            .enumerate()
            .filter_map(|(cluster, solver)| Some((cluster, solver?)));
        let keeps_scatters = keeps_scatters(self.data_shape, k);
        let scatters = self.run(&Gather { drifts, cut, keeps_scatters })?;
        if !keeps_scatters {
            return self.solve_together(open.collect(), k);
        }
        runtime::map(open, |(cluster, solver)| {
            Ok((cluster, solver.solve(|vector| Ok(scatters[cluster].times(vector)))?))
        })
    }
}
