//! The options of a fit, checked and worked out once for all its runs.

use super::config::{Init, KShapeConfig};
use super::lanczos::unit;
use super::shard::DataShape;
use crate::core::error::{Result, require};
use crate::core::matrix::check_memory;
use crate::core::random::{SAMPLE_SEED, purpose, random_words};
use crate::core::series::{Series, transpose};
use crate::distance::normalize::{Normalizer, Target, z_normalize};

/// About how many times a run holds each centroid: as spectra, and in the eigensolver.
const CENTROID_COPIES: usize = 24;

pub(super) enum Start {
    Random,
    KMeansPlusPlus,
    Centroids(Vec<f64>),
}

/// What all the runs of a fit have in common.
pub(crate) struct Settings {
    pub(super) data_shape: DataShape,
    pub(super) n_clusters: usize,
    /// A fixed unit vector with a part in every direction.
    pub(super) noise: Vec<f64>,
    pub(super) n_trimmed: usize,
    shared_scale: bool,
    pub(super) start: Start,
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
        let noise = random_words(SAMPLE_SEED, purpose::SAMPLE, 0).map(|word| word as i64 as f64);
        let start = match &config.init {
            Init::Random => Start::Random,
            Init::KMeansPlusPlus => Start::KMeansPlusPlus,
            Init::Centroids(centroids) => {
                Start::Centroids(starting_centroids(centroids, config, data_shape)?)
            }
        };
        Ok(Self {
            data_shape,
            n_clusters: config.n_clusters,
            noise: unit(noise.take(data_shape.width()).collect()),
            // The nudge makes 0.29 of 100 series 29 of them.
            n_trimmed: (config.trim * data_shape.n_counted as f64 * (1.0 + 1e-15)) as usize,
            shared_scale: config.sbd.shared_scale,
            start,
        })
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
        Series::new(centroids, self.data_shape.centroid_length, self.data_shape.channels)
    }

    /// The number of samples in a centroid.
    pub(super) fn width(&self) -> usize {
        self.data_shape.width()
    }

    /// A vector stored channel after channel as a centroid, unless it has no shape.
    pub(super) fn normalized(&self, mut vector: Vec<f64>) -> Option<Vec<f64>> {
        let mut normalizer = Normalizer::new(self.shared_scale, Target::UnitDeviation);
        normalizer.apply(&mut vector, self.data_shape.centroid_length).then(|| {
            let mut centroid = vec![0.0; vector.len()];
            transpose(&vector, self.data_shape.centroid_length, &mut centroid);
            centroid
        })
    }

    /// A series of a centroid's length, stored time step by time step, as a centroid.
    pub(super) fn centroid_from(&self, series: &[f64]) -> Result<Vec<f64>> {
        z_normalize(
            &Series::new(series, self.data_shape.centroid_length, self.data_shape.channels)?,
            self.shared_scale,
        )
    }
}

/// Starting centroids, z-normalised, and padded or cut to the length of a centroid.
fn starting_centroids(
    centroids: &Series,
    config: &KShapeConfig,
    data_shape: DataShape,
) -> Result<Vec<f64>> {
    let (name, count, k) = (centroids.name(), centroids.count(), config.n_clusters);
    let DataShape { centroid_length, channels, .. } = data_shape;
    require!(count == k, name, "has {count} centroids, but n_clusters is {k}. Give one for each.");
    centroids.require_channels(channels)?;
    config.sbd.check(centroids, centroids)?;
    let normalized = z_normalize(centroids, config.sbd.shared_scale)?;
    let (mut rest, mut padded) = (normalized.as_slice(), Vec::new());
    for cluster in 0..k {
        let length = centroids.length(cluster);
        require!(
            length == centroid_length || !data_shape.equal_lengths,
            name,
            "has a centroid of length {length}, but the series have length {centroid_length}. \
             Stretch it with as_series({name}, resample={centroid_length})."
        );
        padded.extend(&rest[..length * channels]);
        padded.resize((cluster + 1) * centroid_length * channels, 0.0);
        rest = &rest[length * channels..];
    }
    Ok(padded)
}
