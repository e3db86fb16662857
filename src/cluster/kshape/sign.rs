//! An eigenvector has two signs. The centroid is the one with the lower total SBD to its members.
//!
//! A centroid that continues an older one nearly always keeps that one's sign. So the assignment
//! goes ahead with that sign, and also returns a lower bound on the total for the other. Only if the
//! bound fails to rule the other sign out is it scored.

use serde::{Deserialize, Serialize};

use super::centroids::{Centroids, negate};
use super::merge::Merge;
use super::pass::{Pass, Shards, State};
use super::shard::Shard;
use crate::core::error::Result;
use crate::distance::sbd::screen::{Curve, Screen};

/// Totals that differ by less than this share of the cluster's weight differ by rounding.
const TIE: f64 = 1e-12;

/// The weighted SBD of a cluster's members to its centroid, and a lower bound on that to its negation.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct SignCheck {
    total: f64,
    least_if_negated: f64,
    weight: f64,
}

impl SignCheck {
    /// Counts a member, from its distance to the centroid and the curve that this came from.
    pub(super) fn add(&mut self, distance: f64, curve: &Curve, weight: f64) {
        self.merge(Self {
            total: weight * distance,
            least_if_negated: weight * curve.least_if_negated(),
            weight,
        });
    }

    fn is_in_doubt(&self) -> bool {
        self.least_if_negated <= self.total + TIE * self.weight
    }
}

impl Merge for SignCheck {
    fn merge(&mut self, later: Self) {
        self.total += later.total;
        self.least_if_negated += later.least_if_negated;
        self.weight += later.weight;
    }
}

/// Scores the chosen centroids against the members of the last extraction.
#[derive(Serialize, Deserialize)]
pub(crate) struct Score {
    centroids: Vec<f64>,
    chosen: Vec<bool>,
}

impl Pass for Score {
    const NAME: &str = "score";
    type Sum = Vec<SignCheck>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum> {
        let centres = shard.centres(&self.centroids)?;
        let zero = || vec![SignCheck::default(); self.chosen.len()];
        state.fold(shard, zero, |checks, chunk, chunk_state| {
            let memberships = chunk_state.memberships.iter().enumerate();
            let pairs =
                memberships.filter_map(|(index, membership)| Some((membership.cluster()?, index)));
            let pairs: Vec<_> = pairs.filter(|&(cluster, _)| self.chosen[cluster]).collect();
            let count = |&(cluster, index): &(usize, usize), curve: &Curve| {
                checks[cluster].add(curve.best().distance, curve, chunk.weights[index]);
            };
            centres.meet(chunk, |centres, series| {
                let mut screen = Screen::new(&centres.plan, pairs.len());
                screen.each(centres.side(), series, &pairs, |&pair| pair, count)
            })
        })
    }
}

/// Scores the chosen centroids against their members, and gives each its better sign.
pub(super) fn choose_signs(
    shards: &mut impl Shards,
    centroids: &mut Centroids,
    chosen: &[bool],
) -> Result<()> {
    if chosen.contains(&true) {
        let score = Score { centroids: centroids.values.clone(), chosen: chosen.to_vec() };
        let checks = shards.run(&score)?;
        settle_signs(shards, centroids, chosen, &checks)?;
    }
    Ok(())
}

/// Negates those of the chosen centroids whose other sign is better, and says which.
pub(super) fn settle_signs(
    shards: &mut impl Shards,
    centroids: &mut Centroids,
    chosen: &[bool],
    checks: &[SignCheck],
) -> Result<Vec<bool>> {
    let mut negated: Vec<bool> =
        chosen.iter().zip(checks).map(|(&is, check)| is && check.is_in_doubt()).collect();
    if !negated.contains(&true) {
        return Ok(negated);
    }
    let opposites = centroids.values.iter().map(|x| -x).collect();
    let others = shards.run(&Score { centroids: opposites, chosen: negated.clone() })?;
    let channels = centroids.channels;
    for (cluster, negated) in negated.iter_mut().enumerate().filter(|(_, doubt)| **doubt) {
        let gain = checks[cluster].total - others[cluster].total;
        let is_tie = gain.abs() <= TIE * checks[cluster].weight;
        let centroid = centroids.get_mut(cluster);
        *negated = if is_tie { starts_negative(centroid, channels) } else { gain > 0.0 };
        if *negated {
            negate(centroid);
        }
    }
    Ok(negated)
}

/// Breaks a tie between the signs: the first large value, channel after channel, is positive.
fn starts_negative(centroid: &[f64], channels: usize) -> bool {
    let large = 0.6 * centroid.iter().fold(0.0, |largest, x| x.abs().max(largest));
    let mut by_channel = (0..channels).flat_map(|first| centroid[first..].iter().step_by(channels));
    by_channel.find(|x| x.abs() >= large).is_some_and(|&x| x < 0.0)
}
