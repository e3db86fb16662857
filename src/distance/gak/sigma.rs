//! The default bandwidth.

use crate::core::error::Result;
use crate::core::random::even_sample;
use crate::core::runtime;
use crate::core::series::{Series, middle_two};
use crate::distance::euclidean::Euclidean;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Pairs, Tile, triangle};
use crate::distance::traits::Distance;

/// Enough to hold a fair share of a minority of 5%.
const SAMPLE_SIZE: usize = 256;

/// When most series are idle, the median distance is their noise. The widest twentieth of the
/// distances then come from the active ones, unless those are under 2.5% and count as outliers.
const WIDE_QUANTILE: f64 = 0.95;

/// At a third of their distance, two series' kernel is about `e⁻⁹`: apart, yet not lost.
const WIDE_OVER_SIGMA: f64 = 3.0;

/// The median non-zero Euclidean distance between the series of a fixed sample, stretched to their
/// median length, but at least a third of the 95th percentile. It is 1 if all series are the same.
pub fn sigma_gak(series: &Series) -> Result<f64> {
    default_sigma(series, &Scaling::NONE, &(0..series.count()).collect::<Vec<_>>())
}

/// [`sigma_gak`] of the series that count, once they are scaled.
pub(crate) fn default_sigma(series: &Series, scaling: &Scaling, counted: &[usize]) -> Result<f64> {
    scaling.check(series)?;
    let length = scaling.length.unwrap_or_else(|| series.median_length(counted.iter().copied()));
    let scaling = Scaling { length: Some(length), ..scaling.clone() };
    let sample: Vec<usize> =
        even_sample(counted.len(), SAMPLE_SIZE).iter().map(|&at| counted[at]).collect();
    let (n, sample) = (sample.len(), scaling.select(series, &sample)?);
    let (euclidean, mut distances) = (Euclidean(Scaling::NONE), vec![0.0; n * (n - 1) / 2]);
    runtime::unwatched(|| {
        let fill = |tile: &Tile, cells: &mut [f64]| euclidean.fill(tile, cells);
        Pairs::new(&sample, None)?.fill(
            triangle(&mut distances, n),
            euclidean.tile_shape(),
            0.0,
            fill,
        )
    })?;
    if distances.iter().all(|&distance| distance == 0.0) {
        // The sample is one series many times over, so any that differs from it is worth finding.
        distances.clear();
        for block in counted.chunks(SAMPLE_SIZE) {
            let (y, columns) = (&scaling.select(series, block)?, &Vec::from_iter(0..block.len()));
            let mut found = vec![0.0; block.len()];
            euclidean
                .fill(&Tile { x: &sample, rows: &[0], y, columns, diagonal: false }, &mut found)?;
            distances.extend(found);
        }
    }
    distances.retain(|&distance| distance > 0.0);
    if distances.is_empty() {
        return Ok(1.0);
    }
    // Positive numbers are in the order of their bits, which are quicker to compare.
    let mut bits: Vec<u64> = distances.into_iter().map(f64::to_bits).collect();
    let rank = (WIDE_QUANTILE * (bits.len() - 1) as f64) as usize;
    let wide = f64::from_bits(*bits.select_nth_unstable(rank).1);
    let (low, high) = middle_two(bits);
    let median = f64::from_bits(low).midpoint(f64::from_bits(high));
    Ok(median.max(wide / WIDE_OVER_SIGMA).clamp(f64::MIN_POSITIVE, f64::MAX))
}
