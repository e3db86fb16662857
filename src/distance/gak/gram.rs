//! The kernel of all pairs.

use super::group::Group;
use super::local::Kernel;
use super::recursion::{Cross, Prefixes, SelfKernels};
use crate::core::error::{Result, require};
use crate::core::matrix::Matrix;
use crate::core::series::Series;
use crate::core::{memory, runtime};
use crate::distance::tiles::{Pairs, Tile, TileShape, group_by_length};

/// The normalised kernel of two single series, in `[0, 1]`.
pub fn gak(x: &Series, y: &Series, sigma: f64) -> Result<f64> {
    x.require_one()?;
    y.require_one()?;
    Ok(gak_gram_predict(x, y, sigma)?.values[0])
}

/// The kernel between all pairs of `series`: symmetric, with a unit diagonal.
pub fn gak_gram_train(series: &Series, sigma: f64) -> Result<Matrix> {
    gram(series, None, sigma, PART_AT_A_TIME)
}

/// The kernel between each of `series` (rows) and each of `training` (columns).
pub fn gak_gram_predict(series: &Series, training: &Series, sigma: f64) -> Result<Matrix> {
    gram(series, Some(training), sigma, PART_AT_A_TIME)
}

const PART_AT_A_TIME: &str = "Compare a part of the series at a time, as X against Y.";

pub(crate) fn gram(
    x: &Series,
    y: Option<&Series>,
    sigma: f64,
    remedy: &'static str,
) -> Result<Matrix> {
    check_sigma(sigma)?;
    let pairs = Pairs::new(x, y)?;
    let mut matrix = Matrix::zeros(x.count(), pairs.columns().count(), remedy)?;
    let of_x = Normalizers::new(x, sigma)?;
    let of_y = y.map(|y| Normalizers::new(y, sigma)).transpose()?;
    fill(&mut matrix, pairs, &of_x, of_y.as_ref().unwrap_or(&of_x))?;
    Ok(matrix)
}

pub(crate) fn check_sigma(sigma: f64) -> Result<()> {
    require!(
        sigma.is_normal() && sigma > 0.0,
        "sigma",
        "must be positive (at least 1e-307) and finite, got {sigma:?}. sigma_gak(X) gives a good one."
    );
    Ok(())
}

/// The kernel of each series with itself, which every pair that it is in divides by.
pub(crate) struct Normalizers {
    sigma: f64,
    prefixes: Vec<Prefixes>,
}

impl Normalizers {
    pub fn new(series: &Series, sigma: f64) -> Result<Self> {
        memory::check(series.size() / series.channels() * size_of::<f64>())?;
        let capacity = |length: usize| ((1 << 12) / length).clamp(1, 8) * 8;
        let groups = group_by_length(series, 0..series.count(), capacity);
        let found = runtime::map(&groups, |indices| {
            let group = Group::read(series, indices)?;
            Kernel::for_groups(&group, &group, sigma).run(SelfKernels(&group))
        })?;
        let mut prefixes = vec![Prefixes::default(); series.count()];
        for (&index, found) in groups.iter().flatten().zip(found.into_iter().flatten()) {
            prefixes[index] = found;
        }
        Ok(Self { sigma, prefixes })
    }

    fn of(&self, indices: &[usize]) -> Vec<&Prefixes> {
        indices.iter().map(|&index| &self.prefixes[index]).collect()
    }
}

/// Writes the kernel of all pairs into `matrix`.
pub(crate) fn fill(
    matrix: &mut Matrix,
    pairs: Pairs,
    of_x: &Normalizers,
    of_y: &Normalizers,
) -> Result<()> {
    let rows = matrix.values.chunks_mut(matrix.columns);
    pairs.fill(rows, TileShape::up_to(TILE_SIDE), 1.0, |tile, cells| {
        fill_tile(tile, of_x, of_y, cells)
    })
}

pub(super) fn fill_tile(
    tile: &Tile,
    of_x: &Normalizers,
    of_y: &Normalizers,
    cells: &mut [f64],
) -> Result<()> {
    let (x, y) = (Group::read(tile.x, tile.rows)?, Group::read(tile.y, tile.columns)?);
    let (x_prefixes, y_prefixes) = (&of_x.of(tile.rows), &of_y.of(tile.columns));
    let cross = Cross { x: &x, y: &y, x_prefixes, y_prefixes, diagonal: tile.diagonal, cells };
    Kernel::for_groups(&x, &y, of_x.sigma).run(cross)
}

/// A pair costs far more than reading its series, and a small tile has a narrow range of values.
pub(super) const TILE_SIDE: usize = 64;
