//! Shape extraction (the paper's Algorithm 2): the centroid of each cluster, from its members.

use super::centroids::Centroids;
use super::executor::{Executor, Extraction};
use super::lanczos::{Lanczos, unit};
use super::settings::Settings;
use super::sign::choose_signs;
use super::summary::Summary;
use super::trim::Cut;
use crate::core::error::Result;
use crate::core::series::transpose;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::distance::sbd::nearest::Move;

/// The share of noise in the eigensolver's start, which keeps it from being orthogonal to the answer.
const JITTER: f64 = 1e-3;

/// A channel with less of an eigenvector's energy holds nothing but the solver's error.
const NOISE_ENERGY: f64 = 1e-13;

/// Replaces the centroids, and returns how each has moved. `drifts` are subtracted from the
/// members' shifts, and `cut` says who is trimmed.
pub(super) fn extract(
    executor: &mut impl Executor,
    settings: &Settings,
    centroids: &mut Centroids,
    summary: &Summary,
    (drifts, cut): (Vec<i32>, Cut),
) -> Result<Vec<Move>> {
    // 1. A cluster with the same members at the same shifts keeps its centroid.
    let was_extracted: Vec<bool> = centroids.extracted_from.iter().map(Option::is_some).collect();
    let mut solvers = Vec::new();
    for (cluster, members) in summary.clusters.iter().enumerate() {
        let before = centroids.extracted_from[cluster].replace(members.members_hash);
        let has_changed = before != Some(members.members_hash) && members.weight > 0.0;
        solvers.push(has_changed.then(|| {
            Lanczos::new(
                start(settings, centroids.get(cluster)),
                members.weight,
                centroids.tolerance,
            )
        }));
    }

    // 2. Shift each member onto its centroid and z-normalise it again: these are the rows of X.
    // 3. Take the top eigenvector of M = Qᵀ XᵀX Q, where Q subtracts the mean.
    let eigenvectors = executor.eigenvectors(Extraction { centroids, drifts, cut, solvers })?;

    // 4. Scale it to deviation 1.
    let mut moves = vec![Move::Still; centroids.count()];
    for (cluster, eigenvector) in eigenvectors {
        if let Some(centroid) = settings.normalized(without_noise(settings, eigenvector)) {
            moves[cluster] = centroids.move_to(cluster, centroid, was_extracted[cluster]);
        }
    }

    // 5. Choose its sign. One that continues an older centroid has taken that one's sign for now,
    //    and the next assignment checks it.
    let are_first: Vec<bool> = moves.iter().map(|&moved| moved == Move::Replaced).collect();
    choose_signs(executor, centroids, &are_first)?;
    Ok(moves)
}

/// Where the eigensolver starts: at the old centroid.
fn start(settings: &Settings, centroid: &[f64]) -> Vec<f64> {
    let mut start = vec![0.0; centroid.len()];
    transpose(centroid, settings.channels, &mut start);
    let mut start = unit(start);
    vectorized!(simd => add_scaled(simd, &mut start, JITTER, &settings.noise));
    start
}

fn without_noise(settings: &Settings, eigenvector: Vec<f64>) -> Vec<f64> {
    let mut eigenvector = unit(eigenvector);
    for channel in eigenvector.chunks_mut(settings.centroid_length) {
        if vectorized!(simd => dot(simd, channel, channel)) < NOISE_ENERGY {
            channel.fill(0.0);
        }
    }
    eigenvector
}
