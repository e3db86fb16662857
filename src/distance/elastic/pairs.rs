//! Reading series for an elastic distance, and comparing all the pairs of a tile.

use super::recurrence::Recurrence;
use super::table::Elastic;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::{memory, runtime};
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
    // A few long series make one tile, whose batches are then shared among the threads.
    let pair = elastic.nanoseconds(x_length, y_length, channels);
    let per_task = match pair > TASK_NANOSECONDS / 8.0 {
        true => 1,
        false => batches.len(),
    };
    let found = runtime::map(batches.chunks(per_task), |batches| {
        let (mut table, mut found) = (elastic.table(channels), Vec::new());
        for batch in batches {
            table.load(&ys[batch.clone()])?;
            let needed = if tile.diagonal { batch.end - 1 } else { xs.len() };
            for (at, x) in xs[..needed].iter().enumerate() {
                found.push((at, batch.clone(), table.costs(x, None)?));
            }
        }
        Ok(found)
    })?;
    for (x, batch, costs) in found.into_iter().flatten() {
        batch.zip(costs).for_each(|(y, cost)| cells[x * x_stride + y * y_stride] = cost);
    }
    Ok(())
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
