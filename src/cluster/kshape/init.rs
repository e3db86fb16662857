//! Passes that clusters start from: a random partition, the farthest series, and samples.

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::pass::{Pass, State};
use super::shard::Shard;
use super::summary::Summary;
use super::trim::{Cut, key};
use crate::core::error::Result;
use crate::core::random::{RandomPartition, purpose, random_words};
use crate::core::sampling::{Draw, Pick};
use crate::distance::sbd::Alignment;
use crate::distance::sbd::nearest::Match;

/// Labels the series at random, unaligned.
#[derive(Serialize, Deserialize)]
pub(crate) struct Partition {
    pub seed: u64,
    pub n_counted: usize,
    pub n_clusters: usize,
}

impl Pass for Partition {
    const NAME: &str = "partition";
    type Sum = Summary;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Summary> {
        let partition = RandomPartition::new(self.seed, self.n_counted, self.n_clusters);
        state.fold(
            shard,
            || Summary::empty(self.n_clusters),
            |summary, chunk, chunk_state| {
                let labels = partition.labels(chunk_state.first_rank);
                for ((index, ..), label) in chunk.counted(chunk_state.first_rank).zip(labels) {
                    chunk_state.matches[index] =
                        Match::new(label, Alignment { distance: 0.0, shift: 0 });
                }
                summary.add(chunk, chunk_state, shard.data_shape().centroid_length, Cut::NONE);
                Ok(())
            },
        )
    }
}

/// Finds the series farthest from its centroid, unless every distance is 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct Farthest;

/// The greatest [`key`] so far, and its series time step by time step.
#[derive(Serialize, Deserialize)]
pub(crate) struct FarthestSeries(pub Option<(u128, Vec<f64>)>);

impl Merge for FarthestSeries {
    fn merge(&mut self, later: Self) {
        let key = |farthest: &Self| farthest.0.as_ref().map(|found| found.0);
        if key(&later) > key(self) {
            *self = later;
        }
    }
}

impl Pass for Farthest {
    const NAME: &str = "farthest";
    type Sum = FarthestSeries;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<FarthestSeries> {
        let keys = state
            .counted(shard)
            .filter(|(found, ..)| found.distance > 0.0)
            .map(|(found, rank, _)| (key(found, rank), rank));
        let copy = |(key, rank)| Ok((key, shard.copy(state.first_rank(), &[rank])?.samples));
        keys.max().map(copy).transpose().map(FarthestSeries)
    }
}

/// Offers a draw the series that are not trimmed, by their ranks.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offer {
    pub draw: Draw,
    pub cut: Cut,
}

impl Merge for Draw {
    fn merge(&mut self, later: Self) {
        self.include(later);
    }
}

impl Pass for Offer {
    const NAME: &str = "offer";
    type Sum = Draw;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Draw> {
        let mut draw = self.draw.clone();
        let words = random_words(draw.seed, purpose::SAMPLE, state.first_rank());
        for ((found, rank, weight), word) in state.counted(shard).zip(words) {
            if self.cut.keeps(found, rank) {
                let member = found.centre().map(|cluster| (cluster, found.distance));
                draw.offer(word, Pick { index: rank, weight }, member);
            }
        }
        Ok(draw)
    }
}
