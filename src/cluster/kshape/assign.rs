//! The pass that gives each series to its nearest centroid.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shard::{Merge, Pass, Shard, State};
use super::sign::SignCheck;
use super::tally::{Cut, Tally};
use crate::core::error::Result;
use crate::distance::sbd::nearest::Moves;

#[derive(Serialize, Deserialize)]
pub(crate) struct Assign {
    pub centroids: Vec<f64>,
    /// How far each centroid has moved since the last assignment.
    pub moves: Vec<f32>,
    /// The centroids whose sign needs bounds that are new, and not just moved on.
    pub renewed: Vec<bool>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Assigned {
    pub tally: Tally,
    /// Of each centroid that has moved, by the rows that it was extracted from.
    pub signs: Vec<SignCheck>,
}

impl Merge for Assigned {
    fn merge(&mut self, later: Self) {
        self.tally.merge(later.tally);
        self.signs.merge(later.signs);
    }
}

impl Pass for Assign {
    const NAME: &str = "assign";
    type Sum = Assigned;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Assigned> {
        let (centres, moves) = (shard.centres(&self.centroids)?, Moves::new(self.moves.clone()));
        let k = self.moves.len();
        let zero = || Assigned { tally: Tally::empty(k), signs: vec![SignCheck::default(); k] };
        shard.fold(state, zero, |sum, chunk, standing| {
            centres.meet(chunk, |centres, series| {
                centres.realign(series, &mut standing.matches, &self.moves, &self.renewed)?;
                SignCheck::add(&mut sum.signs, chunk, standing);
                let upper_bounds = Arc::make_mut(&mut standing.upper_bounds);
                if upper_bounds.is_empty() {
                    *upper_bounds = moves.no_upper_bounds(standing.matches.len());
                }
                centres.assign(series, &mut standing.matches, upper_bounds, &moves)
            })?;
            sum.tally.add(chunk, standing, shard.census().frame, Cut::NONE);
            Ok(())
        })
    }
}
