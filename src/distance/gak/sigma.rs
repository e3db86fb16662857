//! The default bandwidth.

use fearless_simd::{f64x8, prelude::*};

use crate::core::error::Result;
use crate::core::random::even_sample;
use crate::core::series::{Series, middle_two};
use crate::core::simd::{LANES, vectorized};
use crate::core::{memory, runtime};
use crate::distance::scaling::Scaling;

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
    let stretched = |index: usize| scaling.reader(series).read(index).map(<[f64]>::to_vec);
    let sample = even_sample(counted.len(), SAMPLE_SIZE);
    memory::check(sample.len() * length * series.channels() * size_of::<f64>())?;
    let rows = runtime::map(sample, |place| stretched(counted[place]))?;
    let unit = rows.iter().map(|row| largest_difference(row, &rows[0])).fold(0.0, f64::max);
    let mut distances = Vec::new();
    if unit > 0.0 {
        let to_earlier = |i: usize| Ok(distances_to(&rows[i], &rows[..i], unit));
        distances = runtime::map(0..rows.len(), to_earlier)?.concat();
    } else {
        // The sample is one series many times over, so any that differs from it is worth finding.
        for &index in counted {
            runtime::check()?;
            let row = stretched(index)?;
            distances.extend(distances_to(&row, &rows[..1], largest_difference(&row, &rows[0])));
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

fn largest_difference(x: &[f64], y: &[f64]) -> f64 {
    let bits = |(x, y): (&f64, &f64)| (x - y).abs().to_bits();
    f64::from_bits(vectorized!(_ => x.iter().zip(y).map(bits).fold(0, u64::max)))
}

/// Differences are squared in a `unit` of their own size, so that 1e200 and 1e-200 are like 1.
fn distances_to(x: &[f64], others: &[Vec<f64>], unit: f64) -> Vec<f64> {
    let scale = unit.clamp(1e-300, 1e300).recip();
    let (mut distances, (x_vectors, x_rest)) =
        (Vec::with_capacity(others.len()), x.as_chunks::<LANES>());
    vectorized!(simd => for y in others {
        let (mut squares, (y_vectors, y_rest)) = (f64x8::splat(simd, 0.0), y.as_chunks());
        for (x, y) in x_vectors.iter().zip(y_vectors) {
            let difference = (f64x8::load_array(simd, *x) - f64x8::load_array(simd, *y)) * scale;
            squares = difference.mul_add(difference, squares);
        }
        let rest: f64 = x_rest.iter().zip(y_rest).map(|(x, y)| ((x - y) * scale).powi(2)).sum();
        let squares = squares.reduce_sum() + rest;
        // Beside an outlier that set the unit, ordinary differences underflow and need their own.
        let own_unit = (squares < 1e-200).then(|| largest_difference(x, y)).filter(|&own| own < unit);
        distances.push(match own_unit {
            Some(own) => distances_to(x, std::slice::from_ref(y), own)[0],
            None => squares.sqrt() / scale,
        });
    });
    distances
}
