//! Which series are the rows of each cluster, and at which shifts. The rows are never stored.

use serde::{Deserialize, Serialize};

use super::aligned::Member;
use super::costs::Costs;
use super::products::{Scatter, update_scatters};
use super::shard::{Merge, Pass, Shard, State};
use super::tally::Cut;
use crate::core::error::Result;
use crate::core::runtime;

/// The cluster that a series is a row of, and at which shift.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    cluster: u32,
    shift: i32,
}

impl Row {
    pub const NONE: Self = Self { cluster: u32::MAX, shift: 0 };

    #[inline]
    pub fn cluster(&self) -> Option<usize> {
        (*self != Self::NONE).then_some(self.cluster as usize)
    }
}

/// What a shard keeps of one cluster between refinements.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ClusterRows {
    /// Without a scatter matrix, all the rows. With one, those that it has yet to take in.
    pub members: Vec<Member>,
    /// For each of all the rows, the scale of each channel, once a product has needed them.
    pub scales: Vec<f64>,
    /// Rows that the scatter matrix has yet to give up.
    pub departed: Vec<Member>,
    pub scatter: Scatter,
    /// The weight of every row that `scatter` has taken in, which sets its rounding error.
    turnover: f64,
    costs: Costs,
}

impl ClusterRows {
    pub fn keep_scatter_if_slow(&mut self, shard: &Shard, products_taken: usize) -> Result<()> {
        match self.scatter.is_empty() && self.costs.is_slow(products_taken) {
            true => update_scatters(shard, vec![self]),
            false => Ok(()),
        }
    }

    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.members) + size_of_val(&*self.scales) + size_of_val(&**self.scatter.0)
    }
}

/// Which clusters keep a scatter matrix. The others multiply member by member.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scatters {
    None,
    /// Those for which it is the cheaper way just now.
    WhereCheaper,
    All,
}

/// Turns the assignment into rows, and returns the scatter matrices that are kept.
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
        let changes = self.update_rows(shard, state)?;
        state.clusters.resize_with(self.drifts.len(), ClusterRows::default);
        let (mut afresh, mut kept) = (Vec::new(), Vec::new());
        for (cluster, change) in state.clusters.iter_mut().zip(changes) {
            cluster.turnover += change.arrived_weight;
            let has_scatter = !cluster.scatter.is_empty();
            let costs = Costs::new(shard.census().width(), change.size, change.samples);
            let keeps = match self.scatters {
                Scatters::WhereCheaper if has_scatter => costs.favour_updating(change.count()),
                Scatters::WhereCheaper => costs.favour_building(change.count()),
                choice => choice == Scatters::All,
            };
            // Starting over is cheaper if most rows changed, and more exact if heavy ones left.
            let anew = !(keeps && has_scatter)
                || change.count() > change.size
                || cluster.turnover > 1e3 * change.weight;
            afresh.push(anew);
            kept.push(keeps);
            if anew {
                *cluster = ClusterRows { turnover: change.weight, ..ClusterRows::default() };
                cluster.members.reserve(change.size);
            } else {
                (cluster.members, cluster.departed) = (change.arrived, change.departed);
            }
            cluster.costs = costs;
        }
        if afresh.contains(&true) {
            list_members(state, &afresh);
        }
        let clusters = state.clusters.iter_mut().zip(kept);
        update_scatters(
            shard,
            clusters.filter_map(|(rows, keeps)| keeps.then_some(rows)).collect(),
        )?;
        Ok(state.clusters.iter().map(|cluster| cluster.scatter.clone()).collect())
    }
}

/// A cluster's rows, and how they differ from those of the last refinement.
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
    fn update_rows(&self, shard: &Shard, state: &mut State) -> Result<Vec<Change>> {
        let zero = || vec![Change::default(); self.drifts.len()];
        // So little is done for each series that a task needs a thousand.
        let span = (shard.chunks.len() / 16).max(1024 / shard.chunks[0].weights.len()).max(1);
        let tasks = shard.chunks.chunks(span).zip(state.chunks.chunks_mut(span)).enumerate();
        let changes = runtime::map(tasks, |(task, (chunks, standings))| {
            let mut changes = zero();
            for ((chunk, standing), number) in chunks.iter().zip(standings).zip(task * span..) {
                for (index, rank, weight) in chunk.counted(standing.first_rank) {
                    let found = &standing.matches[index];
                    let mut row = Row::NONE;
                    if let Some(centre) = found.centre().filter(|_| self.cut.keeps(found, rank)) {
                        row = Row {
                            cluster: centre as u32,
                            shift: found.shift - self.drifts[centre],
                        };
                        changes[centre].size += 1;
                        changes[centre].samples +=
                            chunk.shapes.length(index) * chunk.shapes.channels();
                        changes[centre].weight += weight;
                    }
                    let before = std::mem::replace(&mut standing.rows[index], row);
                    if self.scatters != Scatters::None && before != row {
                        let member =
                            |shift| Member { chunk: number as u32, index: index as u32, shift };
                        if let Some(change) = changes.get_mut(before.cluster as usize) {
                            change.departed.push(member(before.shift));
                        }
                        if let Some(change) = changes.get_mut(row.cluster as usize) {
                            change.arrived.push(member(row.shift));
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
    for (standing, chunk) in state.chunks.iter().zip(0..) {
        for (&Row { cluster, shift }, index) in standing.rows.iter().zip(0..) {
            if chosen.get(cluster as usize) == Some(&true) {
                state.clusters[cluster as usize].members.push(Member { chunk, index, shift });
            }
        }
    }
}
