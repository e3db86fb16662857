//! The distances of all pairs.

use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::memory;
use crate::core::series::Series;
use crate::distance::sbd::SbdOptions;
use crate::distance::tiles::Pairs;
use crate::distance::traits::Metric;

/// The distance from each series of `x` to each of `y`, or to each of `x`.
pub fn distance_matrix(x: &Series, y: Option<&Series>, metric: &Metric) -> Result<Matrix> {
    let remedy = "Use neighbors, or compare a part of the series at a time.";
    matrix_or_remedy(x, y, metric, remedy)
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
    let pairs = checked_pairs(x, y, metric)?;
    let mut matrix = Matrix::zeros(x.count(), pairs.columns().count(), remedy)?;
    let rows = matrix.values.chunks_mut(matrix.columns);
    pairs.fill(rows, metric.tile_side(), 0.0, |tile, cells| metric.fill(tile, cells))?;
    Ok(matrix)
}

/// The distances above the diagonal, row after row: SciPy's condensed matrix.
pub fn condensed_matrix(series: &Series, metric: &Metric) -> Result<Vec<f64>> {
    let (pairs, n) = (checked_pairs(series, None, metric)?, series.count());
    // Whoever builds a tree from it needs a second one to work in.
    let remedy = "Cluster a sample, or use a method whose memory is linear, such as consensus.";
    memory::check_memory(n, n, size_of::<f64>(), remedy)?;
    let mut values = memory::zeros(n * (n - 1) / 2)?;
    let mut rest = values.as_mut_slice();
    let rows = (0..n).rev().map(|len| rest.split_off_mut(..len).expect("the rows add up"));
    pairs.fill(rows, metric.tile_side(), 0.0, |tile, cells| metric.fill(tile, cells))?;
    Ok(values)
}

pub(super) fn checked_pairs<'a>(
    x: &'a Series,
    y: Option<&'a Series>,
    metric: &Metric,
) -> Result<Pairs<'a>> {
    metric.check(x, x)?;
    y.map_or(Ok(()), |y| metric.check(y, x))?;
    Pairs::new(x, y)
}
