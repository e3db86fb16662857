//! The options of a fit, checked and worked out once for all its runs.

use super::lanczos::unit;
use super::shard::Census;
use super::{Init, KShapeConfig};
use crate::cluster::partition::check_n_clusters;
use crate::cluster::restarts::Restarts;
use crate::core::error::{Result, require};
use crate::core::matrix::check_memory;
use crate::core::random::{SAMPLE_SEED, purpose, random_words};
use crate::core::series::{Series, transpose};
use crate::distance::normalize::{Normalizer, Target, z_normalize};

/// About how many times a run holds each centroid: as spectra, and in the eigensolver.
const CENTROID_COPIES: usize = 24;

impl KShapeConfig<'_> {
    /// Checks the options that do not depend on the values of the series.
    pub(crate) fn restarts(&self, n_series: usize) -> Result<Restarts> {
        let Self { n_init, max_iter, tol, seed, trim, .. } = *self;
        check_n_clusters(self.n_clusters, n_series)?;
        require!((0.0..1.0).contains(&trim), "trim", "must be at least 0 and below 1, got {trim}.");
        let restarts = Restarts { n_init, max_iter, tol, seed }.checked()?;
        Ok(match self.init {
            Init::Centroids(_) => Restarts { n_init: 1, ..restarts },
            _ => restarts,
        })
    }
}

pub(super) enum Start {
    Random,
    KMeansPlusPlus,
    Centroids(Vec<f64>),
}

/// What all the runs of a fit have in common.
pub(crate) struct Job {
    pub(super) census: Census,
    pub(super) n_clusters: usize,
    /// A fixed unit vector with a part in every direction.
    pub(super) noise: Vec<f64>,
    pub(super) n_trimmed: usize,
    shared_scale: bool,
    pub(super) start: Start,
}

impl Job {
    pub fn new(config: &KShapeConfig, census: Census) -> Result<Self> {
        let remedy = "Each centroid is as long as the longest series: lower n_clusters, or use as_series(X, resample=...).";
        check_memory(
            config.n_clusters,
            census.width(),
            CENTROID_COPIES * size_of::<f64>(),
            remedy,
        )?;
        let noise = random_words(SAMPLE_SEED, purpose::SAMPLE, 0).map(|word| word as i64 as f64);
        let start = match &config.init {
            Init::Random => Start::Random,
            Init::KMeansPlusPlus => Start::KMeansPlusPlus,
            Init::Centroids(centroids) => Start::Centroids(framed(centroids, config, census)?),
        };
        Ok(Self {
            census,
            n_clusters: config.n_clusters,
            noise: unit(noise.take(census.width()).collect()),
            // The nudge makes 0.29 of 100 series 29 of them.
            n_trimmed: (config.trim * census.n_counted as f64 * (1.0 + 1e-15)) as usize,
            shared_scale: config.sbd.shared_scale,
            start,
        })
    }

    /// The centroids to return. Those of clusters that never had one repeat the one before, which
    /// wins every tie with them.
    pub fn finish(&self, mut centroids: Vec<f64>) -> Result<Series<'static>> {
        let width = self.width();
        for start in (width..centroids.len()).step_by(width) {
            if centroids[start..start + width].iter().all(|&x| x == 0.0) {
                centroids.copy_within(start - width..start, start);
            }
        }
        Series::new(centroids, self.census.frame, self.census.channels)
    }

    /// The number of samples in a centroid.
    pub(super) fn width(&self) -> usize {
        self.census.width()
    }

    /// Whether series are so short, and clusters so large, that distant blocks had better send their
    /// scatter matrices than take a pass for each product.
    pub(super) fn sends_scatters(&self) -> bool {
        self.width() <= 256 && self.census.n_counted >= 4 * self.n_clusters * self.width()
    }

    /// A vector stored channel after channel as a centroid, unless it has no shape.
    pub(super) fn normalized(&self, mut vector: Vec<f64>) -> Option<Vec<f64>> {
        let mut normalizer = Normalizer::new(self.shared_scale, Target::UnitDeviation);
        normalizer.apply(&mut vector, self.census.frame).then(|| {
            let mut centroid = vec![0.0; vector.len()];
            transpose(&vector, self.census.frame, &mut centroid);
            centroid
        })
    }

    /// A series of a centroid's length, stored time step by time step, as a centroid.
    pub(super) fn centroid_from(&self, series: &[f64]) -> Result<Vec<f64>> {
        z_normalize(
            &Series::new(series, self.census.frame, self.census.channels)?,
            self.shared_scale,
        )
    }
}

/// Starting centroids, z-normalised, and padded or cut to the frame.
fn framed(centroids: &Series, config: &KShapeConfig, census: Census) -> Result<Vec<f64>> {
    let (name, count, k) = (centroids.name(), centroids.count(), config.n_clusters);
    let Census { frame, channels, .. } = census;
    require!(count == k, name, "has {count} centroids, but n_clusters is {k}. Give one for each.");
    centroids.require_channels(channels)?;
    config.sbd.check(centroids, centroids)?;
    let normalized = z_normalize(centroids, config.sbd.shared_scale)?;
    let (mut rest, mut framed) = (normalized.as_slice(), Vec::new());
    for cluster in 0..k {
        let length = centroids.length(cluster);
        require!(
            length == frame || !census.equal_lengths,
            name,
            "has a centroid of length {length}, but the series have length {frame}. \
             Stretch it with as_series({name}, resample={frame})."
        );
        framed.extend(&rest[..length * channels]);
        framed.resize((cluster + 1) * frame * channels, 0.0);
        rest = &rest[length * channels..];
    }
    Ok(framed)
}
