//! The best path through a table: recording each cell's choice, and walking back along them.

use fearless_simd::prelude::*;

use super::recurrence::Recurrence;
use super::table::Table;
use crate::core::error::Result;
use crate::core::simd::LANES;

/// A vector of cells records two bytes, with one bit for each lane in each.
pub(super) const CHOICE_LEN: usize = 2;

/// The least of three costs. Of equals, the diagonal is recorded, and then the cell above.
#[inline(always)]
pub(super) fn choose<S: Simd>(
    up: S::f64s,
    left: S::f64s,
    diagonal: S::f64s,
    trace: Option<&mut [u8]>,
) -> S::f64s {
    let not_left = diagonal.min(up);
    if let Some(trace) = trace {
        trace[0] = up.simd_lt(diagonal).to_bitmask() as u8;
        trace[1] = left.simd_lt(not_left).to_bitmask() as u8;
    }
    not_left.min(left)
}

/// A cell of a path, and the move that led to it. The first cell counts as reached diagonally.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub i: usize,
    pub j: usize,
    pub advanced_x: bool,
    pub advanced_y: bool,
}

impl<R: Recurrence<Trace = u8>> Table<R> {
    /// The cells of the best path between two series, from first to last.
    pub(super) fn path(&mut self, x: &[f64], y: &[f64]) -> Result<Vec<[usize; 2]>> {
        self.load(&[y])?;
        self.trace(x, 0)?;
        let mut cells = Vec::new();
        self.walk(x.len() / self.channels, |_, link| cells.push([link.i, link.j]));
        cells.reverse();
        Ok(cells)
    }

    /// After [`Table::trace`], visits each path of the batch from its last cell to its first.
    #[inline]
    pub(super) fn walk(&self, x_length: usize, mut visit: impl FnMut(usize, Link)) {
        let (layout, traces) = (self.layout, self.traces.as_chunks::<CHOICE_LEN>().0);
        let (height, padding) = (layout.height(), layout.padding(x_length));
        let (strip_shift, lane_shift) = (height.trailing_zeros(), layout.rows.trailing_zeros());
        // Each move waits for a load, so the paths take turns. One that has ended is off the table.
        let mut cells = [(0, usize::MAX); LANES];
        cells.iter_mut().zip(&self.lengths).for_each(|(cell, n)| *cell = (x_length - 1, n - 1));
        let mut unfinished = self.lengths.len();
        while unfinished > 0 {
            for (series, cell) in cells[..self.lengths.len()].iter_mut().enumerate() {
                let (i, j) = *cell;
                if j == usize::MAX {
                    continue;
                }
                let (strip, row) = ((i + padding) >> strip_shift, (i + padding) & (height - 1));
                let step = (j + row).wrapping_add_signed(self.trace_origins[strip]);
                let [ups, lefts] = traces[(step << lane_shift) + (row & (layout.rows - 1))];
                let lane = series + (row >> lane_shift);
                let (from_up, from_left) = (ups >> lane & 1 == 1, lefts >> lane & 1 == 1);
                let link = Link { i, j, advanced_x: !from_left, advanced_y: from_left | !from_up };
                visit(series, link);
                let back = |index: usize, advanced: bool| index.wrapping_sub(advanced.into());
                *cell = (back(i, link.advanced_x), back(j, link.advanced_y));
                unfinished -= usize::from(cell.1 == usize::MAX);
            }
        }
    }
}
