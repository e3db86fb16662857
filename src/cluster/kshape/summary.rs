//! An assignment in sums: its clusters, its inertia, and hashes that tell it from another.

use serde::{Deserialize, Serialize};

use super::merge::Merge;
use super::pass::{ChunkState, Pass, State};
use super::shard::{Chunk, Shard};
use super::trim::Cut;
use crate::cluster::partition::fingerprint;
use crate::core::error::Result;

/// A centroid is moved back over its members when their median overhang passes this share of its length.
const MOST_DRIFT: f64 = 0.05;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub clusters: Vec<ClusterSummary>,
    pub inertia: f64,
    /// A hash of every label and shift, and of who is trimmed.
    pub state: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClusterSummary {
    /// Every series with this label. The other fields leave out trimmed and weightless ones.
    pub size: usize,
    pub weight: f64,
    /// A hash of the members and their shifts.
    pub members_hash: u64,
    /// The weight of the members that hang far over the centroid's start, and over its end.
    early: f64,
    late: f64,
}

impl ClusterSummary {
    /// Whether the median overhang is past [`MOST_DRIFT`].
    pub fn has_drifted(&self) -> bool {
        self.weight > 0.0
            && (reaches_half(self.early, self.weight)
                || !reaches_half(self.weight - self.late, self.weight))
    }
}

/// Whether `part` is half of `total` or more, with a margin so that rounding cannot hide an exact half.
pub(super) fn reaches_half(part: f64, total: f64) -> bool {
    2.0 * part >= total * (1.0 - 1e-9)
}

/// How far an aligned series sticks out of its centroid: its shift, if the two are equally long.
#[inline]
pub(super) fn overhang(shift: i32, length: usize, centroid_length: usize) -> isize {
    let shift = shift as isize;
    if shift < 0 { shift } else { (shift + length as isize - centroid_length as isize).max(0) }
}

impl Summary {
    pub fn empty(n_clusters: usize) -> Self {
        Self { clusters: vec![ClusterSummary::default(); n_clusters], inertia: 0.0, state: 0 }
    }

    pub(super) fn add(
        &mut self,
        chunk: &Chunk,
        chunk_state: &ChunkState,
        centroid_length: usize,
        cut: Cut,
    ) {
        let far = (MOST_DRIFT * centroid_length as f64) as isize;
        let (mut rank, mut inertia, mut state) = (chunk_state.first_rank, 0.0, self.state);
        for (index, (found, &weight)) in chunk_state.matches.iter().zip(&chunk.weights).enumerate()
        {
            let Some(centre) = found.centre() else { continue };
            let cluster = &mut self.clusters[centre];
            cluster.size += 1;
            if weight == 0.0 {
                continue;
            }
            let hash = fingerprint(rank, (centre as u64) << 32 | found.shift as u32 as u64);
            if cut.keeps(found, rank) {
                let overhang = overhang(found.shift, chunk.shapes.length(index), centroid_length);
                cluster.weight += weight;
                cluster.members_hash = cluster.members_hash.wrapping_add(hash);
                cluster.early += weight * f64::from(overhang < -far);
                cluster.late += weight * f64::from(overhang > far);
                inertia += weight * found.distance;
                state = state.wrapping_add(hash);
            } else {
                state = state.wrapping_sub(hash);
            }
            rank += 1;
        }
        self.inertia += inertia;
        self.state = state;
    }
}

impl Merge for Summary {
    fn merge(&mut self, later: Self) {
        self.clusters.merge(later.clusters);
        self.inertia += later.inertia;
        self.state = self.state.wrapping_add(later.state);
    }
}

impl Merge for ClusterSummary {
    fn merge(&mut self, later: Self) {
        self.size += later.size;
        self.weight += later.weight;
        self.members_hash = self.members_hash.wrapping_add(later.members_hash);
        self.early += later.early;
        self.late += later.late;
    }
}

/// Sums up the assignment again, without the trimmed series.
#[derive(Serialize, Deserialize)]
pub(crate) struct Recount {
    pub n_clusters: usize,
    pub cut: Cut,
}

impl Pass for Recount {
    const NAME: &str = "recount";
    type Sum = Summary;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Summary> {
        state.fold(
            shard,
            || Summary::empty(self.n_clusters),
            |summary, chunk, chunk_state| {
                summary.add(chunk, chunk_state, shard.data_shape().centroid_length, self.cut);
                Ok(())
            },
        )
    }
}
