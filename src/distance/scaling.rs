//! What is done to a series before it is compared: stretching, normalising and weighing channels.

use std::borrow::Cow;
use std::ops::Range;

use super::normalize::{Normalizer, Target, is_constant};
use crate::core::error::{Result, require};
use crate::core::series::{Samples, Series, transpose};
use crate::core::simd::{extent, sum, vectorized};
use crate::core::weights::Weights;
use crate::core::{memory, runtime};

/// What a series loses before it is compared.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Normalize {
    /// Each series and channel is z-normalised, so that shape alone counts.
    #[default]
    Series,
    /// Each channel loses a mean and is divided by a deviation, such as [`channel_scales`] gives.
    Channel(Vec<(f64, f64)>),
    /// Each series and channel loses its mean.
    Center,
    None,
}

/// The steps between a series as it is given and as it is compared. They are skipped for series
/// that are marked as [`normalized`](Series::normalized).
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scaling {
    /// First, the series is stretched to this length.
    pub length: Option<usize>,
    pub normalize: Normalize,
    /// Last, each channel is multiplied by its weight.
    pub channel_weights: Option<Vec<f64>>,
}

impl Scaling {
    /// Leaves series as they are.
    pub const NONE: Self = Self { length: None, normalize: Normalize::None, channel_weights: None };

    pub(crate) fn check(&self, series: &Series) -> Result<()> {
        let channels = series.channels();
        if let Some(weights) = &self.channel_weights {
            require!(
                weights.len() == channels,
                "channel_weights",
                "has {} weight(s), but the series have {channels} channel(s). Give one for each.",
                weights.len()
            );
            require!(
                weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
                    && weights.iter().any(|&weight| weight > 0.0),
                "channel_weights",
                "must be finite and 0 or more, and not all 0, got {weights:?}."
            );
        }
        if let Normalize::Channel(scales) = &self.normalize {
            series.require_channels(scales.len())?;
        }
        require!(self.length != Some(0), "length", "must be at least 1, got 0.");
        Ok(())
    }

    pub(crate) fn weight(&self, channel: usize) -> f64 {
        self.channel_weights.as_ref().map_or(1.0, |weights| weights[channel])
    }

    /// The length of a series once it is scaled.
    pub(crate) fn length_of(&self, series: &Series, index: usize) -> usize {
        self.length.filter(|_| !series.is_normalized()).unwrap_or(series.length(index))
    }

    pub(crate) fn reader<'a>(&'a self, series: &'a Series<'a>) -> Reader<'a> {
        let normalizer = Normalizer::new(false, Target::UnitDeviation);
        Reader { scaling: self, series, normalizer, row: Vec::new() }
    }

    /// Whether scaling would change any of the series.
    pub(crate) fn changes(&self, series: &Series) -> bool {
        let is_stretched = |index| self.length_of(series, index) != series.length(index);
        let keeps_values = self.normalize == Normalize::None && self.channel_weights.is_none();
        !series.is_normalized() && (!keeps_values || (0..series.count()).any(is_stretched))
    }

    /// All the series, scaled. They are copied only if that changes them.
    pub(crate) fn apply<'a>(&self, series: &'a Series<'a>) -> Result<Cow<'a, Series<'a>>> {
        Ok(match self.changes(series) {
            true => Cow::Owned(self.select(series, &(0..series.count()).collect::<Vec<_>>())?),
            false => Cow::Borrowed(series),
        })
    }

    /// A scaled copy of some of the series, which is marked as normalized.
    pub(crate) fn select(&self, series: &Series, indices: &[usize]) -> Result<Series<'static>> {
        let steps: usize = indices.iter().map(|&index| self.length_of(series, index)).sum();
        self.select_into(series, indices, memory::zeros(steps.saturating_mul(series.channels()))?)
    }

    /// [`select`](Self::select), into `room` of just the right size.
    pub(crate) fn select_into<'a>(
        &self,
        series: &Series,
        indices: &[usize],
        mut room: impl AsMut<[f64]> + Into<Samples<'a>>,
    ) -> Result<Series<'a>> {
        let (channels, mut offsets) = (series.channels(), vec![0]);
        for &index in indices {
            offsets.push(offsets[offsets.len() - 1] + self.length_of(series, index));
        }
        let mut rest = room.as_mut();
        let per_task = (1 << 16) / (rest.len() / indices.len().max(1)).max(1) + 1;
        let tasks = indices.chunks(per_task).map(|indices| {
            let steps: usize = indices.iter().map(|&index| self.length_of(series, index)).sum();
            (
                indices,
                rest.split_off_mut(..steps * channels).expect("the tasks add up to the whole"),
            )
        });
        runtime::map(tasks, |(indices, mut out)| {
            let mut reader = self.reader(series);
            for &index in indices {
                let row = reader.read(index)?;
                transpose(row, row.len() / channels, &mut out[..row.len()]);
                out = &mut out[row.len()..];
            }
            Ok(())
        })?;
        Ok(Series::ragged(room, offsets, channels)?.named(series.name()).normalized())
    }

    /// Whether each series of a block has a shape. Only z-normalising takes it from a constant one.
    pub(crate) fn have_shape(&self, series: &Series, block: Range<usize>) -> Result<Vec<bool>> {
        if self.normalize != Normalize::Series || series.is_normalized() {
            return Ok(vec![true; block.len()]);
        }
        let mut row = Vec::new();
        let has_shape = |index: usize| {
            row.resize(series.length(index) * series.channels(), 0.0);
            series.read(index, &mut row)?;
            let mut channels = row.chunks(series.length(index)).enumerate();
            Ok(channels.any(|(channel, samples)| {
                let extent = vectorized!(simd => extent(simd, samples));
                self.weight(channel) > 0.0 && !is_constant(samples, extent)
            }))
        };
        block.map(has_shape).collect()
    }

    /// The weight of each series, with zero for one that has no shape.
    pub(crate) fn shaped_weights(&self, series: &Series, weights: Weights) -> Result<Vec<f64>> {
        let blocks = runtime::map(series.blocks(), |block| {
            let shaped = self.have_shape(series, block.clone())?.into_iter().zip(block);
            Ok(shaped
                .map(|(is, index)| if is { weights.get(index) } else { 0.0 })
                .collect::<Vec<_>>())
        })?;
        Ok(blocks.concat())
    }
}

/// Reads one scaled series after another, into the same buffer.
pub(crate) struct Reader<'a> {
    scaling: &'a Scaling,
    series: &'a Series<'a>,
    normalizer: Normalizer,
    row: Vec<f64>,
}

impl Reader<'_> {
    /// A scaled series, channel after channel. A channel of weight 0 is all zeros.
    pub fn read(&mut self, index: usize) -> Result<&[f64]> {
        let (scaling, series) = (self.scaling, self.series);
        let (own, length) = (series.length(index), scaling.length_of(series, index));
        self.row.resize(own * series.channels(), 0.0);
        series.read(index, &mut self.row)?;
        if series.is_normalized() {
            return Ok(&self.row);
        }
        if own != length {
            self.row = stretched(&self.row, own, length)?;
        }
        let channels = self.row.chunks_mut(length);
        match &scaling.normalize {
            Normalize::Series => _ = self.normalizer.apply(&mut self.row, length),
            Normalize::Channel(scales) => {
                for (samples, (mean, deviation)) in channels.zip(scales) {
                    samples.iter_mut().for_each(|x| *x = (*x - mean) / deviation);
                }
            }
            Normalize::Center => channels.for_each(subtract_mean),
            Normalize::None => {}
        }
        for (samples, weight) in
            self.row.chunks_mut(length).zip(scaling.channel_weights.iter().flatten())
        {
            samples.iter_mut().for_each(|x| *x *= weight);
        }
        let may_overflow = scaling.channel_weights.is_some()
            || matches!(scaling.normalize, Normalize::Channel(_) | Normalize::Center);
        if may_overflow && !self.row.iter().fold(true, |finite, x| finite & x.is_finite()) {
            let problem = "overflows when it is scaled. Divide the series by a constant.";
            return Err(series.fault(index, problem.to_owned()));
        }
        Ok(&self.row)
    }
}

/// Counts from the first sample, so that a large offset costs no digits.
fn subtract_mean(samples: &mut [f64]) {
    let first = samples[0];
    samples.iter_mut().for_each(|x| *x -= first);
    let mean = vectorized!(simd => sum(simd, samples)) / samples.len() as f64;
    samples.iter_mut().for_each(|x| *x -= mean);
}

/// Channels of `own` steps, interpolated linearly at `length` evenly spaced points.
pub(crate) fn stretched(row: &[f64], own: usize, length: usize) -> Result<Vec<f64>> {
    let mut stretched = memory::with_capacity(length.saturating_mul(row.len() / own))?;
    for channel in row.chunks(own) {
        if is_constant(channel, vectorized!(simd => extent(simd, channel))) {
            // Interpolating would disguise its rounding as a shape.
            stretched.extend(std::iter::repeat_n(channel[0], length));
            continue;
        }
        stretched.extend((0..length).map(|point| {
            let position = (point * (own - 1)) as f64 / (length - 1).max(1) as f64;
            let (before, after) = (channel[position as usize], channel[position.ceil() as usize]);
            (1.0 - position.fract()) * before + position.fract() * after
        }));
    }
    Ok(stretched)
}

/// The mean and the deviation of each channel over a whole set. A constant channel's deviation is
/// given as 1.
pub fn channel_scales(series: &Series, sample_weight: Option<&[f64]>) -> Result<Vec<(f64, f64)>> {
    let weights = Weights::new(sample_weight, series.count())?;
    let heaviest = (0..series.count()).map(|index| weights.get(index)).fold(0.0, f64::max);
    let blocks = runtime::map(series.blocks(), |block| {
        let mut totals = vec![Moments::default(); series.channels()];
        let mut reader = Scaling::NONE.reader(series);
        for index in block.filter(|&index| weights.get(index) > 0.0) {
            let channels = reader.read(index)?.chunks(series.length(index));
            for (total, samples) in totals.iter_mut().zip(channels) {
                total.merge(Moments::of(samples, weights.get(index) / heaviest));
            }
        }
        Ok(totals)
    })?;
    let of_channel = |channel: usize| {
        let mut total = Moments::default();
        blocks.iter().for_each(|block| total.merge(block[channel]));
        let varies = total.deviation > 8.0 * f64::EPSILON * total.mean.abs();
        (total.mean, if varies { total.deviation } else { 1.0 })
    };
    Ok((0..series.channels()).map(of_channel).collect())
}

/// Keeps a deviation and not a sum of squares, which would overflow for values near 1e200.
#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    mean: f64,
    deviation: f64,
}

impl Moments {
    fn of(samples: &[f64], weight: f64) -> Self {
        let (count, (low, high)) =
            (samples.len() as f64, vectorized!(simd => extent(simd, samples)));
        let (weight, middle) = (weight * count, low.midpoint(high));
        if is_constant(samples, (low, high)) {
            return Self { weight, mean: middle, deviation: 0.0 };
        }
        let unit = high - middle;
        let mean = samples.iter().map(|x| (x - middle) / unit).sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|x| ((x - middle) / unit - mean).powi(2)).sum();
        Self { weight, mean: middle + unit * mean, deviation: unit * (squares / count).sqrt() }
    }

    fn merge(&mut self, other: Self) {
        if other.weight == 0.0 {
            return;
        }
        let weight = self.weight + other.weight;
        let (ours, theirs) = (self.weight / weight, other.weight / weight);
        let within = (self.deviation * ours.sqrt()).hypot(other.deviation * theirs.sqrt());
        let gap = other.mean - self.mean;
        let deviation = within.hypot(gap * (ours * theirs).sqrt());
        *self = Self { weight, mean: self.mean + theirs * gap, deviation };
    }
}
