//! A set of series of any lengths and one channel count, borrowed or owned.

use std::borrow::Cow;
use std::ops::Range;

use crate::core::error::{Error, Result, require};
use crate::core::memory;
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

impl<'a> From<&'a mut [f64]> for Samples<'a> {
    fn from(samples: &'a mut [f64]) -> Self {
        Self::F64(Cow::Borrowed(samples))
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
    normalized: bool,
    /// For a selection, the index that each series had in the set that it was first taken from.
    origins: Option<Vec<usize>>,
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
        let series =
            Self { samples, bounds, channels, name: "X", normalized: false, origins: None };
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

    /// Marks the series as being in a distance's own units already, as fitted centres are. They are
    /// then not normalised, stretched or weighed again.
    pub fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }

    pub fn is_normalized(&self) -> bool {
        self.normalized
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

    /// One sample of a series of one channel.
    #[inline]
    pub(crate) fn sample(&self, index: usize, step: usize) -> f64 {
        let at = self.steps(index).start + step;
        match &self.samples {
            Samples::F64(samples) => samples[at],
            Samples::F32(samples) => samples[at].into(),
        }
    }

    /// Fills `out` with every `stride`th of all the samples, from `first` on.
    #[inline]
    pub(crate) fn gather(&self, first: usize, stride: usize, out: &mut [f64]) {
        let places = out.iter_mut().zip((first..).step_by(stride));
        match &self.samples {
            Samples::F64(samples) => places.for_each(|(out, at)| *out = samples[at]),
            Samples::F32(samples) => places.for_each(|(out, at)| *out = samples[at].into()),
        }
    }

    /// All the samples, if they are stored as `f64`.
    pub(crate) fn as_f64(&self) -> Option<&[f64]> {
        match &self.samples {
            Samples::F64(samples) => Some(samples),
            Samples::F32(_) => None,
        }
    }

    /// All the samples as `f64`. They are copied only if they are borrowed or of another type.
    pub fn into_samples(self) -> Result<Vec<f64>> {
        match self.samples {
            Samples::F64(Cow::Owned(samples)) => Ok(samples),
            Samples::F64(samples) => memory::collect(samples.iter().copied()),
            Samples::F32(samples) => memory::collect(samples.iter().map(|&x| x.into())),
        }
    }

    /// Copies one or more of the series.
    pub(crate) fn select(
        &self,
        indices: impl IntoIterator<Item = usize>,
    ) -> Result<Series<'static>> {
        let mut origins: Vec<usize> = indices.into_iter().collect();
        let steps: usize = origins.iter().map(|&index| self.length(index)).sum();
        let (mut samples, mut offsets) = (memory::with_capacity(steps * self.channels)?, vec![0]);
        for index in &mut origins {
            samples.extend_from_slice(&self.get(*index));
            offsets.push(samples.len() / self.channels);
            *index = self.origin(*index);
        }
        let (samples, bounds) = (samples.into(), Bounds::Offsets(offsets));
        let Self { channels, name, normalized, .. } = *self;
        Ok(Series { samples, bounds, channels, name, normalized, origins: Some(origins) })
    }

    /// The index that a series had before any [`select`](Self::select).
    pub(crate) fn origin(&self, index: usize) -> usize {
        self.origins.as_ref().map_or(index, |origins| origins[index])
    }

    /// The median length; of two, the whole number halfway between them.
    pub(crate) fn median_length(&self, indices: impl Iterator<Item = usize>) -> usize {
        let (low, high) = middle_two(indices.map(|index| self.length(index)).collect());
        low.midpoint(high)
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

    /// Fails unless every series has this length. `needed_by` names what needs that.
    pub(crate) fn require_length(&self, expected: usize, needed_by: &str) -> Result<()> {
        let Some(index) = (0..self.count()).find(|&index| self.length(index) != expected) else {
            return Ok(());
        };
        let problem = format!(
            "has length {}, but {needed_by} needs equal lengths ({expected}). \
             Stretch the series with as_series(..., resample={expected}).",
            self.length(index)
        );
        Err(self.fault(index, problem))
    }

    pub(crate) fn fault(&self, index: usize, problem: String) -> Error {
        Error::Series { argument: self.name, index: self.origin(index), problem }
    }

    #[inline]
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

/// The value that this share of the others are below, unless there are none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied()
}

/// The two values whose midpoint is the median.
pub(crate) fn middle_two<T: Ord + Copy>(mut values: Vec<T>) -> (T, T) {
    let count = values.len();
    let (below, &mut high, _) = values.select_nth_unstable(count / 2);
    let low = below.iter().max().filter(|_| count.is_multiple_of(2));
    (*low.unwrap_or(&high), high)
}
