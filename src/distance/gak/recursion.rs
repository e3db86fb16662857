//! The recursion, for as many pairs side by side as a vector has lanes.
//!
//! Each cell holds the normalised kernel of two prefixes, `N[i,j] = G[i,j] / √(Gx[i,i]·Gy[j,j])`.
//! That lies in `[0, 1]`, so it cannot overflow. A cell adds at most about its own value to the
//! result, so one that underflows did not matter. Hence no length and no σ needs logarithms. With
//! `a_i = √(Gx[i−1,i−1] / Gx[i,i])`, and `b_j` likewise for `y`:
//!
//! `N[i,j] = κ(i,j)·(a_i·N[i−1,j] + b_j·(N[i,j−1] + a_i·N[i−1,j−1]))`

use fearless_simd::prelude::*;

use super::band::{Band, DIAGONAL_WEIGHT, PAIR_ERROR, SELF_ERROR};
use super::group::{Group, Placement};
use super::local::{Local, Recursion};
use crate::core::error::Result;
use crate::core::runtime;

/// Added to every cell, to keep it clear of the slow subnormal numbers.
const FLOOR: f64 = 1e-100;

/// The rows computed in one pass over `y`. They share its loads, and the processor works on one
/// while it waits for another.
const STRIP: usize = 4;

/// A series' kernel with itself, prefix by prefix.
#[derive(Debug, Clone, Default)]
pub(super) struct Prefixes {
    /// `a_i` for each step.
    ratios: Vec<f64>,
    /// The logarithm of `G(x,x)`, with each step weighted as in [`Band`].
    log_total: f64,
}

/// Computes the [`Prefixes`] of each series of a group.
pub(super) struct SelfKernels<'a>(pub &'a Group);

impl Recursion for SelfKernels<'_> {
    type Output = Vec<Prefixes>;

    #[inline(always)]
    fn run<S: Simd, L: Local, const ONE_CHANNEL: bool>(
        self,
        simd: S,
        local: L,
        placement: &Placement,
    ) -> Result<Vec<Prefixes>> {
        let (group, mut found) = (self.0, Vec::new());
        let channels = if ONE_CHANNEL { 1 } else { group.extents().len() };
        for first in (0..group.rows.len()).step_by(S::f64s::LEN) {
            let samples = group.packed(simd, first, placement);
            let steps = samples.len() / channels;
            let needed = |length, log_total| {
                Band::needed(length, length, log_total, SELF_ERROR).map_or(0, |band| band.before)
            };
            // The band depends on the kernel's value, which is not known yet, so start from a guess.
            // A band can only make that value too small, and so the band that it asks for next is
            // wide enough.
            let mut width = needed(steps, -(steps as f64).ln() - 4.0);
            loop {
                let ratios = self_ratios(simd, local, &samples, channels, width)?;
                found.truncate(first);
                for (lane, index) in (first..group.rows.len()).take(S::f64s::LEN).enumerate() {
                    let ratios = ratios[..group.length(index)].iter().map(|ratio| ratio[lane]);
                    found.push(Prefixes::new(ratios.collect()));
                }
                let widths =
                    found[first..].iter().map(|own| needed(own.ratios.len(), own.log_total));
                match widths.max().map(|widest| widest.min(steps)) {
                    Some(wider) if wider > width => width = wider,
                    _ => break,
                }
            }
        }
        Ok(found)
    }
}

impl Prefixes {
    fn new(ratios: Vec<f64>) -> Self {
        // Each factor is from 0.17 to 1, so a run of 256 cannot underflow.
        let run =
            |ratios: &[f64]| ratios.iter().map(|a| DIAGONAL_WEIGHT / (a * a)).product::<f64>().ln();
        Self { log_total: ratios.chunks(256).map(run).sum(), ratios }
    }
}

/// The ratios `a_i` of the series in each lane, from its table with itself. That is symmetric, so
/// only the cells below the diagonal are computed. `a_i` is not known until row `i` is complete,
/// by `G[i,i] = G[i−1,i−1] + 2·G[i,i−1]`, so each row is multiplied by it when the next one reads it.
#[inline(always)]
fn self_ratios<S: Simd, L: Local>(
    simd: S,
    local: L,
    samples: &[S::f64s],
    channels: usize,
    width: usize,
) -> Result<Vec<S::f64s>> {
    let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
    let steps = samples.len() / channels;
    let (mut ratios, mut row) = (vec![one; steps], vec![one; steps]);
    for i in 1..steps {
        if i % 256 == 0 {
            runtime::check()?;
        }
        let (first, a_above) = (i.saturating_sub(width), ratios[i - 1]);
        let mut diagonal = if first > 0 { a_above * row[first - 1] } else { zero };
        let mut left = zero;
        for j in first..i {
            let mut squares = zero;
            for channel in 0..channels {
                let difference = samples[i * channels + channel] - samples[j * channels + channel];
                let difference = local.scaled::<S>(difference);
                squares = difference.mul_add(difference, squares);
            }
            let (kappa, above) = (local.kappa(simd, squares), a_above * row[j]);
            let from_above = kappa.mul_add(ratios[j].mul_add(diagonal, above), FLOOR);
            left = (kappa * ratios[j]).mul_add(left, from_above);
            (row[j], diagonal) = (left, above);
        }
        row[i] = left.mul_add(2.0, one).sqrt();
        ratios[i] = one / row[i];
    }
    Ok(ratios)
}

/// Computes the kernels of a tile.
pub(super) struct Cross<'a> {
    pub x: &'a Group,
    pub y: &'a Group,
    pub x_prefixes: &'a [&'a Prefixes],
    pub y_prefixes: &'a [&'a Prefixes],
    /// Whether only the cells above the diagonal are wanted.
    pub diagonal: bool,
    pub cells: &'a mut [f64],
}

impl Recursion for Cross<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, L: Local, const ONE_CHANNEL: bool>(
        self,
        simd: S,
        local: L,
        placement: &Placement,
    ) -> Result<()> {
        let (n_rows, n_columns) = (self.x.rows.len(), self.y.rows.len());
        let channels = if ONE_CHANNEL { 1 } else { self.x.extents().len() };
        let xs: Vec<_> = (0..n_rows).map(|row| self.x.interleaved(row, 1, placement)).collect();
        for first in (0..n_columns).step_by(S::f64s::LEN) {
            let columns = first..n_columns.min(first + S::f64s::LEN);
            let y = self.y.packed(simd, first, placement);
            let mut b = vec![S::f64s::splat(simd, 0.0); y.len() / channels];
            for (lane, of_y) in self.y_prefixes[columns.clone()].iter().enumerate() {
                b.iter_mut().zip(&of_y.ratios).for_each(|(b, &ratio)| b[lane] = ratio);
            }
            let row = vec![S::f64s::splat(simd, 0.0); b.len() + 1];
            let mut table = Table { simd, local, y: &y, b: &b, channels, row };
            let rows = if self.diagonal { columns.end - 1 } else { n_rows };
            for (row, (x, of_x)) in xs.iter().zip(self.x_prefixes).enumerate().take(rows) {
                let mut bands = [None; 8];
                for (band, of_y) in bands.iter_mut().zip(&self.y_prefixes[columns.clone()]) {
                    let log_scale = 0.5 * (of_x.log_total + of_y.log_total);
                    *band =
                        Band::needed(of_x.ratios.len(), of_y.ratios.len(), log_scale, PAIR_ERROR);
                }
                if let Some(band) = bands.into_iter().flatten().reduce(Band::union) {
                    table.fill(x, &of_x.ratios, band)?;
                }
                for (lane, column) in columns.clone().enumerate() {
                    let found = table.row[self.y_prefixes[column].ratios.len()][lane];
                    let same = found > 1.0 - 1e-9 && self.x.rows[row] == self.y.rows[column];
                    self.cells[row * n_columns + column] = match bands[lane] {
                        Some(_) if same => 1.0,
                        Some(_) if found > 1e6 * FLOOR => found.min(1.0),
                        _ => 0.0,
                    };
                }
            }
        }
        Ok(())
    }
}

/// The latest row of the recursion between one `x` and a vector of `y`.
struct Table<'a, S: Simd, L> {
    simd: S,
    local: L,
    y: &'a [S::f64s],
    b: &'a [S::f64s],
    channels: usize,
    /// Index 0 is the border column, before the first sample of `y`.
    row: Vec<S::f64s>,
}

impl<S: Simd, L: Local> Table<'_, S, L> {
    #[inline(always)]
    fn fill(&mut self, x: &[f64], a: &[f64], band: Band) -> Result<()> {
        self.row.fill(S::f64s::splat(self.simd, 0.0));
        self.row[0] = S::f64s::splat(self.simd, 1.0);
        let in_strips = a.len() / STRIP * STRIP;
        for i in (0..in_strips).step_by(STRIP) {
            if i % 256 == 0 {
                runtime::check()?;
            }
            self.sweep::<STRIP>(x, a, i, band);
        }
        for i in in_strips..a.len() {
            self.sweep::<1>(x, a, i, band);
        }
        Ok(())
    }

    /// Advances by `ROWS` rows from row `i`.
    #[inline(always)]
    fn sweep<const ROWS: usize>(&mut self, x: &[f64], a: &[f64], i: usize, band: Band) {
        let (simd, local, channels) = (self.simd, self.local, self.channels);
        let zero = S::f64s::splat(simd, 0.0);
        let end = self.b.len().min(i + ROWS + band.after);
        let first = i.saturating_sub(band.before).min(end);
        let x = &x[i * channels..][..ROWS * channels];
        // The recursion is linear, so in place of multiplying each row by its `a_i`, the row above
        // the strip is multiplied once by their product.
        let a: f64 = a[i..][..ROWS].iter().product();
        let (mut lefts, mut diagonals) = ([zero; ROWS], [zero; ROWS]);
        diagonals[0] = self.row[first] * a;
        self.row[0] = zero;
        let cells = self.row[first + 1..end + 1].iter_mut().zip(&self.b[first..end]);
        for ((cell, &b), y) in cells.zip(self.y[first * channels..].chunks_exact(channels)) {
            let mut squares = [zero; ROWS];
            for (channel, &y) in y.iter().enumerate() {
                for (row, squares) in squares.iter_mut().enumerate() {
                    let difference = local.scaled::<S>(y - x[row * channels + channel]);
                    *squares = difference.mul_add(difference, *squares);
                }
            }
            let mut latest = *cell * a;
            for row in 0..ROWS {
                let above = latest;
                let sum = b.mul_add(lefts[row] + diagonals[row], above);
                latest = local.kappa(simd, squares[row]).mul_add(sum, FLOOR);
                (lefts[row], diagonals[row]) = (latest, above);
            }
            *cell = latest;
        }
    }
}
