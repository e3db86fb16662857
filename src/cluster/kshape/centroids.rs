//! The centroids of a run, and what it remembers of how they came about.

use super::lanczos::unit;
use super::shard::DataShape;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::distance::sbd::nearest::Move;

pub(crate) struct Centroids {
    /// End to end, each time step by time step; zeros for a cluster that has none yet.
    pub values: Vec<f64>,
    pub(super) channels: usize,
    width: usize,
    /// A hash of the members and shifts that each was extracted from.
    pub(super) extracted_from: Vec<Option<u64>>,
    /// By how much each one's sign is known to beat the other, in mean SBD.
    pub(super) sign_leads: Vec<f64>,
}

impl Centroids {
    pub(super) fn none(n_clusters: usize, data_shape: DataShape) -> Self {
        Self {
            values: vec![0.0; n_clusters * data_shape.width()],
            channels: data_shape.channels,
            width: data_shape.width(),
            extracted_from: vec![None; n_clusters],
            sign_leads: vec![0.0; n_clusters],
        }
    }

    pub(super) fn count(&self) -> usize {
        self.sign_leads.len()
    }

    pub(super) fn get(&self, cluster: usize) -> &[f64] {
        &self.values[cluster * self.width..][..self.width]
    }

    pub(super) fn get_mut(&mut self, cluster: usize) -> &mut [f64] {
        &mut self.values[cluster * self.width..][..self.width]
    }

    pub(super) fn exists(&self, cluster: usize) -> bool {
        self.get(cluster).iter().any(|&x| x != 0.0)
    }

    pub(super) fn replace(&mut self, cluster: usize, centroid: &[f64]) {
        self.get_mut(cluster).copy_from_slice(centroid);
        self.extracted_from[cluster] = None;
    }

    /// Replaces a centroid by `next` or its negation, whichever is nearer to it.
    pub(super) fn move_to(&mut self, cluster: usize, next: Vec<f64>) -> Move {
        let (existed, centroid) = (self.exists(cluster), self.get_mut(cluster));
        let before = unit(centroid.to_vec());
        centroid.copy_from_slice(&next);
        if !existed {
            return Move::Replaced;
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
        // Rounded up, since the upper bounds add it in `f32`.
        Move::By(squares.sqrt() as f32 + 4.0 * f32::EPSILON)
    }
}

pub(super) fn negate(centroid: &mut [f64]) {
    // Subtracting keeps an idle channel at 0.0 rather than -0.0.
    centroid.iter_mut().for_each(|x| *x = 0.0 - *x);
}
