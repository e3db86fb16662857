//! Fitted centres, applied to new series a block at a time.

use std::ops::Range;
use std::sync::Arc;

use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::series::{NO_SHAPE, Series};
use crate::core::ties::Ties;
use crate::core::{memory, runtime};
use crate::distance::sbd::exact::overlaps;
use crate::distance::tiles::{Tile, group_by_length, tile_capacity};
use crate::distance::traits::{Metric, Nearest, PreparedCentres, Shortlists};

/// Each series' nearest centre. One without a shape has the label [`NO_SHAPE`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assignment {
    pub labels: Vec<i64>,
    pub distances: Vec<f64>,
    /// The delay that lines each series up with its centre; 0 for a distance without shifts.
    pub shifts: Vec<i64>,
}

impl<T: Into<Nearest>> FromIterator<T> for Assignment {
    fn from_iter<I: IntoIterator<Item = T>>(found: I) -> Self {
        let (labels, distances, shifts) =
            found.into_iter().map(|each| entry(each.into())).collect();
        Self { labels, distances, shifts }
    }
}

fn entry(found: Nearest) -> (i64, f64, i64) {
    (found.centre.map_or(NO_SHAPE, |centre| centre as i64), found.distance, found.shift)
}

/// Centres, and the distance by which series are given to them. Nothing is nearest to a centre
/// without a shape.
pub struct Model {
    centres: Arc<Series<'static>>,
    metric: Metric,
    prepared: Box<dyn PreparedCentres>,
}

/// A [`Model`] on the shape-based distance.
pub type SbdModel = Model;

impl Model {
    pub fn new(centres: &Series, metric: impl Into<Metric>) -> Result<Self> {
        let metric = metric.into();
        let centres = Arc::new(centres.select(0..centres.count())?);
        let prepared = match metric.prepare_centres(&centres) {
            Some(prepared) => metric.check(&centres, &centres).map(|()| prepared)?,
            None => Box::new(TiledCentres::new(centres.clone(), metric.clone())?),
        };
        Ok(Self { centres, metric, prepared })
    }

    pub fn centres(&self) -> &Series<'static> {
        &self.centres
    }

    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        let (mut labels, block) =
            (memory::zeros(series.count())?, self.prepared.block_size(series));
        self.stream(series, block, labels.chunks_mut(block), |labels, indices| {
            for (label, found) in labels.iter_mut().zip(self.prepared.nearest(series, indices)?) {
                *label = entry(found).0;
            }
            Ok(())
        })?;
        Ok(labels)
    }

    pub fn assign(&self, series: &Series) -> Result<Assignment> {
        let (n, block) = (series.count(), self.prepared.block_size(series));
        let (mut labels, mut distances, mut shifts) =
            (memory::zeros(n)?, memory::zeros(n)?, memory::zeros(n)?);
        let outputs = labels.chunks_mut(block).zip(distances.chunks_mut(block));
        let outputs = outputs.zip(shifts.chunks_mut(block));
        self.stream(series, block, outputs, |((labels, distances), shifts), indices| {
            for (at, found) in self.prepared.nearest(series, indices)?.into_iter().enumerate() {
                (labels[at], distances[at], shifts[at]) = entry(found);
            }
            Ok(())
        })?;
        Ok(Assignment { labels, distances, shifts })
    }

    /// The distance from each series to each centre.
    pub fn transform(&self, series: &Series) -> Result<Matrix> {
        let (k, block) = (self.centres.count(), self.prepared.block_size(series));
        let mut matrix = Matrix::zeros(series.count(), k, "Transform a part at a time.")?;
        self.stream(series, block, matrix.values.chunks_mut(block * k), |rows, indices| {
            self.prepared.distances(series, indices, rows)
        })?;
        Ok(matrix)
    }

    /// Each series moved onto its centre, with NaN where nothing landed: a row of
    /// `(longest centre, channels)` for each.
    pub fn align(&self, series: &Series) -> Result<Matrix> {
        let shifts = self.assign(series)?.shifts;
        let (length, channels) = (self.centres.longest(), series.channels());
        let mut matrix =
            Matrix::zeros(series.count(), length * channels, "Align a part at a time.")?;
        let block = self.prepared.block_size(series);
        let in_samples = |steps: Range<usize>| steps.start * channels..steps.end * channels;
        let blocks = matrix.values.chunks_mut(block * matrix.columns).zip((0..).step_by(block));
        runtime::map(blocks, |(rows, first)| {
            rows.fill(f64::NAN);
            for (row, index) in rows.chunks_mut(length * channels).zip(first..) {
                let (samples, shift) = (series.get(index), shifts[index] as isize);
                let (direct, wrapped) =
                    overlaps(length, series.length(index), shift, self.metric.is_circular());
                for part in [direct].into_iter().chain(wrapped) {
                    row[in_samples(part.in_x())].copy_from_slice(&samples[in_samples(part.in_y())]);
                }
            }
            Ok(())
        })?;
        Ok(matrix)
    }

    /// Visits each block of series, with its output.
    fn stream<T: Send>(
        &self,
        series: &Series,
        block: usize,
        outputs: impl Iterator<Item = T>,
        visit: impl Fn(T, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.metric.check(series, &self.centres)?;
        runtime::begin("series", series.count());
        runtime::map(outputs.zip((0..).step_by(block)), |(output, first)| {
            let end = series.count().min(first + block);
            visit(output, first..end).map(|()| runtime::advance(end - first))
        })?;
        Ok(())
    }
}

/// Centres as the rows of tiles, whose columns are the series.
struct TiledCentres {
    centres: Arc<Series<'static>>,
    metric: Metric,
    have_shape: Vec<bool>,
    groups: Vec<Vec<usize>>,
}

impl TiledCentres {
    fn new(centres: Arc<Series<'static>>, metric: Metric) -> Result<Self> {
        metric.scaling().check(&centres)?;
        let have_shape = metric.scaling().have_shape(&centres, 0..centres.count())?;
        let capacity = tile_capacity(&centres, metric.tile_shape());
        let groups = group_by_length(&centres, 0..centres.count(), capacity);
        Ok(Self { centres, metric, have_shape, groups })
    }

    fn for_each_tile(
        &self,
        series: &Series,
        block: Range<usize>,
        mut visit: impl FnMut(&Tile) -> Result<()>,
    ) -> Result<()> {
        for columns in
            &group_by_length(series, block, tile_capacity(series, self.metric.tile_shape()))
        {
            for rows in &self.groups {
                runtime::check()?;
                visit(&Tile { x: &self.centres, rows, y: series, columns, diagonal: false })?;
            }
        }
        Ok(())
    }
}

impl PreparedCentres for TiledCentres {
    fn block_size(&self, series: &Series) -> usize {
        (series.count() / 16).next_multiple_of(16).clamp(16, self.metric.tile_shape().side.max(256))
    }

    fn nearest(&self, series: &Series, block: Range<usize>) -> Result<Vec<Nearest>> {
        let none = Nearest { centre: None, distance: f64::INFINITY, shift: 0 };
        let (mut best, ties) = (vec![none; block.len()], self.metric.ties());
        self.for_each_tile(series, block.clone(), |tile| {
            let (first, have_shape) = (block.start, &self.have_shape);
            self.metric.search(tile, &mut Best { tile, best: &mut best, first, have_shape, ties })
        })?;
        for (best, has_shape) in
            best.iter_mut().zip(self.metric.scaling().have_shape(series, block)?)
        {
            best.distance = if best.centre.is_some() { best.distance } else { 0.0 };
            best.centre = best.centre.filter(|_| has_shape);
        }
        Ok(best)
    }

    fn distances(&self, series: &Series, block: Range<usize>, rows: &mut [f64]) -> Result<()> {
        self.for_each_tile(series, block.clone(), |tile| {
            let mut cells = memory::zeros(tile.rows.len() * tile.columns.len())?;
            self.metric.fill(tile, &mut cells)?;
            for (&centre, cells) in tile.rows.iter().zip(cells.chunks(tile.columns.len())) {
                for (&index, &cell) in tile.columns.iter().zip(cells) {
                    rows[(index - block.start) * self.centres.count() + centre] = cell;
                }
            }
            Ok(())
        })
    }
}

/// The nearest centre so far of each series of a block, which starts at `first`.
struct Best<'a> {
    tile: &'a Tile<'a>,
    best: &'a mut [Nearest],
    first: usize,
    have_shape: &'a [bool],
    ties: Ties,
}

impl Shortlists for Best<'_> {
    fn row_limit(&self, _: usize) -> f64 {
        f64::NEG_INFINITY
    }

    fn column_limit(&self, column: usize) -> f64 {
        self.ties.widen(self.best[self.tile.columns[column] - self.first].distance)
    }

    fn offer(&mut self, row: usize, column: usize, distance: f64) -> (f64, f64) {
        let (centre, best) =
            (self.tile.rows[row], &mut self.best[self.tile.columns[column] - self.first]);
        let beats = |held| (self.ties.key(distance), centre) < (self.ties.key(best.distance), held);
        if self.have_shape[centre] && best.centre.is_none_or(beats) {
            *best = Nearest { centre: Some(centre), distance, shift: 0 };
        }
        (f64::NEG_INFINITY, self.ties.widen(best.distance))
    }
}
