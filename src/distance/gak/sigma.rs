//! The default bandwidth.

use fearless_simd::{f64x8, prelude::*};

use crate::core::error::Result;
use crate::core::random::{SAMPLE_SEED, random_subset};
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::simd::{LANES, vectorized};

const SAMPLE_SIZE: usize = 128;

/// The median non-zero Euclidean distance between the series of a fixed sample, stretched to their
/// median length; 1 if all series are the same.
pub fn sigma_gak(series: &Series) -> Result<f64> {
    let sample = random_subset(SAMPLE_SEED, series.count(), SAMPLE_SIZE);
    let (low, high) = middle_two((0..series.count()).map(|index| series.length(index)).collect());
    let length = low.midpoint(high);
    let rows = runtime::map(sample, |index| stretched(series, index, length))?;
    let unit = rows.iter().map(|row| largest_difference(row, &rows[0])).fold(0.0, f64::max);
    let mut distances = Vec::new();
    if unit > 0.0 {
        let to_earlier = |i: usize| Ok(distances_to(&rows[i], &rows[..i], unit));
        distances = runtime::map(0..rows.len(), to_earlier)?.concat();
    } else {
        // The sample is one series many times over, so any that differs from it is worth finding.
        for index in 0..series.count() {
            runtime::check()?;
            let row = stretched(series, index, length)?;
            distances.extend(distances_to(&row, &rows[..1], largest_difference(&row, &rows[0])));
        }
    }
    distances.retain(|&distance| distance > 0.0);
    if distances.is_empty() {
        return Ok(1.0);
    }
    // Positive numbers are in the order of their bits, which are quicker to compare.
    let (low, high) = middle_two(distances.into_iter().map(f64::to_bits).collect());
    Ok(f64::from_bits(low).midpoint(f64::from_bits(high)).clamp(f64::MIN_POSITIVE, f64::MAX))
}

/// The two values whose midpoint is the median.
fn middle_two<T: Ord + Copy>(mut values: Vec<T>) -> (T, T) {
    let count = values.len();
    let (below, &mut high, _) = values.select_nth_unstable(count / 2);
    let low = below.iter().max().filter(|_| count.is_multiple_of(2));
    (*low.unwrap_or(&high), high)
}

/// A series interpolated linearly at `length` evenly spaced points.
fn stretched(series: &Series, index: usize, length: usize) -> Result<Vec<f64>> {
    let own = series.length(index);
    let mut row = vec![0.0; own * series.channels()];
    series.read(index, &mut row)?;
    if own == length {
        return Ok(row);
    }
    let at = |channel: &[f64], point: usize| {
        let position = (point * (own - 1)) as f64 / (length - 1).max(1) as f64;
        let (before, after) = (channel[position as usize], channel[position.ceil() as usize]);
        before + position.fract() * (after - before)
    };
    Ok(row
        .chunks(own)
        .flat_map(|channel| (0..length).map(move |point| at(channel, point)))
        .collect())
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
