//! What can be asked of any metric.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;

use super::arrays::{Table, Vector, empty, indices, positions, table};
use super::call::{Control, cost};
use super::input::{Input, explain, optional, series_of, slice_of};
use super::metric::cost_of_pairs;
use crate::core::memory::{check, check_memory};
use crate::core::weights::Weights;
use crate::distance::tiles::triangle;
use crate::search::matrix::{PART_AT_A_TIME, check_sets, fill_rows};
use crate::{Metric, Reference, Scaling, Series};

/// Errors call the arguments `x` and `y` if they `are_single`, and otherwise `X` and `Y`.
#[pyfunction]
pub fn distance_matrix<'py>(
    py: Python<'py>,
    x: Input,
    y: Option<Input>,
    metric: Metric,
    are_single: bool,
    control: Control,
) -> PyResult<Table<'py, f64>> {
    let names = if are_single { ("x", "y") } else { ("X", "Y") };
    let (rows, columns) = (x.named(names.0)?, optional(&y, names.1)?);
    let (x, y) = (&rows.series, series_of(&columns));
    let (cost, inputs) =
        (cost_of_pairs(&metric, x, y.unwrap_or(x)), [Some(&rows), columns.as_ref()]);
    let shape = [x.count(), y.unwrap_or(x).count()];
    check_sets(x, y, &metric).map_err(|error| explain(error, &inputs))?;
    check_memory(shape[0], shape[1], size_of::<f64>(), PART_AT_A_TIME)?;
    let matrix = empty(py, &shape)?;
    let mut writable = matrix.readwrite();
    let rows = writable.as_slice_mut()?.chunks_mut(shape[1]);
    let mut rooms = [room_to_scale(py, Some(x), &metric)?, room_to_scale(py, y, &metric)?];
    let [x_room, y_room] = rooms.each_mut().map(|room| room.as_mut()?.as_slice_mut().ok());
    control.run(py, cost, &inputs, || {
        let scaled = |series: &Series, room| {
            metric.scaling().select_into(series, &(0..series.count()).collect::<Vec<_>>(), room)
        };
        let scaled_x = x_room.map(|room| scaled(x, room)).transpose()?;
        let scaled_y = y.zip(y_room).map(|(y, room)| scaled(y, room)).transpose()?;
        fill_rows(scaled_x.as_ref().unwrap_or(x), scaled_y.as_ref().or(y), &metric, rows)
    })?;
    Ok(matrix)
}

/// NumPy's huge pages for the scaled copy of a large set, if the metric makes one. In ordinary
/// pages, the copy of a few long series takes longer than all their distances.
fn room_to_scale<'py>(
    py: Python<'py>,
    series: Option<&Series>,
    metric: &Metric,
) -> PyResult<Option<PyReadwriteArray1<'py, f64>>> {
    /// The 4 MB from which NumPy asks for them.
    const LARGE: usize = 1 << 19;
    let is_copied = |series: &&Series| metric.has_cheap_pairs() && metric.scaling().changes(series);
    let Some(series) = series.filter(|series| series.size() >= LARGE).filter(is_copied) else {
        return Ok(None);
    };
    let steps: usize = (0..series.count()).map(|at| metric.scaling().length_of(series, at)).sum();
    check(steps * series.channels() * size_of::<f64>())?;
    Ok(Some(empty(py, &[steps * series.channels()])?.readwrite()))
}

/// The distances above the diagonal, row after row, as SciPy takes them.
#[pyfunction]
pub fn condensed_matrix<'py>(
    py: Python<'py>,
    x: Input,
    metric: Metric,
    control: Control,
) -> PyResult<Vector<'py, f64>> {
    let input = x.named("X")?;
    let (x, inputs) = (&input.series, [Some(&input)]);
    let n = x.count();
    check_sets(x, None, &metric).map_err(|error| explain(error, &inputs))?;
    // SciPy makes a copy of it to work in, so two halves of the square matrix have to fit.
    let remedy = "Cluster a sample, or use a method whose memory is linear, such as consensus.";
    check_memory(n, n, size_of::<f64>(), remedy)?;
    let condensed = empty(py, &[n * (n - 1) / 2])?;
    let mut writable = condensed.readwrite();
    let rows = triangle(writable.as_slice_mut()?, n);
    control.run(py, cost_of_pairs(&metric, x, x), &inputs, || fill_rows(x, None, &metric, rows))?;
    Ok(condensed)
}

#[pyfunction]
pub fn merge_medoids<'py>(
    py: Python<'py>,
    condensed: PyReadonlyArray1<f64>,
    merges: PyReadonlyArray2<i64>,
    control: Control,
) -> PyResult<Vector<'py, i64>> {
    let (condensed, merges) = (condensed.as_slice()?, merges.as_slice()?.as_chunks::<2>().0);
    let merges: Vec<_> = merges.iter().map(|pair| pair.map(|node| node as usize)).collect();
    let work = || crate::merge_medoids(condensed, &merges);
    Ok(indices(py, control.run(py, 4.0 * condensed.len() as f64, &[], work)?))
}

#[pyfunction]
pub fn neighbors<'py>(
    py: Python<'py>,
    x: Input,
    n_neighbors: usize,
    queries: Option<Input>,
    metric: Metric,
    control: Control,
) -> PyResult<(Table<'py, f64>, Vector<'py, i64>)> {
    let (among, asked) = (x.named("X")?, optional(&queries, "queries")?);
    let (x, queries) = (&among.series, series_of(&asked));
    let (cost, inputs) =
        (cost_of_pairs(&metric, x, queries.unwrap_or(x)), [Some(&among), asked.as_ref()]);
    let found =
        control.run(py, cost, &inputs, || crate::neighbors(x, n_neighbors, queries, &metric))?;
    Ok((table(py, found.distances)?, indices(py, found.indices)))
}

/// `reference` is the positions and the weights of the series that means are taken over.
#[pyfunction]
pub fn silhouettes<'py>(
    py: Python<'py>,
    x: Input,
    labellings: Vec<PyReadonlyArray1<i64>>,
    queries: PyReadonlyArray1<i64>,
    reference: (PyReadonlyArray1<i64>, PyReadonlyArray1<f64>),
    metric: Metric,
    control: Control,
) -> PyResult<Vec<Vector<'py, f64>>> {
    let (input, queries) = (x.named("X")?, positions(&queries)?);
    let labellings =
        labellings.iter().map(|labels| labels.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let reference =
        Reference { indices: &positions(&reference.0)?, weights: reference.1.as_slice()? };
    let x = &input.series;
    let share = (queries.len() * reference.indices.len()) as f64 / (x.count() as f64).powi(2);
    let work = || crate::silhouettes(x, &labellings, &queries, &reference, &metric);
    let found = control.run(py, share * cost_of_pairs(&metric, x, x), &[Some(&input)], work)?;
    Ok(found.into_iter().map(|values| values.into_pyarray(py)).collect())
}

#[pyfunction]
pub fn check_distances(
    py: Python,
    x: Input,
    is_queries: bool,
    symmetric: bool,
    control: Control,
) -> PyResult<()> {
    let matrix = x.named(if is_queries { "queries" } else { "X" })?.series;
    control.run(py, cost::reading(&matrix), &[], || crate::check_distances(&matrix, symmetric))
}

/// Whether each series has a shape by the metric. It also checks that they can be compared.
#[pyfunction]
pub fn have_shape<'py>(
    py: Python<'py>,
    x: Input,
    metric: Metric,
    control: Control,
) -> PyResult<Vector<'py, bool>> {
    let input = x.named("X")?;
    let x = &input.series;
    let weights = control.run(py, cost::reading(x), &[Some(&input)], || {
        metric.check(x, x)?;
        metric.scaling().shaped_weights(x, Weights::new(None, x.count())?)
    })?;
    Ok(weights.iter().map(|&weight| weight > 0.0).collect::<Vec<_>>().into_pyarray(py))
}

/// The samples of the series as the metric compares them, end to end.
#[pyfunction]
pub fn scale<'py>(
    py: Python<'py>,
    x: Input,
    scaling: Scaling,
    control: Control,
) -> PyResult<Vector<'py, f64>> {
    let input = x.named("X")?;
    let x = &input.series;
    let scaled = control.run(py, cost::reading(x), &[Some(&input)], || {
        scaling.check(x)?;
        scaling.select(x, &(0..x.count()).collect::<Vec<_>>())?.into_samples()
    })?;
    Ok(scaled.into_pyarray(py))
}

#[pyfunction]
pub fn channel_scales(
    py: Python,
    x: Input,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Vec<(f64, f64)>> {
    let (input, weights) = (x.named("X")?, slice_of(&sample_weight)?);
    let x = &input.series;
    control.run(py, cost::reading(x), &[Some(&input)], || crate::channel_scales(x, weights))
}

/// Checks the number and the values of some weights.
#[pyfunction]
pub fn check_weights(weights: PyReadonlyArray1<f64>, n_series: usize) -> PyResult<()> {
    Ok(Weights::new(Some(weights.as_slice()?), n_series).map(drop)?)
}

#[pyfunction]
pub fn priority_sample<'py>(
    py: Python<'py>,
    weights: PyReadonlyArray1<f64>,
    size: usize,
) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>)> {
    let (sample, weights) = crate::core::random::priority_sample(weights.as_slice()?, size);
    Ok((indices(py, sample), weights.into_pyarray(py)))
}
