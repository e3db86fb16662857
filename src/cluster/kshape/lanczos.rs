//! The top eigenvector of a positive semi-definite matrix, from its products with vectors.
//!
//! The caller does the multiplying, so that one pass over the series can serve every cluster.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{add_scaled, dot, vectorized};

/// The residual `‖Mv − θv‖ / θ` of a centroid that is returned.
pub(super) const EXACT: f64 = 1e-8;
const MOST_VECTORS: usize = 32;
const MOST_RESTARTS: usize = 100;

pub(super) struct Lanczos {
    size: f64,
    /// The residual at which to stop.
    tolerance: f64,
    /// Orthonormal; the last is the one to multiply next.
    basis: Vec<Vec<f64>>,
    /// The tridiagonal matrix that `M` is in that basis.
    diagonal: Vec<f64>,
    beside: Vec<f64>,
    next_check: usize,
    restarts: usize,
}

impl Lanczos {
    /// `start` must not be orthogonal to the answer. `size` is about that of `M`: products are
    /// divided by it, so that their squares cannot overflow.
    pub fn new(start: Vec<f64>, size: f64, tolerance: f64) -> Self {
        let basis = vec![unit(start)];
        Self {
            size,
            tolerance,
            basis,
            diagonal: Vec::new(),
            beside: Vec::new(),
            next_check: 2,
            restarts: 0,
        }
    }

    pub fn solve(mut self, mut times: impl FnMut(&[f64]) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
        loop {
            runtime::check()?;
            if let Some(eigenvector) = self.absorb(times(self.vector())?) {
                return Ok(eigenvector);
            }
        }
    }

    pub fn vector(&self) -> &[f64] {
        &self.basis[self.diagonal.len()]
    }

    /// Takes `M·vector()`, and returns a multiple of the eigenvector once it is known.
    pub fn absorb(&mut self, mut product: Vec<f64>) -> Option<Vec<f64>> {
        let (alpha, beta) = vectorized!(simd => {
            product.iter_mut().for_each(|x| *x *= self.size.recip());
            let alpha = dot(simd, self.vector(), &product);
            // The newest two carry nearly all of it; the sweep after them removes the rounding.
            for vector in self.basis.iter().rev().take(2).chain(&self.basis) {
                let share = dot(simd, vector, &product);
                add_scaled(simd, &mut product, -share, vector);
            }
            (alpha, dot(simd, &product, &product).sqrt())
        });
        self.diagonal.push(alpha);
        let steps = self.diagonal.len();
        let exhausted = beta <= EXACT * self.diagonal.iter().copied().fold(0.0, f64::max);

        if exhausted || steps >= self.next_check {
            let (value, weights) = self.top_of_projection();
            let residual = beta * weights[steps - 1].abs() / value;
            let is_full = steps == MOST_VECTORS;
            if exhausted
                || residual <= self.tolerance
                || (is_full && self.restarts == MOST_RESTARTS)
            {
                return Some(self.product_with_estimate(value, &weights, product));
            }
            if is_full {
                let start = self.product_with_estimate(value, &weights, product);
                *self = Self {
                    restarts: self.restarts + 1,
                    ..Self::new(start, self.size, self.tolerance)
                };
                return None;
            }
            // Solving the projection can cost more than a product, so skip the hopeless checks.
            let expected = steps as f64 * self.tolerance.ln() / residual.min(0.5).ln();
            self.next_check = (expected as usize).min(steps + steps.div_ceil(2)).min(MOST_VECTORS);
        }
        self.beside.push(beta);
        product.iter_mut().for_each(|x| *x *= beta.recip());
        self.basis.push(product);
        None
    }

    fn top_of_projection(&self) -> (f64, Vec<f64>) {
        let steps = self.diagonal.len();
        let projection = DMatrix::from_fn(steps, steps, |i, j| match i.abs_diff(j) {
            0 => self.diagonal[i],
            1 => self.beside[i.min(j)],
            _ => 0.0,
        });
        match SymmetricEigen::try_new(projection, f64::EPSILON, 100 * steps) {
            Some(eigen) => {
                // The eigenvalues come in no order.
                let (top, value) = eigen.eigenvalues.argmax();
                (value, eigen.eigenvectors.column(top).iter().copied().collect())
            }
            None => (self.diagonal[0], vec![(steps as f64).sqrt().recip(); steps]),
        }
    }

    /// `M·v` for the estimate `v`, which the recurrence gives for free. Unlike `v` itself, it has
    /// no trace of the start in a channel where every row is zero.
    fn product_with_estimate(&self, value: f64, weights: &[f64], mut rest: Vec<f64>) -> Vec<f64> {
        rest.iter_mut().for_each(|x| *x *= weights[weights.len() - 1]);
        vectorized!(simd => for (vector, weight) in self.basis.iter().zip(weights) {
            add_scaled(simd, &mut rest, value * weight, vector);
        });
        rest
    }
}

/// Scales a vector to norm 1, unless it is zero.
pub(super) fn unit(mut vector: Vec<f64>) -> Vec<f64> {
    let norm = vectorized!(simd => dot(simd, &vector, &vector)).sqrt();
    if norm > 0.0 {
        vector.iter_mut().for_each(|x| *x *= norm.recip());
    }
    vector
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;

    use super::*;

    fn solve(matrix: &DMatrix<f64>, start: Vec<f64>) -> DVector<f64> {
        let times = |v: &[f64]| Ok((matrix * DVector::from_column_slice(v)).as_slice().to_vec());
        DVector::from_vec(unit(Lanczos::new(start, 1.0, EXACT).solve(times).unwrap()))
    }

    #[test]
    fn finds_the_top_eigenvector_however_close_the_second_is() {
        let size = 120;
        let scrambled = DMatrix::from_fn(size, size, |i, j| ((i * size + j) as f64).powi(2).sin());
        let rotation = scrambled.qr().q();
        for gap in [0.5, 1e-2, 1e-4] {
            let value =
                |i, _| if i == 0 { 1.0 } else { (1.0 - gap) * (1.0 - (i - 1) as f64 / 120.0) };
            let values = DMatrix::from_diagonal(&DVector::from_fn(size, value));
            let found = solve(&(&rotation * values * rotation.transpose()), vec![1.0; size]);
            let top = rotation.column(0);
            let error = (&found - top * top.dot(&found)).norm();
            assert!(error <= EXACT / gap, "gap {gap}: off by {error}");
        }
    }

    #[test]
    fn a_zero_matrix_gives_a_zero_vector() {
        assert_eq!(solve(&DMatrix::zeros(5, 5), vec![1.0; 5]), DVector::zeros(5));
    }
}
