//! Warping paths, barycentres, and the short cut for one short pair.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Vector, indices};
use super::call::Control;
use super::input::{Input, optional, series_of, slice_of};
use super::metric::cost_of_pairs;
use crate::{Metric, Series};

/// The distance of two short, plain `float64` vectors, for which reading them as any other input
/// would take longer than comparing them. `None` for anything else, and in place of any error.
#[pyfunction]
pub fn quick_distance(x: &Bound<PyAny>, y: &Bound<PyAny>, metric: Metric) -> Option<f64> {
    /// So short a call need not release the GIL or listen for Ctrl-C.
    const LONGEST: usize = 256;
    let [x, y] = [x, y].map(|any| any.cast_exact::<PyArray1<f64>>().ok());
    let [x, y] = [x?, y?].map(|array| (array.len() <= LONGEST).then(|| array.to_vec().ok())?);
    let [x, y] = [x?, y?].map(|samples| {
        let length = samples.len();
        Series::new(samples, length, 1).ok()
    });
    crate::distance(&x?, &y?, &metric).ok()
}

/// The two indices of each step, end to end.
#[pyfunction]
pub fn dtw_path<'py>(
    py: Python<'py>,
    x: Input,
    y: Input,
    metric: Metric,
) -> PyResult<Vector<'py, i64>> {
    let (first, second) = (x.named("x")?, y.named("y")?);
    let (x, y, inputs) = (&first.series, &second.series, [Some(&first), Some(&second)]);
    let work = || crate::dtw_path(x, y, &metric);
    let path = Control::ONE_THREAD.run(py, cost_of_pairs(&metric, x, y), &inputs, work)?;
    Ok(indices(py, path.into_flattened()))
}

#[pyfunction]
pub fn barycenter<'py>(
    py: Python<'py>,
    x: Input,
    metric: Metric,
    init: Option<Input>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Vector<'py, f64>> {
    /// About how often each series is compared with the barycentre.
    const PASSES: f64 = 100.0;
    let (input, start, weights) =
        (x.named("X")?, optional(&init, "init")?, slice_of(&sample_weight)?);
    let (x, init) = (&input.series, series_of(&start).map(|init| init.clone().normalized()));
    let pass = match &init {
        Some(init) => cost_of_pairs(&metric, x, init),
        None => cost_of_pairs(&metric, x, x) / x.count() as f64,
    };
    let passes = if metric.averaging().is_some_and(|how| how.is_mean()) { 1.0 } else { PASSES };
    let work = || crate::barycenter(x, &metric, init.as_ref(), weights);
    Ok(control.run(py, passes * pass, &[Some(&input), start.as_ref()], work)?.into_pyarray(py))
}
