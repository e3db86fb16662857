//! Which shifts are tried, and the best of them.

use std::ops::RangeInclusive;

use crate::core::error::Result;
use crate::core::series::Series;

/// Which shifts are tried, and how channels are scaled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SbdOptions {
    /// The largest shift tried, in samples. `Some(0)` is plain correlation.
    pub max_shift: Option<usize>,
    /// Wrap samples around instead of padding with zeros. Needs equal lengths.
    pub circular: bool,
    /// Divide a series' centred channels by one deviation, so that an idle channel stays small.
    pub shared_scale: bool,
}

impl SbdOptions {
    /// The shifts of `y` against `x` that are tried.
    #[inline]
    pub(crate) fn shifts(&self, x_length: usize, y_length: usize) -> RangeInclusive<isize> {
        let (earliest, latest) = match self.circular {
            true => (x_length / 2, (x_length - 1) / 2),
            false => (y_length - 1, x_length - 1),
        };
        let limit = self.max_shift.unwrap_or(usize::MAX);
        -(earliest.min(limit) as isize)..=latest.min(limit) as isize
    }

    /// Checks that `series` can be compared with one another and with `others`.
    pub(crate) fn check(&self, series: &Series, others: &Series) -> Result<()> {
        series.require_channels(others.channels())?;
        if let Some(index) = (0..series.count()).find(|&index| series.length(index) == 1) {
            let problem = "has length 1, and so no shape. SBD needs at least 2 steps.";
            return Err(series.fault(index, problem.to_owned()));
        }
        match self.circular {
            true => series.require_length(others.length(0), "circular=True"),
            false => Ok(()),
        }
    }
}

/// The distance between two series, and the delay of the second that lines it up with the first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alignment {
    pub distance: f64,
    pub shift: isize,
}
