//! The pass that lists each cluster's members and their shifts, and the pass that multiplies by them.

use serde::{Deserialize, Serialize};

use super::aligned::Member;
use super::merge::Merge;
use super::pass::{Membership, Pass, State};
use super::scatter::{Scatter, ScatterOperator, update_scatters};
use super::shard::Shard;
use super::trim::Cut;
use crate::core::error::Result;
use crate::core::runtime;

/// Brings each scatter operator up to the assignment, and returns the scatter matrices that are kept.
#[derive(Serialize, Deserialize)]
pub(crate) struct Gather {
    /// For each cluster, what to subtract from its members' shifts.
    pub drifts: Vec<i32>,
    pub cut: Cut,
    pub keeps_scatters: bool,
}

impl Pass for Gather {
    const NAME: &str = "gather";
    type Sum = Vec<Scatter>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<Scatter>> {
        let changes = self.update_memberships(shard, state)?;
        state.operators.resize_with(self.drifts.len(), ScatterOperator::default);
        let mut afresh = Vec::new();
        for (cluster, change) in state.operators.iter_mut().zip(changes) {
            cluster.turnover += change.arrived_weight;
            // Starting over is cheaper if most members changed, and more exact if heavy ones left.
            let anew = cluster.scatter.is_empty()
                || change.arrived.len() + change.departed.len() > change.size
                || cluster.turnover > 1e3 * change.weight;
            afresh.push(anew);
            if anew {
                *cluster =
                    ScatterOperator { turnover: change.weight, ..ScatterOperator::default() };
                cluster.members.reserve(change.size);
            } else {
                (cluster.members, cluster.departed) = (change.arrived, change.departed);
            }
        }
        if afresh.contains(&true) {
            list_members(state, &afresh);
        }
        if self.keeps_scatters {
            update_scatters(shard, &mut state.operators)?;
        }
        Ok(state.operators.iter().map(|cluster| cluster.scatter.clone()).collect())
    }
}

/// A cluster's members, and how they differ from those of the last extraction.
#[derive(Clone, Default)]
struct Change {
    size: usize,
    weight: f64,
    arrived: Vec<Member>,
    arrived_weight: f64,
    departed: Vec<Member>,
}

impl Merge for Change {
    fn merge(&mut self, later: Self) {
        self.size += later.size;
        self.weight += later.weight;
        self.arrived.extend(later.arrived);
        self.arrived_weight += later.arrived_weight;
        self.departed.extend(later.departed);
    }
}

impl Gather {
    fn update_memberships(&self, shard: &Shard, state: &mut State) -> Result<Vec<Change>> {
        let zero = || vec![Change::default(); self.drifts.len()];
        // So little is done for each series that a task needs a thousand of them.
        let span = (shard.chunks.len() / 16).max(1024 / shard.chunks[0].weights.len()).max(1);
        let tasks = shard.chunks.chunks(span).zip(state.chunks.chunks_mut(span)).enumerate();
        let changes = runtime::map(tasks, |(task, (chunks, states))| {
            let mut changes = zero();
            for ((chunk, chunk_state), number) in chunks.iter().zip(states).zip(task * span..) {
                for (index, rank, weight) in chunk.counted(chunk_state.first_rank) {
                    let found = &chunk_state.matches[index];
                    let mut now = Membership::NONE;
                    if let Some(centre) = found.centre().filter(|_| self.cut.keeps(found, rank)) {
                        now = Membership {
                            cluster: centre as u32,
                            shift: found.shift - self.drifts[centre],
                        };
                        changes[centre].size += 1;
                        changes[centre].weight += weight;
                    }
                    let before = std::mem::replace(&mut chunk_state.memberships[index], now);
                    if self.keeps_scatters && before != now {
                        let member =
                            |shift| Member { chunk: number as u32, index: index as u32, shift };
                        if let Some(change) = changes.get_mut(before.cluster as usize) {
                            change.departed.push(member(before.shift));
                        }
                        if let Some(change) = changes.get_mut(now.cluster as usize) {
                            change.arrived.push(member(now.shift));
                            change.arrived_weight += weight;
                        }
                    }
                }
            }
            Ok(changes)
        })?;
        Ok(changes.into_iter().reduce(Merge::merged).unwrap_or_else(zero))
    }
}

fn list_members(state: &mut State, chosen: &[bool]) {
    for (chunk_state, chunk) in state.chunks.iter().zip(0..) {
        for (&Membership { cluster, shift }, index) in chunk_state.memberships.iter().zip(0..) {
            if chosen.get(cluster as usize) == Some(&true) {
                state.operators[cluster as usize].members.push(Member { chunk, index, shift });
            }
        }
    }
}

/// `M·v` for each cluster whose vector is not empty.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(feature = "python"), expect(dead_code))]
pub(crate) struct Multiply(pub Vec<Vec<f64>>);

impl Pass for Multiply {
    const NAME: &str = "multiply";
    type Sum = Vec<Vec<f64>>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum> {
        runtime::map(state.operators.iter_mut().zip(&self.0), |(cluster, vector)| {
            if vector.is_empty() { Ok(Vec::new()) } else { cluster.times(shard, vector) }
        })
    }
}
