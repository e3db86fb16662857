//! Series as SBD compares them: z-normalised unit vectors, with zeros around each channel.

use fearless_simd::Simd;

use crate::core::error::Result;
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::simd::{Aligned, LANES, prefetch};
use crate::distance::normalize::{ChannelScale, Normalizer, Target};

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
    /// Series that are [normalized](Series::normalized), such as centroids, are only scaled as a
    /// whole, so that their channels keep their sizes.
    pub fn of(
        series: &Series,
        indices: impl IntoIterator<Item = usize, IntoIter: Clone>,
        scale: impl Into<ChannelScale>,
    ) -> Result<Self> {
        let (indices, channels) = (indices.into_iter(), series.channels());
        let size: usize = indices.clone().map(|i| stride(series.length(i)) * channels).sum();
        let mut values = Aligned::try_zeros(size + 2 * MARGIN)?;
        let mut entries = Vec::with_capacity(indices.size_hint().0);
        let scale = if series.is_normalized() { ChannelScale::from(true) } else { scale.into() };
        let mut normalizer = Normalizer::new(scale, Target::UnitNorm);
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

    /// Appends the samples time step by time step.
    pub fn append_to(&self, samples: &mut Vec<f64>) {
        let start = samples.len();
        samples.resize(start + self.length * self.channels, 0.0);
        for channel in 0..self.channels {
            let steps = samples[start..].chunks_exact_mut(self.channels);
            steps.zip(self.channel(channel)).for_each(|(step, &x)| step[channel] = x);
        }
    }

    /// The norm that the z-normalised series had.
    pub fn z_norm(&self, shared_scale: bool) -> f64 {
        let counts =
            |&channel: &usize| shared_scale || self.channel(channel).iter().any(|&x| x != 0.0);
        (((0..self.channels).filter(counts).count() * self.length) as f64).sqrt()
    }
}
