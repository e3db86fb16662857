//! The geometry of the table of one series `x`, down its rows, against a batch of series `y`, along its columns.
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

use fearless_simd::prelude::*;

use super::recurrence::Recurrence;
use crate::core::simd::{LANES, vectorized};

/// The most rows that one lane takes in a strip.
pub(super) const MAX_ROWS: usize = 8;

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
    pub fn new(
        layout: Layout,
        radius: Option<usize>,
        x_length: usize,
        y_lengths: [usize; 2],
    ) -> Self {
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

    pub fn trace_len<R: Recurrence>(&self) -> usize {
        let steps: usize = (0..self.count()).map(|strip| self.steps(strip).len()).sum();
        steps.saturating_mul(self.layout.rows * R::trace_len(self.layout.lanes))
    }

    /// About how many steps all the strips take.
    pub fn work(&self) -> usize {
        self.count() * self.steps(self.count() / 2).len()
    }
}

/// How a strip lies to the band at some step. It is a number so that it can be a const generic.
pub(super) type Phase = u8;
/// The lower half of the rows has not reached the band yet.
pub(super) const ENTERING: Phase = 0;
/// Any cell may be outside the band.
pub(super) const AT_EDGE: Phase = 1;
/// Every cell is in the band of its lane.
pub(super) const INSIDE: Phase = 2;
/// The upper half of the rows is past the band.
pub(super) const LEAVING: Phase = 3;

/// The steps of one strip at which its [`Phase`] changes.
pub(super) struct Phases {
    entered: usize,
    inside: Range<usize>,
    leaving: usize,
}

impl Phases {
    /// `common` is the band that all lanes share, unless there is none.
    #[inline(always)]
    pub fn new(strips: &Strips, top: isize, common: Option<Band>) -> Self {
        let Some(common) = common else {
            return Self { entered: 0, inside: 0..usize::MAX, leaving: usize::MAX };
        };
        // The step at which a row of the strip has this value of `j − i`.
        let step = |row: usize, offset: isize| (top + offset + 2 * row as isize).max(0) as usize;
        let height = strips.layout.height();
        let inside = step(height - 1, common.low)..step(0, common.high + 1);
        match strips.layout.lone {
            true => Self { entered: 0, inside, leaving: usize::MAX },
            false => Self {
                entered: step(height / 2, strips.band.low),
                inside,
                leaving: step(height / 2 - 1, strips.band.high + 1),
            },
        }
    }

    /// The phase at a step, and the step at which it ends.
    #[inline(always)]
    pub fn at(&self, step: usize) -> (Phase, usize) {
        if step < self.entered {
            (ENTERING, self.entered)
        } else if step >= self.leaving {
            (LEAVING, usize::MAX)
        } else if self.inside.contains(&step) {
            (INSIDE, self.inside.end)
        } else if step < self.inside.start && !self.inside.is_empty() {
            (AT_EDGE, self.inside.start)
        } else {
            (AT_EDGE, self.leaving)
        }
    }
}
