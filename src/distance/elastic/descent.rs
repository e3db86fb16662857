//! What the barycentres share: visiting the members in batches, and stepping until the cost settles.

use std::sync::Mutex;

use super::pairs::{Scaled, TASK_NANOSECONDS};
use super::recurrence::Recurrence;
use super::table::{Elastic, Table};
use crate::core::error::Result;
use crate::core::memory;
use crate::core::runtime::{self, lock};
use crate::core::series::{Series, transpose};
use crate::core::simd::LANES;
use crate::core::weights::Weights;

/// A bound on the steps of a search that does not settle.
pub(super) const MAX_STEPS: usize = 200;

/// The series that a barycentre is to be near.
pub(super) struct Members<'a, R: Recurrence> {
    pub elastic: Elastic<'a, R>,
    series: &'a Series<'a>,
    /// From the shortest to the longest.
    indices: Vec<usize>,
    /// They add up to 1.
    shares: Vec<f64>,
    /// Kept between steps, since fresh memory for a large table takes longer than filling it.
    idle_tables: Mutex<Vec<Table<R>>>,
}

impl<'a, R: Recurrence> Members<'a, R> {
    pub fn new(
        elastic: Elastic<'a, R>,
        series: &'a Series,
        indices: &[usize],
        weights: Weights,
    ) -> Self {
        let mut indices = indices.to_vec();
        indices.sort_by_key(|&index| series.length(index));
        let total: f64 = indices.iter().map(|&index| weights.get(index)).sum();
        let shares = indices.iter().map(|&index| weights.get(index) / total).collect();
        Self { elastic, series, indices, shares, idle_tables: Mutex::default() }
    }

    pub fn channels(&self) -> usize {
        self.series.channels()
    }

    /// Runs `search` on a centre that is given, and returned, time step by time step.
    pub fn by_channel(
        &self,
        start: &[f64],
        search: impl FnOnce(Vec<f64>) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let (mut by_channel, mut by_step) = (start.to_vec(), start.to_vec());
        transpose(start, self.channels(), &mut by_channel);
        transpose(&search(by_channel)?, start.len() / self.channels(), &mut by_step);
        Ok(by_step)
    }

    /// Lends a table to `work`.
    pub fn with_table<T>(&self, work: impl FnOnce(&mut Table<R>) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle_tables).pop();
        let mut table = idle.unwrap_or_else(|| self.elastic.table(self.channels()));
        let done = work(&mut table);
        lock(&self.idle_tables).push(table);
        done
    }

    /// Splits the members into parts, and returns a sum for each. `add` gets the sum, and a table
    /// that holds a batch of the part.
    pub fn fold<T: Send>(
        &self,
        centre_length: usize,
        empty: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &mut Table<R>, Batch) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        /// Enough to keep many threads busy, and few enough that their sums take little memory.
        const MOST_PARTS: usize = 128;
        const READ_AT_ONCE: usize = 4 * LANES;
        let (n, channels) = (self.indices.len(), self.channels());
        let typical = self.series.length(self.indices[n / 2]);
        let pair = self.elastic.nanoseconds(centre_length, typical, channels);
        let per_part = match (TASK_NANOSECONDS / pair) as usize {
            0 => n.div_ceil(MOST_PARTS),
            enough => n.div_ceil(MOST_PARTS).max(enough).next_multiple_of(LANES),
        };
        // The largest sums, MSM's, take about this much for each sample of the centre.
        memory::check(n.div_ceil(per_part) * centre_length * channels * 100)?;
        runtime::map((0..n).step_by(per_part), |first| {
            self.with_table(|table| {
                let (mut sum, end) = (empty(), n.min(first + per_part));
                for first in (first..end).step_by(READ_AT_ONCE) {
                    let indices = &self.indices[first..end.min(first + READ_AT_ONCE)];
                    let scaled = Scaled::read(self.elastic.scaling, self.series, indices)?;
                    let ys = scaled.rows();
                    for batch in self.elastic.batches(centre_length, &ys, channels, true) {
                        let (first, series) = (first + batch.start, &ys[batch]);
                        let shares = &self.shares[first..][..series.len()];
                        table.load(series)?;
                        add(&mut sum, table, Batch { first, series, shares })?;
                    }
                }
                Ok(sum)
            })
        })
    }
}

/// The members that a table holds.
pub(super) struct Batch<'a> {
    /// How many members come before these, in the order in which they are visited.
    pub first: usize,
    pub series: &'a [&'a [f64]],
    pub shares: &'a [f64],
}

impl Batch<'_> {
    pub fn weighted_sum(&self, values: &[f64]) -> f64 {
        values.iter().zip(self.shares).map(|(value, share)| value * share).sum()
    }
}

/// Repeats `step`, which returns the cost of a centre and another centre that costs no more, until
/// the cost falls by less than the share `tolerance`.
pub(super) fn descend(
    mut centre: Vec<f64>,
    tolerance: f64,
    step: impl Fn(&[f64]) -> Result<(f64, Vec<f64>)>,
) -> Result<Vec<f64>> {
    let mut last_cost = f64::INFINITY;
    for _ in 0..MAX_STEPS {
        let (cost, better) = step(&centre)?;
        let has_settled = cost >= last_cost * (1.0 - tolerance) || better == centre;
        (centre, last_cost) = (better, cost);
        if has_settled {
            break;
        }
    }
    Ok(centre)
}
