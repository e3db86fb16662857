//! Ridge regression from the sample's features to its labels, as a judge of partitions.
//!
//! With `K` the centred inner products of the features, the fit's residuals are `R·y` for
//! `R = λ(K + λI)⁻¹ − 11ᵀ/n`, and `(R·y)ᵢ / Rᵢᵢ` is the residual that series `i` would have had if it
//! had been left out. So one inverse cross-validates any number of partitions.

use ndarray::{Array1, Array2, Axis};

use super::agreement::sizes;
use super::inverse::invert;
use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::{memory, runtime};
use crate::graph::NeighborLists;

/// The penalties are in units of a view's mean squared distance from its centre. Mean ARI on UCR
/// sets moved by under 0.005 from 0.2 to 2, and sets of several channels did best at the low end.
const PENALTY: f32 = 0.3;
/// A lighter one found fewer partitions that the views alone had missed.
const NEIGHBOR_PENALTY: f32 = 10.0;

const MOST_SWEEPS: usize = 15;

/// The centred inner products of the sample's features, with the same total for each view.
pub(super) struct Gram(Array2<f32>);

impl Gram {
    pub fn zeros(n: usize) -> Result<Self> {
        memory::check(4 * n * n * size_of::<f32>())?;
        Ok(Self(Array2::zeros((n, n))))
    }

    /// Adds a view, given the Euclidean distances of its features.
    pub fn add(&mut self, distances: &Matrix) {
        let n = distances.columns;
        let mean_square = |row: &[f64]| row.iter().map(|d| d * d).sum::<f64>() / n as f64;
        let means: Vec<f64> = distances.values.chunks(n).map(mean_square).collect();
        let mean = means.iter().sum::<f64>() / n as f64;
        let factor = if mean > 0.0 { mean.recip() } else { 0.0 };
        for (i, mut products) in self.0.rows_mut().into_iter().enumerate() {
            for ((product, distance), other) in
                products.iter_mut().zip(distances.row(i)).zip(&means)
            {
                *product += ((means[i] + other - mean - distance * distance) * factor) as f32;
            }
        }
    }

    /// For each series, those that have most say in its prediction. That plays down the few
    /// directions in which the features vary most.
    pub fn neighbors_by_influence(&self, count: usize) -> Result<NeighborLists> {
        let residuals = self.residual_matrix(NEIGHBOR_PENALTY)?;
        NeighborLists::of_pairs(residuals.nrows(), count, |i, j| residuals[[i, j]].into())
    }

    pub fn ridge(&self) -> Result<Ridge> {
        let residuals = self.residual_matrix(PENALTY)?;
        Ok(Ridge { left_out: residuals.diag().mapv(f32::recip), residuals })
    }

    fn residual_matrix(&self, penalty: f32) -> Result<Array2<f32>> {
        let mut matrix = &self.0 / penalty;
        matrix.diag_mut().mapv_inplace(|entry| entry + 1.0);
        invert(&mut matrix)?;
        Ok(matrix - (self.0.nrows() as f32).recip())
    }
}

pub(super) struct Ridge {
    residuals: Array2<f32>,
    /// What leaving each series out multiplies its residual by.
    left_out: Array1<f32>,
}

/// How well the clusters of a partition are predicted for series that are left out.
pub(super) struct Verdict {
    /// The share of each cluster's variance that is not predicted, as a mean that ignores size.
    pub error: f64,
    /// The variance that is predicted, each cluster's divided by the root of its size. It is higher
    /// for clusters of some size than for a few outliers, however easy those are to tell.
    pub merit: f64,
}

impl Ridge {
    pub fn judge(&self, labels: &[usize], n_clusters: usize) -> Verdict {
        let (n, mut verdict) = (labels.len() as f64, Verdict { error: 0.0, merit: 0.0 });
        let residuals = self.cluster_residuals(labels, n_clusters) * &self.left_out;
        for (residuals, size) in residuals.rows().into_iter().zip(sizes(labels, n_clusters)) {
            let share = size as f64 / n;
            let (variance, missed) =
                (share * (1.0 - share), f64::from(residuals.dot(&residuals)) / n);
            if variance > 0.0 {
                verdict.error += missed / variance / n_clusters as f64;
                verdict.merit += (variance - missed) / share.sqrt();
            }
        }
        verdict
    }

    /// The share of a cluster's members that get another label when they are left out, as a mean
    /// over the clusters.
    pub fn mistakes(&self, labels: &[usize], n_clusters: usize) -> f64 {
        let residuals = self.cluster_residuals(labels, n_clusters) * &self.left_out;
        let sizes = sizes(labels, n_clusters);
        let is_mistaken = |&(node, &label): &(usize, &usize)| {
            let own = 1.0 - residuals[[label, node]];
            (0..n_clusters).any(|other| other != label && -residuals[[other, node]] >= own)
        };
        let mistaken = labels.iter().enumerate().filter(is_mistaken);
        mistaken.map(|(_, &label)| (sizes[label] as f64).recip()).sum::<f64>() / n_clusters as f64
    }

    /// Moves each series to the cluster that the others predict for it, until none moves. A series
    /// stays within its group, and no cluster is emptied.
    pub fn refine(&self, labels: &mut [usize], n_clusters: usize, groups: &[usize]) -> Result<()> {
        let (n, mut residuals) = (labels.len(), self.cluster_residuals(labels, n_clusters));
        let mut homes = vec![usize::MAX; n_clusters];
        labels.iter().zip(groups).for_each(|(&label, &group)| homes[label] = group);
        for _ in 0..MOST_SWEEPS {
            runtime::check()?;
            let mut sizes = sizes(labels, n_clusters);
            let mut best: Vec<(f32, usize)> =
                labels.iter().map(|&label| (f32::MIN, label)).collect();
            for (cluster, residuals) in residuals.rows().into_iter().enumerate() {
                // Scores are standardised, or a large cluster would wear the small ones down.
                let share = sizes[cluster] as f32 / n as f32;
                let scale = share.sqrt().recip();
                for node in (0..n).filter(|&node| groups[node] == homes[cluster]) {
                    let is_member = f32::from(labels[node] == cluster);
                    let score = (is_member - residuals[node] * self.left_out[node] - share) * scale;
                    if score > best[node].0 {
                        best[node] = (score, cluster);
                    }
                }
            }
            let mut settled = true;
            for (node, (_, to)) in best.into_iter().enumerate() {
                let from = labels[node];
                if to != from && sizes[from] > 1 {
                    residuals.row_mut(from).scaled_add(-1.0, &self.residuals.row(node));
                    residuals.row_mut(to).scaled_add(1.0, &self.residuals.row(node));
                    (sizes[from], sizes[to]) = (sizes[from] - 1, sizes[to] + 1);
                    (labels[node], settled) = (to, false);
                }
            }
            if settled {
                break;
            }
        }
        Ok(())
    }

    /// For each cluster, the share of each series' features in the weights of its regression.
    pub fn coefficients(&self, labels: &[usize], n_clusters: usize) -> Matrix {
        let coefficients =
            self.cluster_residuals(labels, n_clusters).mapv(f64::from) / f64::from(PENALTY);
        // They add up to 0, but for rounding.
        let means = coefficients.sum_axis(Axis(1)).insert_axis(Axis(1)) / labels.len() as f64;
        Matrix { values: (coefficients - means).into_iter().collect(), columns: labels.len() }
    }

    /// A row for each cluster: the residuals of the regression on being a member.
    fn cluster_residuals(&self, labels: &[usize], n_clusters: usize) -> Array2<f32> {
        let mut sums = Array2::zeros((n_clusters, labels.len()));
        for (row, &label) in self.residuals.rows().into_iter().zip(labels) {
            sums.row_mut(label).scaled_add(1.0, &row);
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::core::random::normal_draws;

    #[test]
    fn the_error_is_that_of_really_leaving_each_series_out() {
        let (n, width, mut draws) = (14, 5, normal_draws(0, 0));
        let points = DMatrix::from_fn(n, width, |_, _| draws.next().unwrap());
        let labels: Vec<usize> = (0..n).map(|i| usize::from(points[(i, 0)] > 0.0)).collect();
        let distance = |at: usize| (points.row(at / n) - points.row(at % n)).norm();
        let mut gram = Gram::zeros(n).unwrap();
        gram.add(&Matrix { values: (0..n * n).map(distance).collect(), columns: n });

        // The last column is the intercept, which has no penalty.
        let design = points.clone().insert_column(width, 1.0);
        let mut penalty = DMatrix::identity(width + 1, width + 1) * points.row_variance().sum();
        penalty[(width, width)] = 0.0;
        let targets = DVector::from_fn(n, |i, _| labels[i] as f64);
        let squared_error = |i: usize| {
            let (x, y) = (design.clone().remove_row(i), targets.clone().remove_row(i));
            let normal = x.transpose() * &x + &penalty * f64::from(PENALTY);
            let weights = normal.try_inverse().unwrap() * x.transpose() * y;
            ((design.row(i) * weights)[0] - targets[i]).powi(2)
        };
        let expected = (0..n).map(squared_error).sum::<f64>() / n as f64 / targets.variance();
        assert!((gram.ridge().unwrap().judge(&labels, 2).error - expected).abs() < 1e-4);
    }
}
