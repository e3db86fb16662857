//! A set of series of any lengths and one channel count, borrowed or owned.

use std::borrow::Cow;
use std::ops::Range;

use crate::core::error::{Error, Result, require};
use crate::core::simd::vectorized;

/// The label of a constant series, which has no shape to cluster.
pub const NO_SHAPE: i64 = -1;

/// Shifts are stored in 32 bits.
const MAX_LENGTH: usize = 1 << 28;

/// The samples of all series, end to end, with the channels of each time step side by side.
#[derive(Debug, Clone, PartialEq)]
pub enum Samples<'a> {
    F64(Cow<'a, [f64]>),
    F32(Cow<'a, [f32]>),
}

impl<'a> From<&'a [f64]> for Samples<'a> {
    fn from(samples: &'a [f64]) -> Self {
        Self::F64(samples.into())
    }
}

impl<'a> From<&'a [f32]> for Samples<'a> {
    fn from(samples: &'a [f32]) -> Self {
        Self::F32(samples.into())
    }
}

impl From<Vec<f64>> for Samples<'_> {
    fn from(samples: Vec<f64>) -> Self {
        Self::F64(samples.into())
    }
}

impl Samples<'_> {
    fn len(&self) -> usize {
        match self {
            Self::F64(samples) => samples.len(),
            Self::F32(samples) => samples.len(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Bounds {
    Equal { count: usize, length: usize },
    Offsets(Vec<usize>),
}

/// One or more series, each of one or more time steps.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    samples: Samples<'a>,
    bounds: Bounds,
    channels: usize,
    name: &'static str,
}

impl<'a> Series<'a> {
    /// Series of one length, laid out as a C-ordered `(n, length, channels)` array.
    pub fn new(samples: impl Into<Samples<'a>>, length: usize, channels: usize) -> Result<Self> {
        let samples = samples.into();
        let count = samples.len().checked_div(length.saturating_mul(channels)).unwrap_or(0);
        Self::checked(samples, Bounds::Equal { count, length }, channels)
    }

    /// Series of any lengths: series `i` has the time steps `offsets[i]..offsets[i + 1]`.
    pub fn ragged(
        samples: impl Into<Samples<'a>>,
        offsets: Vec<usize>,
        channels: usize,
    ) -> Result<Self> {
        let rising = offsets.first() == Some(&0) && offsets.is_sorted_by(|a, b| a < b);
        require!(rising, "X", "offsets must start at 0 and rise: no series may be empty.");
        Self::checked(samples.into(), Bounds::Offsets(offsets), channels)
    }

    /// Copies series of one channel.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let (mut samples, mut offsets) = (Vec::new(), vec![0]);
        for row in rows {
            samples.extend_from_slice(row.as_ref());
            offsets.push(samples.len());
        }
        Self::ragged(samples, offsets, 1)
    }

    fn checked(samples: Samples<'a>, bounds: Bounds, channels: usize) -> Result<Self> {
        let series = Self { samples, bounds, channels, name: "X" };
        require!(series.count() > 0 && channels > 0, "X", "has no series. Pass at least one.");
        let (given, steps) = (series.samples.len(), series.steps(series.count() - 1).end);
        require!(
            steps.checked_mul(channels) == Some(given),
            "X",
            "has {given} samples, which is not {steps} time steps of {channels} channels."
        );
        require!(
            series.longest() <= MAX_LENGTH,
            "X",
            "has a series of over {MAX_LENGTH} steps. Resample it."
        );
        Ok(series)
    }

    /// Sets the argument that errors name, `X` by default.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number of series.
    pub fn count(&self) -> usize {
        match &self.bounds {
            Bounds::Equal { count, .. } => *count,
            Bounds::Offsets(offsets) => offsets.len() - 1,
        }
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The number of time steps of one series.
    pub fn length(&self, index: usize) -> usize {
        self.steps(index).len()
    }

    pub fn longest(&self) -> usize {
        match self.bounds {
            Bounds::Equal { length, .. } => length,
            Bounds::Offsets(_) => (0..self.count()).map(|i| self.length(i)).max().unwrap_or(0),
        }
    }

    /// The number of samples in all series and channels.
    pub fn size(&self) -> usize {
        self.samples.len()
    }

    /// The samples of one series, time step by time step.
    pub fn get(&self, index: usize) -> Cow<'_, [f64]> {
        match &self.samples {
            Samples::F64(samples) => samples[self.span(index)].into(),
            Samples::F32(samples) => samples[self.span(index)].iter().map(|&x| x as f64).collect(),
        }
    }

    /// Runs of series, each about enough work for a task that reads them once.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let n = self.count();
        let block = (1 << 16) / (self.size() / n) + 1;
        (0..n).step_by(block).map(move |first| first..n.min(first + block))
    }

    /// Copies one or more of the series.
    pub(crate) fn select(&self, indices: impl IntoIterator<Item = usize>) -> Series<'static> {
        let (mut samples, mut offsets) = (Vec::new(), vec![0]);
        for index in indices {
            samples.extend_from_slice(&self.get(index));
            offsets.push(samples.len() / self.channels);
        }
        let (channels, name) = (self.channels, self.name);
        Series { samples: samples.into(), bounds: Bounds::Offsets(offsets), channels, name }
    }

    /// Writes one series channel after channel, as the kernels want it. Values are checked here,
    /// while they are in the cache.
    pub(crate) fn read(&self, index: usize, out: &mut [f64]) -> Result<()> {
        let finite = vectorized!(_ => {
            match &self.samples {
                Samples::F64(samples) => transpose(&samples[self.span(index)], self.channels, out),
                Samples::F32(samples) => transpose(&samples[self.span(index)], self.channels, out),
            }
            out.iter().fold(true, |finite, x| finite & (x.abs() <= f64::MAX))
        });
        if finite {
            return Ok(());
        }
        let step = self.get(index).iter().take_while(|x| x.is_finite()).count() / self.channels;
        Err(self.fault(index, format!("has NaN or infinity at position {step}. Replace it.")))
    }

    pub(crate) fn require_one(&self) -> Result<()> {
        require!(self.count() == 1, self.name, "must be one series, got {}.", self.count());
        Ok(())
    }

    pub(crate) fn require_channels(&self, channels: usize) -> Result<()> {
        require!(
            self.channels == channels,
            self.name,
            "has {} channel(s), but is compared with series of {channels}. Pass the same channels.",
            self.channels
        );
        Ok(())
    }

    pub(crate) fn fault(&self, index: usize, problem: String) -> Error {
        Error::Series { argument: self.name, index, problem }
    }

    fn steps(&self, index: usize) -> Range<usize> {
        match &self.bounds {
            Bounds::Equal { length, .. } => index * length..(index + 1) * length,
            Bounds::Offsets(offsets) => offsets[index]..offsets[index + 1],
        }
    }

    fn span(&self, index: usize) -> Range<usize> {
        let steps = self.steps(index);
        steps.start * self.channels..steps.end * self.channels
    }
}

impl PartialEq for Series<'_> {
    /// Equal values, however they are stored.
    fn eq(&self, other: &Self) -> bool {
        (self.count(), self.channels) == (other.count(), other.channels)
            && (0..self.count()).all(|i| self.get(i) == other.get(i))
    }
}

/// Writes the transpose of a matrix with `columns` columns.
#[inline(always)]
pub(crate) fn transpose<T: Copy + Into<f64>>(matrix: &[T], columns: usize, out: &mut [f64]) {
    if columns == 1 || columns == matrix.len() {
        out.iter_mut().zip(matrix).for_each(|(out, &value)| *out = value.into());
        return;
    }
    for (column, out) in out.chunks_exact_mut(matrix.len() / columns).enumerate() {
        for (out, row) in out.iter_mut().zip(matrix.chunks_exact(columns)) {
            *out = row[column].into();
        }
    }
}
