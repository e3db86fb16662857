//! The options of a fit, checked and worked out once for all its runs.

use super::config::KShapeConfig;
use super::lanczos::unit;
use super::shard::DataShape;
use crate::core::error::{Result, require};
use crate::core::memory::check_memory;
use crate::core::random::{SAMPLE_SEED, purpose, random_words};
use crate::core::series::{Series, transpose};
use crate::distance::normalize::{ChannelScale, Normalizer, Target};

/// About how many times a run holds each centroid: as spectra, and in the eigensolver.
const CENTROID_COPIES: usize = 24;

/// What all the runs of a fit have in common.
pub(crate) struct Settings {
    pub(super) centroid_length: usize,
    pub(super) channels: usize,
    pub(super) trim: f64,
    /// 1 for each channel, or 0 if it is left out.
    used_channels: Vec<f64>,
    shared_scale: bool,
    /// A fixed unit vector with a part in every direction.
    pub(super) noise: Vec<f64>,
}

impl Settings {
    pub fn new(config: &KShapeConfig, data_shape: DataShape) -> Result<Self> {
        let remedy = "Each centroid is as long as the longest series: lower n_clusters, or use as_series(X, resample=...).";
        check_memory(
            config.n_clusters,
            data_shape.width(),
            CENTROID_COPIES * size_of::<f64>(),
            remedy,
        )?;
        let DataShape { centroid_length, channels, .. } = data_shape;
        let scale = config.metric().scale();
        let used_channels: Vec<f64> =
            (0..channels).map(|channel| f64::from(scale.weight(channel) > 0.0)).collect();
        // A channel that is left out draws none, so the fit is that of the series without it.
        let mut words = random_words(SAMPLE_SEED, purpose::SAMPLE, 0);
        let mut noise = vec![0.0; data_shape.width()];
        for (samples, _) in
            noise.chunks_mut(centroid_length).zip(&used_channels).filter(|(_, used)| **used > 0.0)
        {
            samples.iter_mut().zip(&mut words).for_each(|(x, word)| *x = word as i64 as f64);
        }
        let noise = unit(noise);
        Ok(Self {
            centroid_length,
            channels,
            used_channels,
            trim: config.trim,
            shared_scale: config.sbd.shared_scale,
            noise,
        })
    }

    /// How many of some series `trim` leaves out.
    pub(super) fn n_trimmed(&self, n_counted: usize) -> usize {
        // The nudge makes 0.29 of 100 series 29 of them.
        (self.trim * n_counted as f64 * (1.0 + 1e-15)) as usize
    }

    /// The centroids to return. A cluster that never had one gets a copy of the one before it, and
    /// stays empty because ties go to the lower index.
    pub fn finish(&self, mut centroids: Vec<f64>) -> Result<Series<'static>> {
        let width = self.width();
        for start in (width..centroids.len()).step_by(width) {
            if centroids[start..start + width].iter().all(|&x| x == 0.0) {
                centroids.copy_within(start - width..start, start);
            }
        }
        Series::new(centroids, self.centroid_length, self.channels).map(Series::normalized)
    }

    /// The number of samples in a centroid.
    pub(super) fn width(&self) -> usize {
        self.centroid_length * self.channels
    }

    /// A vector stored channel after channel as a centroid, unless it has no shape. It is scaled to
    /// deviation 1 as a whole, so that a channel which few members use stays small.
    pub(super) fn normalized(&self, mut vector: Vec<f64>) -> Option<Vec<f64>> {
        let length = vector.len() / self.channels;
        let as_a_whole = ChannelScale::new(true, Some(&self.used_channels));
        Normalizer::new(as_a_whole, Target::UnitNorm).apply(&mut vector, length).then(|| {
            // As in a z-normalised series, a constant channel counts only under a shared scale.
            let counts = |&(channel, &used): &(&[f64], &f64)| {
                used > 0.0 && (self.shared_scale || channel.iter().any(|&x| x != 0.0))
            };
            let n_channels = vector.chunks(length).zip(&self.used_channels).filter(counts).count();
            let norm = ((n_channels * length) as f64).sqrt();
            let mut centroid = vec![0.0; vector.len()];
            transpose(&vector, length, &mut centroid);
            centroid.iter_mut().for_each(|x| *x *= norm);
            centroid
        })
    }

    /// A series stored time step by time step as a centroid, padded or cut to its length. It is all
    /// zeros if it has no shape.
    pub(super) fn centroid_from(&self, series: &[f64]) -> Vec<f64> {
        let mut by_channel = vec![0.0; series.len()];
        transpose(series, self.channels, &mut by_channel);
        let mut centroid = self.normalized(by_channel).unwrap_or_default();
        centroid.resize(self.width(), 0.0);
        if series.len() == self.width() { centroid } else { self.centroid_from(&centroid) }
    }

    /// The centroids that a user gave to start from.
    pub(super) fn starting_centroids(
        &self,
        centroids: &Series,
        config: &KShapeConfig,
        equal_lengths: bool,
    ) -> Result<Vec<(usize, Vec<f64>)>> {
        let (name, count, k) = (centroids.name(), centroids.count(), config.n_clusters);
        require!(
            count == k,
            name,
            "has {count} centroids, but n_clusters is {k}. Give one for each."
        );
        centroids.require_channels(self.channels)?;
        config.sbd.check(centroids, centroids)?;
        let start = |cluster: usize| {
            let (length, wanted) = (centroids.length(cluster), self.centroid_length);
            centroids.read(cluster, &mut vec![0.0; length * self.channels])?;
            require!(
                length == wanted || !equal_lengths,
                name,
                "has a centroid of length {length}, but the series have length {wanted}. \
                 Stretch it with as_series({name}, resample={wanted})."
            );
            Ok((cluster, self.centroid_from(&centroids.get(cluster))))
        };
        (0..k).map(start).collect()
    }
}
