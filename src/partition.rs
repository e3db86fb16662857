//! What the partitioning methods share: weights, random starts, ties and reseeding.

use std::cmp::Reverse;

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::error::{Result, require};

/// The label of a constant series, which has no shape to cluster.
pub const NO_SHAPE: i64 = -1;

/// Rounds a distance to a multiple of 2⁻³⁴, so that distances which differ by rounding tie.
///
/// Unlike a tolerance this is a total order: the winner does not depend on who is compared first,
/// so pruning, threads and `predict` cannot disagree.
#[inline]
pub(crate) fn grade(distance: f64) -> i64 {
    (distance * (1u64 << 34) as f64 + 0.5) as i64
}

/// The series of positive weight that is farthest from its centre, the first of equals, unless
/// every distance is 0.
pub(crate) fn farthest(distances: impl Iterator<Item = f64>, weights: Weights) -> Option<usize> {
    let counted =
        distances.map(grade).enumerate().filter(|&(i, grade)| grade > 0 && weights.get(i) > 0.0);
    counted.min_by_key(|&(_, grade)| Reverse(grade)).map(|(index, _)| index)
}

/// The series of positive weight in each cluster, in rising order.
pub(crate) fn members(
    labels: impl Iterator<Item = usize>,
    weights: Weights,
    n_clusters: usize,
) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); n_clusters];
    let counted = labels.enumerate().filter(|&(index, _)| weights.get(index) > 0.0);
    counted.for_each(|(index, label)| members[label].push(index));
    members
}

/// The first cluster without a member of positive weight.
pub(crate) fn first_empty(
    labels: impl Iterator<Item = usize>,
    weights: Weights,
    n_clusters: usize,
) -> Option<usize> {
    let mut empty = vec![true; n_clusters];
    let counted = labels.enumerate().filter(|&(index, _)| weights.get(index) > 0.0);
    counted.for_each(|(_, label)| empty[label] = false);
    empty.iter().position(|&empty| empty)
}

/// The index of the least distance, the first of equals.
pub(crate) fn nearest(distances: impl IntoIterator<Item = f64>) -> usize {
    let graded = distances.into_iter().map(grade).enumerate();
    graded.min_by_key(|&(_, grade)| grade).map_or(0, |(index, _)| index)
}

pub(crate) fn check_n_clusters(n_clusters: usize, n_series: usize) -> Result<()> {
    require!(
        (1..=n_series).contains(&n_clusters),
        "n_clusters",
        "must be from 1 to the number of series, {n_series}, got {n_clusters}."
    );
    Ok(())
}

/// A smaller weight counts as zero, which is what its products would round to.
const LEAST_WEIGHT: f64 = 1e-250;

/// One non-negative weight for each series.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Weights<'a>(Option<&'a [f64]>);

impl<'a> Weights<'a> {
    pub fn new(weights: Option<&'a [f64]>, n_series: usize) -> Result<Self> {
        let checked = Self::of_part(weights, n_series)?;
        check_some_weight(checked.any_positive())?;
        Ok(checked)
    }

    /// The weights of a part of the series, which may all be zero.
    pub fn of_part(weights: Option<&'a [f64]>, n_series: usize) -> Result<Self> {
        if let Some(weights) = weights {
            let given = weights.len();
            require!(
                given == n_series,
                "sample_weight",
                "has {given} weights for {n_series} series. Give one for each."
            );
            for (index, weight) in weights.iter().enumerate() {
                require!(
                    (0.0..=1e250).contains(weight),
                    "sample_weight",
                    "weight {index} is {weight:?}. Weights must be from 0 to 1e250."
                );
            }
        }
        Ok(Self(weights))
    }

    pub fn any_positive(&self) -> bool {
        self.0.is_none_or(|weights| weights.iter().any(|&weight| weight >= LEAST_WEIGHT))
    }

    pub fn get(&self, index: usize) -> f64 {
        let weight = self.0.map_or(1.0, |weights| weights[index]);
        if weight >= LEAST_WEIGHT { weight } else { 0.0 }
    }
}

pub(crate) fn check_some_weight(any_positive: bool) -> Result<()> {
    require!(
        any_positive,
        "sample_weight",
        "is zero (or below 1e-250) for every series. Give some a positive weight."
    );
    Ok(())
}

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

/// A hash of "this series is in this place". Sums of them tell states apart, in any order.
pub(crate) fn fingerprint(index: usize, place: u64) -> u64 {
    let mix = |word: u64| {
        let wide = u128::from(word ^ 0x2545_F491_4F6C_DD1D) * 0x9E37_79B9_7F4A_7C15;
        (wide >> 64) as u64 ^ wide as u64
    };
    mix(mix(mix(index as u64) ^ place))
}
