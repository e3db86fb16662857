//! The shape-based distance (Paparrizos and Gravano, SIGMOD 2015).
//!
//! For z-normalised series, `CC(s) = Σ_t x[t]·y[t−s]` and `SBD = 1 − max_s CC(s) / (‖x‖·‖y‖)`.
//! Channels share one shift and add their correlations.
//!
//! A search has three levels, each of which only discards what cannot win: bounds on a pair's
//! correlation ([`spectra`]), the correlation at every shift in `f32` ([`screen`]), and the few
//! best shifts in `f64` ([`exact`]). Every returned number comes from the last.

pub(crate) mod exact;
mod matrix;
mod model;
pub(crate) mod nearest;
mod neighbors;
pub(crate) mod screen;
pub(crate) mod shapes;
pub(crate) mod spectra;

use std::ops::RangeInclusive;

pub(crate) use matrix::distance_matrix;
pub use matrix::sbd_distance_matrix;
pub(crate) use model::block_size;
pub use model::{Assignment, SbdModel};
pub use neighbors::{Neighbors, sbd_neighbors};
pub use shapes::z_normalize;

use crate::error::Result;
use crate::series::Series;
use matrix::Comparison;
use shapes::Shapes;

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
        let expected = others.length(0);
        for index in 0..series.count() {
            let problem = match series.length(index) {
                1 => "has length 1, and so no shape. SBD needs at least 2 steps.".to_owned(),
                length if self.circular && length != expected => format!(
                    "has length {length}, but circular=True needs equal lengths ({expected}). \
                     Stretch the series with as_series(..., resample={expected})."
                ),
                _ => continue,
            };
            return Err(series.fault(index, problem));
        }
        Ok(())
    }
}

/// The distance between two series, and the delay of the second that lines it up with the first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alignment {
    pub distance: f64,
    pub shift: isize,
}

/// What [`ncc`] divides the cross-correlation by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Normalization {
    /// The product of the norms.
    Coefficient,
    /// The longer length.
    Biased,
    /// The overlap at each shift.
    Unbiased,
}

/// The shape-based distance between two single series.
pub fn sbd(x: &Series, y: &Series, options: SbdOptions) -> Result<Alignment> {
    check_pair(x, y, options)?;
    let mut comparison = Comparison::new(x, &[0], y, &[0], options)?;
    let mut found = Alignment { distance: 1.0, shift: 0 };
    comparison.row(0, 0..1, |_, scorer| found = scorer.best())?;
    Ok(found)
}

/// The cross-correlation of the z-normalised pair at the shifts `-(len(y)-1) ..= len(x)-1`.
pub fn ncc(
    x: &Series,
    y: &Series,
    normalization: Normalization,
    shared_scale: bool,
) -> Result<Vec<f64>> {
    let options = SbdOptions { shared_scale, ..SbdOptions::default() };
    check_pair(x, y, options)?;
    let (x, y) = (Shapes::of(x, [0], shared_scale)?, Shapes::of(y, [0], shared_scale)?);
    let (x, y) = (x.get(0), y.get(0));
    let norms = x.z_norm(shared_scale) * y.z_norm(shared_scale);
    let mut curve = exact::curve(x, y, options);
    for (value, shift) in curve.iter_mut().zip(options.shifts(x.length, y.length)) {
        *value *= match normalization {
            Normalization::Coefficient => 1.0,
            Normalization::Biased => norms / x.length.max(y.length) as f64,
            Normalization::Unbiased => norms / exact::overlap(x.length, y.length, shift).len as f64,
        };
    }
    Ok(curve)
}

fn check_pair(x: &Series, y: &Series, options: SbdOptions) -> Result<()> {
    for series in [x, y] {
        series.require_one()?;
        options.check(series, x)?;
    }
    Ok(())
}
