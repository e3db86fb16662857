//! Exact nearest neighbours by SBD, in memory linear in the number of series.
//!
//! Each pair is looked at once, and skipped if its bound cannot reach the farthest neighbour that
//! either series has so far. What is skipped depends on the threads; what is found does not.

use std::collections::BinaryHeap;
use std::sync::Mutex;

use super::matrix::{Comparison, TILE_SIDE, checked_pairs};
use super::options::SbdOptions;
use super::screen::threshold;
use crate::core::error::{Result, require};
use crate::core::matrix::{Matrix, check_memory};
use crate::core::runtime::{self, lock};
use crate::core::series::Series;
use crate::core::ties::quantize;

/// A row for each query: its neighbours, nearest first, and of equals the lowest index first.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    pub distances: Matrix,
    /// Laid out as `distances`.
    pub indices: Vec<usize>,
}

/// The series of `x` that are nearest to each query or, without queries, to each other one of `x`.
pub fn sbd_neighbors(
    x: &Series,
    n_neighbors: usize,
    queries: Option<&Series>,
    options: SbdOptions,
) -> Result<Neighbors> {
    let most = x.count() - usize::from(queries.is_none());
    require!(
        (1..=most).contains(&n_neighbors),
        "n_neighbors",
        "must be from 1 to the number of series to choose from, {most}, got {n_neighbors}."
    );
    let pairs = checked_pairs(x, queries, options)?;
    let n_queries = pairs.columns().count();
    let remedy = "Ask for fewer neighbours, or pass a part of the series as queries.";
    let cell_bytes = size_of::<Entry>() + size_of::<f64>() + size_of::<usize>();
    check_memory(n_queries, n_neighbors, cell_bytes, remedy)?;
    let mut distances = Matrix::zeros(n_queries, n_neighbors, remedy)?;
    let lists: Vec<_> = (0..n_queries).map(|_| Mutex::new(Shortlist::new(n_neighbors))).collect();

    pairs.for_each_tile(TILE_SIDE, |tile| {
        let mut comparison = Comparison::new(x, tile.rows, pairs.columns(), tile.columns, options)?;
        let mut thresholds: Vec<f32> =
            tile.columns.iter().map(|&j| lock(&lists[j]).threshold()).collect();
        let upper_bounds = comparison.upper_bounds();
        let mut open = vec![0; tile.columns.len()];
        for (row, upper_bounds) in upper_bounds.chunks(tile.columns.len()).enumerate() {
            let i = tile.rows[row];
            let mut row_threshold =
                if queries.is_none() { lock(&lists[i]).threshold() } else { f32::MAX };
            let mut n_open = 0;
            for column in tile.first_column(row)..upper_bounds.len() {
                open[n_open] = column;
                let upper_bound = upper_bounds[column];
                n_open += usize::from(
                    (upper_bound >= row_threshold) | (upper_bound >= thresholds[column]),
                );
            }
            comparison.row(row, open[..n_open].iter().copied(), |column, pair| {
                let (j, upper_bound) = (tile.columns[column], pair.upper_bound());
                if upper_bound < row_threshold.min(thresholds[column]) {
                    return;
                }
                let distance = pair.best().distance;
                if upper_bound >= thresholds[column] {
                    thresholds[column] = lock(&lists[j]).offer(i, distance);
                }
                if upper_bound >= row_threshold {
                    row_threshold = lock(&lists[i]).offer(j, distance);
                }
            })?;
        }
        Ok(())
    })?;

    let (mut indices, block) = (vec![0; distances.values.len()], (1 << 14) / n_neighbors + 1);
    let outputs = distances
        .values
        .chunks_mut(block * n_neighbors)
        .zip(indices.chunks_mut(block * n_neighbors));
    runtime::map(lists.chunks(block).zip(outputs), |(lists, (distances, indices))| {
        let nearest_first =
            lists.iter().flat_map(|list| std::mem::take(&mut lock(list).found).into_sorted_vec());
        for ((distance, index), found) in distances.iter_mut().zip(indices).zip(nearest_first) {
            (*index, *distance) = (found.1, f64::from_bits(found.2));
        }
        Ok(())
    })?;
    Ok(Neighbors { distances, indices })
}

/// `(quantize, index, bits of the distance)`.
type Entry = (i64, usize, u64);

/// The nearest series so far, with the farthest on top.
struct Shortlist {
    found: BinaryHeap<Entry>,
    wanted: usize,
}

impl Shortlist {
    fn new(wanted: usize) -> Self {
        Self { found: BinaryHeap::with_capacity(wanted), wanted }
    }

    /// The least correlation that could still get a series onto the list.
    fn threshold(&self) -> f32 {
        match self.found.peek() {
            Some(&(.., bits)) if self.found.len() == self.wanted => threshold(f64::from_bits(bits)),
            _ => f32::MIN,
        }
    }

    /// Returns the new threshold.
    fn offer(&mut self, index: usize, distance: f64) -> f32 {
        let entry = (quantize(distance), index, distance.to_bits());
        if self.found.len() < self.wanted {
            self.found.push(entry);
        } else if let Some(mut farthest) = self.found.peek_mut().filter(|top| entry < **top) {
            *farthest = entry;
        }
        self.threshold()
    }
}
