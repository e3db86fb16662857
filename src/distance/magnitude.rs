//! The range of raw values whose squares can be summed as they are.

use super::scaling::Scaling;
use crate::core::error::{Result, require};
use crate::core::series::Series;
use crate::core::simd::{extent, vectorized};

/// The largest magnitude of a scaled sample. Sums of squares then stay far from overflowing.
pub(crate) const LARGEST: f64 = 1e100;

pub(crate) fn magnitude(samples: &[f64]) -> f64 {
    let (low, high) = vectorized!(simd => extent(simd, samples));
    high.max(-low)
}

/// `scaled` is series `index`, as it is compared.
pub(crate) fn check_not_too_large(series: &Series, index: usize, scaled: &[f64]) -> Result<()> {
    if magnitude(scaled) <= LARGEST {
        return Ok(());
    }
    let problem = format!("has values beyond {LARGEST:e}. Divide the series by a constant.");
    Err(series.fault(index, problem))
}

/// The usual checks, and that the series are not all so small that their squares would vanish.
pub(crate) fn check_scale(scaling: &Scaling, series: &Series, others: &Series) -> Result<()> {
    series.require_channels(others.channels())?;
    scaling.check(series)?;
    let mut largest = 0f64;
    for set in [series, others] {
        let mut reader = scaling.reader(set);
        for index in 0..set.count() {
            largest = largest.max(magnitude(reader.read(index)?));
            if largest >= LARGEST.recip() {
                return Ok(());
            }
        }
    }
    require!(
        largest == 0.0,
        series.name(),
        "has no value beyond {:e}, which is too small to compare. Multiply it by a constant.",
        LARGEST.recip()
    );
    Ok(())
}
