//! Series that are ready for k-Shape.
//!
//! A *shard* is the series that one process holds: all of them, or one block of a Dask array. It is
//! cut into *chunks*, each small enough for the cache.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use crate::core::error::Result;
use crate::core::memory;
use crate::core::runtime;
use crate::core::sampling::Pick;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::normalize::ChannelScale;
use crate::distance::sbd::nearest::Centres;
use crate::distance::sbd::screen::Side;
use crate::distance::sbd::shapes::Shapes;
use crate::distance::sbd::spectra::{Plan, Spectra, planned_length};
use crate::distance::sbd::{Sbd, SbdOptions, block_size};
use crate::distance::traits::Distance;

/// What a run has to know of its series before it starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DataShape {
    /// The series that have a shape and a positive weight. Their *rank* is their index among these.
    pub n_counted: usize,
    pub centroid_length: usize,
    pub channels: usize,
    pub equal_lengths: bool,
}

impl DataShape {
    /// The number of samples in a centroid.
    pub fn width(&self) -> usize {
        self.centroid_length * self.channels
    }
}

/// Series that are normalised and transformed once, for all iterations and restarts.
pub(crate) struct Shard {
    pub(super) chunks: Vec<Chunk>,
    metric: Sbd,
    pub(super) options: SbdOptions,
    pub(super) scale: ChannelScale,
    /// By the length of the series that they are for.
    plans: BTreeMap<usize, Plan>,
    data_shape: DataShape,
}

pub(super) struct Chunk {
    pub shapes: Shapes,
    /// Zero for a flat series too.
    pub weights: Vec<f64>,
    pub n_counted: usize,
    /// Which of the shard's plans transforms these series.
    planned_length: usize,
    spectra: Option<Spectra>,
}

/// Normalised series, end to end and time step by time step.
#[derive(Serialize, Deserialize)]
pub(crate) struct Copies {
    pub(super) samples: Vec<f64>,
    lengths: Vec<usize>,
}

impl Merge for Copies {
    fn merge(&mut self, later: Self) {
        self.samples.extend(later.samples);
        self.lengths.extend(later.lengths);
    }
}

/// Centroids, prepared for each of a shard's plans.
pub(super) struct Prepared(BTreeMap<usize, Centres>);

impl Shard {
    /// Centroids are `centroid_length` long or, by default, as long as the longest series that counts.
    pub fn new(
        series: &Series,
        weights: Weights,
        metric: &Sbd,
        centroid_length: Option<usize>,
    ) -> Result<Self> {
        metric.check(series, series)?;
        Self::of(series, |index| weights.get(index), metric, centroid_length)
    }

    /// Series from [`Self::copy`], each with the weight of its pick.
    pub(super) fn of_copies(
        copies: Copies,
        picks: &[Pick],
        metric: &Sbd,
        data_shape: DataShape,
    ) -> Result<Self> {
        let mut offsets = vec![0];
        copies.lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        let series = Series::ragged(copies.samples, offsets, data_shape.channels)?.normalized();
        Self::of(&series, |index| picks[index].weight, metric, Some(data_shape.centroid_length))
    }

    fn of(
        series: &Series,

        weight: impl Fn(usize) -> f64 + Sync,
        metric: &Sbd,
        centroid_length: Option<usize>,
    ) -> Result<Self> {
        let (options, scale) = (metric.options(), metric.scale());
        let (n, channels) = (series.count(), series.channels());
        let chunk_size = block_size(n, 2 * series.longest() * channels);
        let mut chunks = runtime::map((0..n).step_by(chunk_size), |first| {
            let shapes = Shapes::of(series, first..n.min(first + chunk_size), scale.clone())?;
            let counted_weight = |at| if shapes.is_flat(at) { 0.0 } else { weight(first + at) };
            let weights: Vec<f64> = (0..shapes.count()).map(counted_weight).collect();
            let n_counted = weights.iter().filter(|&&weight| weight > 0.0).count();
            Ok(Chunk { weights, n_counted, shapes, planned_length: 0, spectra: None })
        })?;

        let counted_lengths = chunks
            .iter()
            .flat_map(|chunk| chunk.counted(0).map(|(index, ..)| chunk.shapes.length(index)));
        let centroid_length =
            centroid_length.or_else(|| counted_lengths.max()).unwrap_or(series.longest());
        // Even a short series has a spectrum as long as a centroid, so spectra are kept only up to
        // twice the size of the input. The rest are computed again in each pass.
        let mut budget = (2 * series.size() * size_of::<f64>()).max(32 << 20);
        let (mut plans, mut affordable) = (BTreeMap::new(), 0);
        for chunk in &mut chunks {
            let length =
                planned_length(centroid_length, chunk.longest_shape().unwrap_or(centroid_length));
            let plan = plans
                .entry(length)
                .or_insert_with(|| Plan::new(centroid_length, length, channels, options));
            chunk.planned_length = length;
            affordable += usize::from(budget > 0);
            budget = budget.saturating_sub(chunk_size * channels * plan.spectrum_bytes());
        }
        runtime::map(chunks.iter_mut().take(affordable), |chunk| {
            chunk.spectra = Some(plans[&chunk.planned_length].y_spectra(&chunk.shapes)?);
            Ok(())
        })?;

        let n_counted = chunks.iter().map(|chunk| chunk.n_counted).sum();
        let equal_lengths = series.size() == n * series.longest() * channels;
        let data_shape = DataShape { n_counted, centroid_length, channels, equal_lengths };
        Ok(Self { chunks, metric: metric.clone(), options, scale, plans, data_shape })
    }

    pub fn data_shape(&self) -> DataShape {
        self.data_shape
    }

    /// The series of some ranks, which come in rising order. Those of this shard run from `first_rank` on.
    pub(super) fn copy(&self, mut first_rank: usize, ranks: &[usize]) -> Result<Copies> {
        let mut ranks = ranks[ranks.partition_point(|&rank| rank < first_rank)..].iter().peekable();
        let mut found = Vec::new();
        for chunk in &self.chunks {
            if ranks.peek().is_some_and(|&&rank| rank < first_rank + chunk.n_counted) {
                let wanted = chunk
                    .counted(first_rank)
                    .filter(|(_, rank, _)| ranks.next_if_eq(&rank).is_some());
                found.extend(wanted.map(|(index, ..)| chunk.shapes.get(index)));
            }
            first_rank += chunk.n_counted;
        }
        let lengths: Vec<usize> = found.iter().map(|shape| shape.length).collect();
        let mut samples =
            memory::with_capacity(lengths.iter().sum::<usize>() * self.data_shape.channels)?;
        found.iter().for_each(|shape| shape.append_to(&mut samples));
        Ok(Copies { samples, lengths })
    }

    /// The series whose ranks are picked, with the weights of the picks.
    pub(super) fn subset(self: &Arc<Self>, picks: &[Pick]) -> Result<Arc<Self>> {
        if picks.len() == self.chunks.iter().map(|chunk| chunk.shapes.count()).sum::<usize>() {
            return Ok(self.clone());
        }
        let copies = self.copy(0, &picks.iter().map(|pick| pick.index).collect::<Vec<_>>())?;
        Self::of_copies(copies, picks, &self.metric, self.data_shape).map(Arc::new)
    }

    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        let spectra = self.chunks.iter().filter_map(|chunk| chunk.spectra.as_ref());
        let shapes = self.chunks.iter().map(|chunk| chunk.shapes.bytes());
        spectra.map(Spectra::bytes).chain(shapes).sum()
    }

    /// Prepares centroids, given time step by time step, exactly as `predict` will.
    pub(super) fn centres(&self, centroids: &[f64]) -> Result<Prepared> {
        let series =
            Series::new(centroids, self.data_shape.centroid_length, self.data_shape.channels)?;
        let prepare = |(&length, plan): (&usize, &Plan)| {
            let shapes = Shapes::of(&series, 0..series.count(), true)?;
            Ok((length, Centres::new(shapes, plan.clone())?))
        };
        self.plans.iter().map(prepare).collect::<Result<_>>().map(Prepared)
    }
}

impl Prepared {
    /// Lends the centres for a chunk, and the chunk with its spectra, which are computed now if
    /// they were not kept.
    pub fn meet<T>(
        &self,
        chunk: &Chunk,
        visit: impl FnOnce(&Centres, Side) -> Result<T>,
    ) -> Result<T> {
        let (centres, shapes) = (&self.0[&chunk.planned_length], &chunk.shapes);
        match &chunk.spectra {
            Some(spectra) => visit(centres, Side { shapes, spectra, is_cold: true }),
            None => visit(centres, Side::new(shapes, &centres.plan.y_spectra(shapes)?)),
        }
    }
}

impl Chunk {
    fn longest_shape(&self) -> Option<usize> {
        let shaped = (0..self.shapes.count()).filter(|&i| !self.shapes.is_flat(i));
        shaped.map(|i| self.shapes.length(i)).max()
    }

    /// The index in the chunk, the rank and the weight of each series that counts.
    pub fn counted(&self, first_rank: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let counted = self.weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
        counted.zip(first_rank..).map(|((index, &weight), rank)| (index, rank, weight))
    }
}
