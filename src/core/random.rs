//! Seeded random numbers, samples and partitions.

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::sampling::{Draw, Pick};

/// What random numbers are for. Each purpose has a stream of its own.
pub(crate) mod purpose {
    pub const SAMPLE: u64 = 0;
    pub const PARTITION: u64 = 1;
    /// k-means++.
    pub const FIRST_DRAW: u64 = 2;
    pub const KERNELS: u64 = u64::MAX;
    pub const EIGENVECTORS: u64 = u64::MAX - 1;
}

fn generator(seed: u64, purpose: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(purpose);
    generator
}

/// One random word for each series from `first` on. It depends on the series' index alone, and
/// not on the block that holds the series.
pub(crate) fn random_words(seed: u64, purpose: u64, first: usize) -> impl Iterator<Item = u64> {
    let mut generator = generator(seed, purpose);
    generator.set_word_pos(2 * first as u128);
    std::iter::repeat_with(move || generator.next_u64())
}

/// Draws from the standard normal distribution, by the Box-Muller transform.
pub(crate) fn normal_draws(seed: u64, purpose: u64) -> impl Iterator<Item = f64> {
    let mut generator = generator(seed, purpose);
    let mut uniform = move || ((generator.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
    std::iter::repeat_with(move || {
        (-2.0 * uniform().ln()).sqrt() * (std::f64::consts::TAU * uniform()).cos()
    })
}

/// The seed of the samples that are the same in every fit. It differs from those that users are likely
/// to pass, so that no random start coincides with a sample.
pub(crate) const SAMPLE_SEED: u64 = 0x5A3B_1E00_0000_0000;

/// Distinct indices below `n`, in random order: `count` of them, or all.
pub(crate) fn random_subset(seed: u64, n: usize, count: usize) -> Vec<usize> {
    index::sample(&mut generator(seed, purpose::SAMPLE), n, count.min(n)).into_vec()
}

/// At most `size` series of positive weight, heavy ones first, with weights that make the sample's
/// sums unbiased (Duffield, Lund and Thorup, JACM 2007). The sample does not depend on the seed, so
/// that it serves every restart and any restart can be replayed alone.
pub(crate) fn priority_sample(weights: &[f64], size: usize) -> (Vec<usize>, Vec<f64>) {
    let counted = weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
    let mut draw = Draw::of_all(size, SAMPLE_SEED);
    for ((index, &weight), word) in counted.zip(random_words(draw.seed, purpose::SAMPLE, 0)) {
        draw.offer(word, Pick { index, weight }, None);
    }
    draw.picks()[0].iter().map(|pick| (pick.index, pick.weight)).unzip()
}

/// [`priority_sample`] of `n` things of equal weight.
pub(crate) fn even_sample(n: usize, size: usize) -> Vec<usize> {
    priority_sample(&vec![1.0; n], size).0
}

/// A random partition of `n` series in which no cluster is empty, if `n` allows it.
pub(crate) struct RandomPartition {
    seed: u64,
    n_clusters: usize,
    /// One series for each cluster, as `(index, cluster)`, sorted.
    founders: Vec<(usize, usize)>,
}

impl RandomPartition {
    pub fn new(seed: u64, n: usize, n_clusters: usize) -> Self {
        let mut founders: Vec<_> =
            random_subset(seed, n, n_clusters).into_iter().zip(0..).collect();
        founders.sort_unstable();
        Self { seed, n_clusters, founders }
    }

    /// The labels of the series from `first` on.
    pub fn labels(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..).zip(random_words(self.seed, purpose::PARTITION, first)).map(|(index, word)| {
            match self.founders.binary_search_by_key(&index, |founder| founder.0) {
                Ok(found) => self.founders[found].1,
                Err(_) => (word % self.n_clusters as u64) as usize,
            }
        })
    }
}
