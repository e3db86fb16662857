//! The Euclidean distance between series of one length.
//!
//! For long series, `‖x‖² − 2·x·y + ‖y‖²` takes half the work of squaring the differences. It loses
//! the digits of a small distance, so close pairs are then summed again directly. Which way a pair
//! takes depends on that pair alone, and so does every bit of its distance.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::scaling::Scaling;
use super::tiles::{Tile, TileShape};
use super::traits::{Averaging, Distance};
use crate::core::error::Result;
use crate::core::series::{Series, transpose};
use crate::core::simd::{Aligned, LANES, add_scaled, dot, prefetch, vectorized};
use crate::core::weights::Weights;
use crate::core::{memory, runtime};

/// The rows whose sums are held in registers together.
const ROWS: usize = 4;

/// The samples of each series that are taken at a time, so that a panel stays in the first cache.
const DEPTH: usize = 128;

/// With fewer samples, writing the distances takes longer than summing them either way.
const LONG: usize = 128;

/// Below this share of `‖x‖² + ‖y‖²`, a squared distance from products has lost over seven bits.
const CLOSE: f64 = 1.0 / 128.0;

/// The root of the sum of squared differences.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Euclidean(pub Scaling);

impl Distance for Euclidean {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let (x, y) = (self.side(tile.x, tile.rows)?, self.side(tile.y, tile.columns)?);
        let (rows, columns) = (x.samples(), y.samples());
        vectorized!(simd => Sums { rows: &rows, columns: &columns, diagonal: tile.diagonal }.write(simd, cells))?;
        for (row, cells) in cells.chunks_mut(columns.len()).enumerate() {
            let first = tile.first_column(row);
            let cells = &mut cells[first..];
            if vectorized!(_ => cells.iter().fold(true, |all, &sum| all & is_safe(sum))) {
                vectorized!(_ => cells.iter_mut().for_each(|cell| *cell = cell.sqrt()));
                continue;
            }
            for (cell, column) in cells.iter_mut().zip(first..) {
                if cell.is_nan() || cell.is_infinite() {
                    // Samples that were borrowed have not been checked yet.
                    self.0.reader(tile.x).read(tile.rows[row])?;
                    self.0.reader(tile.y).read(tile.columns[column])?;
                }
                *cell = if is_safe(*cell) {
                    cell.sqrt()
                } else {
                    rescaled(&rows[row], &columns[column])
                };
            }
        }
        Ok(())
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

    fn tile_shape(&self) -> TileShape {
        TileShape { least_side: 128, side: 256, samples: 1 << 22 }
    }

    fn has_cheap_pairs(&self) -> bool {
        true
    }

    fn averaging(&self) -> Option<&dyn Averaging> {
        Some(self)
    }
}

/// The rows or the columns of a tile, scaled.
struct Side<'a>(Cow<'a, Series<'a>>, Cow<'a, [usize]>);

impl Euclidean {
    fn side<'a>(&self, series: &'a Series<'a>, indices: &'a [usize]) -> Result<Side<'a>> {
        Ok(match series.is_normalized() || self.0 == Scaling::NONE {
            true => Side(Cow::Borrowed(series), indices.into()),
            false => {
                Side(Cow::Owned(self.0.select(series, indices)?), (0..indices.len()).collect())
            }
        })
    }
}

impl Side<'_> {
    fn samples(&self) -> Vec<Cow<'_, [f64]>> {
        self.1.iter().map(|&index| self.0.get(index)).collect()
    }
}

/// The samples of a tile. Columns are taken a panel at a time, with one of them in each lane, and
/// rows a strip at a time. Where the two meet is a block.
struct Sums<'a> {
    rows: &'a [Cow<'a, [f64]>],
    columns: &'a [Cow<'a, [f64]>],
    diagonal: bool,
}

type Block<S, const VECTORS: usize> = [[<S as Simd>::f64s; VECTORS]; ROWS];

impl Sums<'_> {
    /// Writes each pair's sum of squared differences.
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, cells: &mut [f64]) -> Result<()> {
        // AVX-512 has twice the registers.
        match S::f64s::LEN == 8 && self.columns.len() > 16 {
            true => self.write_in_panels::<S, 4>(simd, cells),
            false => self.write_in_panels::<S, 2>(simd, cells),
        }
    }

    #[inline(always)]
    fn write_in_panels<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        cells: &mut [f64],
    ) -> Result<()> {
        let (width, lanes) = (self.columns.len(), VECTORS * S::f64s::LEN);
        let (n_strips, n_panels) = (self.rows.len().div_ceil(ROWS), width.div_ceil(lanes));
        let is_above = |block: usize| block % n_strips * ROWS < (block / n_strips + 1) * lanes;
        let mut open: Vec<bool> =
            (0..n_strips * n_panels).map(|at| !self.diagonal || is_above(at)).collect();
        let block_of = |row: usize, first: usize| first / lanes * n_strips + row / ROWS;
        let vector_of = |blocks: &[Block<S, VECTORS>], row: usize, first: usize| {
            blocks[block_of(row, first)][row % ROWS][first / S::f64s::LEN % VECTORS]
        };

        let is_long = self.rows[0].len() >= LONG;
        if is_long {
            let mut norms = vec![0.0; self.rows.len() + n_panels * lanes];
            let products = self.blocks::<S, VECTORS, false>(simd, &open, &mut norms)?;
            let (row_norms, column_norms) = norms.split_at(self.rows.len());
            open.fill(false);
            for (row, cells) in cells.chunks_mut(width).enumerate() {
                let norm = row_norms[row];
                let skipped = if self.diagonal { row / S::f64s::LEN } else { 0 };
                for (at, cells) in cells.chunks_mut(S::f64s::LEN).enumerate().skip(skipped) {
                    let first = at * S::f64s::LEN;
                    let norms =
                        S::f64s::from_slice(simd, &column_norms[first..][..S::f64s::LEN]) + norm;
                    let squares = norms - vector_of(&products, row, first) * 2.0;
                    let is_far = squares.simd_gt(norms * CLOSE);
                    store::<S>(is_far.select(squares, S::f64s::splat(simd, f64::NAN)), cells);
                    let others = (first..)
                        .zip(&*cells)
                        .filter(|&(column, _)| !self.diagonal || column > row);
                    open[block_of(row, first)] |=
                        !is_far.all_true() && { others }.any(|(_, cell)| cell.is_nan());
                }
            }
            if !open.contains(&true) {
                return Ok(());
            }
        }
        let squares = self.blocks::<S, VECTORS, true>(simd, &open, &mut [])?;
        for (row, cells) in cells.chunks_mut(width).enumerate() {
            for (at, cells) in cells.chunks_mut(S::f64s::LEN).enumerate() {
                let squares = vector_of(&squares, row, at * S::f64s::LEN);
                if is_long {
                    let close =
                        cells.iter_mut().zip(squares.as_slice()).filter(|(cell, _)| cell.is_nan());
                    close.for_each(|(cell, &square)| *cell = square);
                } else {
                    store::<S>(squares, cells);
                }
            }
        }
        Ok(())
    }

    /// For each open block, panel after panel, the sums of squared differences or of products.
    /// `norms`, unless empty, gets the sum of squares of each row and then of each column.
    #[inline(always)]
    fn blocks<S: Simd, const VECTORS: usize, const DIFFERENCES: bool>(
        &self,
        simd: S,
        open: &[bool],
        norms: &mut [f64],
    ) -> Result<Vec<Block<S, VECTORS>>> {
        let (n_samples, lanes) = (self.rows[0].len(), VECTORS * S::f64s::LEN);
        let n_strips = self.rows.len().div_ceil(ROWS);
        let mut blocks = memory::filled(open.len(), [[S::f64s::splat(simd, 0.0); VECTORS]; ROWS])?;
        let mut panel = Aligned::zeros(DEPTH.min(n_samples) * lanes);
        let all = self.rows.iter().chain(self.columns);
        let fetched_per_block = (self.rows.len() + self.columns.len()).div_ceil(open.len());
        for start in (0..n_samples).step_by(DEPTH) {
            runtime::check()?;
            let part = start..n_samples.min(start + DEPTH);
            for (norm, series) in norms.iter_mut().zip(all.clone()) {
                *norm += dot(simd, &series[part.clone()], &series[part.clone()]);
            }
            // The next part of each series arrives from memory while this one is summed.
            let next = part.end..n_samples.min(part.end + DEPTH);
            let mut to_fetch = all.clone().filter(|_| !next.is_empty());
            let row = |at: usize| &self.rows[at.min(self.rows.len() - 1)][part.clone()];
            let panels = self
                .columns
                .chunks(lanes)
                .zip(blocks.chunks_mut(n_strips))
                .zip(open.chunks(n_strips));
            for ((columns, blocks), open) in panels.filter(|(_, open)| open.contains(&true)) {
                pack::<S, VECTORS>(simd, columns, part.clone(), &mut panel);
                for (strip, block) in
                    blocks.iter_mut().enumerate().filter(|&(strip, _)| open[strip])
                {
                    for series in to_fetch.by_ref().take(fetched_per_block) {
                        prefetch(simd, &series[next.clone()]);
                    }
                    let top = strip * ROWS;
                    let rows = [row(top), row(top + 1), row(top + 2), row(top + 3)];
                    *block = accumulate::<S, VECTORS, DIFFERENCES>(simd, rows, &panel, *block);
                }
            }
        }
        Ok(blocks)
    }
}

/// Writes a part of some columns into a panel, one in each lane. Spare lanes hold anything.
#[inline(always)]
fn pack<S: Simd, const VECTORS: usize>(
    simd: S,
    columns: &[Cow<[f64]>],
    part: Range<usize>,
    panel: &mut [f64],
) {
    let (side, lanes) = (S::f64s::LEN, VECTORS * S::f64s::LEN);
    for (vector, columns) in columns.chunks(side).enumerate() {
        let whole = if columns.len() == side { part.len() / side * side } else { 0 };
        for first in (0..whole).step_by(side) {
            let mut square = [S::f64s::splat(simd, 0.0); LANES];
            for (samples, column) in square.iter_mut().zip(&columns[..side]) {
                *samples = S::f64s::from_slice(simd, &column[part.start + first..][..side]);
            }
            // Interleaving the two halves, once for each bit of the side, transposes the square.
            for _ in 0..side.ilog2() {
                let before = square;
                for at in 0..side / 2 {
                    square[2 * at] = before[at].zip_low(before[at + side / 2]);
                    square[2 * at + 1] = before[at].zip_high(before[at + side / 2]);
                }
            }
            let steps = &mut panel[first * lanes..][..side * lanes];
            for (step, samples) in steps.chunks_exact_mut(lanes).zip(square) {
                samples.store_slice(&mut step[vector * side..][..side]);
            }
        }
        for (lane, column) in (vector * side..).zip(columns) {
            let steps = panel[whole * lanes..].chunks_exact_mut(lanes);
            for (step, &sample) in steps.zip(&column[part.start + whole..part.end]) {
                step[lane] = sample;
            }
        }
    }
}

/// Adds the terms of some rows and the columns of a panel, sample after sample.
#[inline(always)]
fn accumulate<S: Simd, const VECTORS: usize, const DIFFERENCES: bool>(
    simd: S,
    [a, b, c, d]: [&[f64]; ROWS],
    panel: &[f64],
    mut block: Block<S, VECTORS>,
) -> Block<S, VECTORS> {
    let steps = panel.chunks_exact(VECTORS * S::f64s::LEN).zip(a).zip(b).zip(c).zip(d);
    for ((((step, &a), &b), &c), &d) in steps {
        for vector in 0..VECTORS {
            let columns = S::f64s::from_slice(simd, &step[vector * S::f64s::LEN..][..S::f64s::LEN]);
            for (sums, sample) in block.iter_mut().zip([a, b, c, d]) {
                sums[vector] = match DIFFERENCES {
                    true => (columns - sample).mul_add(columns - sample, sums[vector]),
                    false => columns.mul_add(sample, sums[vector]),
                };
            }
        }
    }
    block
}

/// Stores as many lanes as there are cells.
#[inline(always)]
fn store<S: Simd>(values: S::f64s, cells: &mut [f64]) {
    match cells.len() == S::f64s::LEN {
        true => values.store_slice(cells),
        false => cells.copy_from_slice(&values.as_slice()[..cells.len()]),
    }
}

/// Whether a sum of squares has neither overflowed nor lost digits to underflow.
#[inline(always)]
fn is_safe(sum: f64) -> bool {
    (1e-280..f64::INFINITY).contains(&sum)
}

/// The distance, with the differences measured in the largest of them.
fn rescaled(x: &[f64], y: &[f64]) -> f64 {
    // Positive numbers are in the order of their bits, whose maximum vectorises.
    let bits = |(x, y): (&f64, &f64)| (x - y).abs().to_bits();
    let unit = f64::from_bits(vectorized!(_ => x.iter().zip(y).map(bits).fold(0, u64::max)));
    if unit == 0.0 || unit.is_infinite() {
        return unit;
    }
    unit * x.iter().zip(y).map(|(x, y)| ((x - y) / unit).powi(2)).sum::<f64>().sqrt()
}

impl Averaging for Euclidean {
    fn is_mean(&self) -> bool {
        true
    }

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
