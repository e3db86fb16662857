//! What sets the two graph methods apart: how they normalise series, and their views.

use std::hash::{DefaultHasher, Hasher};

use crate::core::error::Result;
use crate::core::series::Series;
use crate::distance::normalize::z_normalize;
use crate::distance::sbd::SbdOptions;
use crate::distance::scaling::{Normalize, Scaling};
use crate::features::View;
use crate::features::forms::{Form, FormView};
use crate::features::vectors::{PatternView, QuantileView, Units};

/// Z-normalised series that agree to this grain are copies.
const GRAIN: f64 = 1.0 / (1 << 20) as f64;

/// The views in which series are compared.
#[derive(Debug, Clone, PartialEq)]
pub enum Recipe {
    /// Local patterns, quantiles of intervals and SBD, of series that are normalised this way.
    Consensus(Normalize),
    /// SBD of the values, the trend, the steps and the activity.
    Spectral(SbdOptions),
}

impl Recipe {
    /// The first this many views are vectors of features.
    pub(super) fn n_feature_views(&self) -> usize {
        match self {
            Self::Consensus(_) => 2,
            Self::Spectral(_) => 0,
        }
    }

    /// The first this many views see all that tells series apart. A later one, such as SBD where
    /// amplitude counts, may join series that are plainly different.
    pub(super) fn n_complete_views(&self) -> usize {
        match self {
            Self::Consensus(Normalize::Series) => 3,
            _ => 2,
        }
    }

    /// The view of the values by SBD, unless level or amplitude count, which it cannot see.
    pub(super) fn shape_view(&self) -> Option<usize> {
        self.z_normalizes().then(|| self.n_feature_views())
    }

    /// The view that is taken where one must do, as for a medoid: SBD, or else the quantiles. It
    /// describes every series that has a label.
    pub(super) fn central_view(&self) -> usize {
        self.shape_view().unwrap_or(1)
    }

    /// The views, set up for a normalised sample.
    pub(super) fn views(&self, sample: &Series, seed: u64) -> Result<Vec<Box<dyn View>>> {
        let length = sample.median_length(0..sample.count());
        let form = |form| Box::new(FormView::new(form, length, self.sbd())) as Box<dyn View>;
        if let Self::Spectral(_) = self {
            return Ok([Form::Values, Form::Trend, Form::Steps, Form::Activity].map(form).into());
        }
        let units = match self.z_normalizes() {
            true => Units::standard(sample.channels()),
            false => Units::of(sample)?,
        };
        Ok(vec![
            Box::new(PatternView::new(sample, length, units.clone(), seed)),
            Box::new(QuantileView::new(sample, length, units, seed)?),
            form(Form::Values),
        ])
    }

    /// Checks that `series` can be compared with one another and with `others`.
    pub(super) fn check(&self, series: &Series, others: &Series) -> Result<()> {
        self.sbd().check(series, others)?;
        self.scaling().check(series)
    }

    /// A normalised copy of some of the series.
    pub(super) fn normalize(&self, series: &Series, indices: &[usize]) -> Result<Series<'static>> {
        if !self.sbd().shared_scale {
            return self.scaling().select(series, indices);
        }
        let mut offsets = vec![0];
        for &index in indices {
            offsets.push(offsets[offsets.len() - 1] + series.length(index));
        }
        let samples = z_normalize(&series.select(indices.iter().copied())?, true)?;
        Series::ragged(samples, offsets, series.channels())
    }

    /// A hash that a normalised series shares with its copies, or `None` if it has no shape.
    pub(super) fn identity(&self, normalized: &[f64]) -> Option<u64> {
        let word = |&value: &f64| match self.z_normalizes() {
            true => (value / GRAIN + 0.5f64.copysign(value)) as i64,
            // Adding 0 turns −0 into 0.
            false => (value + 0.0).to_bits() as i64,
        };
        let words: Vec<i64> = normalized.iter().map(word).collect();
        let mut hasher = DefaultHasher::new();
        hasher.write(bytemuck::cast_slice(&words));
        (!self.z_normalizes() || words.iter().any(|&word| word != 0)).then(|| hasher.finish())
    }

    fn z_normalizes(&self) -> bool {
        matches!(self, Self::Consensus(Normalize::Series) | Self::Spectral(_))
    }

    fn scaling(&self) -> Scaling {
        match self {
            Self::Consensus(normalize) => {
                Scaling { normalize: normalize.clone(), ..Scaling::default() }
            }
            Self::Spectral(_) => Scaling::default(),
        }
    }

    fn sbd(&self) -> SbdOptions {
        match self {
            Self::Consensus(_) => SbdOptions::default(),
            Self::Spectral(options) => *options,
        }
    }
}
