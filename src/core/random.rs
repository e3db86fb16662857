//! Seeded random numbers, samples and partitions.

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// What random numbers are for. Each purpose has a stream of its own.
pub(crate) mod purpose {
    pub const SAMPLE: u64 = 0;
    pub const PARTITION: u64 = 1;
    /// Each draw of k-means++ takes the next.
    pub const FIRST_DRAW: u64 = 2;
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

/// The seed of the samples that are the same in every fit. It differs from those that users are likely
/// to pass, so that no random start coincides with a sample.
pub(crate) const SAMPLE_SEED: u64 = 0x5A3B_1E00_0000_0000;

/// Distinct indices below `n`, in random order: `count` of them, or all.
pub(crate) fn random_subset(seed: u64, n: usize, count: usize) -> Vec<usize> {
    index::sample(&mut generator(seed, purpose::SAMPLE), n, count.min(n)).into_vec()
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
