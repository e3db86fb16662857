//! A batch of series in vector lanes, and the memory to compare other series with them.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;

use super::recurrence::Recurrence;
use super::strips::{Layout, MAX_ROWS, Strips};
use crate::core::error::Result;
use crate::core::memory::check_memory;
use crate::core::runtime::{self, lock};
use crate::core::simd::{Aligned, LANES};
use crate::distance::scaling::Scaling;

/// One number for each series of a batch.
pub(super) type PerLane = [f64; LANES];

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
            barriers_for: None,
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
    /// The length of `x` that they were made for.
    pub barriers_for: Option<usize>,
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
        self.barriers_for = None;
        self.lengths.clear();
        self.lengths.extend(ys.iter().map(|y| y.len() / self.channels));
        self.stride = extremes(self.lengths.iter().copied())[1] + 2 * self.layout.height();
        let row_len = self.stride * lanes;
        grow(&mut self.columns, self.channels * row_len, RESAMPLE)?;
        grow(&mut self.costs, row_len, RESAMPLE)?;
        grow(&mut self.mantissas, if R::SOFT { row_len } else { 0 }, RESAMPLE)?;
        let columns = &mut self.columns[..self.channels * row_len];
        // Outside a series, any finite value will do. Only the last bits of a gradient can tell.
        if R::SOFT {
            columns.fill(0.0);
        }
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
