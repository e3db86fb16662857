//! The feature space: exactly, as the Gram matrix, or projected onto a few landmark series.
//!
//! Either way each series has a row, and a cluster is the weighted sum of its members' rows.

use fearless_simd::Simd;

use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::memory::check_memory;
use crate::core::random::priority_sample;
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::distance::gak::{BandwidthCheck, gram};

/// A landmark with less of its squared norm outside the others' span adds only the kernel's error.
const LEAST_PIVOT: f64 = 1e-8;

pub(super) struct Space {
    /// Rows of the Gram matrix or, with landmarks, coordinates in their span.
    pub rows: Matrix,
    pub landmarks: Option<Landmarks>,
    pub bandwidth_check: Option<BandwidthCheck>,
}

/// Series whose Gram matrix is `L·Lᵀ`. A series' coordinates are `L⁻¹` times its kernels with them.
pub(super) struct Landmarks {
    indices: Vec<usize>,
    /// The rows of `L`, up to the diagonal.
    factor: Vec<Vec<f64>>,
    /// The squared norm of each series' coordinates.
    norms: Vec<f64>,
}

impl Space {
    pub fn exact(series: &Series, sigma: f64) -> Result<Self> {
        let remedy = "Pass n_landmarks, 200 say, for memory linear in the number of series.";
        let rows = gram(series, None, sigma, remedy)?;
        Ok(Self { bandwidth_check: BandwidthCheck::of(&rows), rows, landmarks: None })
    }

    /// The landmarks are drawn by weight. They do not depend on the seed, so that any restart can be replayed alone.
    pub fn nystrom(series: &Series, sigma: f64, weights: &[f64], count: usize) -> Result<Self> {
        let remedy = "Lower n_landmarks.";
        let (drawn, _) = priority_sample(weights, count);
        // The large matrix comes second; refuse it now rather than after the small one.
        check_memory(series.count(), drawn.len(), size_of::<f64>(), remedy)?;
        let among = gram(&series.select(drawn.iter().copied())?, None, sigma, remedy)?;
        let (pivots, factor) = pivoted_cholesky(&among)?;
        let indices: Vec<usize> = pivots.iter().map(|&pivot| drawn[pivot]).collect();

        let mut rows = gram(series, Some(&series.select(indices.iter().copied())?), sigma, remedy)?;
        let (bandwidth_check, width) = (BandwidthCheck::of(&rows), rows.columns);
        let block = (1 << 22) / (width * width) + 1;
        let norms = runtime::map(rows.values.chunks_mut(block * width), |rows| {
            let mut norms = Vec::new();
            vectorized!(simd => for row in rows.chunks_mut(width) {
                for (at, factor) in factor.iter().enumerate() {
                    row[at] = (row[at] - dot(simd, &row[..at], factor)) / factor[at];
                }
                norms.push(dot(simd, row, row));
            });
            Ok(norms)
        })?;
        Ok(Self {
            rows,
            landmarks: Some(Landmarks { indices, factor, norms: norms.concat() }),
            bandwidth_check,
        })
    }

    /// The series whose kernels with a new one place it in this space.
    pub fn support(&self) -> Vec<usize> {
        match &self.landmarks {
            Some(landmarks) => landmarks.indices.clone(),
            None => (0..self.rows.rows()).collect(),
        }
    }

    /// The squared norm of the part of a series that lies in this space; the whole has 1.
    #[inline(always)]
    pub fn norm(&self, index: usize) -> f64 {
        self.landmarks.as_ref().map_or(1.0, |landmarks| landmarks.norms[index])
    }

    /// The inner product of a series with a sum of rows.
    #[inline(always)]
    pub fn inner<S: Simd>(&self, simd: S, index: usize, sum: &[f64]) -> f64 {
        match self.landmarks {
            Some(_) => dot(simd, self.rows.row(index), sum),
            None => sum[index],
        }
    }
}

impl Landmarks {
    /// Turns coordinates into coefficients of the landmarks: `L⁻ᵀ` times them.
    pub fn to_coefficients(&self, point: &mut [f64]) {
        vectorized!(simd => for (at, factor) in self.factor.iter().enumerate().rev() {
            point[at] /= factor[at];
            let coefficient = point[at];
            add_scaled(simd, &mut point[..at], -coefficient, factor);
        });
    }
}

/// Picks rows one by one, each the farthest from the span of those before, and factors their
/// matrix. Duplicates are never picked, and unlike a library's factorisation it can be cancelled.
fn pivoted_cholesky(gram: &Matrix) -> Result<(Vec<usize>, Vec<Vec<f64>>)> {
    let mut open: Vec<_> = (0..gram.rows()).map(|index| (index, 1.0_f64, Vec::new())).collect();
    let (mut pivots, mut factor) = (Vec::new(), Vec::new());
    while let Some(best) = (0..open.len()).max_by(|&i, &j| open[i].1.total_cmp(&open[j].1)) {
        runtime::check()?;
        let (pivot, outside, mut pivot_row) = open.swap_remove(best);
        if outside < LEAST_PIVOT {
            break;
        }
        let diagonal = outside.sqrt();
        vectorized!(simd => for (index, outside, row) in &mut open {
            let entry = (gram.row(pivot)[*index] - dot(simd, row, &pivot_row)) / diagonal;
            *outside -= entry * entry;
            row.push(entry);
        });
        pivot_row.push(diagonal);
        pivots.push(pivot);
        factor.push(pivot_row);
    }
    Ok((pivots, factor))
}
