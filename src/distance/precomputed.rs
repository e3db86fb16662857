//! Distances that the user has computed. Each "series" is a row of the matrix: the distances from
//! one item to all the training items.

use super::scaling::Scaling;
use super::tiles::{Pairs, Tile, TileShape};
use super::traits::Distance;
use crate::core::error::{Result, require};
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::simd::vectorized;

/// Entries that should be equal may differ by this share, which allows for `float32`.
const ROUNDING: f64 = 1e-6;

/// Looks distances up in the rows of a matrix.
#[derive(Debug, Clone, Copy)]
pub struct Precomputed;

impl Distance for Precomputed {
    fn fill(&self, tile: &Tile, cells: &mut [f64]) -> Result<()> {
        let origins: Vec<usize> = tile.rows.iter().map(|&row| tile.x.origin(row)).collect();
        for (column, &index) in tile.columns.iter().enumerate() {
            let cells = cells[column..].iter_mut().step_by(tile.columns.len());
            for (cell, &origin) in cells.zip(&origins) {
                *cell = tile.y.sample(index, origin).max(0.0);
            }
        }
        Ok(())
    }

    fn pair_cost(&self, _: usize, _: usize, _: usize) -> f64 {
        2.0
    }

    fn scaling(&self) -> &Scaling {
        &Scaling::NONE
    }

    fn check(&self, series: &Series, others: &Series) -> Result<()> {
        let needed = (0..others.count()).map(|index| others.origin(index) + 1).max().unwrap_or(0);
        require!(
            (0..series.count()).all(|index| series.length(index) >= needed),
            series.name(),
            "must have a distance to each of {needed} series in every row."
        );
        series.require_channels(1)
    }

    fn given_matrix<'a>(&self, series: &'a Series) -> Option<&'a [f64]> {
        series.as_f64().filter(|values| values.len() == series.count() * series.count())
    }
}

/// Checks that a matrix holds distances: finite, not negative and, if it compares a set with
/// itself, `symmetric` with a zero diagonal. All but the first need hold only to rounding.
pub fn check_distances(matrix: &Series, symmetric: bool) -> Result<()> {
    let name = matrix.name();
    // An entry that should be 0 has no size of its own to measure its rounding by.
    let mut first_row: Vec<f64> = matrix.get(0).iter().copied().filter(|x| x.is_normal()).collect();
    first_row.sort_unstable_by(f64::total_cmp);
    let slack = first_row.get(first_row.len() / 2).map_or(0.0, |median| ROUNDING * median.abs());
    let is_distance = |entry: f64| (entry >= -slack) & (entry <= f64::MAX);
    let check_entry = |i: usize, j: usize| {
        let entry = matrix.sample(i, j);
        require!(
            is_distance(entry),
            name,
            "distances must be finite and non-negative, but {name}[{i}, {j}] is {entry:?}."
        );
        Ok(entry)
    };
    if !symmetric {
        runtime::map(matrix.blocks(), |mut block| {
            block.try_for_each(|i| {
                (0..matrix.length(i)).try_for_each(|j| check_entry(i, j).map(drop))
            })
        })?;
        return Ok(());
    }

    matrix.require_length(matrix.count(), "a square matrix")?;
    let agree = |a: f64, b: f64| (a - b).abs() <= slack + ROUNDING * a.abs();
    let check_pair = |i: usize, j: usize| {
        let (entry, mirrored) = (check_entry(i, j)?, check_entry(j, i)?);
        require!(
            agree(entry, mirrored),
            name,
            "a distance matrix must be symmetric, but {name}[{i}, {j}] is {entry:?} and \
             {name}[{j}, {i}] is {mirrored:?}. Pass ({name} + {name}.T) / 2 or, if only one \
             triangle is filled, {name} + {name}.T."
        );
        Ok(())
    };
    for i in 0..matrix.count() {
        let entry = check_entry(i, i)?;
        require!(
            entry <= slack,
            name,
            "a distance matrix must have a zero diagonal, but {name}[{i}, {i}] is {entry:?}. If it \
             holds similarities, turn them into distances, as 1 - {name} does."
        );
    }
    runtime::unwatched(|| {
        Pairs::new(matrix, None)?.for_each_tile(
            TileShape { least_side: 128, side: 128, samples: usize::MAX },
            |tile| {
                // The rows have one length, so a tile's columns are consecutive.
                let (n, first, width) = (matrix.count(), tile.columns[0], tile.columns.len());
                let (mut entries, mut mirrored) = (vec![0.0; width], vec![0.0; width]);
                for &i in tile.rows {
                    matrix.gather(i * n + first, 1, &mut entries);
                    matrix.gather(first * n + i, n, &mut mirrored);
                    let is_sound = |sound: bool, (&entry, &mirrored): (&f64, &f64)| {
                        sound & is_distance(entry) & is_distance(mirrored) & agree(entry, mirrored)
                    };
                    if !vectorized!(_ => entries.iter().zip(&mirrored).fold(true, is_sound)) {
                        tile.columns.iter().try_for_each(|&j| check_pair(i, j))?;
                    }
                }
                Ok(())
            },
        )
    })
}
