//! Exact nearest neighbours, in memory linear in the number of series.
//!
//! Each pair is looked at once. The distance may skip it if it cannot reach the farthest neighbour
//! that either series has so far. What is skipped depends on the threads; what is found does not.

use std::collections::BinaryHeap;
use std::sync::Mutex;

use super::matrix::{check_sets, with_pairs};
use crate::core::error::{Result, require};
use crate::core::matrix::Matrix;
use crate::core::memory::{self, check_memory};
use crate::core::runtime::{self, lock};
use crate::core::series::Series;
use crate::core::ties::Ties;
use crate::distance::sbd::SbdOptions;
use crate::distance::tiles::Tile;
use crate::distance::traits::{Metric, Shortlists};

/// A row for each query: its neighbours, nearest first, and of equals the lowest index first.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    pub distances: Matrix,
    /// Laid out as `distances`.
    pub indices: Vec<usize>,
}

/// The series of `x` that are nearest to each query or, without queries, to each other one of `x`.
pub fn neighbors(
    x: &Series,
    n_neighbors: usize,
    queries: Option<&Series>,
    metric: &Metric,
) -> Result<Neighbors> {
    let most = x.count() - usize::from(queries.is_none());
    require!(
        (1..=most).contains(&n_neighbors),
        "n_neighbors",
        "must be from 1 to the number of series to choose from, {most}, got {n_neighbors}."
    );
    check_sets(x, queries, metric)?;
    let n_queries = queries.unwrap_or(x).count();
    let remedy = "Ask for fewer neighbours, or pass a part of the series as queries.";
    let cell_bytes = size_of::<Entry>() + size_of::<f64>() + size_of::<usize>();
    check_memory(n_queries, n_neighbors + 2, cell_bytes, remedy)?;
    let mut distances = Matrix::zeros(n_queries, n_neighbors, remedy)?;
    let list = |_| Mutex::new(Shortlist::new(n_neighbors, metric.ties()));
    let lists = &memory::collect((0..n_queries).map(list))?;

    with_pairs(x, queries, metric, |pairs| {
        pairs.for_each_tile(metric.tile_shape(), |tile| {
            metric.search(tile, &mut TileLists { tile, lists, rows_search: queries.is_none() })
        })
    })?;

    let mut indices = memory::zeros(distances.values.len())?;
    let block = (1 << 14) / n_neighbors + 1;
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

/// [`neighbors`] by the shape-based distance.
pub fn sbd_neighbors(
    x: &Series,
    n_neighbors: usize,
    queries: Option<&Series>,
    options: SbdOptions,
) -> Result<Neighbors> {
    neighbors(x, n_neighbors, queries, &options.into())
}

/// The lists of a tile's series. Its columns are queries, and so are its rows if there are no others.
struct TileLists<'a> {
    tile: &'a Tile<'a>,
    lists: &'a [Mutex<Shortlist>],
    rows_search: bool,
}

impl Shortlists for TileLists<'_> {
    fn row_limit(&self, row: usize) -> f64 {
        match self.rows_search {
            true => lock(&self.lists[self.tile.rows[row]]).limit,
            false => f64::NEG_INFINITY,
        }
    }

    fn column_limit(&self, column: usize) -> f64 {
        lock(&self.lists[self.tile.columns[column]]).limit
    }

    fn offer(&mut self, row: usize, column: usize, distance: f64) -> (f64, f64) {
        let (i, j) = (self.tile.rows[row], self.tile.columns[column]);
        let row_limit = match self.rows_search {
            true => lock(&self.lists[i]).offer(j, distance),
            false => f64::NEG_INFINITY,
        };
        (row_limit, lock(&self.lists[j]).offer(i, distance))
    }
}

/// `(the distance's key among ties, index, bits of the distance)`.
type Entry = (i64, usize, u64);

/// The nearest series so far, with the farthest on top.
struct Shortlist {
    found: BinaryHeap<Entry>,
    wanted: usize,
    /// Nothing farther than this can get onto the list.
    limit: f64,
    ties: Ties,
}

impl Shortlist {
    fn new(wanted: usize, ties: Ties) -> Self {
        Self { found: BinaryHeap::with_capacity(wanted), wanted, limit: f64::INFINITY, ties }
    }

    /// Returns the new limit.
    fn offer(&mut self, index: usize, distance: f64) -> f64 {
        if distance > self.limit {
            return self.limit;
        }
        let entry = (self.ties.key(distance), index, distance.to_bits());
        if self.found.len() < self.wanted {
            self.found.push(entry);
        } else if let Some(mut farthest) = self.found.peek_mut().filter(|top| entry < **top) {
            *farthest = entry;
        }
        if let Some(farthest) = self.found.peek().filter(|_| self.found.len() == self.wanted) {
            self.limit = self.ties.widen(f64::from_bits(farthest.2));
        }
        self.limit
    }
}
