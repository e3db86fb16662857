//! The leading eigenvectors of a graph's walk, by subspace iteration with Chebyshev filters.
//!
//! A whole block of vectors is iterated, because a graph of separate clusters has one eigenvalue
//! many times over, and Lanczos would find it only once.

use nalgebra::{DMatrix, SymmetricEigen};
use ndarray::{Array1, Array2, Axis, s};

use super::walk::{BLOCK_STEP, Walk};
use crate::core::error::Result;

/// The residual `‖Av − λv‖` at which to stop.
const TOLERANCE: f64 = 1e-4;
const MOST_ROUNDS: usize = 30;

/// The block has at least this many vectors more than are wanted, which speeds up the last ones.
const SPARE_VECTORS: usize = 4;

/// How much a filter may favour one vector over another. Its square must stay far below `1/ε`.
const MOST_GAIN: f64 = 1e4;

/// A filter damps nothing within this distance of a wanted eigenvalue.
const LEAST_GAP: f64 = 0.01;

/// Eigenvalues in falling order, and a column for each.
pub(crate) struct Eigenpairs {
    pub values: Array1<f64>,
    pub vectors: Array2<f64>,
}

/// The `count` leading eigenpairs, or all that there are.
pub(crate) fn leading(walk: &Walk, count: usize, seed: u64) -> Result<Eigenpairs> {
    let (n, count) = (walk.nodes(), count.min(walk.nodes()));
    let width = (count + SPARE_VECTORS).next_multiple_of(BLOCK_STEP);
    let Eigenpairs { values, vectors } = if n <= 2 * width {
        let identity = Array2::eye(n.next_multiple_of(BLOCK_STEP));
        let dense = walk.times(&identity.slice(s![..n, ..]).to_owned())?;
        decompose(&dense.slice(s![.., ..n]).to_owned())
    } else {
        iterate(walk, count, walk.random_block(width, seed)?)?
    };
    Ok(Eigenpairs {
        values: values.slice_move(s![..count]),
        vectors: vectors.slice_move(s![.., ..count]),
    })
}

fn iterate(walk: &Walk, count: usize, mut block: Array2<f64>) -> Result<Eigenpairs> {
    let mut round = 0;
    loop {
        let basis = orthonormal(&block);
        let moved = walk.times(&basis)?;
        let Eigenpairs { values, vectors: rotation } = decompose(&basis.t().dot(&moved));
        let (vectors, moved) = (basis.dot(&rotation), moved.dot(&rotation));
        let errors = (&moved - &vectors * &values).pow2().sum_axis(Axis(0));
        round += 1;
        if round == MOST_ROUNDS || errors.iter().take(count).all(|e| e.sqrt() < TOLERANCE) {
            return Ok(Eigenpairs { values, vectors });
        }
        let cutoff = values[values.len() - 1].min(values[count - 1] - LEAST_GAP).max(-0.5);
        block = filter(walk, vectors, moved, cutoff)?;
    }
}

/// Applies a Chebyshev polynomial that is small on `[-1, cutoff]`, and grows fastest above it.
fn filter(walk: &Walk, block: Array2<f64>, moved: Array2<f64>, cutoff: f64) -> Result<Array2<f64>> {
    let (middle, radius) = ((cutoff - 1.0) / 2.0, (cutoff + 1.0) / 2.0);
    let degree = (MOST_GAIN.acosh() / ((1.0 - middle) / radius).acosh()) as usize;
    let mut newer = (moved - &block * middle) / radius;
    let mut older = block;
    for _ in 1..degree {
        ndarray::Zip::from(&mut older).and(&newer).and(&walk.times(&newer)?).for_each(
            |older, newer, moved| *older = (moved - middle * newer) * (2.0 / radius) - *older,
        );
        std::mem::swap(&mut older, &mut newer);
    }
    Ok(newer)
}

/// A basis of the block's columns, from the eigenvectors of their inner products.
fn orthonormal(block: &Array2<f64>) -> Array2<f64> {
    let Eigenpairs { values, vectors } = decompose(&block.t().dot(block));
    let least = values[0] * f64::EPSILON;
    block.dot(&(vectors / values.mapv(|value| value.max(least).sqrt())))
}

/// All eigenpairs of a small symmetric matrix.
fn decompose(matrix: &Array2<f64>) -> Eigenpairs {
    let size = matrix.nrows();
    let found = SymmetricEigen::new(DMatrix::from_fn(size, size, |i, j| matrix[[i, j]]));
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    Eigenpairs {
        values: order.iter().map(|&at| found.eigenvalues[at]).collect(),
        vectors: Array2::from_shape_fn((size, size), |(i, j)| found.eigenvectors[(i, order[j])]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::random::normal_draws;
    use crate::graph::edges::tests::graph;

    #[test]
    fn iteration_finds_the_leading_pairs_also_where_they_repeat() {
        let n = 10 * BLOCK_STEP;
        for (groups, neighbors) in [(1, 4), (1, 40), (8, 6), (40, 3)] {
            let draws = normal_draws(groups as u64, 0).take(2 * n).enumerate();
            let points: Vec<f64> =
                draws.map(|(at, x)| x + (100 * (at / 2 % groups)) as f64).collect();
            let graph = graph(&points, 2, neighbors);
            let walk = Walk::new(&graph).unwrap();
            let dense = walk.times(&Array2::eye(n)).unwrap();
            let (found, all) = (leading(&walk, 10, 0).unwrap(), decompose(&dense));
            assert!((all.values[0] - 1.0).abs() < 1e-12);
            let errors = [
                (&found.values - &all.values.slice(s![..10])).insert_axis(Axis(0)),
                dense.dot(&found.vectors) - &found.vectors * &found.values,
                found.vectors.t().dot(&found.vectors) - Array2::<f64>::eye(10),
            ];
            assert!(errors.iter().flatten().all(|error| error.abs() < 1e-3), "{groups} groups");
        }
    }
}
