//! The centroids of a run, and what it remembers of how they came about.

use super::lanczos::{EXACT, unit};
use super::shard::DataShape;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::distance::sbd::nearest::Move;

/// The eigensolver's residual while a fit is still searching. On six UCR sets it took no more
/// iterations than 1e-8 did, and 3e-2 saved no more time.
const ROUGH: f64 = 1e-2;

/// A centroid creeps the same way for many iterations, so a search takes it this much further than
/// each step goes. On the same sets that saved a quarter of the iterations.
const OVERSHOOT: f64 = 0.8;

/// A step is small if the centroid keeps this correlation with what it was.
const SMALL_STEP: f64 = 0.9;

pub(crate) struct Centroids {
    /// End to end, each time step by time step; zeros for a cluster that has none yet.
    pub values: Vec<f64>,
    pub(super) channels: usize,
    width: usize,
    /// The residual to which they are extracted.
    pub(super) tolerance: f64,
    /// A hash of the members and shifts that each was extracted from.
    pub(super) extracted_from: Vec<Option<u64>>,
}

impl Centroids {
    pub(super) fn none(n_clusters: usize, data_shape: DataShape) -> Self {
        Self {
            values: vec![0.0; n_clusters * data_shape.width()],
            channels: data_shape.channels,
            width: data_shape.width(),
            tolerance: ROUGH,
            extracted_from: vec![None; n_clusters],
        }
    }

    /// Makes every later extraction exact, also of a cluster that has not changed.
    pub(super) fn sharpen(&mut self) {
        self.tolerance = EXACT;
        self.extracted_from.fill(None);
    }

    pub(super) fn count(&self) -> usize {
        self.extracted_from.len()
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

    /// Replaces a centroid by `next` or its negation, whichever is nearer to it. Until
    /// [`Self::sharpen`], a small step is [overshot](OVERSHOOT), but not the first from a centroid
    /// that was placed: that step only removes the noise of the start.
    pub(super) fn move_to(
        &mut self,
        cluster: usize,
        mut next: Vec<f64>,
        was_extracted: bool,
    ) -> Move {
        if !self.exists(cluster) {
            self.get_mut(cluster).copy_from_slice(&next);
            return Move::Replaced;
        }
        let (before, overshoots) = (self.get(cluster), was_extracted && self.tolerance != EXACT);
        let distance = vectorized!(simd => {
            let (norm, norm_before) = (dot(simd, &next, &next).sqrt(), dot(simd, before, before).sqrt());
            let correlation = dot(simd, before, &next) / (norm * norm_before);
            if correlation < 0.0 {
                negate(&mut next);
            }
            if overshoots && correlation.abs() > SMALL_STEP {

                add_scaled(simd, &mut next, -OVERSHOOT / (1.0 + OVERSHOOT) * norm / norm_before, before);
                let scale = norm / dot(simd, &next, &next).sqrt();
                next.iter_mut().for_each(|x| *x *= scale);
            }
            let mut change = unit(next.clone());
            add_scaled(simd, &mut change, -norm_before.recip(), before);
            dot(simd, &change, &change).sqrt()
        });
        self.get_mut(cluster).copy_from_slice(&next);
        // Rounded up, since the upper bounds add it in `f32`.
        Move::By(distance as f32 + 4.0 * f32::EPSILON)
    }
}

pub(super) fn negate(centroid: &mut [f64]) {
    // Subtracting keeps an idle channel at 0.0 rather than -0.0.
    centroid.iter_mut().for_each(|x| *x = 0.0 - *x);
}
