//! The distance in the kernel's feature space.

use super::gram::{Normalizers, TILE_SIDE, check_sigma, fill_tile};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Tile, TileShape};
use crate::distance::traits::Distance;

/// `√(2 − 2·gak(x, y))`.
#[derive(Debug, Clone, PartialEq)]
pub struct Gak {
    pub sigma: f64,
    pub scaling: Scaling,
}

impl Distance for Gak {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let (x, y) =
            (self.scaling.select(tile.x, tile.rows)?, self.scaling.select(tile.y, tile.columns)?);
        let (of_x, of_y) = (Normalizers::new(&x, self.sigma)?, Normalizers::new(&y, self.sigma)?);
        let (rows, columns): (Vec<_>, Vec<_>) =
            ((0..x.count()).collect(), (0..y.count()).collect());
        let scaled = Tile { x: &x, rows: &rows, y: &y, columns: &columns, diagonal: tile.diagonal };
        fill_tile(&scaled, &of_x, &of_y, cells)?;
        cells.iter_mut().for_each(|cell| *cell = (2.0 - 2.0 * *cell).sqrt());
        Ok(())
    }

    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        let stretched = |length| self.scaling.length.unwrap_or(length) as f64;
        0.2 * stretched(x_length) * stretched(y_length) * channels as f64
    }

    fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        check_sigma(self.sigma)?;
        series.require_channels(others.channels())?;
        self.scaling.check(series)
    }

    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(TILE_SIDE)
    }
}
