//! The distances of all pairs.

use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::series::Series;
use crate::distance::sbd::SbdOptions;
use crate::distance::tiles::Pairs;
use crate::distance::traits::Metric;

pub(crate) const PART_AT_A_TIME: &str = "Use neighbors, or compare a part of the series at a time.";

/// The distance from each series of `x` to each of `y`, or to each of `x`.
pub fn distance_matrix(x: &Series, y: Option<&Series>, metric: &Metric) -> Result<Matrix> {
    matrix_or_remedy(x, y, metric, PART_AT_A_TIME)
}

/// [`distance_matrix`] by the shape-based distance.
pub fn sbd_distance_matrix(x: &Series, y: Option<&Series>, options: SbdOptions) -> Result<Matrix> {
    distance_matrix(x, y, &options.into())
}

/// Fails with `remedy` if the matrix does not fit in memory.
pub(crate) fn matrix_or_remedy(
    x: &Series,
    y: Option<&Series>,
    metric: &Metric,
    remedy: &'static str,
) -> Result<Matrix> {
    check_sets(x, y, metric)?;
    let mut matrix = Matrix::zeros(x.count(), y.unwrap_or(x).count(), remedy)?;
    fill_rows(x, y, metric, matrix.values.chunks_mut(matrix.columns))?;
    Ok(matrix)
}

/// Writes the distances into the rows of a matrix, or of its [`triangle`](crate::distance::tiles::triangle).
pub(crate) fn fill_rows<'a>(
    x: &Series,
    y: Option<&Series>,
    metric: &Metric,
    rows: impl Iterator<Item = &'a mut [f64]>,
) -> Result<()> {
    with_pairs(x, y, metric, |pairs| {
        pairs.fill(rows, metric.tile_shape(), 0.0, |tile, cells| metric.fill(tile, cells))
    })
}

pub(crate) fn check_sets(x: &Series, y: Option<&Series>, metric: &Metric) -> Result<()> {
    metric.check(x, x)?;
    y.map_or(Ok(()), |y| metric.check(y, x))
}

/// Lends the pairs of sets that have been checked, prepared as the metric likes them.
pub(super) fn with_pairs(
    x: &Series,
    y: Option<&Series>,
    metric: &Metric,
    visit: impl FnOnce(Pairs) -> Result<()>,
) -> Result<()> {
    let (x, y) = (metric.scaled_once(x)?, y.map(|y| metric.scaled_once(y)).transpose()?);
    visit(Pairs::new(&x, y.as_deref())?)
}
