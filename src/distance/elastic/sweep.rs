//! The sweep over a [`Table`], for any [`Recurrence`].
//!
//! Given a limit on the cost, it prunes as Herrmann and Webb (2021) do. Costs never fall along a
//! path, so a cell above the limit is *dead*: only dead cells follow from it. A strip starts at
//! the first live cell of the row above, and stops once it is past the last and has none of its own.
//! Live cells keep their exact values.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::recurrence::{Cell, Local, Predecessors, Recurrence};
use super::strips::{
    AT_EDGE, Band, ENTERING, INSIDE, LEAVING, Layout, MAX_ROWS, Phase, Phases, Strips,
};
use super::table::{PerLane, Table, extremes, grow};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{LANES, vectorized};

/// The steps between two questions whether the call is cancelled: under a millisecond's worth.
const STEPS_A_CHECK: usize = 1 << 14;

/// The steps between two questions whether a strip still has a live cell.
const STEPS_A_PRUNING: usize = 8;

impl<R: Recurrence> Table<R> {
    /// Fills the table of `channel` if each channel has one, or else that of all channels.
    pub(super) fn fill<const TRACED: bool>(
        &mut self,
        x: &[f64],
        channel: usize,
        limits: Option<&PerLane>,
    ) -> Result<PerLane> {
        macro_rules! sweep {
            ($lone:literal, $one_channel:literal) => {
                vectorized!(simd => {
                    Sweep::<_, R, $lone, $one_channel, TRACED>::run(simd, self, x, channel, limits)
                })
            };
        }
        match (self.layout.lone, R::CHANNELS_APART || self.channels == 1) {
            (true, true) => sweep!(true, true),
            (false, true) => sweep!(false, true),
            (true, false) if !R::CHANNELS_APART => sweep!(true, false),
            (false, false) if !R::CHANNELS_APART => sweep!(false, false),
            _ => unreachable!("channels that are apart are swept one at a time"),
        }
    }
}

/// Vector `index` of a buffer.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, buffer: &[f64], index: usize) -> S::f64s {
    S::f64s::from_slice(simd, &buffer[index * S::f64s::LEN..][..S::f64s::LEN])
}

#[inline(always)]
pub(super) fn store<S: Simd>(vector: S::f64s, buffer: &mut [f64], index: usize) {
    vector.store_slice(&mut buffer[index * S::f64s::LEN..][..S::f64s::LEN]);
}

/// Writes the samples that a strip needs of each channel of `x`, as [`Table::strip`] holds them.
#[inline(always)]
pub(super) fn place_strip<S: Simd>(
    simd: S,
    strips: &Strips,
    strip: usize,
    x: &[f64],
    out: &mut [f64],
) {
    let (layout, top) = (strips.layout, strips.top(strip));
    for (channel, samples) in x.chunks_exact(strips.x_length).enumerate() {
        for row in 0..=layout.rows {
            let sample = |depth: usize| samples[(top + (depth + row) as isize - 1).max(0) as usize];
            let mut vector = S::f64s::splat(simd, sample(0));
            for lane in 1..if layout.lone { layout.lanes } else { 0 } {
                vector[lane] = sample(layout.depth(lane));
            }
            store::<S>(vector, out, channel * (layout.rows + 1) + row);
        }
    }
}

/// A strip's state between two steps, which lives in registers.
struct Sweep<S: Simd, R, const LONE: bool, const ONE_CHANNEL: bool, const TRACED: bool> {
    simd: S,
    recurrence: R,
    /// The first channel of [`Table::strip`].
    x: [S::f64s; MAX_ROWS + 1],
    /// The latest cell of each row.
    latest: [Cell<S>; MAX_ROWS],
    /// The cell above each of those.
    above_latest: [Cell<S>; MAX_ROWS],
}

/// The parts of a [`Table`] that a strip reads and writes.
struct Buffers<'a, T> {
    x: &'a [f64],
    columns: &'a [f64],
    stride: usize,
    channels: usize,
    costs: &'a mut [f64],
    mantissas: &'a mut [f64],
    barriers: &'a [f64],
    /// Added to a step, this gives the barrier of each lane's last row.
    barrier_origin: isize,
    traces: &'a mut [T],
    trace_origin: isize,
}

impl<S: Simd, R: Recurrence, const LONE: bool, const ONE_CHANNEL: bool, const TRACED: bool>
    Sweep<S, R, LONE, ONE_CHANNEL, TRACED>
{
    const LAYOUT: Layout = Layout::of::<S, R>(LONE);
    const LANES: usize = Self::LAYOUT.lanes;
    const ROWS: usize = Self::LAYOUT.rows;
    const HEIGHT: usize = Self::LAYOUT.height();

    #[inline(always)]
    fn run(
        simd: S,
        table: &mut Table<R>,
        x: &[f64],
        channel: usize,
        limits: Option<&PerLane>,
    ) -> Result<PerLane> {
        let strips = table.strips(Self::LAYOUT, x.len() / table.channels);
        let channels = if ONE_CHANNEL { 1 } else { table.channels };
        let x = &x[channel * strips.x_length..][..channels * strips.x_length];
        let common_band = Self::place_barriers(simd, table, &strips)?;
        table.costs[..table.stride * Self::LANES].fill(R::UNREACHED);
        if R::SOFT {
            table.mantissas[..table.stride * Self::LANES].fill(1.0);
        }
        let mut limit = None;
        if let Some(limits) = limits.filter(|_| !R::SOFT && !TRACED) {
            let last = table.lengths.len() - 1;
            let limits: PerLane = std::array::from_fn(|lane| limits[lane.min(last)]);
            limit = Some(load(simd, &limits, 0));
        }
        // The columns of the row above that hold a live cell.
        let mut live = 0..1;
        for strip in 0..strips.count() {
            let (top, mut steps) = (strips.top(strip), strips.steps(strip));
            table.unchecked_steps += steps.len() * channels;
            if table.unchecked_steps > STEPS_A_CHECK {
                table.unchecked_steps = 0;
                runtime::check()?;
            }
            place_strip(simd, &strips, strip, x, &mut table.strip);
            let mut buffers = Buffers {
                x: &table.strip,
                columns: &table.columns[channel * table.stride * Self::LANES..],
                stride: table.stride,
                channels,
                costs: &mut table.costs,
                mantissas: &mut table.mantissas,
                barriers: &table.barriers,
                barrier_origin: -top - strips.band.low,
                traces: &mut table.traces,
                trace_origin: if TRACED { table.trace_origins[strip] } else { 0 },
            };
            let phases = Phases::new(&strips, top, common_band);
            steps.start = steps.start.max(live.start);
            let needed = if limit.is_some() { live.end + Self::HEIGHT } else { steps.end };
            let mut sweep = Self::start(simd, table.recurrence, &buffers, strip, steps.start);
            let mut step = steps.start;
            while step < steps.end {
                let end = match limit {
                    Some(limit) if step >= needed && !sweep.has_live_cell(limit) => break,
                    _ => steps.end.min(needed.max(step + STEPS_A_PRUNING)),
                };
                let (phase, phase_end) = if R::SOFT { (INSIDE, end) } else { phases.at(step) };
                let run = step..end.min(phase_end);
                step = run.end;
                match phase {
                    ENTERING if !LONE => sweep.advance::<ENTERING>(&mut buffers, run),
                    LEAVING if !LONE => sweep.advance::<LEAVING>(&mut buffers, run),
                    INSIDE => sweep.advance::<INSIDE>(&mut buffers, run),
                    _ => sweep.advance::<AT_EDGE>(&mut buffers, run),
                }
            }
            if let Some(limit) = limit {
                let written = (steps.start + 1).saturating_sub(Self::HEIGHT)
                    ..(step + 1).saturating_sub(Self::HEIGHT);
                live = Self::live_columns(simd, &table.costs, written, limit);
                if live.is_empty() {
                    return Ok([f64::INFINITY; LANES]);
                }
            }
        }
        let mut totals = [0.0; LANES];
        for (lane, length) in table.lengths.iter().enumerate() {
            let last_lane = if LONE { Self::LANES - 1 } else { lane };
            let corner = (length - 1 + Self::HEIGHT) * Self::LANES + last_lane;
            let mantissa = if R::SOFT { table.mantissas[corner] } else { 1.0 };
            totals[lane] = match table.costs[corner] {
                cost if limit.is_some_and(|limit| cost > limit[lane]) => f64::INFINITY,
                cost => table.recurrence.total(cost, mantissa),
            };
        }
        Ok(totals)
    }

    /// Writes [`Table::barriers`], and returns the band that all lanes share, unless there is none.
    #[inline(always)]
    fn place_barriers(simd: S, table: &mut Table<R>, strips: &Strips) -> Result<Option<Band>> {
        let Some(radius) = table.radius.filter(|&r| r + 1 < strips.x_length.max(strips.y_length))
        else {
            return Ok(None);
        };
        let band = |y_length| Band::new(Some(radius), strips.x_length, y_length);
        let [shortest, longest] = extremes(table.lengths.iter().copied());
        let common = Band { low: band(longest).low, high: band(shortest).high };
        if table.barriers_for == Some(strips.x_length) {
            return Ok(Some(common));
        }
        let (zero, barred) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, f64::INFINITY));
        let (mut lows, mut highs) = (zero, zero);
        for lane in 0..Self::LANES {
            let own = band(table.lengths[lane.min(table.lengths.len() - 1)]);
            // A cell one row further down lies one column further left too.
            let origin = 2 * (Self::LAYOUT.depth(lane) + Self::ROWS - 1) as isize - strips.band.low;
            (lows[lane], highs[lane]) = ((own.low + origin) as f64, (own.high + origin) as f64);
        }
        let count = (strips.band.high - strips.band.low) as usize + 2 * (Self::HEIGHT + Self::ROWS);
        grow(&mut table.barriers, count * Self::LANES, "Pass a smaller radius.")?;
        let barriers = &mut *table.barriers;
        for index in 0..count {
            let is_inside = lows.simd_le(index as f64) & highs.simd_ge(index as f64);
            store::<S>(is_inside.select(zero, barred), barriers, index);
        }
        table.barriers_for = Some(strips.x_length);
        Ok(Some(common))
    }

    /// The state of a strip before its first step.
    #[inline(always)]
    fn start(
        simd: S,
        recurrence: R,
        buffers: &Buffers<R::Trace>,
        strip: usize,
        step: usize,
    ) -> Self {
        let one = S::f64s::splat(simd, 1.0);
        let unreached = Cell { cost: S::f64s::splat(simd, R::UNREACHED), mantissa: one };
        let (latest, mut above_latest) = ([unreached; MAX_ROWS], [unreached; MAX_ROWS]);
        if strip == 0 {
            // Paths start, at no cost, diagonally before the first row that is not padding.
            let mut origin = S::f64s::splat(simd, if LONE { R::UNREACHED } else { 0.0 });
            origin[step / Self::ROWS] = 0.0;
            for (row, cell) in above_latest.iter_mut().enumerate() {
                cell.cost = if row == step % Self::ROWS { origin } else { unreached.cost };
            }
        } else {
            above_latest[0] = Self::above(simd, buffers, step + Self::HEIGHT - 1, unreached);
        }
        let mut x = [one; MAX_ROWS + 1];
        for (row, x) in x.iter_mut().enumerate().take(Self::ROWS + 1) {
            *x = load(simd, buffers.x, row);
        }
        Self { simd, recurrence, x, latest, above_latest }
    }

    /// The cells above each lane's first row. They are at `index` of the kept row, but a lone pair
    /// has only one there, and the others in `last_rows`, the latest cell of each lane's last row.
    #[inline(always)]
    fn above(simd: S, buffers: &Buffers<R::Trace>, index: usize, last_rows: Cell<S>) -> Cell<S> {
        let cost = load(simd, buffers.costs, index);
        let mantissa = if R::SOFT { load(simd, buffers.mantissas, index) } else { cost };
        if !LONE {
            return Cell { cost, mantissa };
        }
        Cell {
            cost: last_rows.cost.shift_elements_right::<1>(cost[Self::LANES - 1]),
            mantissa: last_rows.mantissa.shift_elements_right::<1>(mantissa[Self::LANES - 1]),
        }
    }

    /// Takes some steps of one phase.
    #[inline(always)]
    fn advance<const PHASE: Phase>(
        &mut self,
        buffers: &mut Buffers<R::Trace>,
        steps: Range<usize>,
    ) {
        let (simd, rows, lanes) = (self.simd, Self::ROWS, Self::LANES);
        let trace_len = R::trace_len(lanes);
        let first = if PHASE == LEAVING { rows / 2 } else { 0 };
        let end = if PHASE == ENTERING { rows / 2 } else { rows };
        for step in steps {
            let locals = self.locals(buffers, step);
            let barriers = match PHASE != INSIDE {
                true => {
                    let first = step.wrapping_add_signed(buffers.barrier_origin);
                    &buffers.barriers[first * lanes..][..2 * rows * lanes]
                }
                false => &[],
            };
            let above = Self::above(simd, buffers, step + Self::HEIGHT, self.latest[rows - 1]);
            let traces = match TRACED {
                true => {
                    let first = step.wrapping_add_signed(buffers.trace_origin);
                    &mut buffers.traces[first * rows * trace_len..][..rows * trace_len]
                }
                false => &mut [],
            };
            // With every bound checked first, the arithmetic below is one block without a branch.
            let kept = &mut buffers.costs[(step + 1) * lanes..][..lanes];
            let kept_mantissas = if R::SOFT {
                &mut buffers.mantissas[(step + 1) * lanes..][..lanes]
            } else {
                &mut []
            };
            let mut up = above;
            if PHASE == LEAVING {
                up = self.latest[first - 1];
                self.latest[first - 1].cost = S::f64s::splat(simd, R::UNREACHED);
            }
            for row in first..end {
                let left = self.latest[row];
                let from = Predecessors { up, left, diagonal: self.above_latest[row] };
                let trace =
                    if TRACED { Some(&mut traces[row * trace_len..][..trace_len]) } else { None };
                let mut cell = self.recurrence.cell(simd, locals[row], from, trace);
                if PHASE != INSIDE {
                    cell.cost += load(simd, barriers, 2 * (rows - 1 - row));
                }
                (self.latest[row], self.above_latest[row]) = (cell, up);
                up = left;
            }
            if PHASE == ENTERING {
                self.above_latest[end] = up;
            }
            store::<S>(self.latest[rows - 1].cost, kept, 0);
            if R::SOFT {
                store::<S>(self.latest[rows - 1].mantissa, kept_mantissas, 0);
            }
        }
    }

    /// What the series hold at each row's cell of a step.
    #[inline(always)]
    fn locals(&self, buffers: &Buffers<R::Trace>, step: usize) -> [Local<S>; MAX_ROWS] {
        let (simd, rows, lanes) = (self.simd, Self::ROWS, Self::LANES);
        let mut squares = [S::f64s::splat(simd, 0.0); MAX_ROWS];
        for channel in 1..buffers.channels {
            let x = &buffers.x[channel * (rows + 1) * lanes..][..(rows + 1) * lanes];
            let first = channel * buffers.stride + step;
            let y = &buffers.columns[first * lanes..][..(rows + 1) * lanes];
            for (row, squares) in squares.iter_mut().enumerate().take(rows) {
                let difference = load(simd, x, row + 1) - load(simd, y, rows - row);
                *squares = difference.mul_add(difference, *squares);
            }
        }
        let y = &buffers.columns[step * lanes..][..(rows + 1) * lanes];
        let mut locals = [self.local(y, 0, squares[0]); MAX_ROWS];
        for row in 1..rows {
            locals[row] = self.local(y, row, squares[row]);
        }
        locals
    }

    #[inline(always)]
    fn local(&self, y: &[f64], row: usize, other_squares: S::f64s) -> Local<S> {
        let (x_now, y_now) = (self.x[row + 1], load(self.simd, y, Self::ROWS - row));
        Local {
            difference: x_now - y_now,
            x_change: x_now - self.x[row],
            y_change: y_now - load(self.simd, y, Self::ROWS - row - 1),
            other_squares: if ONE_CHANNEL { None } else { Some(other_squares) },
        }
    }

    #[inline(always)]
    fn has_live_cell(&self, limit: S::f64s) -> bool {
        let mut least = S::f64s::splat(self.simd, f64::INFINITY);
        for row in 0..Self::ROWS {
            least = least.min(self.latest[row].cost.min(self.above_latest[row].cost));
        }
        least.simd_le(limit).any_true()
    }

    /// Narrows `columns` of the kept row to those from the first live cell to the last.
    #[inline(always)]
    fn live_columns(
        simd: S,
        costs: &[f64],
        Range { mut start, mut end }: Range<usize>,
        limit: S::f64s,
    ) -> Range<usize> {
        let costs = &costs[Self::HEIGHT * Self::LANES..];
        while start < end && load(simd, costs, start).simd_gt(limit).all_true() {
            start += 1;
        }
        while start < end && load(simd, costs, end - 1).simd_gt(limit).all_true() {
            end -= 1;
        }
        start..end
    }
}
