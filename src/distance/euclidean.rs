//! The Euclidean distance between series of one length.
//!
//! Differences are squared directly. The usual shortcut `‖x‖² − 2·x·y + ‖y‖²` would lose half the
//! digits of a small distance.

use fearless_simd::prelude::*;

use super::scaling::Scaling;
use super::tiles::Tile;
use super::traits::{Averaging, Distance};
use crate::core::error::Result;
use crate::core::series::{Series, transpose};
use crate::core::simd::{Aligned, add_scaled, vectorized};
use crate::core::weights::Weights;
use crate::core::{memory, runtime};

/// The rows, and the vectors of columns, whose sums are held in registers together.
const ROWS: usize = 4;
const VECTORS: usize = 2;

/// Outside this range, a sum of squares may have overflowed or lost digits to underflow.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-280..f64::MAX;

/// The root of the sum of squared differences.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Euclidean(pub Scaling);

impl Distance for Euclidean {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let width = tile.x.length(tile.rows[0]) * tile.x.channels();
        let mut rows = memory::with_capacity(tile.rows.len() * width)?;
        let mut reader = self.0.reader(tile.x);
        for &index in tile.rows {
            rows.extend_from_slice(reader.read(index)?);
        }
        vectorized!(simd => self.fill_with(simd, tile, &rows, cells))
    }

    fn pair_cost(&self, x_length: usize, _: usize, channels: usize) -> f64 {
        1.0 + 0.03 * (x_length * channels) as f64
    }

    fn scaling(&self) -> &Scaling {
        &self.0
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        series.require_channels(others.channels())?;
        series.require_length(others.length(0), "the Euclidean distance")?;
        self.0.check(series)
    }

    fn tile_side(&self) -> usize {
        512
    }

    fn averaging(&self) -> Option<&dyn Averaging> {
        Some(self)
    }
}

impl Euclidean {
    /// Takes the columns a panel at a time, with one of them in each lane.
    #[inline(always)]
    fn fill_with<S: Simd>(
        &self,
        simd: S,
        tile: &Tile,
        rows: &[f64],
        cells: &mut [f64],
    ) -> Result<()> {
        let (n_rows, n_columns) = (tile.rows.len(), tile.columns.len());
        let (width, lanes) = (rows.len() / n_rows, VECTORS * S::f64s::LEN);
        let (mut panel, mut reader) = (Aligned::try_zeros(width * lanes)?, self.0.reader(tile.y));
        let row = |at: usize| &rows[at.min(n_rows - 1) * width..][..width];
        for (first, columns) in (0..).step_by(lanes).zip(tile.columns.chunks(lanes)) {
            runtime::check()?;
            for (lane, &index) in columns.iter().enumerate() {
                for (step, &sample) in panel.chunks_exact_mut(lanes).zip(reader.read(index)?) {
                    step[lane] = sample;
                }
            }
            let needed = if tile.diagonal { first + columns.len() } else { n_rows };
            for top in (0..needed).step_by(ROWS) {
                let sums = squares(simd, std::array::from_fn(|at| row(top + at)), &panel);
                for (at, sums) in (top..n_rows).zip(sums) {
                    let cells = &mut cells[at * n_columns + first..][..columns.len()];
                    if !write_roots::<S>(sums, cells) {
                        for (lane, cell) in cells.iter_mut().enumerate() {
                            if !SAFE_SQUARES.contains(&(*cell * *cell)) {
                                *cell = rescaled(row(at), panel[lane..].iter().step_by(lanes));
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// The sums of squared differences between some rows and the columns of a panel.
#[inline(always)]
fn squares<S: Simd>(simd: S, rows: [&[f64]; ROWS], panel: &[f64]) -> [[S::f64s; VECTORS]; ROWS] {
    let mut sums = [[S::f64s::splat(simd, 0.0); VECTORS]; ROWS];
    let [a, b, c, d] = rows;
    let steps = panel.chunks_exact(VECTORS * S::f64s::LEN).zip(a).zip(b).zip(c).zip(d);
    for ((((step, &a), &b), &c), &d) in steps {
        for vector in 0..VECTORS {
            let columns = S::f64s::from_slice(simd, &step[vector * S::f64s::LEN..][..S::f64s::LEN]);
            for (sums, sample) in sums.iter_mut().zip([a, b, c, d]) {
                let difference = columns - sample;
                sums[vector] = difference.mul_add(difference, sums[vector]);
            }
        }
    }
    sums
}

/// Returns whether all the sums were safe.
#[inline(always)]
fn write_roots<S: Simd>(sums: [S::f64s; VECTORS], cells: &mut [f64]) -> bool {
    let mut are_safe = true;
    for (sums, cells) in sums.into_iter().zip(cells.chunks_mut(S::f64s::LEN)) {
        are_safe &= (sums.simd_ge(SAFE_SQUARES.start) & sums.simd_lt(SAFE_SQUARES.end)).all_true();
        match cells.len() == S::f64s::LEN {
            true => sums.sqrt().store_slice(cells),
            false => cells.copy_from_slice(&sums.sqrt().as_slice()[..cells.len()]),
        }
    }
    are_safe
}

/// The distance, with the differences measured in the largest of them.
fn rescaled<'a>(x: &[f64], y: impl Iterator<Item = &'a f64> + Clone) -> f64 {
    let differences = x.iter().zip(y).map(|(x, y)| (x - y).abs());
    let unit =
        differences.clone().fold(0.0, |largest, next| if next > largest { next } else { largest });
    if unit == 0.0 || unit.is_infinite() {
        return unit;
    }
    unit * differences.map(|difference| (difference / unit).powi(2)).sum::<f64>().sqrt()
}

impl Averaging for Euclidean {
    fn cost(&self, distance: f64) -> f64 {
        distance * distance
    }

    fn average(
        &self,
        series: &Series,
        members: &[usize],
        weights: Weights,
        start: &[f64],
        _: f64,
    ) -> Result<Vec<f64>> {
        let total: f64 = members.iter().map(|&index| weights.get(index)).sum();
        let parts = runtime::map(members.chunks((members.len() / 32).max(1024)), |members| {
            let (mut part, mut reader) = (vec![0.0; start.len()], self.0.reader(series));
            for &index in members {
                let row = reader.read(index)?;
                vectorized!(simd => add_scaled(simd, &mut part, weights.get(index) / total, row));
            }
            Ok(part)
        })?;
        let (mut mean, mut by_step) = (vec![0.0; start.len()], vec![0.0; start.len()]);
        vectorized!(simd => for part in &parts {
            add_scaled(simd, &mut mean, 1.0, part);
        });
        transpose(&mean, start.len() / series.channels(), &mut by_step);
        Ok(by_step)
    }
}
