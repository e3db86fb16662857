//! The gradient of soft-DTW: the sweep run backwards (Cuturi and Blondel, 2017).
//!
//! Soft-DTW weighs all paths. Each cell has recorded what share of its weight came from above and
//! from the left, so the *occupancy* of a cell, the share of all paths that pass through it, flows
//! back from the last cell along those shares. The gradient in `x[i]` is then
//! `2·Σ occupancy[i,j]·(x[i] − y[j])`.

use fearless_simd::prelude::*;

use super::soft_minimum::SoftMinimum;
use super::strips::{Layout, MAX_ROWS};
use super::sweep::{load, place_strip, store};
use super::table::Table;
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{Aligned, vectorized};

/// Added to every occupancy, to keep it clear of the slow subnormal numbers.
const FLOOR: f64 = 1e-100;

/// A smaller share of the paths changes no sum. Most of a long table has less, and is skipped.
const NEGLIGIBLE: f64 = 1e-30;

/// Weighted sums over the series that `x` was compared with.
pub(super) struct Pull {
    /// Half the gradient, channel after channel.
    pub half_gradient: Vec<f64>,
    /// The total occupancy of each row.
    pub occupancy: Vec<f64>,
}

impl Table<SoftMinimum> {
    /// After [`Table::trace`], adds each series of the batch to `pull`, with its weight.
    pub(super) fn pull(&mut self, x: &[f64], weights: &[f64], pull: &mut Pull) -> Result<()> {
        match self.layout.lone {
            true => vectorized!(simd => self.sweep_back::<_, true>(simd, x, weights, pull)),
            false => vectorized!(simd => self.sweep_back::<_, false>(simd, x, weights, pull)),
        }
    }

    #[inline(always)]
    fn sweep_back<S: Simd, const LONE: bool>(
        &mut self,
        simd: S,
        x: &[f64],
        weights: &[f64],
        pull: &mut Pull,
    ) -> Result<()> {
        let layout = const { Layout::of::<S, SoftMinimum>(LONE) };
        let (lanes, rows, height) = (layout.lanes, layout.rows, layout.height());
        let strips = self.strips(layout, x.len() / self.channels);
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        // What flows up out of the strip below. A lone pair has it in the first lane.
        let inflow = &mut self.costs[..self.stride * lanes];
        inflow.fill(0.0);
        for (lane, (length, &weight)) in self.lengths.iter().zip(weights).enumerate() {
            inflow[(length - 1 + height) * lanes + lane] = weight;
        }
        let negligible = NEGLIGIBLE * weights.iter().copied().fold(0.0, f64::max);
        // Outside these columns, the inflow is negligible.
        let mut reach = 0..strips.y_length;
        let mut moments = Aligned::<f64>::zeros(self.channels * rows * lanes);
        for strip in (0..strips.count()).rev() {
            runtime::check()?;
            place_strip(simd, &strips, strip, x, &mut self.strip);
            let (x, columns, traces) = (&*self.strip, &*self.columns, &*self.traces);
            let (moments, origin) = (&mut *moments, self.trace_origins[strip]);
            moments.fill(0.0);
            // What has flowed so far into each row's next cell, and into the cell above that.
            let (mut next, mut above_next) = ([zero; MAX_ROWS], [zero; MAX_ROWS]);
            let (mut totals, mut outflow) = ([zero; MAX_ROWS], zero);
            let mut steps = strips.steps(strip);
            steps.end = steps.end.min(reach.end + height - 1);
            for step in steps.clone().rev() {
                if step < reach.start {
                    let mut most = outflow;
                    for row in 0..rows {
                        most = most.max(next[row].max(above_next[row]));
                    }
                    if most.simd_le(negligible).all_true() {
                        steps.start = step + 1;
                        break;
                    }
                }
                let below = load(simd, inflow, step + 1);
                let mut rising =
                    if LONE { outflow.shift_elements_left::<1>(below[0]) } else { below };
                let first = step.wrapping_add_signed(origin) * rows * 2 * lanes;
                let traces = &traces[first..][..rows * 2 * lanes];
                let mut occupancy = next;
                occupancy[rows - 1] += rising;
                rising = zero;
                for row in (0..rows).rev() {
                    let shares = S::f32s::from_slice(simd, &traces[row * 2 * lanes..][..2 * lanes]);
                    let ((up, left), own) = (shares.widen(), occupancy[row]);
                    next[row] = own.mul_add(left, rising);
                    rising = own.mul_add(up, above_next[row]);
                    above_next[row] = own.mul_add(one - up - left, FLOOR);
                    totals[row] += own;
                }
                outflow = rising;
                store::<S>(outflow, inflow, step + height);
                for channel in 0..self.channels {
                    let x = &x[channel * (rows + 1) * lanes..][..(rows + 1) * lanes];
                    let y = &columns[(channel * self.stride + step) * lanes..][..x.len()];
                    let moments = &mut moments[channel * rows * lanes..][..rows * lanes];
                    for (row, own) in occupancy.iter().enumerate().take(rows) {
                        let difference = load(simd, x, row + 1) - load(simd, y, rows - row);
                        let moment = own.mul_add(difference, load(simd, moments, row));
                        store::<S>(moment, moments, row);
                    }
                }
            }
            reach = steps;
            while reach.len() > 1
                && load(simd, inflow, reach.start + height).reduce_max() <= negligible
            {
                reach.start += 1;
            }
            while reach.len() > 1
                && load(simd, inflow, reach.end - 1 + height).reduce_max() <= negligible
            {
                reach.end -= 1;
            }
            for (row, totals) in totals.iter().enumerate().take(rows) {
                for lane in 0..if LONE { lanes } else { weights.len() } {
                    let depth = layout.depth(lane) + row;
                    let Some(i) = depth.checked_add_signed(strips.top(strip)) else { continue };
                    pull.occupancy[i] += totals[lane];
                    for channel in 0..self.channels {
                        pull.half_gradient[channel * strips.x_length + i] +=
                            moments[(channel * rows + row) * lanes + lane];
                    }
                }
            }
        }
        Ok(())
    }
}
