//! Passes that pick where clusters start: a random partition, k-means++, and reseeding.

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::pass::{Pass, Shards, State};
use super::shard::Shard;
use super::summary::Summary;
use super::trim::{Cut, key};
use crate::core::error::Result;
use crate::core::random::{RandomPartition, purpose, random_words};
use crate::core::runtime;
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

/// The series with the highest score so far, as a centroid: padded, time step by time step.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pick(Option<(u128, Vec<f64>)>);

impl Pick {
    /// Takes `(score, chunk, index in the chunk)`.
    fn of(shard: &Shard, best: Option<(u128, usize, usize)>) -> Self {
        Self(best.map(|(score, chunk, index)| {
            let shape = shard.chunks[chunk].shapes.get(index);
            let mut centroid = vec![0.0; shard.data_shape().centroid_length * shape.channels];
            for channel in 0..shape.channels {
                let slots = centroid[channel..].iter_mut().step_by(shape.channels);
                slots.zip(shape.channel(channel)).for_each(|(slot, &x)| *slot = x);
            }
            (score, centroid)
        }))
    }

    pub fn into_series(self) -> Option<Vec<f64>> {
        self.0.map(|(_, series)| series)
    }
}

impl Merge for Pick {
    fn merge(&mut self, later: Self) {
        let score = |pick: &Self| pick.0.as_ref().map(|found| found.0);
        if score(&later) > score(self) {
            *self = later;
        }
    }
}

/// Finds the series farthest from its centroid, unless every distance is 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct Farthest;

impl Pass for Farthest {
    const NAME: &str = "farthest";
    type Sum = Pick;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Pick> {
        let chunks = shard.chunks.iter().zip(&state.chunks).enumerate();
        let candidates = chunks.flat_map(|(number, (chunk, chunk_state))| {
            chunk.counted(chunk_state.first_rank).filter_map(move |(index, rank, _)| {
                let found = &chunk_state.matches[index];
                (found.distance > 0.0).then(|| (key(found, rank), number, index))
            })
        });
        Ok(Pick::of(shard, candidates.max()))
    }
}

/// Greedy k-means++: each centre is the best of a few series drawn by weight times SBD².
/// There are fewer than `n_clusters` if every series is at 0 from one before that.
pub(super) fn kmeans_plus_plus(
    shards: &mut impl Shards,
    seed: u64,
    n_clusters: usize,
) -> Result<Vec<Vec<f64>>> {
    let n_trials = 2 + (n_clusters as f64).ln() as usize;
    let mut centres = Vec::new();
    for round in 0..n_clusters {
        let first_purpose = purpose::FIRST_DRAW + (round * n_trials) as u64;
        let draw = Draw { seed, first_purpose, count: if round == 0 { 1 } else { n_trials } };
        let mut drawn: Vec<_> =
            shards.run(&draw)?.into_iter().filter_map(Pick::into_series).collect();
        if drawn.is_empty() {
            break;
        }
        let mut best = 0;
        if drawn.len() > 1 {
            let potentials = shards.run(&Approach { centres: drawn.concat(), keep: false })?;
            let least = potentials.iter().copied().fold(f64::MAX, f64::min);
            best = potentials.iter().take_while(|&&sum| sum > least * (1.0 + 1e-12)).count();
        }
        let centre = drawn.swap_remove(best);
        if round + 1 < n_clusters {
            shards.run(&Approach { centres: centre.clone(), keep: true })?;
        }
        centres.push(centre);
    }
    Ok(centres)
}

/// Draws series with odds of weight times distance². Each series draws an exponential time at
/// that rate and the earliest wins, so a draw needs no sum over the other shards.
#[derive(Serialize, Deserialize)]
pub(crate) struct Draw {
    seed: u64,
    first_purpose: u64,
    count: usize,
}

impl Pass for Draw {
    const NAME: &str = "draw";
    type Sum = Vec<Pick>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<Pick>> {
        runtime::map((self.first_purpose..).take(self.count), |purpose| {
            let mut words = random_words(self.seed, purpose, state.chunks[0].first_rank);
            let (mut best, mut earliest) = (None, f64::INFINITY);
            for (number, (chunk, chunk_state)) in shard.chunks.iter().zip(&state.chunks).enumerate()
            {
                for ((index, _, weight), word) in
                    chunk.counted(chunk_state.first_rank).zip(&mut words)
                {
                    let rate = weight * chunk_state.matches[index].distance.powi(2);
                    let uniform = (word >> 11) as f64 / (1u64 << 53) as f64;
                    // The time is at least `uniform / rate`, which saves most of the logarithms.
                    if rate > 0.0 && uniform < earliest * rate {
                        let time = -(-uniform).ln_1p() / rate;
                        if time < earliest || best.is_none() {
                            earliest = time;
                            best = Some((u128::from(!time.to_bits()), number, index));
                        }
                    }
                }
            }
            Ok(Pick::of(shard, best))
        })
    }
}

/// For each of some centres, the weighted sum of distance² if it were added; `keep` adds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Approach {
    centres: Vec<f64>,
    keep: bool,
}

impl Pass for Approach {
    const NAME: &str = "approach";
    type Sum = Vec<f64>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<f64>> {
        let centres = shard.centres(&self.centres)?;
        let count = self.centres.len() / shard.data_shape().width();
        state.fold(
            shard,
            || vec![0.0; count],
            |potentials, chunk, chunk_state| {
                let held = &mut chunk_state.matches;
                let mut distances: Vec<f64> = held
                    .iter()
                    .flat_map(|found| std::iter::repeat_n(found.distance, count))
                    .collect();
                let lower = |index: usize, centre: usize, distance: f64| {
                    distances[index * count + centre] = distance.min(held[index].distance);
                };
                centres.meet(chunk, |centres, series| {
                    centres.within(series, |i| held[i].distance, lower)
                })?;
                for (index, _, weight) in chunk.counted(chunk_state.first_rank) {
                    let distances = &distances[index * count..][..count];
                    potentials
                        .iter_mut()
                        .zip(distances)
                        .for_each(|(sum, d)| *sum += weight * d * d);
                    if self.keep {
                        held[index] = Match::new(0, Alignment { distance: distances[0], shift: 0 });
                    }
                }
                Ok(())
            },
        )
    }
}
