//! The soft-DTW divergence `D(x,y) − (D(x,x) + D(y,y)) / 2` (Blondel, Mensch and Vert, 2021), and
//! its barycentre.

use super::descent::{MAX_STEPS, Members};
use super::gradient::Pull;
use super::lbfgs::{Evaluation, minimize};
use super::pairs::{Scaled, fill_scaled};
use super::soft_minimum::SoftMinimum;
use super::table::{Elastic, Table};
use crate::core::error::{Result, require};
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::magnitude::check_scale;
use crate::distance::scaling::Scaling;
use crate::distance::tiles::{Tile, TileShape};
use crate::distance::traits::{Averaging, Distance};

/// The soft-DTW divergence, or 0 where rounding or the series make that negative.
#[derive(Debug, Clone, PartialEq)]
pub struct SoftDtw {
    /// How much the paths other than the best one count. Near 0, the value is DTW's square.
    pub gamma: f64,
    pub scaling: Scaling,
}

impl SoftDtw {
    fn elastic(&self) -> Elastic<'_, SoftMinimum> {
        Elastic { recurrence: SoftMinimum::new(self.gamma), radius: None, scaling: &self.scaling }
    }
}

fn divergence(of_pair: f64, of_x: f64, of_y: f64) -> f64 {
    (of_pair - (of_x + of_y) / 2.0).max(0.0)
}

/// `D(x,x)` of each series.
fn own_costs(table: &mut Table<SoftMinimum>, xs: &[&[f64]]) -> Result<Vec<f64>> {
    xs.iter().map(|x| table.load(&[x]).and_then(|()| Ok(table.costs(x, None)?[0]))).collect()
}

impl Distance for SoftDtw {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let x = Scaled::read(&self.scaling, tile.x, tile.rows)?;
        let y = Scaled::read(&self.scaling, tile.y, tile.columns)?;
        let (xs, ys, mut table) = (x.rows(), y.rows(), self.elastic().table(tile.x.channels()));
        fill_scaled(self.elastic(), tile, &xs, &ys, cells)?;
        let of_rows = own_costs(&mut table, &xs)?;
        let of_columns = if tile.diagonal { of_rows.clone() } else { own_costs(&mut table, &ys)? };
        for (row, cells) in cells.chunks_mut(ys.len()).enumerate() {
            for column in tile.first_column(row)..ys.len() {
                cells[column] = divergence(cells[column], of_rows[row], of_columns[column]);
            }
        }
        Ok(())
    }

    fn pair_cost(&self, x_length: usize, y_length: usize, channels: usize) -> f64 {
        // A further channel costs a twentieth of the first.
        self.elastic().nanoseconds(x_length, y_length, 1 + channels / 20)
    }

    fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        require!(
            (1e-50..=1e50).contains(&self.gamma),
            "gamma",
            "must be from 1e-50 to 1e50, got {:?}. For a gamma of 0, use DTW.",
            self.gamma
        );
        check_scale(&self.scaling, series, others)
    }

    fn tile_shape(&self) -> TileShape {
        TileShape::up_to(128)
    }

    fn averaging(&self) -> Option<&dyn Averaging> {
        Some(self)
    }
}

impl Averaging for SoftDtw {
    fn cost(&self, distance: f64) -> f64 {
        distance
    }

    fn check_room(&self, length: usize, series: &Series) -> Result<()> {
        self.elastic().table(series.channels()).check_room(length, series.longest().max(length))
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
        let length = start.len() / members.channels();
        let of_members = members.fold(length, Vec::new, |found, table, batch| {
            own_costs(table, batch.series).map(|costs| found.extend(costs))
        })?;
        let of_members = of_members.concat();
        members.by_channel(start, |start| {
            minimize(start, MAX_STEPS, tolerance, |centre| evaluate(&members, &of_members, centre))
        })
    }
}

/// Weighted sums over the members whose divergence is positive. The others count as 0.
struct Sums {
    divergence: f64,
    share: f64,
    pull: Pull,
}

/// The mean divergence of the members from `centre`, given the `D(y,y)` of each.
fn evaluate(
    members: &Members<SoftMinimum>,
    of_members: &[f64],
    centre: &[f64],
) -> Result<Evaluation> {
    let length = centre.len() / members.channels();
    let no_pull = || Pull { half_gradient: vec![0.0; centre.len()], occupancy: vec![0.0; length] };
    let mut own_pull = no_pull();
    let of_centre = members.with_table(|table| {
        table.load(&[centre])?;
        let cost = table.trace(centre, 0)?[0];
        table.pull(centre, &[1.0], &mut own_pull).map(|()| cost)
    })?;
    let empty = || Sums { divergence: 0.0, share: 0.0, pull: no_pull() };
    let parts = members.fold(length, empty, |sums, table, batch| {
        let (costs, mut shares) = (table.trace(centre, 0)?, batch.shares.to_vec());
        for ((share, cost), &own) in shares.iter_mut().zip(costs).zip(&of_members[batch.first..]) {
            let divergence = divergence(cost, of_centre, own);
            *share = if divergence > 0.0 { *share } else { 0.0 };
            sums.divergence += *share * divergence;
            sums.share += *share;
        }
        table.pull(centre, &shares, &mut sums.pull)
    })?;
    let total = |term: &dyn Fn(&Sums) -> f64| parts.iter().map(term).sum::<f64>();
    let share = total(&|part| part.share);
    // `D(z,z) / 2` is symmetric, so its gradient is that of `D` in one argument.
    let slope =
        |i: usize| total(&|part| part.pull.half_gradient[i]) - share * own_pull.half_gradient[i];
    // With this curvature, the first step is like DBA's, with every path counted by its weight.
    let curvature = |i: usize| total(&|part| part.pull.occupancy[i % length]);
    Ok(Evaluation {
        value: total(&|part| part.divergence),
        gradient: (0..centre.len()).map(|i| 2.0 * slope(i)).collect(),
        curvature: (0..centre.len()).map(|i| 2.0 * curvature(i)).collect(),
    })
}
