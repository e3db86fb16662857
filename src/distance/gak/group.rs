//! The series of one side of a tile, and how their samples are laid out in vector lanes.

use fearless_simd::prelude::*;

use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::simd::{extent, vectorized};

/// Shifts and scales samples into the range that a form of the local kernel was made for.
pub(super) struct Placement {
    pub origins: Vec<f64>,
    pub scale: f64,
}

impl Placement {
    #[inline(always)]
    fn place(&self, channel: usize, sample: f64) -> f64 {
        (sample - self.origins[channel]) * self.scale
    }
}

/// Series of about one length, each stored channel after channel.
pub(super) struct Group {
    pub rows: Vec<Vec<f64>>,
    /// The least and greatest value of each channel.
    extents: Vec<(f64, f64)>,
}

impl Group {
    pub fn read(series: &Series, indices: &[usize]) -> Result<Self> {
        let mut extents = vec![(f64::MAX, f64::MIN); series.channels()];
        let mut rows = Vec::with_capacity(indices.len());
        for &index in indices {
            let mut row = vec![0.0; series.length(index) * series.channels()];
            series.read(index, &mut row)?;
            for (channel, (low, high)) in row.chunks(series.length(index)).zip(&mut extents) {
                let found = vectorized!(simd => extent(simd, channel));
                (*low, *high) = (low.min(found.0), high.max(found.1));
            }
            rows.push(row);
        }
        Ok(Self { rows, extents })
    }

    pub fn extents(&self) -> &[(f64, f64)] {
        &self.extents
    }

    pub fn longest(&self) -> usize {
        (0..self.rows.len()).map(|index| self.length(index)).max().unwrap_or(0)
    }

    pub fn length(&self, index: usize) -> usize {
        self.rows[index].len() / self.extents.len()
    }

    /// The samples of `count` series from `first` on, shifted and scaled, in the order (time step,
    /// channel, series). A series that ends early repeats its last step. If the group has too few
    /// series, its last one is repeated.
    pub fn interleaved(&self, first: usize, count: usize, placement: &Placement) -> Vec<f64> {
        let channels = self.extents.len();
        let in_lane = |lane: usize| (first + lane).min(self.rows.len() - 1);
        let steps = (0..count).map(|lane| self.length(in_lane(lane))).max().unwrap_or(0);
        let mut samples = vec![0.0; steps * channels * count];
        for lane in 0..count {
            let (row, length) = (&self.rows[in_lane(lane)], self.length(in_lane(lane)));
            for (channel, row) in row.chunks(length).enumerate() {
                let slots = samples[channel * count + lane..].iter_mut().step_by(channels * count);
                for (step, slot) in slots.enumerate() {
                    *slot = placement.place(channel, row[step.min(length - 1)]);
                }
            }
        }
        samples
    }

    /// [`Self::interleaved`] for one vector of series.
    #[inline(always)]
    pub fn packed<S: Simd>(&self, simd: S, first: usize, placement: &Placement) -> Vec<S::f64s> {
        let samples = self.interleaved(first, S::f64s::LEN, placement);
        let mut vectors = Vec::with_capacity(samples.len() / S::f64s::LEN);
        for lanes in samples.chunks_exact(S::f64s::LEN) {
            vectors.push(S::f64s::from_slice(simd, lanes));
        }
        vectors
    }
}
