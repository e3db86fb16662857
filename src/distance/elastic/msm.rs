//! Move-split-merge (Stefan, Athitsos and Das, 2013), and its barycentre step.
//!
//! The distance of `a` from the interval between `b` and `c` is `(|a − b| + |a − c| − |b − c|) / 2`.
//! Along a path most of those terms cancel, and what depends on the centre `z` is convex:
//!
//! - a move into `(i, j)` adds `(|z[i] − y[j]| + |z[i−1] − y[j−1]|) / 2`, and so does the move out
//!   of the last cell, as far as those samples exist;
//! - a step in `z` alone adds `|z[i] − z[i−1]| / 2`.
//!
//! So the best centre for given paths is a [`fused_median`], and a step never raises the cost. The
//! mean of the aligned samples (Holder, Guijo-Rubio and Bagnall, 2023) has no such guarantee.

use fearless_simd::prelude::*;

use super::descent::{Members, descend};
use super::median::{Vote, fused_median};
use super::pairs;
use super::path::{CHOICE_LEN, choose};
use super::recurrence::{Cell, Local, Predecessors, Recurrence};
use super::search::{self, Bounded};
use super::table::Elastic;
use crate::core::error::{Result, require};
use crate::core::memory;
use crate::core::series::Series;
use crate::core::simd::LANES;
use crate::core::weights::Weights;
use crate::distance::magnitude::{LARGEST, check_scale};
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Tile, TileShape};
use crate::distance::traits::{Averaging, Distance, Shortlists};

/// Move-split-merge, summed over the channels, each on its own path.
#[derive(Debug, Clone, PartialEq)]
pub struct Msm {
    /// What a split or a merge costs at least.
    pub cost: f64,
    /// The Sakoe-Chiba band, in samples. It widens by the difference in length.
    pub radius: Option<usize>,
    pub scaling: Scaling,
}

impl Msm {
    fn elastic(&self) -> Elastic<'_, MoveSplitMerge> {
        let recurrence = MoveSplitMerge { cost: self.cost };
        Elastic { recurrence, radius: self.radius, scaling: &self.scaling }
    }
}

impl Distance for Msm {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        pairs::fill(self.elastic(), tile, cells)
    }

    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        self.elastic().nanoseconds(x_length, y_length, channels)
    }

    fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        let cost = self.cost;
        require!(
            (0.0..=LARGEST).contains(&cost),
            "cost",
            "must be from 0 to {LARGEST:e}, got {cost:?}."
        );
        check_scale(&self.scaling, series, others)
    }

    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(search::TILE_SIDE)
    }

    fn search(&self, tile: &Tile, lists: &mut dyn Shortlists) -> Result<()> {
        search::search(self, self.elastic(), tile, lists)
    }

    fn path(&self, x: &Series, y: &Series) -> Result<Vec<[usize; 2]>> {
        require!(
            x.channels() == 1,
            x.name(),
            "has {} channels, and MSM gives each a path of its own. Pass one channel at a time.",
            x.channels()
        );
        pairs::path(self.elastic(), x, y)
    }

    fn averaging(&self) -> Option<&dyn Averaging> {
        Some(self)
    }
}

impl Averaging for Msm {
    fn cost(&self, distance: f64) -> f64 {
        distance
    }

    fn check_room(&self, length: usize, series: &Series) -> Result<()> {
        self.elastic().table(series.channels()).check_room(length, series.longest())
    }

    fn average(
        &self,
        series: &Series,
        members: &[usize],
        weights: Weights,
        start: &[f64],
        tolerance: f64,
    ) -> Result<Vec<f64>> {
        let members = Members::new(self.elastic(), series, members, weights);
        let step = |centre: &[f64]| {
            let channels =
                (0..members.channels()).map(|channel| improve(&members, centre, channel));
            let (costs, better): (Vec<_>, Vec<_>) = channels.collect::<Result<_>>()?;
            Ok((costs.iter().sum(), better.concat()))
        };
        members.by_channel(start, |start| descend(start, tolerance, step))
    }
}

/// What the paths of some members ask of one channel of the centre.
struct Demands {
    cost: f64,
    /// For each sample, the values that it should be near.
    votes: Vec<Vec<Vote>>,
    /// For each sample, how much it should be near the one before it.
    couplings: Vec<f64>,
}

/// The cost of one channel of `centre`, and the best such channel for the same paths.
fn improve(
    members: &Members<MoveSplitMerge>,
    centre: &[f64],
    channel: usize,
) -> Result<(f64, Vec<f64>)> {
    let length = centre.len() / members.channels();
    if members.elastic.leaves_out(channel) {
        return Ok((0.0, vec![0.0; length]));
    }
    let empty =
        || Demands { cost: 0.0, votes: vec![Vec::new(); length], couplings: vec![0.0; length] };
    let parts = members.fold(length, empty, |demands, table, batch| {
        demands.cost += batch.weighted_sum(&table.trace(centre, channel)?);
        memory::check(2 * batch.series.len() * length * size_of::<Vote>())?;
        let mut left_by_move = [true; LANES];
        table.walk(length, |member, link| {
            let (is_move, weight) = (link.advanced_x & link.advanced_y, batch.shares[member]);
            let moves = u8::from(is_move) + u8::from(left_by_move[member]);
            if moves > 0 {
                let value = batch.series[member][channel * table.lengths[member] + link.j];
                demands.votes[link.i].push(Vote { value, weight: weight * f64::from(moves) });
            }
            demands.couplings[link.i] += if link.advanced_y { 0.0 } else { weight };
            left_by_move[member] = is_move;
        });
        Ok(())
    })?;
    let votes = |i: usize| parts.iter().flat_map(move |part| &part.votes[i]).copied();
    let coupling = |i: usize| parts.iter().map(|part| part.couplings[i]).sum();
    let better = fused_median(&centre[channel * length..][..length], votes, coupling)?;
    Ok((parts.iter().map(|part| part.cost).sum(), better))
}

/// A diagonal step is a *move*, and costs `|x[i] − y[j]|`. A step in one series alone *splits* or
/// *merges*. It costs `cost`, plus the distance of the new sample from the interval between the
/// sample before it and that of the other series.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MoveSplitMerge {
    pub cost: f64,
}

/// The distance of 0 from the interval between `a` and `b`.
#[inline(always)]
fn gap<S: Simd>(a: S::f64s, b: S::f64s) -> S::f64s {
    a.max(b.min(0.0)).min(b.max(0.0)).abs()
}

impl Recurrence for MoveSplitMerge {
    type Trace = u8;
    const ROWS: usize = 4;
    const CELL_NANOSECONDS: f64 = 0.25;
    const CHANNELS_APART: bool = true;

    #[inline(always)]
    fn trace_len(_: usize) -> usize {
        CHOICE_LEN
    }

    #[inline(always)]
    fn cell<S: Simd>(
        &self,
        _: S,
        local: Local<S>,
        from: Predecessors<S>,
        trace: Option<&mut [u8]>,
    ) -> Cell<S> {
        let up = from.up.cost + (gap::<S>(local.difference, local.x_change) + self.cost);
        let left = from.left.cost + (gap::<S>(-local.difference, local.y_change) + self.cost);
        let diagonal = from.diagonal.cost + local.difference.abs();
        Cell { cost: choose::<S>(up, left, diagonal, trace), ..from.left }
    }
}

impl Bounded for MoveSplitMerge {
    /// A sample is reached by a move, or else by a split.
    #[inline(always)]
    fn least_cost<S: Simd>(&self, gap: S::f64s) -> S::f64s {
        gap.min(self.cost)
    }

    fn cost_of(distance: f64) -> f64 {
        distance
    }

    fn distance_of(cost: f64) -> f64 {
        cost
    }
}
