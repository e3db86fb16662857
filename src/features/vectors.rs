//! The two views that describe a series by a vector of features, under the Euclidean distance.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

pub(crate) use super::channels::Units;
use super::channels::kept_features;
use super::patterns::Patterns;
use super::quantiles::{Lanes, Quantiles, sort_lanes};
use super::{Description, View};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::simd::{F32_LANES, vectorized};
use crate::core::{memory, runtime};
use crate::distance::euclidean::Euclidean;
use crate::distance::scaling::{Scaling, stretched};
use crate::distance::traits::Metric;

/// A rank is counted against this many evenly spaced values of the sample.
const KNOTS: usize = 32;

/// The knots come from about this many series at most.
const MOST_RANKED: usize = 2048;

/// Features that differ by less than this are equal, so that rounding is never ranked.
const TIE: f32 = 1e-5;

/// Features that can be written for sixteen series at a time.
pub(crate) trait Features: Send + Sync {
    fn width(&self) -> usize;

    /// Writes a row for each of up to sixteen series.
    fn write(&self, series: &Series, batch: Range<usize>, rows: &mut [f64]) -> Result<()>;
}

impl<F: Features> View for F {
    fn describe(&self, series: &Series) -> Result<Description> {
        let (n, width) = (series.count(), self.width());
        let mut rows = memory::zeros(n * width)?;
        runtime::map(rows.chunks_mut(F32_LANES * width).zip(batches(n)), |(rows, batch)| {
            self.write(series, batch, rows)
        })?;
        let vectors = Series::new(rows, width, 1)?.normalized();
        Ok(Description { present: (0..n).collect(), series: Some(vectors) })
    }

    fn metric(&self) -> Metric {
        Euclidean(Scaling::NONE).into()
    }

    fn squared(&self, distance: f64) -> f64 {
        distance * distance
    }
}

fn batches(n: usize) -> impl Iterator<Item = Range<usize>> {
    (0..n).step_by(F32_LANES).map(move |first| first..n.min(first + F32_LANES))
}

/// The local patterns of each channel, at the series' own length.
pub(crate) struct PatternView {
    patterns: Patterns,
    units: Units,
    kept: Vec<Vec<usize>>,
}

impl PatternView {
    pub fn new(sample: &Series, length: usize, units: Units, seed: u64) -> Self {
        let patterns = Patterns::new(length, seed);
        Self { kept: kept_features(sample.channels(), patterns.width(), seed), patterns, units }
    }
}

impl Features for PatternView {
    fn width(&self) -> usize {
        self.kept.iter().map(Vec::len).sum()
    }

    fn write(&self, series: &Series, batch: Range<usize>, rows: &mut [f64]) -> Result<()> {
        let (mut features, mut out) = (vec![0.0; self.patterns.width()], rows.iter_mut());
        for index in batch {
            let row = self.units.read(series, index)?;
            for (channel, kept) in row.chunks(series.length(index)).zip(&self.kept) {
                self.patterns.describe(channel, &mut features)?;
                kept.iter().zip(&mut out).for_each(|(&at, out)| *out = features[at].into());
            }
        }
        Ok(())
    }
}

/// The quantiles of each channel, stretched to one length, as ranks among those of a sample.
pub(crate) struct QuantileView {
    quantiles: Quantiles,
    length: usize,
    units: Units,
    kept: Vec<Vec<usize>>,
    /// For each feature.
    knots: Vec<[f32; KNOTS]>,
}

impl QuantileView {
    pub fn new(sample: &Series, length: usize, units: Units, seed: u64) -> Result<Self> {
        let quantiles = Quantiles::new(length);
        let kept = kept_features(sample.channels(), quantiles.width(), seed);
        let mut view = Self { quantiles, length, units, kept, knots: Vec::new() };
        let ranked =
            sample.select((0..sample.count()).step_by(sample.count() / MOST_RANKED + 1))?;
        let (n, width) = (ranked.count(), view.width());
        memory::check(n.next_multiple_of(F32_LANES) * width * size_of::<f32>())?;
        let features = runtime::map(batches(n), |batch| view.unranked(&ranked, batch))?;
        // Here the lanes are features, and not series.
        let knots = runtime::map(batches(width), |group| {
            let of_series = |index: usize| {
                let batch = &features[index / F32_LANES][group.clone()];
                from_fn(|lane| batch[lane.min(batch.len() - 1)][index % F32_LANES])
            };
            let mut sorted: Vec<Lanes> = (0..n).map(of_series).collect();
            vectorized!(simd => sort_lanes(simd, &mut sorted));
            let of_lane = |lane| from_fn(|knot| sorted[(2 * knot + 1) * n / (2 * KNOTS)][lane]);
            Ok((0..group.len()).map(of_lane).collect::<Vec<_>>())
        })?;
        view.knots = knots.concat();
        Ok(view)
    }

    fn unranked(&self, series: &Series, batch: Range<usize>) -> Result<Vec<Lanes>> {
        let mut values = memory::zeros::<Lanes>(self.length * series.channels())?;
        for (lane, index) in batch.clone().enumerate() {
            let (mut row, own) = (self.units.read(series, index)?, series.length(index));
            if own != self.length {
                row = stretched(&row, own, self.length)?;
            }
            values.iter_mut().zip(row).for_each(|(step, value)| step[lane] = value as f32);
        }
        let mut features = Vec::with_capacity(self.width());
        for (channel, kept) in values.chunks(self.length).zip(&self.kept) {
            let all = self.quantiles.describe(channel)?;
            features.extend(kept.iter().map(|&at| all[at]));
        }
        Ok(features)
    }
}

impl Features for QuantileView {
    fn width(&self) -> usize {
        self.kept.iter().map(Vec::len).sum()
    }

    fn write(&self, series: &Series, batch: Range<usize>, rows: &mut [f64]) -> Result<()> {
        let mut features = self.unranked(series, batch)?;
        vectorized!(simd => for (feature, knots) in features.iter_mut().zip(&self.knots) {
            *feature = rank(simd, *feature, knots);
        });
        for (lane, row) in rows.chunks_mut(features.len()).enumerate() {
            row.iter_mut().zip(&features).for_each(|(out, feature)| *out = feature[lane].into());
        }
        Ok(())
    }
}

/// The number of knots below each value, in which an equal one counts half.
#[inline(always)]
fn rank<S: Simd>(simd: S, values: Lanes, knots: &[f32; KNOTS]) -> Lanes {
    let (values, zero) = (f32x16::load_array(simd, values), f32x16::splat(simd, 0.0));
    let (low, high) = (values - TIE, values + TIE);
    let (mut below, mut not_above) = (zero, zero);
    for &knot in knots {
        below = low.simd_gt(knot).select(below + 0.5, below);
        not_above = high.simd_ge(knot).select(not_above + 0.5, not_above);
    }
    (below + not_above).to_array()
}
