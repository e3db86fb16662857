//! SBD as a [`Distance`].

use std::sync::Arc;

use super::centres::SbdCentres;
use super::comparison::Comparison;
use super::options::SbdOptions;
use super::screen::threshold;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::ties::Ties;
use crate::distance::normalize::ChannelScale;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Tile, TileShape};
use crate::distance::traits::{Distance, Metric, PreparedCentres, Shortlists};

/// The shape-based distance.
#[derive(Debug, Clone, PartialEq)]
pub struct Sbd {
    options: SbdOptions,
    scaling: Scaling,
}

impl Sbd {
    /// `channel_weights` multiply the channels once they are z-normalised.
    pub fn new(options: SbdOptions, channel_weights: Option<Vec<f64>>) -> Self {
        Self { options, scaling: Scaling { channel_weights, ..Scaling::default() } }
    }

    pub(crate) fn options(&self) -> SbdOptions {
        self.options
    }

    pub(crate) fn scale(&self) -> ChannelScale {
        ChannelScale::new(self.options.shared_scale, self.scaling.channel_weights.as_deref())
    }
}

impl From<SbdOptions> for Metric {
    fn from(options: SbdOptions) -> Self {
        Sbd::new(options, None).into()
    }
}

impl Distance for Sbd {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let mut comparison = Comparison::new(tile, self.options, &self.scale())?;
        for (row, cells) in cells.chunks_mut(tile.columns.len()).enumerate() {
            let columns = tile.first_column(row)..cells.len();
            comparison.row(row, columns, |column, pair| cells[column] = pair.best().distance)?;
        }
        Ok(())
    }

    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        0.5 * ((x_length + y_length) * channels) as f64
    }

    fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        self.options.check(series, others)?;
        self.scaling.check(series)
    }

    fn ties(&self) -> Ties {
        Ties::Absolute
    }

    /// A tile transforms its series itself, which is a small share of this many rows or columns.
    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(384)
    }

    /// Skips a pair if the magnitudes of its spectra, or else its correlation in `f32`, show that
    /// it cannot reach the threshold of its row or its column.
    fn search(&self, tile: &Tile, lists: &mut dyn Shortlists) -> Result<()> {
        let (mut comparison, width) =
            (Comparison::new(tile, self.options, &self.scale())?, tile.columns.len());
        let mut thresholds: Vec<f32> =
            (0..width).map(|at| threshold(lists.column_limit(at))).collect();
        let mut open = vec![0; width];
        for (row, upper_bounds) in comparison.upper_bounds().chunks(width).enumerate() {
            let (mut row_threshold, mut n_open) = (threshold(lists.row_limit(row)), 0);
            for column in tile.first_column(row)..width {
                open[n_open] = column;
                let bound = upper_bounds[column];
                n_open += usize::from((bound >= row_threshold) | (bound >= thresholds[column]));
            }
            comparison.row(row, open[..n_open].iter().copied(), |column, pair| {
                if pair.upper_bound() >= row_threshold.min(thresholds[column]) {
                    let limits = lists.offer(row, column, pair.best().distance);
                    (row_threshold, thresholds[column]) =
                        (threshold(limits.0), threshold(limits.1));
                }
            })?;
        }
        Ok(())
    }

    fn prepare_centres(&self, centres: &Arc<Series<'static>>) -> Option<Box<dyn PreparedCentres>> {
        Some(Box::new(SbdCentres::new(centres.clone(), self.options, self.scale())))
    }

    fn is_circular(&self) -> bool {
        self.options.circular
    }
}
