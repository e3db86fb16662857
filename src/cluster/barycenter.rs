//! The barycentre of a set of series, for any distance that has one.
//!
//! Under warping the cost has many local minima. So the search runs twice, from the plain mean and
//! from the medoid, and the better end is kept.

use crate::core::error::{Error, Result};
use crate::core::matrix::Matrix;
use crate::core::random::{SAMPLE_SEED, random_subset};
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::ties::Ties;
use crate::core::weights::Weights;
use crate::distance::euclidean::Euclidean;
use crate::distance::scaling::Scaling;
use crate::distance::traits::{Averaging, Metric};
use crate::search::matrix::distance_matrix;

/// The search ends at a step that lowers the cost by a smaller share than this.
const TOLERANCE: f64 = 1e-6;

/// The medoid is chosen among this many series, which then takes about as long as a search.
const MEDOID_SAMPLE: usize = 128;

/// The series of least weighted cost to `series`, in the metric's own units, time step by time step.
/// It is as long as `init`, where the search then starts, or else as the median series.
pub fn barycenter(
    series: &Series,
    metric: &Metric,
    init: Option<&Series>,
    sample_weight: Option<&[f64]>,
) -> Result<Vec<f64>> {
    let averaging = averaging_of(metric)?;
    metric.check(series, series)?;
    let weights = Weights::new(sample_weight, series.count())?;
    let members: Vec<_> = (0..series.count()).filter(|&index| weights.get(index) > 0.0).collect();
    let length =
        init.map_or_else(|| series.median_length(members.iter().copied()), Series::longest);
    averaging.check_room(length, series)?;
    let average = |start: &[f64]| averaging.average(series, &members, weights, start, TOLERANCE);
    if let Some(init) = init {
        init.require_one()?;
        metric.check(init, series)?;
        return average(&metric.scaling().select(init, &[0])?.get(0));
    }

    let stretching = Euclidean(Scaling { length: Some(length), ..metric.scaling().clone() });
    let zeros = vec![0.0; length * series.channels()];
    let mean = stretching.average(series, &members, weights, &zeros, TOLERANCE)?;
    if averaging.is_mean() {
        return Ok(mean);
    }
    let medoid = stretched(medoid(series, metric, &members, weights)?, series.channels(), length)?;
    runtime::begin("starts", 2);
    let ends = [mean, medoid].map(|start| average(&start).inspect(|_| runtime::advance(1)));
    let ends = ends.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let ends = Series::new(ends, length, series.channels())?.normalized();
    let matrix = distance_matrix(&ends, Some(series), metric)?;
    let best = least_costly(&matrix, averaging, |index| weights.get(index));
    Ok(ends.get(best).into_owned())
}

pub(super) fn averaging_of(metric: &Metric) -> Result<&dyn Averaging> {
    let problem = || "has no barycentre. Use k-medoids, which takes any metric.".to_owned();
    metric.averaging().ok_or_else(|| Error::Invalid { argument: "metric", problem: problem() })
}

/// One series, time step by time step, interpolated to `length`.
pub(super) fn stretched(samples: Vec<f64>, channels: usize, length: usize) -> Result<Vec<f64>> {
    let own = samples.len() / channels;
    if own == length {
        return Ok(samples);
    }
    let stretching = Scaling { length: Some(length), ..Scaling::NONE };
    Ok(stretching.select(&Series::new(samples, own, channels)?, &[0])?.get(0).into_owned())
}

/// The scaled member of least cost to the others, within a sample of them.
fn medoid(
    series: &Series,
    metric: &Metric,
    members: &[usize],
    weights: Weights,
) -> Result<Vec<f64>> {
    let drawn = random_subset(SAMPLE_SEED, members.len(), MEDOID_SAMPLE);
    let drawn: Vec<_> = drawn.into_iter().map(|at| members[at]).collect();
    let sample = metric.scaling().select(series, &drawn)?;
    let (matrix, averaging) = (distance_matrix(&sample, None, metric)?, averaging_of(metric)?);
    let best = least_costly(&matrix, averaging, |at| weights.get(drawn[at]));
    Ok(sample.get(best).into_owned())
}

/// The row of distances whose weighted cost is least.
fn least_costly(
    matrix: &Matrix,
    averaging: &dyn Averaging,
    weight: impl Fn(usize) -> f64,
) -> usize {
    let term = |(column, &distance)| weight(column) * averaging.cost(distance);
    Ties::Relative
        .nearest((0..matrix.rows()).map(|row| matrix.row(row).iter().enumerate().map(term).sum()))
}
