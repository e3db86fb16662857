//! The matrix `M = Qᵀ XᵀX Q`, whose top eigenvector is a cluster's centroid. `X` has a row
//! for each aligned member, and `Q` centres each channel.
//!
//! For short series in large clusters, `M` is kept, and updated by the members that change.
//! Otherwise it is only ever applied to a vector, member by member.

use std::sync::Arc;

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, s};
use serde::{Deserialize, Serialize};

use super::aligned::{Member, Padded};
use super::merge::Merge;
use super::shard::{DataShape, Shard};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{add_scaled, dot, vectorized};

/// The lower triangle is filled in strips of this many rows.
const STRIP: usize = 64;

/// Whether the clusters keep their matrices. Adding a row costs about `width / 40` products with it,
/// and a matrix should be small beside its members, also for sending it to another machine.
pub(super) fn keeps_scatters(data_shape: DataShape, n_clusters: usize) -> bool {
    let width = data_shape.width();
    width <= 256 && data_shape.n_counted >= 4 * n_clusters * width
}

/// `M` of one cluster, or nothing. It is symmetric, so only the lower triangle counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scatter(pub(super) Arc<Vec<f64>>);

impl Scatter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; vector.len()];
        vectorized!(simd => for (i, row) in self.0.chunks(vector.len()).enumerate() {
            product[i] = dot(simd, &row[..=i], vector);
            add_scaled(simd, &mut product[..i], vector[i], row);
        });
        product
    }
}

impl Merge for Scatter {
    fn merge(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
        } else if !later.is_empty() {
            let sums = Arc::make_mut(&mut self.0).iter_mut();
            sums.zip(later.0.iter()).for_each(|(sum, later)| *sum += later);
        }
    }
}

/// Adds each cluster's new members to its `M`, and subtracts those that left.
pub(super) fn update_scatters(shard: &Shard, clusters: &mut [ScatterOperator]) -> Result<()> {
    let n_rows: usize = clusters.iter().map(|cluster| cluster.members.len()).sum();
    // Each task fills a matrix of its own, so it needs enough rows to repay that.
    let task_size = (n_rows / 16).max(128).max(2 * shard.data_shape().width());
    runtime::map(clusters, |cluster| {
        let arrived = std::mem::take(&mut cluster.members);
        let departed = std::mem::take(&mut cluster.departed);
        let n_tasks = (arrived.len() + departed.len()).div_ceil(task_size);
        // The first task continues the matrix, and the others start from nothing.
        let tasks = (0..n_tasks).map(|task| (task, std::mem::take(&mut cluster.scatter)));
        let parts = runtime::map(tasks, |(task, mut scatter)| {
            for (rows, sign) in [(&arrived, 1.0), (&departed, -1.0)] {
                let share = task * rows.len() / n_tasks..(task + 1) * rows.len() / n_tasks;
                add_rows(shard, Arc::make_mut(&mut scatter.0), &rows[share], sign)?;
            }
            Ok(scatter)
        })?;
        parts.into_iter().for_each(|part| cluster.scatter.merge(part));
        Ok(())
    })?;
    Ok(())
}

/// `matrix += sign · Qᵀ XᵀX Q`.
fn add_rows(shard: &Shard, matrix: &mut Vec<f64>, members: &[Member], sign: f64) -> Result<()> {
    let width = shard.data_shape().width();
    matrix.resize(width * width, 0.0);
    let mut matrix =
        ArrayViewMut2::from_shape((width, width), matrix).expect("it was just resized");
    let (mut padded, mut scales) = (Padded::zeros(shard), vec![0.0; shard.data_shape().channels]);
    let mut rows = Vec::new();
    for batch in members.chunks(128) {
        runtime::check()?;
        rows.resize(batch.len() * width, 0.0);
        vectorized!(simd => for (member, row) in batch.iter().zip(rows.chunks_mut(width)) {
            member.write_scales(simd, shard, &mut scales);
            member.place(shard).add_to(simd, &scales, 1.0, &mut padded);
            padded.drain_centred(simd, row);
        });
        let rows =
            ArrayView2::from_shape((batch.len(), width), &rows).expect("it was just resized");
        for start in (0..width).step_by(STRIP) {
            let end = width.min(start + STRIP);
            let (strip, up_to_it) = (rows.slice(s![.., start..end]), rows.slice(s![.., ..end]));
            let mut part = matrix.slice_mut(s![start..end, ..end]);
            general_mat_mul(sign, &strip.t(), &up_to_it, 1.0, &mut part);
        }
    }
    Ok(())
}

/// One shard's part of a cluster's `M`: as a matrix, or as the list of its members.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ScatterOperator {
    /// Without a scatter matrix, all the members. With one, those not yet added to it.
    pub members: Vec<Member>,
    /// The factor that normalises each channel of each member, found by the first product.
    pub scales: Vec<f64>,
    /// Former members that are not yet subtracted from the scatter matrix.
    pub departed: Vec<Member>,
    pub scatter: Scatter,
    /// The weight of all members ever added to `scatter`, which sets its rounding error.
    pub turnover: f64,
}

impl ScatterOperator {
    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.members) + size_of_val(&*self.scales) + size_of_val(&**self.scatter.0)
    }

    /// `M·vector`, from the matrix if it is kept, and else member by member.
    pub fn times(&mut self, shard: &Shard, vector: &[f64]) -> Result<Vec<f64>> {
        if !self.scatter.is_empty() {
            return Ok(self.scatter.times(vector));
        }
        let (channels, width) = (shard.data_shape().channels, vector.len());
        let vector = &vectorized!(simd => Padded::centred(simd, shard, vector));
        // The first product of an extraction finds the scales, while it has the rows at hand.
        let is_first = self.scales.is_empty();
        self.scales.resize(self.members.len() * channels, 0.0);
        let fits_cache = self.members.len() * width < 1 << 17;
        let task_size = (self.members.len() / 32).max((1 << 15) / width).max(16);
        let tasks =
            self.members.chunks(task_size).zip(self.scales.chunks_mut(task_size * channels));
        let parts = runtime::map(tasks, |(members, scales)| {
            let (mut padded, mut product) = (Padded::zeros(shard), vec![0.0; width]);
            let mut scales = scales.chunks_exact_mut(channels);
            for batch in members.chunks(256) {
                runtime::check()?;
                vectorized!(simd => for (at, (member, scales)) in batch.iter().zip(&mut scales).enumerate() {
                    if is_first || !fits_cache {
                        batch[(at + 2).min(batch.len() - 1)].prefetch(simd, shard);
                    }
                    if is_first {
                        member.write_scales(simd, shard, scales);
                    }
                    let row = member.place(shard);
                    row.add_to(simd, scales, row.project(simd, scales, vector), &mut padded);
                });
            }
            vectorized!(simd => padded.drain_centred(simd, &mut product));
            Ok(product)
        })?;
        Ok(parts.into_iter().reduce(Merge::merged).unwrap_or_else(|| vec![0.0; width]))
    }
}
