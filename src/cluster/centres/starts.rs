//! Where a restart begins.

use super::method::Method;
use crate::core::error::Result;
use crate::core::random::{purpose, random_words};

/// How each restart picks its first centres.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// A random partition. Every fourth seed also tries k-means++, and keeps that if it is clearly
    /// better.
    Auto,
    /// A random partition.
    Random,
    /// Greedy k-means++ (Arthur and Vassilvitskii, SODA 2007).
    KMeansPlusPlus,
}

impl Start {
    pub(super) fn tries_both(self, seed: u64) -> bool {
        self == Self::Auto && seed % 4 == 3
    }
}

/// Greedy k-means++ with its usual number of trials.
pub(super) fn far_apart<M: Method>(
    method: &M,
    n_clusters: usize,
    seed: u64,
) -> Result<Vec<M::Centre>> {
    kmeans_plus_plus(method, n_clusters, 2 + (n_clusters as f64).ln() as usize, seed)
}

/// The first centre is a series drawn by weight. Each later one is, of `n_trials` series drawn by
/// weight times cost², the one that lowers the inertia most. Once every cost is 0, the first repeats.
pub(super) fn kmeans_plus_plus<M: Method>(
    method: &M,
    n_clusters: usize,
    n_trials: usize,
    seed: u64,
) -> Result<Vec<M::Centre>> {
    let weights = method.weights();
    let mut words = random_words(seed, purpose::FIRST_DRAW, 0);
    let mut centres = Vec::with_capacity(n_clusters);
    let (mut odds, mut costs) = (weights.to_vec(), vec![f64::MAX; weights.len()]);
    while centres.len() < n_clusters {
        let count = if centres.is_empty() { 1 } else { n_trials };
        let drawn = by_odds(&odds, words.by_ref().take(count));
        let mut trials = drawn.map(|index| method.centre_at(index)).collect::<Result<Vec<_>>>()?;
        let table = method.costs(&trials, &costs)?;
        let with = |trial: usize| {
            table.chunks(count).zip(&costs).map(move |(row, &cost)| cost.min(row[trial]))
        };
        let inertias = (0..count)
            .map(|trial| with(trial).zip(weights).map(|(cost, weight)| cost * weight).sum());
        let best = first_least(&inertias.collect::<Vec<f64>>());
        costs = with(best).collect();
        centres.push(trials.swap_remove(best));

        let greatest = costs.iter().copied().fold(0.0, f64::max);
        if greatest == 0.0 {
            centres.resize(n_clusters, centres[0].clone());
        }
        odds = weights
            .iter()
            .zip(&costs)
            .map(|(weight, cost)| weight * (cost / greatest).powi(2))
            .collect();
    }
    Ok(centres)
}

/// An index for each random word, with these odds.
fn by_odds(odds: &[f64], words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    let add = |total: &mut f64, odds: &f64| {
        *total += odds;
        Some(*total)
    };
    let totals: Vec<f64> = odds.iter().scan(0.0, add).collect();
    words.map(move |word| {
        let last = totals.len() - 1;
        let point = word as f64 / u64::MAX as f64 * totals[last];
        totals[..last].partition_point(|&total| total <= point)
    })
}

/// The index of the least sum, the first of those that differ by rounding.
pub(super) fn first_least(sums: &[f64]) -> usize {
    let least = sums.iter().copied().fold(f64::INFINITY, f64::min);
    sums.iter().position(|&sum| sum <= least * (1.0 + 1e-12)).unwrap_or(0)
}
