//! The spectral embedding: a point for each node, near those of the nodes that a walk reaches.

use ndarray::Array2;

use super::edges::Graph;
use super::eigen::{Eigenpairs, leading};
use super::walk::Walk;
use crate::core::error::Result;

/// More eigenvectors than clusters are used, since the gap after the k-th is seldom clear.
const EXTRA_VECTORS: usize = 8;

/// Eigenvectors cost the cube of their number. Past this many, a random projection stands in.
const MOST_VECTORS: usize = 128;

/// The projection's walk stops when this share of k directions is left, which is what the weights
/// of the eigenvectors leave of evenly spaced eigenvalues.
const SURVIVING_SHARE: f64 = 0.6;
const MOST_STEPS: usize = 200;

/// A row of length 1 for each node, or of zeros for a node without edges.
pub(crate) fn embed(graph: &Graph, n_clusters: usize, seed: u64) -> Result<Array2<f64>> {
    let walk = Walk::new(graph)?;
    let mut points = match n_clusters + EXTRA_VECTORS <= MOST_VECTORS {
        true => weighted_eigenvectors(&walk, n_clusters, seed)?,
        false => projected_walk(&walk, n_clusters, seed)?,
    };
    for (node, mut row) in points.rows_mut().into_iter().enumerate() {
        let length = row.dot(&row).sqrt();
        row *= if graph.edges(node).is_empty() || length == 0.0 { 0.0 } else { length.recip() };
    }
    Ok(points)
}

/// Each eigenvector has faded as it would in a walk just long enough for the k-th to start fading.
fn weighted_eigenvectors(walk: &Walk, n_clusters: usize, seed: u64) -> Result<Array2<f64>> {
    let Eigenpairs { values, vectors } = leading(walk, n_clusters + EXTRA_VECTORS, seed)?;
    let steps = 0.5 / (1.0 - values[n_clusters - 1]).max(f64::EPSILON);
    Ok(vectors * values.mapv(|value| value.clamp(0.0, 1.0).powf(steps)))
}

/// Random vectors after such a walk. Their rows are about as far apart as the eigenvectors' are.
fn projected_walk(walk: &Walk, n_clusters: usize, seed: u64) -> Result<Array2<f64>> {
    let mut block = walk.random_block(MOST_VECTORS, seed)?;
    for _ in 0..MOST_STEPS {
        // Staying put half of the time makes the negative eigenvalues fade too.
        block = (walk.times(&block)? + block) * 0.5;
        let surviving = block.fold(0.0, |sum, x| sum + x * x) / MOST_VECTORS as f64;
        if surviving <= SURVIVING_SHARE * n_clusters as f64 {
            break;
        }
    }
    Ok(block)
}
