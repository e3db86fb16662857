//! Local patterns: how often, and how strongly, each of some random kernels beats its group.
//!
//! This follows the description of Hydra (Dempster, Schmidt and Webb, 2023). At each time step the
//! greatest response in a group is added to that kernel's sum, and the least counts 1 for its
//! kernel. Where in the series that happens is forgotten, so the features ignore shifts.

use std::array::from_fn;

use fearless_simd::{f32x16, prelude::*};

use crate::core::error::Result;
use crate::core::random::{normal_draws, purpose};
use crate::core::runtime;
use crate::core::simd::{F32_LANES, vectorized};

const TAPS: usize = 9;
const KERNELS_IN_GROUP: usize = 8;

/// One group in each lane of a vector.
const GROUPS: usize = F32_LANES;

/// A sum and a count for each kernel.
const BANK_WIDTH: usize = 2 * KERNELS_IN_GROUP * GROUPS;

/// The kernels for each dilation that fits a length, for the values and for their differences.
pub(crate) struct Patterns {
    banks: Vec<Bank>,
}

#[repr(align(64))]
struct Bank {
    /// A kernel sums to 0, so it is applied to the other taps less the middle one. A level stretch
    /// then gives exactly 0, and not rounding errors for the kernels to compete over.
    weights: [[[f32; GROUPS]; TAPS - 1]; KERNELS_IN_GROUP],
    dilation: usize,
    on_differences: bool,
}

impl Patterns {
    pub fn new(length: usize, seed: u64) -> Self {
        let mut draws = normal_draws(seed, purpose::KERNELS);
        let widest = ((length - 1) / (TAPS - 1)).max(1);
        let dilations = (0..=widest.ilog2()).map(|exponent| 1 << exponent);
        let banks = dilations
            .flat_map(|dilation| [false, true].map(|on_differences| (dilation, on_differences)))
            .map(|(dilation, on_differences)| Bank {
                weights: from_fn(|_| {
                    let kernels: [_; GROUPS] = from_fn(|_| random_kernel(&mut draws));
                    from_fn(|tap| from_fn(|group| kernels[group][tap]))
                }),
                dilation,
                on_differences,
            });
        Self { banks: banks.collect() }
    }

    /// The number of features of one channel.
    pub fn width(&self) -> usize {
        self.banks.len() * BANK_WIDTH
    }

    /// Writes the features of a channel of any length: the roots of the means over its time steps.
    pub fn describe(&self, channel: &[f64], features: &mut [f32]) -> Result<()> {
        let margin = TAPS / 2 * self.banks[self.banks.len() - 1].dilation;
        let padded = |values: &mut dyn Iterator<Item = f32>| -> Vec<f32> {
            let zeros = std::iter::repeat_n(0.0, margin);
            zeros.clone().chain(values).chain(zeros).collect()
        };
        let values = padded(&mut channel.iter().map(|&value| value as f32));
        let differences = padded(&mut channel.windows(2).map(|pair| (pair[1] - pair[0]) as f32));
        let share = (channel.len() as f32).recip();
        for (bank, features) in self.banks.iter().zip(features.chunks_exact_mut(BANK_WIDTH)) {
            runtime::check()?;
            let input = if bank.on_differences { &differences } else { &values };
            let unused = margin - TAPS / 2 * bank.dilation;
            let input = &input[unused..input.len() - unused];
            vectorized!(simd => bank.compete(simd, input, share, features));
        }
        Ok(())
    }
}

/// The outer taps of a kernel that has mean 0 and absolute sum 1.
fn random_kernel(draws: &mut impl Iterator<Item = f64>) -> [f32; TAPS - 1] {
    let taps: [f64; TAPS] = from_fn(|_| draws.next().unwrap_or(0.0));
    let mean = taps.iter().sum::<f64>() / TAPS as f64;
    let size: f64 = taps.iter().map(|tap| (tap - mean).abs()).sum();
    from_fn(|at| ((taps[outer_tap(at)] - mean) / size) as f32)
}

#[inline(always)]
fn outer_tap(at: usize) -> usize {
    at + usize::from(at >= TAPS / 2)
}

impl Bank {
    #[inline(always)]
    fn compete<S: Simd>(&self, simd: S, padded: &[f32], share: f32, features: &mut [f32]) {
        let zero = f32x16::splat(simd, 0.0);
        let (mut sums, mut counts) = ([zero; KERNELS_IN_GROUP], [zero; KERNELS_IN_GROUP]);
        for window in padded.windows((TAPS - 1) * self.dilation + 1) {
            let middle = window[TAPS / 2 * self.dilation];
            let mut responses = [zero; KERNELS_IN_GROUP];
            for tap in 0..TAPS - 1 {
                let value = f32x16::splat(simd, window[outer_tap(tap) * self.dilation] - middle);
                for (response, kernel) in responses.iter_mut().zip(&self.weights) {
                    *response = value.mul_add(kernel[tap], *response);
                }
            }
            // With these starts, a level stretch adds nothing to any kernel.
            let (mut greatest, mut least) = (zero, f32x16::splat(simd, -f32::MIN_POSITIVE));
            for response in responses {
                (greatest, least) = (greatest.max(response), least.min(response));
            }
            for (kernel, response) in responses.into_iter().enumerate() {
                let (sum, count) = (sums[kernel], counts[kernel]);
                sums[kernel] = response.simd_eq(greatest).select(sum + greatest, sum);
                counts[kernel] = response.simd_eq(least).select(count + 1.0, count);
            }
        }
        for (out, total) in features.as_chunks_mut().0.iter_mut().zip(sums.iter().chain(&counts)) {
            (*total * share).sqrt().store_array(out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One bank's features by their definition, with whole kernels in `f64`.
    fn plain(bank: &Bank, input: &[f64], length: usize) -> Vec<f64> {
        let mut totals = vec![0.0; BANK_WIDTH];
        for (step, group) in (0..input.len()).flat_map(|t| (0..GROUPS).map(move |g| (t, g))) {
            let response = |kernel: usize| -> f64 {
                let mut taps = bank.weights[kernel].map(|tap| f64::from(tap[group])).to_vec();
                taps.insert(TAPS / 2, -taps.iter().sum::<f64>());
                assert!((taps.iter().map(|tap| tap.abs()).sum::<f64>() - 1.0).abs() < 1e-6);
                let at = |tap: usize| (step + tap * bank.dilation).wrapping_sub(4 * bank.dilation);
                (0..TAPS).map(|tap| taps[tap] * input.get(at(tap)).unwrap_or(&0.0)).sum()
            };
            let mut order: Vec<usize> = (0..KERNELS_IN_GROUP).collect();
            order.sort_by(|&a, &b| response(a).total_cmp(&response(b)));
            let (least, greatest) = (order[0], order[KERNELS_IN_GROUP - 1]);
            totals[greatest * GROUPS + group] += response(greatest).max(0.0);
            totals[(KERNELS_IN_GROUP + least) * GROUPS + group] += f64::from(response(least) < 0.0);
        }
        totals.into_iter().map(|total| (total / length as f64).sqrt()).collect()
    }

    #[test]
    fn the_features_follow_their_definition_at_any_length() {
        let patterns = Patterns::new(33, 0);
        assert!(patterns.banks.iter().map(|bank| bank.dilation).eq([1, 1, 2, 2, 4, 4]));
        for length in [2, 20, 33] {
            let values: Vec<f64> = normal_draws(1, 0).take(length).collect();
            let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
            let mut features = vec![0.0; patterns.width()];
            patterns.describe(&values, &mut features).unwrap();
            let expected = patterns.banks.iter().flat_map(|bank| {
                plain(bank, if bank.on_differences { &steps } else { &values }, length)
            });
            assert!(features.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-3));
        }
    }
}
