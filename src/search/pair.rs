//! What can be asked of a single pair.

use super::matrix::check_sets;
use crate::core::error::Result;
use crate::core::series::Series;
use crate::distance::tiles::Tile;
use crate::distance::traits::Metric;

/// The indices into `x` and `y` of each step of their best alignment, by DTW or MSM.
pub fn dtw_path(x: &Series, y: &Series, metric: &Metric) -> Result<Vec<[usize; 2]>> {
    x.require_one()?;
    y.require_one()?;
    check_sets(x, Some(y), metric)?;
    metric.path(x, y)
}

/// The distance between two single series.
pub fn distance(x: &Series, y: &Series, metric: &Metric) -> Result<f64> {
    x.require_one()?;
    y.require_one()?;
    metric.check(y, x)?;
    let mut cell = [0.0];
    metric.fill(&Tile { x, rows: &[0], y, columns: &[0], diagonal: false }, &mut cell)?;
    Ok(cell[0])
}
