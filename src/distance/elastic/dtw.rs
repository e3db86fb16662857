//! Dynamic time warping, and its barycentre step (DBA: Petitjean, Ketterlin and Gançarski, 2011).

use fearless_simd::prelude::*;

use super::descent::{Members, descend};
use super::pairs;
use super::path::{CHOICE_LEN, choose};
use super::recurrence::{Cell, Local, Predecessors, Recurrence};
use super::search::{self, Bounded};
use super::table::Elastic;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::magnitude::check_scale;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Tile, TileShape};
use crate::distance::traits::{Averaging, Distance, Shortlists};

/// The root of the least sum of squared differences along a path, which all channels share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dtw {
    /// The Sakoe-Chiba band, in samples. It widens by the difference in length.
    pub radius: Option<usize>,
    pub scaling: Scaling,
}

impl Dtw {
    fn elastic(&self) -> Elastic<'_, Warping> {
        Elastic { recurrence: Warping, radius: self.radius, scaling: &self.scaling }
    }
}

impl Distance for Dtw {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        pairs::fill(self.elastic(), tile, cells)?;
        cells.iter_mut().for_each(|cell| *cell = cell.sqrt());
        Ok(())
    }

    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        self.elastic().nanoseconds(x_length, y_length, channels)
    }

    fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        check_scale(&self.scaling, series, others)
    }

    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(search::TILE_SIDE)
    }

    fn search(&self, tile: &Tile, lists: &mut dyn Shortlists) -> Result<()> {
        search::search(self, self.elastic(), tile, lists)
    }

    fn path(&self, x: &Series, y: &Series) -> Result<Vec<[usize; 2]>> {
        pairs::path(self.elastic(), x, y)
    }

    fn averaging(&self) -> Option<&dyn Averaging> {
        Some(self)
    }
}

impl Averaging for Dtw {
    fn cost(&self, distance: f64) -> f64 {
        distance * distance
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
        members.by_channel(start, |start| descend(start, tolerance, |centre| dba(&members, centre)))
    }
}

/// The cost of `centre`, and a better one: each sample is the mean of those that it is aligned with.
fn dba(members: &Members<Warping>, centre: &[f64]) -> Result<(f64, Vec<f64>)> {
    let length = centre.len() / members.channels();
    // Sums of differences from the centre, so that a large offset costs no digits.
    let empty = || (0.0, vec![0.0; centre.len()], vec![0.0; length]);
    let parts = members.fold(length, empty, |(cost, sums, totals), table, batch| {
        *cost += batch.weighted_sum(&table.trace(centre, 0)?);
        table.walk(length, |member, link| {
            let (y, weight) = (batch.series[member], batch.shares[member]);
            totals[link.i] += weight;
            let (mut i, mut j) = (link.i, link.j);
            while i < centre.len() {
                sums[i] += weight * (y[j] - centre[i]);
                (i, j) = (i + length, j + table.lengths[member]);
            }
        });
        Ok(())
    })?;
    let mean = |(i, sample): (usize, &f64)| {
        let total: f64 = parts.iter().map(|part| part.2[i % length]).sum();
        sample + parts.iter().map(|part| part.1[i]).sum::<f64>() / total
    };
    Ok((parts.iter().map(|part| part.0).sum(), centre.iter().enumerate().map(mean).collect()))
}

/// `D[i,j] = ‖x[i] − y[j]‖² + min(D[i−1,j], D[i,j−1], D[i−1,j−1])`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Warping;

impl Recurrence for Warping {
    type Trace = u8;
    const ROWS: usize = 8;
    const CELL_NANOSECONDS: f64 = 0.05;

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
        let least = choose::<S>(from.up.cost, from.left.cost, from.diagonal.cost, trace);
        let cost = match local.other_squares {
            None => local.difference.mul_add(local.difference, least),
            Some(_) => local.squares() + least,
        };
        Cell { cost, ..from.left }
    }
}

impl Bounded for Warping {
    #[inline(always)]
    fn least_cost<S: Simd>(&self, gap: S::f64s) -> S::f64s {
        gap * gap
    }

    fn cost_of(distance: f64) -> f64 {
        distance * distance
    }

    fn distance_of(cost: f64) -> f64 {
        cost.sqrt()
    }
}
