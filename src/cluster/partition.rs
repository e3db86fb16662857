//! What the partitioning methods share: their members, and reseeding an empty cluster.

use std::cmp::Reverse;

use crate::core::error::{Result, require};
use crate::core::ties::Ties;
use crate::core::weights::Weights;

/// The series of positive weight that is farthest from its centre, the first of equals, unless
/// every distance is 0.
pub(crate) fn farthest(
    distances: impl Iterator<Item = f64>,
    weights: Weights,
    ties: Ties,
) -> Option<usize> {
    let counted = distances
        .map(|distance| ties.key(distance))
        .enumerate()
        .filter(|&(i, key)| key > 0 && weights.get(i) > 0.0);
    counted.min_by_key(|&(_, key)| Reverse(key)).map(|(index, _)| index)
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

pub(crate) fn check_n_clusters(n_clusters: usize, n_series: usize) -> Result<()> {
    require!(
        (1..=n_series).contains(&n_clusters),
        "n_clusters",
        "must be from 1 to the number of series, {n_series}, got {n_clusters}."
    );
    Ok(())
}

/// A hash of "this series is in this place". Sums of them tell states apart, in any order.
pub(crate) fn fingerprint(index: usize, place: u64) -> u64 {
    let mix = |word: u64| {
        let wide = u128::from(word ^ 0x2545_F491_4F6C_DD1D) * 0x9E37_79B9_7F4A_7C15;
        (wide >> 64) as u64 ^ wide as u64
    };
    mix(mix(mix(index as u64) ^ place))
}
