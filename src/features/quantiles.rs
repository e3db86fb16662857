//! Quantiles of intervals: which values a series takes in each of its parts.
//!
//! This follows the description of QUANT (Dempster, Schmidt and Webb, 2024). Sixteen series are
//! described at once, one in each lane of a vector, so that sorting needs no branches.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{f32x16, prelude::*};
use realfft::RealToComplex;

use crate::core::error::Result;
use crate::core::simd::{F32_LANES, vectorized};
use crate::core::{fft, memory, runtime};

/// One value of each of sixteen series.
pub(crate) type Lanes = [f32; F32_LANES];

/// The whole, its halves, and so on down to sixteenths.
const LEVELS: u32 = 5;
const MOST_QUANTILES: usize = 16;
const VALUES_PER_QUANTILE: usize = 4;
const SMOOTHING_WINDOW: usize = 5;

/// The intervals of the values, smoothed differences, second differences and Fourier magnitudes.
pub(crate) struct Quantiles {
    intervals: [Vec<Range<usize>>; 4],
    transform: Arc<dyn RealToComplex<f32>>,
}

impl Quantiles {
    pub fn new(length: usize) -> Self {
        let lengths = [length, length - 1, length.saturating_sub(2), length / 2 + 1];
        let transform = fft::plan(length, |planners| planners.real_f32.plan_fft_forward(length));
        Self { intervals: lengths.map(dyadic_intervals), transform }
    }

    /// The number of features of one channel.
    pub fn width(&self) -> usize {
        self.intervals.iter().flatten().map(|interval| quantile_count(interval.len())).sum()
    }

    /// The features of one channel of sixteen series.
    pub fn describe(&self, values: &[Lanes]) -> Result<Vec<Lanes>> {
        memory::check(5 * size_of_val(values))?;
        let steps = differences(values);
        let forms = [values, &smoothed(&steps), &differences(&steps), &self.magnitudes(values)];
        let (mut features, mut sorted) = (Vec::with_capacity(self.width()), Vec::new());
        for (form, intervals) in forms.into_iter().zip(&self.intervals) {
            for interval in intervals {
                runtime::check()?;
                form[interval.clone()].clone_into(&mut sorted);
                vectorized!(simd => {
                    sort_lanes(simd, &mut sorted);
                    push_quantiles(simd, &sorted, &mut features);
                });
            }
        }
        Ok(features)
    }

    /// Scaled so that noise has the same size here as in the values.
    fn magnitudes(&self, values: &[Lanes]) -> Vec<Lanes> {
        let transform = &self.transform;
        let (mut input, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
        let mut scratch = transform.make_scratch_vec();
        let mut magnitudes = vec![[0.0; F32_LANES]; spectrum.len()];
        let share = (values.len() as f32).recip();
        for lane in 0..F32_LANES {
            input.iter_mut().zip(values).for_each(|(input, step)| *input = step[lane]);
            transform
                .process_with_scratch(&mut input, &mut spectrum, &mut scratch)
                .expect("the transform made its own buffers");
            for (magnitude, bin) in magnitudes.iter_mut().zip(&spectrum) {
                magnitude[lane] = (bin.norm_sqr() * share).sqrt();
            }
        }
        magnitudes
    }
}

/// Each level's equal parts, and the parts that straddle two of them.
fn dyadic_intervals(length: usize) -> Vec<Range<usize>> {
    let mut intervals = Vec::new();
    for parts in (0..LEVELS).map(|level| 1 << level).filter(|&parts| parts <= length) {
        let edge = |halves: usize| halves * length / (2 * parts);
        let stride = if length >= 2 * parts { 1 } else { 2 };
        intervals.extend((0..2 * parts - 1).step_by(stride).map(|at| edge(at)..edge(at + 2)));
    }
    intervals
}

#[inline(always)]
fn quantile_count(length: usize) -> usize {
    length.div_ceil(VALUES_PER_QUANTILE).min(MOST_QUANTILES)
}

fn differences(values: &[Lanes]) -> Vec<Lanes> {
    values.windows(2).map(|pair| std::array::from_fn(|at| pair[1][at] - pair[0][at])).collect()
}

/// A moving sum, which repeats the first and last values.
fn smoothed(values: &[Lanes]) -> Vec<Lanes> {
    let window_sum = |step: usize| {
        let mut sum = [0.0; F32_LANES];
        for at in step..step + SMOOTHING_WINDOW {
            let value = values[at.saturating_sub(SMOOTHING_WINDOW / 2).min(values.len() - 1)];
            sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += value);
        }
        sum
    };
    (0..values.len()).map(window_sum).collect()
}

/// Sorts each lane by Batcher's merge exchange, whose comparisons do not depend on the values.
#[inline(always)]
pub(super) fn sort_lanes<S: Simd>(simd: S, values: &mut [Lanes]) {
    let length = values.len();
    let top = length.next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        let (mut span, mut first, mut gap) = (top, 0, bit);
        loop {
            for run in (first..length - gap).step_by(2 * bit) {
                for at in run..(run + bit).min(length - gap) {
                    let low = f32x16::load_array(simd, values[at]);
                    let high = f32x16::load_array(simd, values[at + gap]);
                    (values[at], values[at + gap]) =
                        (low.min(high).to_array(), low.max(high).to_array());
                }
            }
            if span == bit {
                break;
            }
            (gap, span, first) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
}

/// Evenly spaced quantiles, or the median alone. Every other one has the mean taken off, so that
/// it tells the spread and not the level.
#[inline(always)]
fn push_quantiles<S: Simd>(simd: S, sorted: &[Lanes], features: &mut Vec<Lanes>) {
    let (count, last) = (quantile_count(sorted.len()), sorted.len() - 1);
    let mut sum = f32x16::splat(simd, 0.0);
    for value in sorted {
        sum += f32x16::load_array(simd, *value);
    }
    let mean = sum / sorted.len() as f32;
    for number in 0..count {
        let (place, parts) = if count == 1 { (last, 2) } else { (number * last, count - 1) };
        let below = f32x16::load_array(simd, sorted[place / parts]);
        let above = f32x16::load_array(simd, sorted[place.div_ceil(parts)]);
        let quantile = below + (above - below) * ((place % parts) as f32 / parts as f32);
        features.push(if number % 2 == 1 { quantile - mean } else { quantile }.to_array());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::random::normal_draws;

    #[test]
    fn the_network_sorts_every_lane_at_every_length() {
        let mut draws = normal_draws(0, 0).map(|draw| (4.0 * draw).round() as f32);
        for length in (1..70).chain([127, 128, 129, 1000]) {
            let given: Vec<Lanes> =
                (0..length).map(|_| std::array::from_fn(|_| draws.next().unwrap())).collect();
            let mut sorted = given.clone();
            vectorized!(simd => sort_lanes(simd, &mut sorted));
            for lane in 0..F32_LANES {
                let mut expected: Vec<f32> = given.iter().map(|step| step[lane]).collect();
                expected.sort_by(f32::total_cmp);
                assert!(sorted.iter().map(|step| step[lane]).eq(expected), "length {length}");
            }
        }
    }

    #[test]
    fn the_first_features_are_quantiles_of_the_whole_series() {
        // 0 to 19 in another order: five quantiles, 4.75 apart, around a mean of 9.5.
        let values: Vec<Lanes> = (0..20).map(|t| [(t * 7 % 20) as f32; F32_LANES]).collect();
        let quantiles = Quantiles::new(20);
        let features = quantiles.describe(&values).unwrap();
        assert_eq!(features.len(), quantiles.width());
        let first: Vec<f32> = features[..5].iter().map(|feature| feature[3]).collect();
        assert_eq!(first, [0.0, 4.75 - 9.5, 9.5, 14.25 - 9.5, 19.0]);
    }
}
