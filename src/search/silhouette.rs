//! Silhouettes (Rousseeuw, 1987), in memory linear in the number of series.
//!
//! A series' silhouette is `(b − a) / max(a, b)`, where `a` is its mean distance to the other
//! members of its cluster, and `b` that to the members of the nearest other cluster.

use crate::core::error::{Result, require};
use crate::core::series::Series;
use crate::core::simd::{add_scaled, vectorized};
use crate::core::{memory, runtime};
use crate::distance::tiles::{Tile, tile_sides};
use crate::distance::traits::Metric;

/// The series that mean distances are taken over: all of a set, or a sample.
pub struct Reference<'a> {
    pub indices: &'a [usize],
    /// How much each of them counts in a mean.
    pub weights: &'a [f64],
}

/// For each labelling of `series`, the silhouette of each of the `queries`. The labellings share
/// their distances. A lone member has 0; a negative label, or the only cluster, has NaN.
pub fn silhouettes(
    series: &Series,
    labellings: &[&[i64]],
    queries: &[usize],
    reference: &Reference,
    metric: &Metric,
) -> Result<Vec<Vec<f64>>> {
    let n = series.count();
    metric.check(series, series)?;
    require!(
        labellings
            .iter()
            .all(|labels| labels.len() == n && labels.iter().all(|&label| label < n as i64))
            && queries.iter().chain(reference.indices).all(|&index| index < n)
            && reference.indices.len() == reference.weights.len(),
        "labels",
        "must hold a label below {n} for each of the {n} series."
    );
    let (mut weights, heaviest) =
        (vec![0.0; n], reference.weights.iter().copied().fold(0.0, f64::max));
    for (&index, weight) in reference.indices.iter().zip(reference.weights) {
        weights[index] = weight / heaviest;
    }
    let clusterings: Vec<_> =
        labellings.iter().map(|labels| Clusters::new(labels, &weights)).collect();
    let series = &*metric.scaled_once(series)?;
    let row_groups = tile_sides(series, reference.indices.iter().copied(), metric.tile_shape());
    let column_groups = tile_sides(series, queries.iter().copied(), metric.tile_shape());

    runtime::begin("pairs", queries.len() * reference.indices.len());
    let found = runtime::map(&column_groups, |columns| {
        let width = columns.len();
        let zeros = |clusters: &Clusters| memory::zeros(clusters.weights.len() * width);
        let mut sums = clusterings.iter().map(zeros).collect::<Result<Vec<Vec<f64>>>>()?;
        for rows in &row_groups {
            runtime::check()?;
            let mut cells = memory::zeros(rows.len() * width)?;
            metric
                .fill(&Tile { x: series, rows, y: series, columns, diagonal: false }, &mut cells)?;
            vectorized!(simd => for (&index, cells) in rows.iter().zip(cells.chunks_mut(width)) {
                for (cell, &other) in cells.iter_mut().zip(columns) {
                    *cell = if other == index { 0.0 } else { *cell };
                }
                for (clusters, sums) in clusterings.iter().zip(&mut sums) {
                    if let Ok(label) = usize::try_from(clusters.labels[index]) {
                        add_scaled(simd, &mut sums[label * width..][..width], weights[index], cells);
                    }
                }
            });
            runtime::advance(cells.len());
        }
        let of_labelling = |(clusters, sums): (&Clusters, &Vec<f64>)| {
            let of_column = |(column, &index): (usize, &usize)| {
                clusters.silhouette(index, weights[index], |label| sums[label * width + column])
            };
            columns.iter().enumerate().map(of_column).collect::<Vec<_>>()
        };
        Ok(clusterings.iter().zip(&sums).map(of_labelling).collect::<Vec<_>>())
    })?;

    let mut by_series = vec![f64::NAN; n];
    let in_order = |labelling: usize| {
        for (columns, found) in column_groups.iter().zip(&found) {
            columns
                .iter()
                .zip(&found[labelling])
                .for_each(|(&index, &value)| by_series[index] = value);
        }
        queries.iter().map(|&index| by_series[index]).collect()
    };
    Ok((0..labellings.len()).map(in_order).collect())
}

/// One labelling, with the weight that each cluster has in the reference.
struct Clusters<'a> {
    labels: &'a [i64],
    weights: Vec<f64>,
}

impl<'a> Clusters<'a> {
    fn new(labels: &'a [i64], series_weights: &[f64]) -> Self {
        let mut weights =
            vec![0.0; labels.iter().max().map_or(0, |&last| (last + 1).max(0) as usize)];
        for (&label, weight) in labels.iter().zip(series_weights).filter(|(label, _)| **label >= 0)
        {
            weights[label as usize] += weight;
        }
        Self { labels, weights }
    }

    /// `sum` gives the weighted sum of the series' distances to a cluster.
    fn silhouette(&self, index: usize, own_weight: f64, sum: impl Fn(usize) -> f64) -> f64 {
        let Ok(own) = usize::try_from(self.labels[index]) else { return f64::NAN };
        let company = self.weights[own] - own_weight;
        if company <= 0.0 {
            return 0.0;
        }
        let others = self
            .weights
            .iter()
            .enumerate()
            .filter(|&(label, &weight)| label != own && weight > 0.0);
        let Some(far) = others.map(|(label, weight)| sum(label) / weight).reduce(f64::min) else {
            return f64::NAN;
        };
        let near = sum(own) / company;
        if near == far { 0.0 } else { (far - near) / near.max(far) }
    }
}
