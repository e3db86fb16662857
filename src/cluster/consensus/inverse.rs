//! The inverse of a positive definite matrix, by block Gauss-Jordan elimination.
//!
//! Nearly all the work is in matrix products, which threads share and between which a call can be
//! cancelled. A library's factorisation offers neither.

use nalgebra::DMatrix;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::core::error::Result;
use crate::core::runtime;

const BLOCK: usize = 96;

/// Replaces a well-conditioned positive definite matrix by its inverse.
pub(super) fn invert(matrix: &mut Array2<f32>) -> Result<()> {
    let n = matrix.nrows();
    for first in (0..n).step_by(BLOCK) {
        let pivots = first..n.min(first + BLOCK);
        let pivot_inverse = small_inverse(matrix.slice(s![pivots.clone(), pivots.clone()]));
        let mut pivot_rows = pivot_inverse.dot(&matrix.slice(s![pivots.clone(), ..]));
        pivot_rows.slice_mut(s![.., pivots.clone()]).assign(&pivot_inverse);
        let blocks = matrix.axis_chunks_iter_mut(Axis(0), BLOCK).enumerate();
        runtime::map(blocks, |(number, mut rows)| {
            if number * BLOCK == first {
                rows.assign(&pivot_rows);
                return Ok(());
            }
            let factors = rows.slice(s![.., pivots.clone()]).to_owned();
            rows.slice_mut(s![.., pivots.clone()]).fill(0.0);
            general_mat_mul(-1.0, &factors, &pivot_rows, 1.0, &mut rows);
            Ok(())
        })?;
    }
    Ok(())
}

fn small_inverse(block: ArrayView2<f32>) -> Array2<f32> {
    let size = block.nrows();
    let inverse = DMatrix::from_fn(size, size, |i, j| f64::from(block[[i, j]]))
        .try_inverse()
        .unwrap_or_else(|| DMatrix::zeros(size, size));
    Array2::from_shape_fn((size, size), |at| inverse[at] as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::random::normal_draws;

    #[test]
    fn a_matrix_times_its_inverse_is_the_identity() {
        let mut draws = normal_draws(0, 0);
        for n in [1, 5, BLOCK, 2 * BLOCK + 7] {
            let factor = Array2::from_shape_simple_fn((n, 3), || draws.next().unwrap() as f32);
            let matrix = factor.dot(&factor.t()) + Array2::<f32>::eye(n);
            let mut inverse = matrix.clone();
            invert(&mut inverse).unwrap();
            let errors = matrix.dot(&inverse) - Array2::<f32>::eye(n);
            assert!(errors.iter().all(|error| error.abs() < 1e-3), "size {n}");
        }
    }
}
