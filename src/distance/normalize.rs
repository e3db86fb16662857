//! z-normalisation, at any scale and offset.

use fearless_simd::Simd;

use crate::core::error::Result;
use crate::core::memory;
use crate::core::runtime;
use crate::core::series::{Series, transpose};
use crate::core::simd::{dot, extent, sum, vectorized};

/// Each series and channel at mean 0 and deviation 1, laid out as the input. A constant channel
/// becomes zeros.
pub fn z_normalize(series: &Series, shared_scale: bool) -> Result<Vec<f64>> {
    let mut normalized = memory::zeros(series.size())?;
    let mut rest = normalized.as_mut_slice();
    let blocks = series.blocks().map(|block| {
        let size = block.clone().map(|i| series.length(i) * series.channels()).sum();
        (block, rest.split_off_mut(..size).expect("the blocks add up to the whole"))
    });
    runtime::map(blocks, |(block, mut out)| {
        let mut normalizer = Normalizer::new(shared_scale, Target::UnitDeviation);
        let mut row = Vec::new();
        for index in block {
            row.resize(series.length(index) * series.channels(), 0.0);
            series.read(index, &mut row)?;
            normalizer.apply(&mut row, series.length(index));
            transpose(&row, series.length(index), &mut out[..row.len()]);
            out = &mut out[row.len()..];
        }
        Ok(())
    })?;
    Ok(normalized)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    UnitDeviation,
    UnitNorm,
}

/// How the channels of a series are scaled against one another.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ChannelScale {
    /// Whether they are divided by one deviation, and not each by its own.
    pub shared: bool,
    /// What they are then multiplied by. The greatest is 1, so that no square overflows.
    weights: Option<Vec<f64>>,
}

impl ChannelScale {
    pub fn new(shared: bool, weights: Option<&[f64]>) -> Self {
        let relative = |weights: &[f64]| {
            let greatest = weights.iter().copied().fold(0.0, f64::max);
            weights.iter().map(|weight| weight / greatest).collect()
        };
        Self { shared, weights: weights.map(relative) }
    }

    #[inline]
    pub fn weight(&self, channel: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[channel])
    }
}

impl From<bool> for ChannelScale {
    fn from(shared: bool) -> Self {
        Self::new(shared, None)
    }
}

/// Normalises series in place.
pub(crate) struct Normalizer {
    scale: ChannelScale,
    target: Target,
    spreads: Vec<Spread>,
}

/// A channel that was divided by `unit` and centred, which left it a sum of squares of `energy`.
#[derive(Clone, Copy)]
struct Spread {
    unit: f64,
    energy: f64,
    weight: f64,
}

impl Normalizer {
    pub fn new(scale: impl Into<ChannelScale>, target: Target) -> Self {
        Self { scale: scale.into(), target, spreads: Vec::new() }
    }

    /// Normalises a series stored channel after channel, and says whether any channel varies.
    pub fn apply(&mut self, row: &mut [f64], length: usize) -> bool {
        vectorized!(simd => self.apply_with(simd, row, length))
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&mut self, simd: S, row: &mut [f64], length: usize) -> bool {
        self.spreads.clear();
        for (number, channel) in row.chunks_exact_mut(length).enumerate() {
            self.spreads.push(centre(simd, channel, self.scale.weight(number)));
        }
        let varying = self.spreads.iter().filter(|spread| spread.energy > 0.0);
        let widest = varying.clone().fold(0.0, |widest, spread| spread.unit.max(widest));
        let size = |spread: &Spread| match self.scale.shared {
            true => spread.weight * spread.unit / widest,
            false => spread.weight * spread.energy.sqrt().recip(),
        };
        let energy: f64 = varying.clone().map(|spread| size(spread).powi(2) * spread.energy).sum();
        let wanted = match self.target {
            Target::UnitNorm => 1,
            Target::UnitDeviation if self.scale.shared => row.len(),
            Target::UnitDeviation => varying.count() * length,
        };
        let common = (wanted as f64 / energy).sqrt();
        for (channel, spread) in row.chunks_exact_mut(length).zip(&self.spreads) {
            if spread.energy > 0.0 {
                let factor = size(spread) * common;
                channel.iter_mut().for_each(|x| *x *= factor);
            }
        }
        energy > 0.0
    }
}

/// Maps a channel onto `[-1, 1]` first, so that neither its offset nor its scale costs digits.
#[inline(always)]
fn centre<S: Simd>(simd: S, channel: &mut [f64], weight: f64) -> Spread {
    let (low, high) = extent(simd, channel);
    let magnitude = low.abs().max(high.abs());
    if weight == 0.0 || is_constant(channel, (low, high)) {
        channel.fill(0.0);
        return Spread { unit: 0.0, energy: 0.0, weight };
    }
    // A power of two that keeps the range and its reciprocal finite.
    let lift = if magnitude < 1e-100 { (1u128 << 120) as f64 } else { 0.25 };
    let (low, high) = (low * lift, high * lift);
    let (middle, scale) = (0.5 * (low + high), 2.0 / (high - low));
    channel.iter_mut().for_each(|x| *x = (*x * lift - middle) * scale);
    let mean = sum(simd, channel) / channel.len() as f64;
    channel.iter_mut().for_each(|x| *x -= mean);
    let unit = (0.25 * (high - low) / lift).max(0f64.next_up());
    Spread { unit, energy: dot(simd, channel, channel), weight }
}

/// Whether a channel, with these least and greatest samples, varies by no more than rounding.
///
/// Samples that are all `f32` numbers are taken to have that type's rounding, however they are
/// stored now. Whole numbers that it holds exactly are counts, and have none.
#[inline(always)]
pub(crate) fn is_constant(samples: &[f64], (low, high): (f64, f64)) -> bool {
    const EXACT_COUNTS: f64 = (1u32 << f32::MANTISSA_DIGITS) as f64;
    let (range, magnitude) = (high - low, low.abs().max(high.abs()));
    range <= 8.0 * f64::EPSILON * magnitude
        || (range <= 4.0 * f64::from(f32::EPSILON) * magnitude
            && samples.iter().all(|&x| f64::from(x as f32) == x)
            && (magnitude > EXACT_COUNTS || samples.iter().any(|x| x.fract() != 0.0)))
}
