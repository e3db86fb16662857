//! Reading series for an elastic distance, and comparing all the pairs of a tile.

use std::ops::Range;
use std::sync::Mutex;

use super::recurrence::Recurrence;
use super::table::{Elastic, Table};
use crate::core::error::Result;
use crate::core::memory;
use crate::core::runtime::{self, lock};
use crate::core::series::Series;
use crate::core::simd::LANES;
use crate::distance::magnitude::check_not_too_large;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::Tile;

/// Work that takes this many nanoseconds repays a task of its own, a hundred times over.
pub(super) const TASK_NANOSECONDS: f64 = 2e5;

/// Scaled copies of some series, each channel after channel.
pub(super) struct Scaled {
    samples: Vec<f64>,
    ends: Vec<usize>,
}

impl Scaled {
    pub fn read(scaling: &Scaling, series: &Series, indices: &[usize]) -> Result<Self> {
        let steps: usize = indices.iter().map(|&index| scaling.length_of(series, index)).sum();
        let mut samples = memory::with_capacity(steps * series.channels())?;
        let (mut reader, mut ends) = (scaling.reader(series), Vec::with_capacity(indices.len()));
        for &index in indices {
            let row = reader.read(index)?;
            check_not_too_large(series, index, row)?;
            samples.extend_from_slice(row);
            ends.push(samples.len());
        }
        Ok(Self { samples, ends })
    }

    pub fn rows(&self) -> Vec<&[f64]> {
        let starts = [0].iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.samples[start..end]).collect()
    }
}

/// Writes the cost of each pair of a tile.
pub(super) fn fill<R: Recurrence>(
    elastic: Elastic<R>,
    tile: &Tile,
    cells: &mut [f64],
) -> Result<()> {
    let x = Scaled::read(elastic.scaling, tile.x, tile.rows)?;
    let y = Scaled::read(elastic.scaling, tile.y, tile.columns)?;
    fill_scaled(elastic, tile, &x.rows(), &y.rows(), cells)
}

/// [`fill`], given the tile's rows and columns.
pub(super) fn fill_scaled<R: Recurrence>(
    elastic: Elastic<R>,
    tile: &Tile,
    rows: &[&[f64]],
    columns: &[&[f64]],
    cells: &mut [f64],
) -> Result<()> {
    // Costs are symmetric, so the longer side can be the one that fills the lanes.
    let (xs, ys, x_stride, y_stride) = match rows.len() > columns.len() {
        true => (columns, rows, 1, columns.len()),
        false => (rows, columns, columns.len(), 1),
    };
    let channels = tile.x.channels();
    let (x_length, y_length) = (xs[0].len() / channels, ys[0].len() / channels);
    let batches = elastic.batches(x_length, ys, channels, false);
    let compare =
        |table: &mut Table<R>, batch: &Range<usize>, write: &mut dyn FnMut(usize, f64)| {
            table.load(&ys[batch.clone()])?;
            let needed = if tile.diagonal { batch.end - 1 } else { xs.len() };
            for (x, samples) in xs[..needed].iter().enumerate() {
                for (y, cost) in batch.clone().zip(table.costs(samples, None)?) {
                    write(x * x_stride + y * y_stride, cost);
                }
            }
            Ok(())
        };
    if elastic.nanoseconds(x_length, y_length, channels) < TASK_NANOSECONDS / LANES as f64 {
        let (table, write) = (&mut elastic.table(channels), &mut |at, cost| cells[at] = cost);
        return batches.iter().try_for_each(|batch| compare(table, batch, write));
    }
    // A few long series make only one tile, so its batches are shared among the threads.
    let cells = Mutex::new(cells);
    let write = |at: usize, cost| lock(&cells)[at] = cost;
    runtime::map(&batches, |batch| compare(&mut elastic.table(channels), batch, &mut &write))
        .map(drop)
}

/// The best path between two single series.
pub(super) fn path<R: Recurrence<Trace = u8>>(
    elastic: Elastic<R>,
    x: &Series,
    y: &Series,
) -> Result<Vec<[usize; 2]>> {
    let read = |series| Scaled::read(elastic.scaling, series, &[0]);
    elastic.table(x.channels()).path(&read(x)?.samples, &read(y)?.samples)
}
