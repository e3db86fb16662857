//! Whether a kernel matrix is of any use.

use crate::core::matrix::Matrix;
use crate::core::random::even_sample;

/// How well a bandwidth tells the series apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BandwidthCheck {
    /// The median kernel of a series with its most similar other one. Near 0, σ is too small.
    pub nearest: f64,
    /// The mean kernel of two different series. Near 1, σ is too large.
    pub mean: f64,
}

impl BandwidthCheck {
    /// From a sample of rows. A kernel of exactly 1 is that of a series with itself or a copy.
    pub fn of(kernels: &Matrix) -> Option<Self> {
        let (mut nearest, mut total, mut count) = (Vec::new(), 0.0, 0);
        for index in even_sample(kernels.rows(), 101) {
            let others = kernels.row(index).iter().copied().filter(|&kernel| kernel < 1.0);
            nearest.extend(others.clone().reduce(f64::max));
            total += others.clone().sum::<f64>();
            count += others.count();
        }
        nearest.sort_by(f64::total_cmp);
        nearest.get(nearest.len() / 2).map(|&nearest| Self { nearest, mean: total / count as f64 })
    }
}
