//! Shape extraction: the new centroid of each cluster whose rows have changed.

use super::costs::COLD_PRODUCTS;
use super::fit::Fit;
use super::lanczos::{Lanczos, unit};
use super::products::Multiply;
use super::rows::{Gather, Scatters};
use super::shard::Blocks;
use super::sign::negate;
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::series::transpose;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::distance::sbd::nearest::UNBOUNDED;

/// The share of noise in the eigensolver's start, which keeps it from being orthogonal to the answer.
const JITTER: f64 = 1e-3;

/// A channel with less of an eigenvector's energy holds nothing but the solver's error.
const NOISE_ENERGY: f64 = 1e-13;

impl<B: Blocks + Sync> Fit<'_, B> {
    /// Replaces the centroids, and returns how far each has moved.
    pub(super) fn refine(&mut self, drifts: Vec<i32>) -> Result<Vec<f32>> {
        let job = self.job;
        let eigenvectors = self.eigenvectors(drifts)?;
        let mut moves = vec![0.0; job.n_clusters];
        for (cluster, eigenvector) in eigenvectors {
            if let Some(centroid) = job.normalized(self.without_noise(eigenvector)) {
                moves[cluster] = move_on(self.centroid(cluster), centroid);
            }
        }
        // A first centroid has no sign to continue, and an assignment to the wrong one is wasted.
        let are_first: Vec<bool> = moves.iter().map(|&moved| moved == UNBOUNDED).collect();
        if are_first.contains(&true) {
            let checks = self.check_signs(&are_first)?;
            self.settle_signs(&are_first, &checks)?;
        }
        Ok(moves)
    }

    /// The top eigenvector of `M` for each cluster whose rows have changed.
    fn eigenvectors(&mut self, drifts: Vec<i32>) -> Result<Vec<(usize, Vec<f64>)>> {
        let job = self.job;
        let wanted = match self.blocks.at_hand() {
            Some(_) => Scatters::WhereCheaper,
            None if job.sends_scatters() => Scatters::All,
            None => Scatters::None,
        };
        let scatters = self.blocks.run(&Gather { drifts, cut: self.cut, scatters: wanted })?;
        let clusters = self.tally.clusters.iter().zip(&mut self.refined_from);
        let changed: Vec<bool> = clusters
            .map(|(tally, from)| from.replace(tally.rows) != Some(tally.rows) && tally.weight > 0.0)
            .collect();
        let chosen = (0..job.n_clusters).filter(|&cluster| changed[cluster]);
        let (centroids, tally) = (&self.centroids, &self.tally);
        let solver = |cluster: usize| {
            let mut start = vec![0.0; job.width()];
            transpose(
                &centroids[cluster * job.width()..][..job.width()],
                job.census.channels,
                &mut start,
            );
            let mut start = unit(start);
            vectorized!(simd => add_scaled(simd, &mut start, JITTER, &job.noise));
            Lanczos::new(start, tally.clusters[cluster].weight)
        };
        if wanted == Scatters::All {
            return runtime::map(chosen, |c| {
                Ok((c, solver(c).solve(|v| Ok(scatters[c].times(v)))?))
            });
        }
        match self.blocks.at_hand() {
            // One cluster after another keeps its rows in the cache from product to product.
            Some((shard, state)) => {
                let clusters = state.clusters.iter_mut().enumerate().filter(|&(c, _)| changed[c]);
                runtime::map(clusters, |(c, rows)| {
                    let is_first =
                        centroids[c * job.width()..][..job.width()].iter().all(|&x| x == 0.0);
                    let mut taken = if is_first { COLD_PRODUCTS } else { 0 };
                    let times = |v: &[f64]| {
                        taken += 1;
                        rows.keep_scatter_if_slow(shard, taken)?;
                        rows.times(shard, v)
                    };
                    Ok((c, solver(c).solve(times)?))
                })
            }
            None => solve_together(
                &mut self.blocks,
                chosen.map(|c| (c, solver(c))).collect(),
                job.n_clusters,
            ),
        }
    }

    fn without_noise(&self, eigenvector: Vec<f64>) -> Vec<f64> {
        let mut eigenvector = unit(eigenvector);
        for channel in eigenvector.chunks_mut(self.job.census.frame) {
            if vectorized!(simd => dot(simd, channel, channel)) < NOISE_ENERGY {
                channel.fill(0.0);
            }
        }
        eigenvector
    }
}

/// Lets each pass over distant blocks serve all the clusters.
fn solve_together(
    blocks: &mut impl Blocks,
    mut open: Vec<(usize, Lanczos)>,
    n_clusters: usize,
) -> Result<Vec<(usize, Vec<f64>)>> {
    let mut solved = Vec::new();
    while !open.is_empty() {
        let mut vectors = vec![Vec::new(); n_clusters];
        open.iter().for_each(|(cluster, solver)| vectors[*cluster] = solver.vector().to_vec());
        let mut products = blocks.run(&Multiply(vectors))?;
        open.retain_mut(|(cluster, solver)| {
            let answer = solver.absorb(std::mem::take(&mut products[*cluster]));
            answer.map(|eigenvector| solved.push((*cluster, eigenvector))).is_none()
        });
    }
    Ok(solved)
}

/// Replaces a centroid by the nearer sign of the next. Returns the distance between the two as unit
/// vectors, rounded up for sums in `f32`, or [`UNBOUNDED`] if there was no centroid before.
fn move_on(centroid: &mut [f64], next: Vec<f64>) -> f32 {
    let before = unit(centroid.to_vec());
    centroid.copy_from_slice(&next);
    if before.iter().all(|&x| x == 0.0) {
        return UNBOUNDED;
    }
    let mut change = unit(next);
    let squares = vectorized!(simd => {
        let sign = 1f64.copysign(dot(simd, &before, &change));
        if sign < 0.0 {
            negate(centroid);
        }
        add_scaled(simd, &mut change, -sign, &before);
        dot(simd, &change, &change)
    });
    squares.sqrt() as f32 + 4.0 * f32::EPSILON
}
