//! Passes that sum up an assignment: its clusters, its inertia, and the series to trim.

use serde::{Deserialize, Serialize};

use super::shard::{Blocks, Chunk, Merge, Pass, Shard, Standing, State};
use crate::cluster::partition::fingerprint;
use crate::core::error::Result;
use crate::core::ties::quantize;
use crate::distance::sbd::nearest::Match;

/// A centroid is moved back over its members when their median overhang passes this share of it.
const MOST_DRIFT: f64 = 0.05;

const RANK_BITS: u32 = 44;
const KEY_BITS: u32 = 80;
const DIGIT_BITS: u32 = 10;

/// Series are trimmed from this key up.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cut(u128);

/// Orders series from the nearest to the farthest; of equals, the first counts as farthest.
pub(super) fn key(found: &Match, rank: usize) -> u128 {
    (quantize(found.distance) as u128) << RANK_BITS | ((1 << RANK_BITS) - 1 - rank as u128)
}

impl Cut {
    pub const NONE: Self = Self(u128::MAX);

    /// Finds the cut that trims `count` series, one digit of the key at a time.
    pub fn trimming(blocks: &mut impl Blocks, mut count: usize) -> Result<Self> {
        let mut digit = CountKeys { low: 0, bits: KEY_BITS };
        while count > 0 && digit.bits > 0 {
            digit.bits -= DIGIT_BITS;
            for (bin, in_bin) in blocks.run(&digit)?.into_iter().enumerate().rev() {
                if in_bin >= count {
                    digit.low += (bin as u128) << digit.bits;
                    count = if in_bin == count { 0 } else { count };
                    break;
                }
                count -= in_bin;
            }
        }
        // A series that is its centroid is no outlier, and keeping it lets reseeding end.
        Ok(Self(digit.low.max(1 << RANK_BITS)))
    }

    #[inline]
    pub fn keeps(self, found: &Match, rank: usize) -> bool {
        self.0 == u128::MAX || key(found, rank) < self.0
    }
}

/// Counts the keys in bins of width `2^bits`, from `low` up.
#[derive(Serialize, Deserialize)]
pub(crate) struct CountKeys {
    low: u128,
    bits: u32,
}

impl Pass for CountKeys {
    const NAME: &str = "count keys";
    type Sum = Vec<usize>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<usize>> {
        let mut counts = vec![0; 1 << DIGIT_BITS];
        for (chunk, standing) in shard.chunks.iter().zip(&state.chunks) {
            for (index, rank, _) in chunk.counted(standing.first_rank) {
                let bin = key(&standing.matches[index], rank).wrapping_sub(self.low) >> self.bits;
                if bin < 1 << DIGIT_BITS {
                    counts[bin as usize] += 1;
                }
            }
        }
        Ok(counts)
    }
}

/// An assignment in sums.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub clusters: Vec<ClusterTally>,
    pub inertia: f64,
    /// A hash of every label and shift, and of who is trimmed.
    pub state: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClusterTally {
    /// Every series with this label. The other fields leave out trimmed and weightless ones.
    pub size: usize,
    pub weight: f64,
    /// A hash of the members and their shifts.
    pub rows: u64,
    /// The weight of the members that hang far over the centroid's start, and over its end.
    early: f64,
    late: f64,
}

impl ClusterTally {
    /// Whether the median overhang is past [`MOST_DRIFT`].
    pub fn has_drifted(&self) -> bool {
        self.weight > 0.0
            && (reaches_half(self.early, self.weight)
                || !reaches_half(self.weight - self.late, self.weight))
    }
}

/// Exactly half of some equal weights counts, however their sums have rounded.
fn reaches_half(part: f64, total: f64) -> bool {
    2.0 * part >= total * (1.0 - 1e-9)
}

/// How far an aligned series sticks out of its centroid: its shift, if the two are equally long.
#[inline]
fn overhang(shift: i32, length: usize, frame: usize) -> isize {
    let shift = shift as isize;
    if shift < 0 { shift } else { (shift + length as isize - frame as isize).max(0) }
}

impl Tally {
    pub fn empty(n_clusters: usize) -> Self {
        Self { clusters: vec![ClusterTally::default(); n_clusters], inertia: 0.0, state: 0 }
    }

    pub(super) fn add(&mut self, chunk: &Chunk, standing: &Standing, frame: usize, cut: Cut) {
        let far = (MOST_DRIFT * frame as f64) as isize;
        let (mut rank, mut inertia, mut state) = (standing.first_rank, 0.0, self.state);
        for (index, (found, &weight)) in standing.matches.iter().zip(&chunk.weights).enumerate() {
            let Some(centre) = found.centre() else { continue };
            let cluster = &mut self.clusters[centre];
            cluster.size += 1;
            if weight == 0.0 {
                continue;
            }
            let hash = fingerprint(rank, (centre as u64) << 32 | found.shift as u32 as u64);
            if cut.keeps(found, rank) {
                let overhang = overhang(found.shift, chunk.shapes.length(index), frame);
                cluster.weight += weight;
                cluster.rows = cluster.rows.wrapping_add(hash);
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

impl Merge for Tally {
    fn merge(&mut self, later: Self) {
        self.clusters.merge(later.clusters);
        self.inertia += later.inertia;
        self.state = self.state.wrapping_add(later.state);
    }
}

impl Merge for ClusterTally {
    fn merge(&mut self, later: Self) {
        self.size += later.size;
        self.weight += later.weight;
        self.rows = self.rows.wrapping_add(later.rows);
        self.early += later.early;
        self.late += later.late;
    }
}

/// Tallies the assignment again, without the trimmed series.
#[derive(Serialize, Deserialize)]
pub(crate) struct Recount {
    pub n_clusters: usize,
    pub cut: Cut,
}

impl Pass for Recount {
    const NAME: &str = "recount";
    type Sum = Tally;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Tally> {
        shard.fold(
            state,
            || Tally::empty(self.n_clusters),
            |tally, chunk, standing| {
                tally.add(chunk, standing, shard.census().frame, self.cut);
                Ok(())
            },
        )
    }
}

/// For each cluster that is asked for, the weight of its members at each overhang.
#[derive(Serialize, Deserialize)]
pub(crate) struct Overhangs {
    asked: Vec<bool>,
    cut: Cut,
}

impl Pass for Overhangs {
    const NAME: &str = "overhangs";
    type Sum = Vec<Vec<f64>>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum> {
        let frame = shard.census().frame;
        let histogram = |&asked: &bool| vec![0.0; if asked { 2 * frame } else { 0 }];
        let mut histograms: Self::Sum = self.asked.iter().map(histogram).collect();
        for (chunk, standing) in shard.chunks.iter().zip(&state.chunks) {
            for (index, rank, weight) in chunk.counted(standing.first_rank) {
                let found = &standing.matches[index];
                let asked = found.centre().filter(|&centre| self.asked[centre]);
                if let Some(centre) = asked.filter(|_| self.cut.keeps(found, rank)) {
                    let overhang = overhang(found.shift, chunk.shapes.length(index), frame);
                    histograms[centre][frame.wrapping_add_signed(overhang)] += weight;
                }
            }
        }
        Ok(histograms)
    }
}

/// For each cluster, the weighted median overhang if it has drifted, and otherwise 0.
pub(super) fn drifts(blocks: &mut impl Blocks, tally: &Tally, cut: Cut) -> Result<Vec<i32>> {
    let asked: Vec<bool> = tally.clusters.iter().map(ClusterTally::has_drifted).collect();
    if !asked.contains(&true) {
        return Ok(vec![0; asked.len()]);
    }
    let median = |histogram: &Vec<f64>| {
        let (total, mut so_far) = (histogram.iter().sum::<f64>(), 0.0);
        let bin = histogram.iter().position(|weight| {
            so_far += weight;
            reaches_half(so_far, total)
        });
        bin.map_or(0, |bin| bin as i32 - (histogram.len() / 2) as i32)
    };
    Ok(blocks.run(&Overhangs { asked, cut })?.iter().map(median).collect())
}
