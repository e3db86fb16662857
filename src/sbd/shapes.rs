//! z-normalisation, at any scale and offset.

use fearless_simd::Simd;

use crate::error::Result;
use crate::partition::Weights;
use crate::runtime;
use crate::series::{Series, transpose};
use crate::vector::{Aligned, LANES, dot, extent, prefetch, sum, vectorized};

/// The zeros before and after each channel, so that a loop over whole vectors needs no tail.
pub(crate) const MARGIN: usize = LANES;

/// From the start of one channel to that of the next. Neighbours share a margin.
#[inline(always)]
fn stride(length: usize) -> usize {
    (length + MARGIN - 1).next_multiple_of(LANES)
}

/// Series that are z-normalised and then scaled to norm 1, so that a correlation is a coefficient.
#[derive(Debug)]
pub(crate) struct Shapes {
    values: Aligned<f64>,
    entries: Vec<Entry>,
    channels: usize,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    start: usize,
    length: u32,
    flat: bool,
}

/// One of [`Shapes`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape<'a> {
    /// From the margin before the first channel on.
    values: &'a [f64],
    pub length: usize,
    pub channels: usize,
}

impl Shapes {
    pub fn of(
        series: &Series,
        indices: impl IntoIterator<Item = usize, IntoIter: Clone>,
        shared_scale: bool,
    ) -> Result<Self> {
        let (indices, channels) = (indices.into_iter(), series.channels());
        let size: usize = indices.clone().map(|i| stride(series.length(i)) * channels).sum();
        let mut values = Aligned::zeros(size + 2 * MARGIN);
        let mut entries = Vec::with_capacity(indices.size_hint().0);
        let mut normalizer = Normalizer::new(shared_scale, Target::UnitNorm);
        let (mut start, mut row) = (0, Vec::new());
        for index in indices {
            runtime::check()?;
            let length = series.length(index);
            row.resize(length * channels, 0.0);
            series.read(index, &mut row)?;
            let flat = !normalizer.apply(&mut row, length);
            entries.push(Entry { start, length: length as u32, flat });
            for channel in row.chunks(length) {
                values[MARGIN + start..][..length].copy_from_slice(channel);
                start += stride(length);
            }
        }
        Ok(Self { values, entries, channels })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.values) + size_of_val(&*self.entries)
    }

    pub fn longest(&self) -> usize {
        self.entries.iter().map(|entry| entry.length as usize).max().unwrap_or(0)
    }

    #[inline]
    pub fn length(&self, index: usize) -> usize {
        self.entries[index].length as usize
    }

    /// Whether a series is constant, and so all zeros here.
    #[inline]
    pub fn is_flat(&self, index: usize) -> bool {
        self.entries[index].flat
    }

    /// The weights of these series, which run from `first` on, with zero for a flat one.
    pub fn weights(&self, weights: Weights, first: usize) -> Vec<f64> {
        let weight = |at| if self.is_flat(at) { 0.0 } else { weights.get(first + at) };
        (0..self.count()).map(weight).collect()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Shape<'_> {
        let Entry { start, length, .. } = self.entries[index];
        Shape { values: &self.values[start..], length: length as usize, channels: self.channels }
    }
}

impl<'a> Shape<'a> {
    #[inline]
    pub fn channel(&self, channel: usize) -> &'a [f64] {
        &self.with_margins(channel)[MARGIN..][..self.length]
    }

    /// A channel from its margin on. What follows its end starts with zeros, too.
    #[inline(always)]
    pub fn with_margins(&self, channel: usize) -> &'a [f64] {
        &self.values[channel * stride(self.length)..]
    }

    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, simd: S) {
        prefetch(simd, &self.values[MARGIN..][..self.channels * stride(self.length) - MARGIN + 1]);
    }

    /// The norm that the z-normalised series had.
    pub fn z_norm(&self, shared_scale: bool) -> f64 {
        let counts =
            |&channel: &usize| shared_scale || self.channel(channel).iter().any(|&x| x != 0.0);
        (((0..self.channels).filter(counts).count() * self.length) as f64).sqrt()
    }
}

/// Each series and channel at mean 0 and deviation 1, laid out as the input. A constant channel
/// becomes zeros.
pub fn z_normalize(series: &Series, shared_scale: bool) -> Result<Vec<f64>> {
    let mut normalized = vec![0.0; series.size()];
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

/// Normalises series in place.
pub(crate) struct Normalizer {
    shared_scale: bool,
    target: Target,
    spreads: Vec<Spread>,
}

/// A channel that was divided by `unit` and centred, which left it a sum of squares of `energy`.
#[derive(Clone, Copy)]
struct Spread {
    unit: f64,
    energy: f64,
}

impl Normalizer {
    pub fn new(shared_scale: bool, target: Target) -> Self {
        Self { shared_scale, target, spreads: Vec::new() }
    }

    /// Normalises a series stored channel after channel, and says whether any channel varies.
    pub fn apply(&mut self, row: &mut [f64], length: usize) -> bool {
        vectorized!(simd => self.apply_with(simd, row, length))
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&mut self, simd: S, row: &mut [f64], length: usize) -> bool {
        self.spreads.clear();
        for channel in row.chunks_exact_mut(length) {
            self.spreads.push(centre(simd, channel));
        }
        let varying = self.spreads.iter().filter(|spread| spread.energy > 0.0);
        let widest = varying.clone().fold(0.0, |widest, spread| spread.unit.max(widest));
        let size = |spread: &Spread| match self.shared_scale {
            true => spread.unit / widest,
            false => spread.energy.sqrt().recip(),
        };
        let energy: f64 = varying.clone().map(|spread| size(spread).powi(2) * spread.energy).sum();
        let wanted = match self.target {
            Target::UnitNorm => 1,
            Target::UnitDeviation if self.shared_scale => row.len(),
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
fn centre<S: Simd>(simd: S, channel: &mut [f64]) -> Spread {
    let (low, high) = extent(simd, channel);
    let magnitude = low.abs().max(high.abs());
    if high - low <= 8.0 * f64::EPSILON * magnitude {
        channel.fill(0.0);
        return Spread { unit: 0.0, energy: 0.0 };
    }
    // A power of two that keeps the range and its reciprocal finite.
    let lift = if magnitude < 1e-100 { (1u128 << 120) as f64 } else { 0.25 };
    let (low, high) = (low * lift, high * lift);
    let (middle, scale) = (0.5 * (low + high), 2.0 / (high - low));
    channel.iter_mut().for_each(|x| *x = (*x * lift - middle) * scale);
    let mean = sum(simd, channel) / channel.len() as f64;
    channel.iter_mut().for_each(|x| *x -= mean);
    let unit = (0.25 * (high - low) / lift).max(0f64.next_up());
    Spread { unit, energy: dot(simd, channel, channel) }
}
