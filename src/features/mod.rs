//! The views in which the graph methods look for neighbours.
//!
//! A view turns each series into another one, or into a vector of features, and has a distance
//! for those. What it makes of a series never depends on which others come with it.

mod channels;
pub(crate) mod forms;
mod patterns;
mod quantiles;
pub(crate) mod vectors;

use crate::core::error::Result;
use crate::core::series::Series;
use crate::distance::traits::Metric;

/// One way to look at series.
pub(crate) trait View: Send + Sync {
    /// Describes series that are normalised already.
    fn describe(&self, series: &Series) -> Result<Description>;

    /// Compares descriptions.
    fn metric(&self) -> Metric;

    /// A distance as one that adds up like a squared Euclidean distance.
    fn squared(&self, distance: f64) -> f64;
}

/// Some series as a view sees them.
pub(crate) struct Description {
    /// The series that it sees anything in, in rising order.
    pub present: Vec<usize>,
    /// One for each of those, unless there are none.
    pub series: Option<Series<'static>>,
}
