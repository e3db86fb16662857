//! What sets one elastic distance apart from another: how a cell of the table follows from the
//! cells above it, left of it and diagonally before it.

use bytemuck::Pod;
use fearless_simd::prelude::*;

/// The cost of aligning two prefixes, in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Cell<S: Simd> {
    pub cost: S::f64s,
    /// Used by soft-DTW alone, whose `cost` is a binary exponent.
    pub mantissa: S::f64s,
}

/// The three cells from which a path can reach `(i, j)`.
pub(crate) struct Predecessors<S: Simd> {
    /// `(i − 1, j)`.
    pub up: Cell<S>,
    /// `(i, j − 1)`.
    pub left: Cell<S>,
    /// `(i − 1, j − 1)`.
    pub diagonal: Cell<S>,
}

/// What the series hold at `(i, j)`. The compiler drops whatever a recurrence does not read.
#[derive(Clone, Copy)]
pub(crate) struct Local<S: Simd> {
    /// `x[i] − y[j]`, in the first channel.
    pub difference: S::f64s,
    /// `x[i] − x[i − 1]`, in the first channel.
    pub x_change: S::f64s,
    /// `y[j] − y[j − 1]`, in the first channel.
    pub y_change: S::f64s,
    /// The sum of the squared differences in the other channels, if there are any.
    pub other_squares: Option<S::f64s>,
}

impl<S: Simd> Local<S> {
    /// `‖x[i] − y[j]‖²`.
    #[inline(always)]
    pub fn squares(&self) -> S::f64s {
        match self.other_squares {
            Some(others) => self.difference.mul_add(self.difference, others),
            None => self.difference * self.difference,
        }
    }
}

/// The rule for one cell. Swapping the two series must not change a bit of it.
pub(crate) trait Recurrence: Copy + Send + Sync {
    /// What a cell records of its predecessors, for a path or a gradient.
    type Trace: Pod + Default + Send;

    /// The most rows in a strip, a power of two. They hide one another's latency, but their cells
    /// should fit the registers.
    const ROWS: usize;

    /// The rough time of a cell of one channel, as measured on AVX-512.
    const CELL_NANOSECONDS: f64;

    /// Whether each channel has a table of its own. Their costs are then added up.
    const CHANNELS_APART: bool = false;

    /// Whether cells have a mantissa. Such a table has no band and cannot be pruned.
    const SOFT: bool = false;

    /// The cost of a cell that no path reaches.
    const UNREACHED: f64 = f64::INFINITY;

    /// How many values of [`Self::Trace`] a vector of cells records.
    fn trace_len(lanes: usize) -> usize;

    fn cell<S: Simd>(
        &self,
        simd: S,
        local: Local<S>,
        from: Predecessors<S>,
        trace: Option<&mut [Self::Trace]>,
    ) -> Cell<S>;

    /// The cost of the whole alignment, from one lane of the last cell.
    fn total(&self, cost: f64, _mantissa: f64) -> f64 {
        cost
    }
}
