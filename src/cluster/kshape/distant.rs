//! The executor for shards on other machines, where each pass costs a round trip.

use super::assign::Assign;
use super::executor::{Executor, Extraction};
use super::lanczos::Lanczos;
use super::members::{Gather, Multiply, Scatters};
use super::pass::{Pass, Shards};
use super::shard::DataShape;
use crate::core::error::Result;
use crate::core::runtime;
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
    passes_remembered: usize,
}

impl<T: Transport> Distant<T> {
    pub fn new(mut transport: T, data_shape: DataShape) -> Result<Self> {
        transport.reset()?;
        Ok(Self { transport, data_shape, passes_remembered: 0 })
    }

    /// Whether series are so short, and clusters so large, that sending the scatter matrices is
    /// cheaper than a pass for each product.
    fn sends_scatters(&self, n_clusters: usize) -> bool {
        let width = self.data_shape.width();
        width <= 256 && self.data_shape.n_counted >= 4 * n_clusters * width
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

impl<T: Transport> Executor for Distant<T> {
    fn eigenvectors(&mut self, extraction: Extraction) -> Result<Vec<(usize, Vec<f64>)>> {
        let Extraction { centroids, drifts, cut, solvers } = extraction;
        let k = centroids.count();
        if self.passes_remembered >= MOST_PASSES_REMEMBERED {
            self.transport.reset()?;
            self.passes_remembered = 0;
            let (moves, renewed) = (vec![Move::Replaced; k], vec![true; k]);
            self.run(&Assign { centroids: centroids.values.clone(), moves, renewed })?;
        }
        let open = solvers
            .into_iter()
            .enumerate()
            .filter_map(|(cluster, solver)| Some((cluster, solver?)));
        if !self.sends_scatters(k) {
            self.run(&Gather { drifts, cut, scatters: Scatters::None })?;
            return self.solve_together(open.collect(), k);
        }
        let scatters = self.run(&Gather { drifts, cut, scatters: Scatters::All })?;
        runtime::map(open, |(cluster, solver)| {
            Ok((cluster, solver.solve(|vector| Ok(scatters[cluster].times(vector)))?))
        })
    }
}
