//! What a distance has to offer, so that every search and method can use it.
//!
//! A distance compares a [`Tile`] of pairs at a time, and not one pair. That lets it prepare each
//! series once for many pairs, and put different pairs in the lanes of a vector.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::scaling::Scaling;
use super::tiles::{Tile, TileShape};
use crate::core::error::{Error, Result};
use crate::core::memory;
use crate::core::series::Series;
use crate::core::ties::Ties;
use crate::core::weights::Weights;

/// A way to compare series. Only the first three methods have to be written.
pub trait Distance: Send + Sync {
    /// Writes the distances of a tile, row by row, from each row's first column on.
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()>;

    /// The rough time of one pair on one core, in nanoseconds. It tells small jobs from large.
    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64;

    /// What is done to each series before it is compared.
    fn scaling(&self) -> &Scaling;

    /// Checks that `series` can be compared with one another and with `others`.
    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        series.require_channels(others.channels())?;
        self.scaling().check(series)
    }

    fn ties(&self) -> Ties {
        Ties::Relative
    }

    /// A cheap pair needs a large tile, to repay reading the series.
    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(64)
    }

    /// Whether pairs are so cheap that scaling a series again in each tile would show.
    fn has_cheap_pairs(&self) -> bool {
        false
    }

    /// A set as it had best be handed to many tiles: a scaled copy, if pairs are cheap.
    fn scaled_once<'a>(&self, series: &'a Series<'a>) -> Result<Cow<'a, Series<'a>>> {
        if self.has_cheap_pairs() {
            self.scaling().apply(series)
        } else {
            Ok(Cow::Borrowed(series))
        }
    }

    /// Offers at least those pairs of a tile that are within the limit of their row or column.
    /// A distance with lower bounds can skip the others.
    fn search(&self, tile: &Tile, lists: &mut dyn Shortlists) -> Result<()> {
        offer_all(self, tile, lists)
    }

    /// A quicker way to meet the same centres again and again than tile by tile, if there is one.
    fn prepare_centres(&self, _centres: &Arc<Series<'static>>) -> Option<Box<dyn PreparedCentres>> {
        None
    }

    /// The square matrix of `series`, if it exists already and need not be computed.
    fn given_matrix<'a>(&self, _series: &'a Series) -> Option<&'a [f64]> {
        None
    }

    /// Whether a shift wraps samples around.
    fn is_circular(&self) -> bool {
        false
    }

    /// The cells of the best alignment of two single series, if this distance has one.
    fn path(&self, _x: &Series, _y: &Series) -> Result<Vec<[usize; 2]>> {
        let problem = "has no warping path. Use DTW or MSM.".to_owned();
        Err(Error::Invalid { argument: "metric", problem })
    }

    /// How to average series, if this distance has a barycentre.
    fn averaging(&self) -> Option<&dyn Averaging> {
        None
    }
}

/// The search that skips nothing.
pub(crate) fn offer_all(
    distance: &(impl Distance + ?Sized),
    tile: &Tile,
    lists: &mut dyn Shortlists,
) -> Result<()> {
    let width = tile.columns.len();
    let mut cells = memory::zeros(tile.rows.len() * width)?;
    distance.fill(tile, &mut cells)?;
    let mut column_limits: Vec<f64> = (0..width).map(|at| lists.column_limit(at)).collect();
    for (row, cells) in cells.chunks(width).enumerate() {
        let mut row_limit = lists.row_limit(row);
        for column in tile.first_column(row)..width {
            if cells[column] <= row_limit || cells[column] <= column_limits[column] {
                (row_limit, column_limits[column]) = lists.offer(row, column, cells[column]);
            }
        }
    }
    Ok(())
}

/// Any distance, as a value. Make one with `.into()`.
#[derive(Clone)]
pub struct Metric(Arc<dyn Distance>);

impl<D: Distance + 'static> From<D> for Metric {
    fn from(distance: D) -> Self {
        Self(Arc::new(distance))
    }
}

impl Deref for Metric {
    type Target = dyn Distance;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// The nearest series that a search has found so far, for the rows and columns of one tile.
pub trait Shortlists {
    /// A row has no use for a pair farther than this. It is −∞ if only the columns are searching.
    fn row_limit(&self, row: usize) -> f64;

    fn column_limit(&self, column: usize) -> f64;

    /// Takes an exact distance, and returns the new limits of its row and column.
    fn offer(&mut self, row: usize, column: usize, distance: f64) -> (f64, f64);
}

/// A series' nearest centre. A series without a shape has none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nearest {
    pub centre: Option<usize>,
    pub distance: f64,
    /// The delay that lines the series up with the centre; 0 for a distance without shifts.
    pub shift: i64,
}

/// Centres that are ready to meet one block of series after another.
pub trait PreparedCentres: Send + Sync {
    /// The number of series in a block.
    fn block_size(&self, series: &Series) -> usize;

    /// Of equally near centres, the first wins.
    fn nearest(&self, series: &Series, block: Range<usize>) -> Result<Vec<Nearest>>;

    /// Writes a row for each series of the block, with its distance to each centre.
    fn distances(&self, series: &Series, block: Range<usize>, rows: &mut [f64]) -> Result<()>;
}

/// The barycentre of a distance: the series of least weighted cost to some members.
pub trait Averaging: Sync {
    /// What a member at this distance adds to the cost.
    fn cost(&self, distance: f64) -> f64;

    /// Whether the barycentre is the plain mean, which needs no search.
    fn is_mean(&self) -> bool {
        false
    }

    /// Fails unless there is the memory to average any of `series` into `length` steps.
    fn check_room(&self, _length: usize, _series: &Series) -> Result<()> {
        Ok(())
    }

    /// A barycentre as long as `start`, from which the search begins. Both are in the distance's
    /// own units, time step by time step. A search may end once a step lowers the cost by less
    /// than the share `tolerance`.
    fn average(
        &self,
        series: &Series,
        members: &[usize],
        weights: Weights,
        start: &[f64],
        tolerance: f64,
    ) -> Result<Vec<f64>>;
}
