//! The pass that gives each series to its nearest centroid.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::pass::{Pass, State};
use super::shard::Shard;
use super::sign::SignCheck;
use super::summary::Summary;
use super::trim::Cut;
use crate::core::error::Result;
use crate::distance::sbd::nearest::{Match, Move, Moves};
use crate::distance::sbd::screen::Curve;

#[derive(Serialize, Deserialize)]
pub(crate) struct Assign {
    pub centroids: Vec<f64>,
    /// How far each centroid has moved since the last assignment.
    pub moves: Vec<Move>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Assigned {
    pub summary: Summary,
    /// How well each centroid that moved, and its negation, fit the members that it was extracted from.
    pub signs: Vec<SignCheck>,
}

impl Merge for Assigned {
    fn merge(&mut self, later: Self) {
        self.summary.merge(later.summary);
        self.signs.merge(later.signs);
    }
}

impl Pass for Assign {
    const NAME: &str = "assign";
    type Sum = Assigned;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Assigned> {
        let (centres, moves) = (shard.centres(&self.centroids)?, Moves::new(&self.moves));
        let k = self.moves.len();
        let zero = || Assigned { summary: Summary::empty(k), signs: vec![SignCheck::default(); k] };
        state.fold(shard, zero, |sum, chunk, chunk_state| {
            centres.meet(chunk, |centres, series| {
                let check_sign = |index: usize, found: &Match, curve: &Curve| {
                    if let Some(cluster) = chunk_state.memberships[index].cluster() {
                        sum.signs[cluster].add(found.distance, curve, chunk.weights[index]);
                    }
                };
                centres.realign(series, &mut chunk_state.matches, &self.moves, check_sign)?;
                let upper_bounds = Arc::make_mut(&mut chunk_state.upper_bounds);
                if upper_bounds.is_empty() {
                    *upper_bounds = moves.no_upper_bounds(chunk_state.matches.len());
                }
                centres.assign(series, &mut chunk_state.matches, upper_bounds, &moves)
            })?;
            sum.summary.add(chunk, chunk_state, shard.data_shape().centroid_length, Cut::NONE);
            Ok(())
        })
    }
}
