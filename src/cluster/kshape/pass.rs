//! Passes over a shard, and the state that a run keeps there from one pass to the next.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::scatter::ScatterOperator;
use super::shard::{Chunk, Shard};
use crate::core::error::Result;
use crate::core::runtime;
use crate::distance::sbd::nearest::Match;

/// Each task of a pass returns a sum of its own; this bounds their memory.
const MOST_TASKS: usize = 256;

/// One step of k-Shape on a shard.
pub(crate) trait Pass: Serialize + DeserializeOwned {
    /// Tells the passes apart when they are sent to another machine.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    const NAME: &str;
    type Sum: Merge + Serialize + DeserializeOwned;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum>;
}

/// All the series of a run, wherever they are.
pub(crate) trait Shards {
    /// Runs a pass on every shard, and adds up the sums in order.
    fn run<P: Pass>(&mut self, pass: &P) -> Result<P::Sum>;
}

/// Where one run stands on one shard.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) chunks: Vec<ChunkState>,
    pub(super) operators: Vec<ScatterOperator>,
}

/// Where one run stands on one chunk.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ChunkState {
    pub first_rank: usize,
    pub matches: Vec<Match>,
    /// On each series' correlation with the other centroids. Dask copies the state for each pass,
    /// and the copies share these until a pass changes them.
    pub upper_bounds: Arc<Vec<f32>>,
    /// As of the last extraction.
    pub memberships: Vec<Membership>,
}

/// The cluster whose centroid a series went into, and at which shift.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Membership {
    pub cluster: u32,
    pub shift: i32,
}

impl Membership {
    pub const NONE: Self = Self { cluster: u32::MAX, shift: 0 };

    #[inline]
    pub fn cluster(&self) -> Option<usize> {
        (*self != Self::NONE).then_some(self.cluster as usize)
    }
}

impl State {
    /// `first_rank` is the number of series that count in earlier shards.
    pub fn new(shard: &Shard, mut first_rank: usize) -> Self {
        let chunk_state = |chunk: &Chunk| {
            let count = chunk.shapes.count();
            let (matches, memberships) = (vec![Match::NONE; count], vec![Membership::NONE; count]);
            let chunk_state =
                ChunkState { first_rank, matches, upper_bounds: Arc::default(), memberships };
            first_rank += chunk.n_counted;
            chunk_state
        };
        Self { chunks: shard.chunks.iter().map(chunk_state).collect(), operators: Vec::new() }
    }

    pub(super) fn first_rank(&self) -> usize {
        self.chunks[0].first_rank
    }

    /// The match, rank and weight of each series that counts.
    pub(super) fn counted<'a>(
        &'a self,
        shard: &'a Shard,
    ) -> impl Iterator<Item = (&'a Match, usize, f64)> {
        shard.chunks.iter().zip(&self.chunks).flat_map(|(chunk, state)| {
            chunk
                .counted(state.first_rank)
                .map(|(index, rank, weight)| (&state.matches[index], rank, weight))
        })
    }

    /// Adds up what `visit` finds in each chunk, in an order that does not depend on the threads.
    pub(super) fn fold<T: Merge>(
        &mut self,
        shard: &Shard,
        zero: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Chunk, &mut ChunkState) -> Result<()> + Sync,
    ) -> Result<T> {
        let span = shard.chunks.len().div_ceil(MOST_TASKS);
        let tasks = shard.chunks.chunks(span).zip(self.chunks.chunks_mut(span));
        let sums = runtime::map(tasks, |(chunks, states)| {
            let mut sum = zero();
            for (chunk, chunk_state) in chunks.iter().zip(states) {
                visit(&mut sum, chunk, chunk_state)?;
            }
            Ok(sum)
        })?;
        Ok(sums.into_iter().reduce(T::merged).unwrap_or_else(zero))
    }

    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        let of_chunk = |chunk: &ChunkState| {
            size_of_val(&*chunk.matches)
                + size_of_val(&**chunk.upper_bounds)
                + size_of_val(&*chunk.memberships)
        };
        self.chunks
            .iter()
            .map(of_chunk)
            .chain(self.operators.iter().map(ScatterOperator::bytes))
            .sum()
    }
}
