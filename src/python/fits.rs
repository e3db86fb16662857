//! The partitioning methods. Each takes its options as a mapping, and returns a dict of plain values.

use std::any::Any;
use std::sync::OnceLock;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{indices, positions, table};
use super::call::{Control, cost};
use super::input::{Input, optional, slice_of};
use super::metric::cost_of_pairs;
use crate::cluster::kernel_kmeans::PreparedKernelKmeans;
use crate::cluster::kmedoids::PreparedKMedoids;
use crate::{
    Assignment, KMeansConfig, KMedoidsConfig, KernelKmeansConfig, Metric, Outcome, Series,
};

/// Keeps what a method's first fit prepares, for later fits of the same series and options that
/// differ in `n_clusters` or `seed`.
#[pyclass(frozen, module = "shapeclust._core")]
pub struct Prepared(OnceLock<Box<dyn Any + Send + Sync>>);

#[pymethods]
impl Prepared {
    #[new]
    fn new() -> Self {
        Self(OnceLock::new())
    }
}

impl Prepared {
    pub fn or_prepare<T: Any + Send + Sync>(
        &self,
        prepare: impl FnOnce() -> crate::Result<T>,
    ) -> crate::Result<&T> {
        if self.0.get().is_none() {
            self.0.set(Box::new(prepare()?)).ok();
        }
        Ok(self.0.get().and_then(|kept| kept.downcast_ref()).expect("it serves one method"))
    }
}

pub type Fields<'py> = Bound<'py, PyDict>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KMeansParams {
    n_clusters: usize,
    seed: u64,
    n_init: usize,
    max_iter: usize,
    tol: f64,
}

#[pyfunction]
pub fn kmeans<'py>(
    x: Input,
    metric: Metric,
    params: Bound<'py, PyAny>,
    init: Option<Input>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Fields<'py>> {
    let (py, input, start) = (params.py(), x.named("X")?, optional(&init, "init")?);
    let KMeansParams { n_clusters, seed, n_init, max_iter, tol } = params.extract()?;
    let (init, sample_weight) =
        (start.as_ref().map(|init| init.series.clone().normalized()), slice_of(&sample_weight)?);
    let config = KMeansConfig { n_clusters, n_init, max_iter, tol, seed, init, sample_weight };
    let x = &input.series;
    let cost =
        10.0 * n_init as f64 * n_clusters as f64 * cost_of_pairs(&metric, x, x) / x.count() as f64;
    let result = control
        .run(py, cost, &[Some(&input), start.as_ref()], || crate::kmeans(x, &metric, &config))?;
    let (fields, centroids) =
        (assignment_fields(py, result.outcome, result.assignment)?, result.model.centres());
    fields.set_item("centroids", samples(centroids).into_pyarray(py))?;
    fields.set_item(
        "lengths",
        indices(py, (0..n_clusters).map(|at| centroids.length(at)).collect()),
    )?;
    Ok(fields)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KMedoidsParams {
    n_clusters: usize,
    seed: u64,
    n_init: usize,
    max_iter: usize,
    sample_size: Option<usize>,
}

#[pyfunction]
pub fn kmedoids<'py>(
    x: Input,
    prepared: &Prepared,
    metric: Metric,
    params: Bound<'py, PyAny>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Fields<'py>> {
    let (py, input, sample_weight) = (params.py(), x.named("X")?, slice_of(&sample_weight)?);
    let KMedoidsParams { n_clusters, seed, n_init, max_iter, sample_size } = params.extract()?;
    let config = KMedoidsConfig {
        n_init,
        max_iter,
        seed,
        sample_size,
        sample_weight,
        ..KMedoidsConfig::new(n_clusters)
    };
    let x = &input.series;
    // Only a refit has the old medoids to start from.
    let start: Option<Input> = params.call_method1("get", ("start",))?.extract()?;
    let start = optional(&start, "medoids")?;
    let centres = start.as_ref().map(|start| &start.series);
    let (n, is_given) = (x.count() as f64, metric.given_matrix(x).is_some());
    let matrix = if is_given { 0.0 } else { cost_of_pairs(&metric, x, x) };
    let cost = matrix + n_init as f64 * n * (1e2 + n);
    let result = control.run(py, cost, &[Some(&input), start.as_ref()], || {
        config.restarts(x.count())?;
        prepared.or_prepare(|| PreparedKMedoids::new(x, &metric, &config))?.fit(x, &config, centres)
    })?;
    let fields = assignment_fields(py, result.outcome, result.assignment)?;
    fields.set_item("medoid_indices", indices(py, result.medoid_indices))?;
    Ok(fields)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KernelKmeansParams {
    n_clusters: usize,
    seed: u64,
    n_init: usize,
    max_iter: usize,
    tol: f64,
    n_landmarks: Option<usize>,
}

#[pyfunction]
pub fn kernel_kmeans<'py>(
    x: Input,
    prepared: &Prepared,
    metric: Bound<'py, PyAny>,
    params: Bound<'py, PyAny>,
    init: Option<PyReadonlyArray1<i64>>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Fields<'py>> {
    let (py, input, init) = (params.py(), x.named("X")?, init.as_ref().map(positions).transpose()?);
    let KernelKmeansParams { n_clusters, seed, n_init, max_iter, tol, n_landmarks } =
        params.extract()?;
    let config = KernelKmeansConfig {
        n_clusters,
        sigma: metric.getattr("sigma")?.extract()?,
        scaling: metric.extract()?,
        n_init,
        max_iter,
        tol,
        seed,
        init: init.as_deref(),
        n_landmarks,
        sample_weight: slice_of(&sample_weight)?,
    };
    let x = &input.series;
    let cost = cost::gak_pairs(x, x) + 1e3 * n_init as f64 * x.count() as f64;
    let result = control.run(py, cost, &[Some(&input)], || {
        config.restarts(x.count())?;
        prepared.or_prepare(|| PreparedKernelKmeans::new(x, &config))?.fit(&config)
    })?;
    let fields = outcome_fields(py, result.outcome)?;
    fields.set_item("labels", result.labels.into_pyarray(py))?;
    fields.set_item("distances", result.distances.into_pyarray(py))?;
    fields.set_item("_coefficients", table(py, result.model.coefficients().clone())?)?;
    fields.set_item("_within", result.model.within().to_vec().into_pyarray(py))?;
    fields.set_item("support_indices", indices(py, result.support_indices))?;
    fields.set_item("bandwidth_check", result.bandwidth_check)?;
    Ok(fields)
}

pub fn samples(series: &Series) -> Vec<f64> {
    (0..series.count()).flat_map(|index| series.get(index).into_owned()).collect()
}

pub fn outcome_fields(py: Python<'_>, outcome: Outcome) -> PyResult<Fields<'_>> {
    let fields = PyDict::new(py);
    fields.set_item("inertia", outcome.inertia)?;
    fields.set_item("n_iter", outcome.n_iter)?;
    fields.set_item("converged", outcome.converged)?;
    fields.set_item("best_restart", outcome.best_restart)?;
    Ok(fields)
}

pub fn assignment_fields(
    py: Python<'_>,
    outcome: Outcome,
    found: Assignment,
) -> PyResult<Fields<'_>> {
    let fields = outcome_fields(py, outcome)?;
    fields.set_item("labels", found.labels.into_pyarray(py))?;
    fields.set_item("distances", found.distances.into_pyarray(py))?;
    fields.set_item("shifts", found.shifts.into_pyarray(py))?;
    Ok(fields)
}
