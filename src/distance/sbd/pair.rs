//! Two single series: their distance and shift, and their correlation at every shift.

use super::comparison::Comparison;
use super::exact;
use super::options::{Alignment, SbdOptions};
use super::shapes::Shapes;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::distance::tiles::Tile;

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
    let tile = Tile { x, rows: &[0], y, columns: &[0], diagonal: false };
    let mut comparison = Comparison::new(&tile, options, &options.shared_scale.into())?;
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
