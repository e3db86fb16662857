//! An eigenvector has two signs. The centroid is the one with the lower total SBD to its members.
//!
//! A centroid that continues an older one nearly always keeps that one's sign. So the assignment
//! goes ahead with it and returns a bound on the other sign, which is scored only if in doubt.
//! The bound loosens by each move, and the assignment renews it when a move outgrows the lead.

use serde::{Deserialize, Serialize};

use super::fit::Fit;
use super::shard::{Blocks, Chunk, Merge, Pass, Shard, Standing, State};
use crate::core::error::Result;
use crate::distance::sbd::nearest::Match;
use crate::distance::sbd::screen::{Curve, Screen};

/// Totals that differ by less than this share of the cluster's weight differ by rounding.
const TIE: f64 = 1e-12;

/// The weighted SBD of a cluster's rows to its centroid, in all.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct SignCheck {
    total: f64,
    least_if_negated: f64,
    weight: f64,
}

impl SignCheck {
    /// Counts a chunk whose series have been realigned, and not yet reassigned.
    pub(super) fn add(checks: &mut [Self], chunk: &Chunk, standing: &Standing) {
        for ((found, row), &weight) in
            standing.matches.iter().zip(&standing.rows).zip(&chunk.weights)
        {
            if let Some(cluster) = row.cluster() {
                checks[cluster].merge(Self::of(found, weight));
            }
        }
    }

    fn of(found: &Match, weight: f64) -> Self {
        Self {
            total: weight * found.distance,
            least_if_negated: weight * found.least_if_negated(),
            weight,
        }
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

/// Scores the chosen centroids against the rows of the last refinement.
#[derive(Serialize, Deserialize)]
pub(crate) struct Score {
    centroids: Vec<f64>,
    chosen: Vec<bool>,
    /// Whether these are the run's centroids negated. The scores then renew the series' bounds on
    /// that sign, which have loosened with every move, so that the doubt does not return at once.
    are_negated: bool,
}

impl Pass for Score {
    const NAME: &str = "score";
    type Sum = Vec<SignCheck>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum> {
        let centres = shard.centres(&self.centroids)?;
        let zero = || vec![SignCheck::default(); self.chosen.len()];
        shard.fold(state, zero, |checks, chunk, standing| {
            let rows = standing.rows.iter().enumerate();
            let pairs = rows.filter_map(|(index, row)| Some((row.cluster()?, index)));
            let pairs: Vec<_> = pairs.filter(|&(cluster, _)| self.chosen[cluster]).collect();
            let count = |&(cluster, index): &(usize, usize), curve: &Curve| {
                let found = match self.are_negated {
                    true => {
                        standing.matches[index].bound_negation(cluster, curve);
                        Match::new(cluster, curve.best())
                    }
                    false => Match::with_rivals(cluster, curve),
                };
                checks[cluster].merge(SignCheck::of(&found, chunk.weights[index]));
            };
            centres.meet(chunk, |centres, series| {
                let mut screen = Screen::new(&centres.plan, pairs.len());
                screen.each(centres.side(), series, &pairs, |&pair| pair, count)
            })
        })
    }
}

impl<B: Blocks + Sync> Fit<'_, B> {
    /// Scores the chosen centroids with the signs that they have.
    pub(super) fn check_signs(&mut self, chosen: &[bool]) -> Result<Vec<SignCheck>> {
        self.blocks.run(&Score {
            centroids: self.centroids.clone(),
            chosen: chosen.to_vec(),
            are_negated: false,
        })
    }

    /// Negates those of the chosen centroids whose other sign is better, and says which.
    pub(super) fn settle_signs(
        &mut self,
        chosen: &[bool],
        checks: &[SignCheck],
    ) -> Result<Vec<bool>> {
        for cluster in (0..chosen.len()).filter(|&cluster| chosen[cluster]) {
            let SignCheck { total, least_if_negated, weight } = checks[cluster];
            self.sign_leads[cluster] = (least_if_negated - total) / weight;
        }
        let mut negated: Vec<bool> =
            chosen.iter().zip(checks).map(|(&is, check)| is && check.is_in_doubt()).collect();
        if !negated.contains(&true) {
            return Ok(negated);
        }
        let centroids = self.centroids.iter().map(|x| -x).collect();
        let others =
            self.blocks.run(&Score { centroids, chosen: negated.clone(), are_negated: true })?;
        for (cluster, negated) in negated.iter_mut().enumerate().filter(|(_, doubt)| **doubt) {
            let (gain, channels) =
                (checks[cluster].total - others[cluster].total, self.job.census.channels);
            let is_tie = gain.abs() <= TIE * checks[cluster].weight;
            self.sign_leads[cluster] = gain.abs() / checks[cluster].weight;
            let centroid = self.centroid(cluster);
            *negated = if is_tie { starts_negative(centroid, channels) } else { gain > 0.0 };
            if *negated {
                negate(centroid);
            }
        }
        Ok(negated)
    }
}

pub(super) fn negate(centroid: &mut [f64]) {
    // Subtracting keeps an idle channel at 0.0 rather than -0.0.
    centroid.iter_mut().for_each(|x| *x = 0.0 - *x);
}

/// Breaks a tie between the signs: the first large value, channel after channel, is positive.
fn starts_negative(centroid: &[f64], channels: usize) -> bool {
    let large = 0.6 * centroid.iter().fold(0.0, |largest, x| x.abs().max(largest));
    let mut by_channel = (0..channels).flat_map(|first| centroid[first..].iter().step_by(channels));
    by_channel.find(|x| x.abs() >= large).is_some_and(|&x| x < 0.0)
}
