//! The table of one series `x`, down its rows, against a batch of series `y`, along its columns.
//!
//! The table is filled in strips of a few rows, and only the last row of a strip is kept. Within a
//! strip each row lags one column behind the row above it, so the cells of a step lie on an
//! anti-diagonal and do not wait for one another. Vector lanes are used in one of two ways:
//!
//! - A batch of several series has one in each lane.
//! - A lone series has all the lanes. Each takes the rows below those of the lane before it, which
//!   makes the strip taller and the anti-diagonal longer.
//!
//! A cell's arithmetic is the same either way, so a pair's cost does not depend on its batch.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::recurrence::Recurrence;
use crate::core::error::Result;
use crate::core::memory::check_memory;
use crate::core::runtime::{self, lock};
use crate::core::simd::{Aligned, LANES, vectorized};
use crate::distance::scaling::Scaling;

/// The most rows that one lane takes in a strip.
pub(super) const MAX_ROWS: usize = 8;

/// One number for each series of a batch.
pub(super) type PerLane = [f64; LANES];

/// The shape of a strip.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    pub lanes: usize,
    /// The rows of one lane.
    pub rows: usize,
    pub lone: bool,
}

impl Layout {
    /// Instructions with fewer than eight lanes also have half as many registers.
    #[inline(always)]
    pub const fn of<S: Simd, R: Recurrence>(lone: bool) -> Self {
        let lanes = S::f64s::LEN;
        let rows = if lanes == LANES || R::ROWS <= MAX_ROWS / 2 { R::ROWS } else { MAX_ROWS / 2 };
        Self { lanes, rows, lone }
    }

    /// The layout on this CPU.
    pub fn native<R: Recurrence>(lone: bool) -> Self {
        fn of<S: Simd, R: Recurrence>(_: S, lone: bool) -> Layout {
            Layout::of::<S, R>(lone)
        }
        vectorized!(simd => of::<_, R>(simd, lone))
    }

    /// The rows of a strip.
    #[inline(always)]
    pub const fn height(self) -> usize {
        if self.lone { self.rows * self.lanes } else { self.rows }
    }

    /// How many rows a lane lies below the first.
    #[inline(always)]
    pub const fn depth(self, lane: usize) -> usize {
        if self.lone { self.rows * lane } else { 0 }
    }

    /// The unreachable rows put above `x`, so that its last row is the last of a strip.
    #[inline(always)]
    pub const fn padding(self, x_length: usize) -> usize {
        x_length.next_multiple_of(self.height()) - x_length
    }
}

/// The Sakoe-Chiba band: the cells with `low ≤ j − i ≤ high`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Band {
    pub low: isize,
    pub high: isize,
}

impl Band {
    /// The band widens by the difference in length, so that it holds both corners.
    #[inline(always)]
    pub fn new(radius: Option<usize>, x_length: usize, y_length: usize) -> Self {
        let radius = radius.unwrap_or(usize::MAX).min(x_length.max(y_length)) as isize;
        let excess = y_length as isize - x_length as isize;
        Self { low: excess.min(0) - radius, high: excess.max(0) + radius }
    }
}

/// The strips of one table. At step `t`, row `q` of a strip is at column `t − q`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Strips {
    pub layout: Layout,
    pub x_length: usize,
    /// That of the longest series in the batch.
    pub y_length: usize,
    /// The union of the bands of all lanes.
    pub band: Band,
}

impl Strips {
    #[inline(always)]
    fn new(layout: Layout, radius: Option<usize>, x_length: usize, y_lengths: [usize; 2]) -> Self {
        let [shortest, longest] = y_lengths;
        let low = Band::new(radius, x_length, shortest).low;
        let high = Band::new(radius, x_length, longest).high;
        Self { layout, x_length, y_length: longest, band: Band { low, high } }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.x_length.div_ceil(self.layout.height())
    }

    /// The first row of a strip, which is negative where that is padding.
    #[inline(always)]
    pub fn top(&self, strip: usize) -> isize {
        (strip * self.layout.height()) as isize - self.layout.padding(self.x_length) as isize
    }

    /// The steps at which a strip has cells in the band.
    #[inline(always)]
    pub fn steps(&self, strip: usize) -> Range<usize> {
        let (top, height) = (self.top(strip), self.layout.height());
        let first = if strip == 0 { -top } else { (top + self.band.low).max(0) };
        let columns = self.y_length.min((top + height as isize + self.band.high) as usize);
        first as usize..columns + height - 1
    }

    fn trace_len<R: Recurrence>(&self) -> usize {
        let steps: usize = (0..self.count()).map(|strip| self.steps(strip).len()).sum();
        steps.saturating_mul(self.layout.rows * R::trace_len(self.layout.lanes))
    }

    /// About how many steps all the strips take.
    fn work(&self) -> usize {
        self.count() * self.steps(self.count() / 2).len()
    }
}

/// All that defines an elastic distance.
#[derive(Clone, Copy)]
pub(super) struct Elastic<'a, R> {
    pub recurrence: R,
    pub radius: Option<usize>,
    pub scaling: &'a Scaling,
}

impl<R: Recurrence> Elastic<'_, R> {
    pub fn table(&self, channels: usize) -> Table<R> {
        Table {
            recurrence: self.recurrence,
            radius: self.radius,
            channels,
            left_out: (0..channels).filter(|&channel| self.leaves_out(channel)).collect(),
            layout: Layout::native::<R>(false),
            lengths: Vec::new(),
            columns: Aligned::default(),
            stride: 0,
            costs: Aligned::default(),
            mantissas: Aligned::default(),
            strip: Aligned::zeros(channels * (MAX_ROWS + 1) * LANES),
            barriers: Aligned::default(),
            traces: Aligned::default(),
            trace_origins: Vec::new(),
            unchecked_steps: 0,
        }
    }

    /// A channel of weight 0 is all zeros, but a table of its own would still charge for length.
    pub fn leaves_out(&self, channel: usize) -> bool {
        R::CHANNELS_APART && self.scaling.weight(channel) == 0.0
    }

    /// Splits series into batches. Those that would leave too many lanes idle go alone, and so do
    /// those whose traces, if wanted, would not fit the cache together.
    pub fn batches(
        &self,
        x_length: usize,
        ys: &[&[f64]],
        channels: usize,
        traced: bool,
    ) -> Vec<Range<usize>> {
        /// A core's share of a usual last-level cache.
        const CACHE_BYTES: usize = 4 << 20;
        let (together, alone) = (Layout::native::<R>(false), Layout::native::<R>(true));
        let work = |layout, lengths| Strips::new(layout, self.radius, x_length, lengths).work();
        let step_bytes = together.rows * R::trace_len(together.lanes) * size_of::<R::Trace>();
        let mut batches = Vec::new();
        for first in (0..ys.len()).step_by(together.lanes) {
            let batch = first..ys.len().min(first + together.lanes);
            let lengths = ys[batch.clone()].iter().map(|y| y.len() / channels);
            let shared = work(together, extremes(lengths.clone()));
            let overflows = traced && shared.saturating_mul(step_bytes) > CACHE_BYTES;
            if overflows || lengths.map(|length| work(alone, [length; 2])).sum::<usize>() < shared {
                batches.extend(batch.map(|index| index..index + 1));
            } else {
                batches.push(batch);
            }
        }
        batches
    }

    /// The rough time of one pair.
    pub fn nanoseconds(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        let strips = Strips::new(Layout::native::<R>(false), self.radius, x_length, [y_length; 2]);
        R::CELL_NANOSECONDS * strips.work() as f64 * (strips.layout.rows * channels) as f64
    }
}

/// A batch of series, and the memory to compare other series with them.
pub(super) struct Table<R: Recurrence> {
    pub recurrence: R,
    pub radius: Option<usize>,
    pub channels: usize,
    pub left_out: Vec<usize>,
    pub layout: Layout,
    /// The length of each series of the batch.
    pub lengths: Vec<usize>,
    /// For each channel, `stride` vectors. Vector `t + rows` holds what the first row of each lane
    /// meets at step `t`.
    pub columns: Aligned<f64>,
    pub stride: usize,
    /// The last row of the latest strip. Vector `j + height` holds column `j`.
    pub costs: Aligned<f64>,
    pub mantissas: Aligned<f64>,
    /// For each channel, the samples of `x` in the current strip, after the one that precedes it.
    pub strip: Aligned<f64>,
    /// For each value of `j − i`, a vector that is 0 in the band and infinite outside it.
    pub barriers: Aligned<f64>,
    /// What each cell recorded, in the order of the sweep.
    pub traces: Aligned<R::Trace>,
    /// For each strip, the place in `traces` of its step 0, counted in steps.
    pub trace_origins: Vec<isize>,
    /// The steps taken since the call was last asked whether it is cancelled.
    pub unchecked_steps: usize,
}

impl<R: Recurrence> Table<R> {
    /// Takes one of [`Elastic::batches`]. Each series lies channel after channel.
    pub fn load(&mut self, ys: &[&[f64]]) -> Result<()> {
        self.layout.lone = ys.len() == 1;
        let Layout { lanes, rows, .. } = self.layout;
        self.lengths.clear();
        self.lengths.extend(ys.iter().map(|y| y.len() / self.channels));
        self.stride = extremes(self.lengths.iter().copied())[1] + 2 * self.layout.height();
        let row_len = self.stride * lanes;
        grow(&mut self.columns, self.channels * row_len, RESAMPLE)?;
        grow(&mut self.costs, row_len, RESAMPLE)?;
        grow(&mut self.mantissas, if R::SOFT { row_len } else { 0 }, RESAMPLE)?;
        let columns = &mut self.columns[..self.channels * row_len];
        columns.fill(0.0);
        for lane in 0..lanes {
            // Spare lanes repeat the last series.
            let y = ys[lane.min(ys.len() - 1)];
            let first = (rows + self.layout.depth(lane)) * lanes + lane;
            let channels = y.chunks_exact(y.len() / self.channels);
            for (vectors, samples) in columns.chunks_exact_mut(row_len).zip(channels) {
                for (step, &sample) in samples.iter().enumerate() {
                    vectors[first + step * lanes] = sample;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn strips(&self, layout: Layout, x_length: usize) -> Strips {
        Strips::new(layout, self.radius, x_length, extremes(self.lengths.iter().copied()))
    }

    /// The cost of aligning `x` with each series of the batch. A cost above its limit may come back
    /// as infinity.
    pub fn costs(&mut self, x: &[f64], limits: Option<&PerLane>) -> Result<PerLane> {
        let mut totals = [0.0; LANES];
        for channel in 0..if R::CHANNELS_APART { self.channels } else { 1 } {
            if self.left_out.contains(&channel) {
                continue;
            }
            let costs = self.fill::<false>(x, channel, limits)?;
            totals.iter_mut().zip(costs).for_each(|(total, cost)| *total += cost);
        }
        Ok(totals)
    }

    /// Fills a table and keeps its traces. `channel` chooses the table if each channel has one.
    pub fn trace(&mut self, x: &[f64], channel: usize) -> Result<PerLane> {
        let strips = self.strips(self.layout, x.len() / self.channels);
        grow(&mut self.traces, strips.trace_len::<R>(), Self::TRACE_REMEDY)?;
        let mut steps = 0;
        self.trace_origins.clear();
        for strip in 0..strips.count() {
            self.trace_origins.push(steps as isize - strips.steps(strip).start as isize);
            steps += strips.steps(strip).len();
        }
        self.fill::<true>(x, channel, None)
    }

    /// Fails unless there is room for the traces of a pair.
    pub fn check_room(&self, x_length: usize, y_length: usize) -> Result<()> {
        let strips = Strips::new(Layout::native::<R>(true), self.radius, x_length, [y_length; 2]);
        check_room::<R::Trace>(strips.trace_len::<R>(), Self::TRACE_REMEDY)
    }

    const TRACE_REMEDY: &str = match R::SOFT {
        true => "Each thread keeps one for soft-DTW's gradient. Resample the series, or use DTW.",
        false => "Each thread keeps one for a warping path. Pass a radius, or resample the series.",
    };
}

const RESAMPLE: &str = "Resample the series to fewer steps.";

/// The least and the greatest.
#[inline(always)]
pub(super) fn extremes(lengths: impl Iterator<Item = usize>) -> [usize; 2] {
    lengths.fold([usize::MAX, 0], |[least, most], length| [least.min(length), most.max(length)])
}

/// Makes a buffer at least `len` long. What it held may be lost.
pub(super) fn grow<T: Pod + Default>(
    buffer: &mut Aligned<T>,
    len: usize,
    remedy: &'static str,
) -> Result<()> {
    /// The system counts memory as used only once it is written to. So threads take large buffers
    /// in turn, and write to them, or each would be promised the same room.
    static TURN: Mutex<()> = Mutex::new(());
    const LARGE_BYTES: usize = 64 << 20;
    if buffer.len() >= len {
        return Ok(());
    }
    *buffer = Aligned::default();
    let turn = (len >= LARGE_BYTES / size_of::<T>()).then(|| lock(&TURN));
    check_room::<T>(len, remedy)?;
    *buffer = Aligned::try_zeros(len)?;
    if turn.is_some() {
        for part in buffer.chunks_mut(LARGE_BYTES / size_of::<T>()) {
            runtime::check()?;
            std::hint::black_box(part).fill(T::default());
        }
    }
    Ok(())
}

/// Speaks of a square matrix, which is what the table of two such series is.
fn check_room<T>(len: usize, remedy: &'static str) -> Result<()> {
    check_memory(len.isqrt(), len.isqrt(), size_of::<T>(), remedy)
}
