//! The pairs of one tile, ready to be correlated.

use super::options::{Alignment, SbdOptions};
use super::screen::{Curve, Screen, Side};
use super::shapes::Shapes;
use super::spectra::{MagnitudeBound, Plan, Spectra};
use crate::core::error::Result;
use crate::distance::normalize::ChannelScale;
use crate::distance::tiles::Tile;

/// The rows and columns of one tile, ready to be correlated.
pub(super) struct Comparison {
    x: (Shapes, Spectra),
    y: (Shapes, Spectra),
    bound: MagnitudeBound,
    screen: Screen,
    varying: Vec<usize>,
}

/// A pair after the screen.
pub(super) enum Screened<'a> {
    Varying(&'a Curve<'a>),
    /// A constant series is at 1 from a varying one, and at 0 from another constant one.
    Flat {
        distance: f64,
    },
}

impl Screened<'_> {
    #[inline]
    pub fn upper_bound(&self) -> f32 {
        match *self {
            Self::Varying(curve) => curve.upper_bound(),
            Self::Flat { distance } => 1.0 - distance as f32,
        }
    }

    #[inline]
    pub fn best(&self) -> Alignment {
        match *self {
            Self::Varying(curve) => curve.best(),
            Self::Flat { distance } => Alignment { distance, shift: 0 },
        }
    }
}

impl Comparison {
    pub fn new(tile: &Tile, options: SbdOptions, scale: &ChannelScale) -> Result<Self> {
        let x = Shapes::of(tile.x, tile.rows.iter().copied(), scale.clone())?;
        let y = Shapes::of(tile.y, tile.columns.iter().copied(), scale.clone())?;
        let plan = Plan::new(x.longest(), y.longest(), x.channels(), options);
        let (x_spectra, y_spectra) = (plan.x_spectra(&x)?, plan.y_spectra(&y)?);
        let bound = MagnitudeBound::new(&plan, x_spectra.width());
        let screen = Screen::new(&plan, tile.columns.len());
        Ok(Self { x: (x, x_spectra), y: (y, y_spectra), bound, screen, varying: Vec::new() })
    }

    /// For each pair, row by row, a value that its correlation does not exceed.
    pub fn upper_bounds(&self) -> Vec<f32> {
        let (x, y) = (&self.x.1, &self.y.1);
        let mut upper_bounds = self.bound.of_all(&x.magnitudes(), &y.magnitudes(), x.width());
        for (row, upper_bounds) in upper_bounds.chunks_mut(self.y.0.count()).enumerate() {
            if self.x.0.is_flat(row) {
                upper_bounds.fill(1.0);
            }
        }
        upper_bounds
    }

    /// Screens one row against some columns, in no particular order.
    pub fn row(
        &mut self,
        row: usize,
        columns: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, Screened),
    ) -> Result<()> {
        let x = Side::new(&self.x.0, &self.x.1);
        let y = Side::new(&self.y.0, &self.y.1);
        self.varying.clear();
        for column in columns {
            match (x.shapes.is_flat(row), y.shapes.is_flat(column)) {
                (false, false) => self.varying.push(column),
                (true, true) => visit(column, Screened::Flat { distance: 0.0 }),
                _ => visit(column, Screened::Flat { distance: 1.0 }),
            }
        }
        let screened = |&column: &usize, curve: &Curve| visit(column, Screened::Varying(curve));
        self.screen.each(x, y, &self.varying, |&column| (row, column), screened)
    }
}
