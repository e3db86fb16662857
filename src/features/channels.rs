//! How the channels of a series become one vector of features, of a bounded size.

use crate::core::error::Result;
use crate::core::random::random_subset;
use crate::core::series::{Series, quantile};
use crate::core::simd::{extent, vectorized};

/// Of more features, a random choice is kept, which changes distances by about a hundredth.
const MOST_FEATURES: usize = 8192;

/// A value beyond this many units is cut off, so that no square overflows in `f32`.
const MOST_UNITS: f64 = 1e4;

/// The share of the series that stay within one unit. A few wild ones must not set the unit.
const WITHIN_UNIT: f64 = 0.95;

/// Brings series of any level and scale near 0 and 1, where `f32` has digits to spare. One shift
/// a channel and one factor for all change no comparison.
#[derive(Clone)]
pub(crate) struct Units {
    levels: Vec<f64>,
    unit: f64,
}

impl Units {
    /// For series that are z-normalised.
    pub fn standard(channels: usize) -> Self {
        Self { levels: vec![0.0; channels], unit: 1.0 }
    }

    pub fn of(sample: &Series) -> Result<Self> {
        let (mut extents, mut row) = (vec![Vec::new(); sample.channels()], Vec::new());
        for index in 0..sample.count() {
            row.resize(sample.length(index) * sample.channels(), 0.0);
            sample.read(index, &mut row)?;
            for (extents, values) in extents.iter_mut().zip(row.chunks(sample.length(index))) {
                extents.push(vectorized!(simd => extent(simd, values)));
            }
        }
        let middle = |&(low, high): &(f64, f64)| low.midpoint(high);
        let levels: Vec<f64> = extents
            .iter()
            .map(|channel| quantile(channel.iter().map(middle), 0.5).unwrap_or(0.0))
            .collect();
        let reach = |index: usize| {
            let of_channel = |(channel, level): (&Vec<(f64, f64)>, &f64)| {
                (channel[index].1 - level).max(level - channel[index].0)
            };
            extents.iter().zip(&levels).map(of_channel).fold(0.0, f64::max)
        };
        let reaches = (0..sample.count()).map(reach).filter(|&reach| reach > 0.0);
        let unit = quantile(reaches, WITHIN_UNIT).unwrap_or(1.0).clamp(f64::MIN_POSITIVE, f64::MAX);
        Ok(Self { levels, unit })
    }

    /// One series in these units, channel after channel.
    pub fn read(&self, series: &Series, index: usize) -> Result<Vec<f64>> {
        let mut row = vec![0.0; series.length(index) * series.channels()];
        series.read(index, &mut row)?;
        let factor = self.unit.recip();
        for (values, level) in row.chunks_mut(series.length(index)).zip(&self.levels) {
            for value in values {
                *value = ((*value - level) * factor).clamp(-MOST_UNITS, MOST_UNITS);
            }
        }
        Ok(row)
    }
}

/// For each channel, which of its `width` features are kept, in rising order.
pub(super) fn kept_features(channels: usize, width: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut chosen = random_subset(seed, channels * width, MOST_FEATURES);
    chosen.sort_unstable();
    let mut kept = vec![Vec::new(); channels];
    chosen.into_iter().for_each(|feature| kept[feature / width].push(feature % width));
    kept
}
