//! The pass that lists each cluster's members and their shifts, and the pass that multiplies by them.

use serde::{Deserialize, Serialize};

use super::aligned::Member;
use super::costs::Costs;
use super::merge::Merge;
use super::pass::{Membership, Pass, State};
use super::scatter::{Scatter, ScatterOperator, update_scatters};
use super::shard::Shard;
use super::trim::Cut;
use crate::core::error::Result;
use crate::core::runtime;

/// Which clusters keep a scatter matrix. The others multiply member by member.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scatters {
    None,
    /// Those for which it is the cheaper way just now.
    WhereCheaper,
    All,
}

/// Brings each scatter operator up to the assignment, and returns the scatter matrices that are kept.
#[derive(Serialize, Deserialize)]
pub(crate) struct Gather {
    /// For each cluster, what to subtract from its members' shifts.
    pub drifts: Vec<i32>,
    pub cut: Cut,
    pub scatters: Scatters,
}

impl Pass for Gather {
    const NAME: &str = "gather";
    type Sum = Vec<Scatter>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<Scatter>> {
        let changes = self.update_memberships(shard, state)?;
        state.operators.resize_with(self.drifts.len(), ScatterOperator::default);
        let (mut afresh, mut kept) = (Vec::new(), Vec::new());
        for (cluster, change) in state.operators.iter_mut().zip(changes) {
            cluster.turnover += change.arrived_weight;
            let has_scatter = !cluster.scatter.is_empty();
            let costs = Costs::new(shard.data_shape().width(), change.size, change.samples);
            let keeps = match self.scatters {
                Scatters::WhereCheaper if has_scatter => costs.favour_updating(change.count()),
                Scatters::WhereCheaper => costs.favour_building(change.count()),
                choice => choice == Scatters::All,
            };
            // Starting over is cheaper if most members changed, and more exact if heavy ones left.
            let anew = !(keeps && has_scatter)
                || change.count() > change.size
                || cluster.turnover > 1e3 * change.weight;
            afresh.push(anew);
            kept.push(keeps);
            if anew {
                *cluster =
                    ScatterOperator { turnover: change.weight, ..ScatterOperator::default() };
                cluster.members.reserve(change.size);
            } else {
                (cluster.members, cluster.departed) = (change.arrived, change.departed);
            }
            cluster.costs = costs;
        }
        if afresh.contains(&true) {
            list_members(state, &afresh);
        }
        let clusters = state.operators.iter_mut().zip(kept);
        update_scatters(
            shard,
            clusters.filter_map(|(cluster, keeps)| keeps.then_some(cluster)).collect(),
        )?;
        Ok(state.operators.iter().map(|cluster| cluster.scatter.clone()).collect())
    }
}

/// A cluster's members, and how they differ from those of the last extraction.
#[derive(Clone, Default)]
struct Change {
    size: usize,
    samples: usize,
    weight: f64,
    arrived: Vec<Member>,
    arrived_weight: f64,
    departed: Vec<Member>,
}

impl Change {
    fn count(&self) -> usize {
        self.arrived.len() + self.departed.len()
    }
}

impl Merge for Change {
    fn merge(&mut self, later: Self) {
        self.size += later.size;
        self.samples += later.samples;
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
                        changes[centre].samples +=
                            chunk.shapes.length(index) * chunk.shapes.channels();
                        changes[centre].weight += weight;
                    }
                    let before = std::mem::replace(&mut chunk_state.memberships[index], now);
                    if self.scatters != Scatters::None && before != now {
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
