//! The three partitioning methods. Each returns a dict of plain values for each `(n_clusters, seed)`.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::call::{Control, cost};
use super::input::{Input, Named, optional, slice_of};
use super::{indices, table};
use crate::{
    Assignment, Init, KMedoidsConfig, KShapeConfig, KernelKmeansConfig, Outcome, SbdOptions,
    Series, Trial,
};

type Fields<'py> = Bound<'py, PyDict>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct KShapeParams<'py> {
    n_init: usize,
    max_iter: usize,
    tol: f64,
    trim: f64,
    init: Bound<'py, PyAny>,
}

impl KShapeParams<'_> {
    /// Starting centroids, if there are any, are passed apart as series.
    pub fn config<'a>(
        &self,
        centroids: &Option<Named<'a, '_>>,
        sbd: SbdOptions,
    ) -> PyResult<KShapeConfig<'a>> {
        let Self { n_init, max_iter, tol, trim, .. } = *self;
        let init = match centroids {
            Some(centroids) => Init::Centroids(centroids.series.clone()),
            None if self.init.eq("k-means++")? => Init::KMeansPlusPlus,
            None => Init::Random,
        };
        Ok(KShapeConfig { n_init, max_iter, tol, trim, init, sbd, ..KShapeConfig::new(1) })
    }
}

#[pyfunction]
pub fn kshape<'py>(
    x: Input,
    trials: Vec<(usize, u64)>,
    params: Bound<'py, PyAny>,
    init: Option<Input>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Vec<Fields<'py>>> {
    let (py, input, init) = (params.py(), x.named("X")?, optional(&init, "init")?);
    let config = params.extract::<KShapeParams>()?.config(&init, params.extract()?)?;
    let config = KShapeConfig { sample_weight: slice_of(&sample_weight)?, ..config };
    let (x, trials) = (&input.series, as_trials(trials));
    let n_clusters: f64 = trials.iter().map(|trial| trial.n_clusters as f64).sum();
    let cost = 4.0 * config.n_init as f64 * n_clusters * cost::centroid(x);
    let results = control.run(py, cost, &[Some(&input), init.as_ref()], || {
        let prepared = crate::cluster::kshape::PreparedKShape::new(x, &config)?;
        let fit = |&Trial { n_clusters, seed }| {
            prepared.fit(&KShapeConfig { n_clusters, seed, ..config.clone() })
        };
        trials.iter().map(fit).collect::<crate::Result<Vec<_>>>()
    })?;
    let fields = |result: crate::KShapeResult| {
        let fields = assignment_fields(py, result.outcome, result.assignment)?;
        fields.set_item("centroids", samples(result.model.centres()).into_pyarray(py))?;
        Ok(fields)
    };
    results.into_iter().map(fields).collect()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KMedoidsParams {
    n_init: usize,
    max_iter: usize,
    sample_size: Option<usize>,
}

#[pyfunction]
pub fn kmedoids<'py>(
    x: Input,
    trials: Vec<(usize, u64)>,
    params: Bound<'py, PyAny>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Vec<Fields<'py>>> {
    let (py, input) = (params.py(), x.named("X")?);
    let KMedoidsParams { n_init, max_iter, sample_size } = params.extract()?;
    let (sbd, sample_weight) = (params.extract()?, slice_of(&sample_weight)?);
    let config = KMedoidsConfig {
        n_init,
        max_iter,
        sample_size,
        sample_weight,
        sbd,
        ..KMedoidsConfig::new(1)
    };
    let (x, trials) = (&input.series, as_trials(trials));
    let cost = cost::sbd_pairs(x, x) + 1e2 * n_init as f64 * (x.count() * trials.len()) as f64;
    let results = control
        .run(py, cost, &[Some(&input)], || crate::sbd_kmedoids_trials(x, &config, &trials))?;
    let fields = |result: crate::KMedoidsResult| {
        let fields = assignment_fields(py, result.outcome, result.assignment)?;
        fields.set_item("medoid_indices", indices(py, result.medoid_indices))?;
        Ok(fields)
    };
    results.into_iter().map(fields).collect()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct KernelKmeansParams {
    sigma: Option<f64>,
    n_init: usize,
    max_iter: usize,
    tol: f64,
    n_landmarks: Option<usize>,
}

#[pyfunction]
pub fn kernel_kmeans<'py>(
    x: Input,
    trials: Vec<(usize, u64)>,
    params: Bound<'py, PyAny>,
    init: Option<PyReadonlyArray1<i64>>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Vec<Fields<'py>>> {
    let (py, input) = (params.py(), x.named("X")?);
    let KernelKmeansParams { sigma, n_init, max_iter, tol, n_landmarks } = params.extract()?;
    let init: Option<Vec<usize>> =
        init.map(|labels| labels.as_array().iter().map(|&label| label as usize).collect());
    let (init, sample_weight, defaults) =
        (init.as_deref(), slice_of(&sample_weight)?, KernelKmeansConfig::new(1));
    let config = KernelKmeansConfig {
        sigma,
        n_init,
        max_iter,
        tol,
        n_landmarks,
        init,
        sample_weight,
        ..defaults
    };
    let (x, trials) = (&input.series, as_trials(trials));
    let cost = cost::gak_pairs(x, x) + 1e3 * n_init as f64 * (x.count() * trials.len()) as f64;
    let results = control
        .run(py, cost, &[Some(&input)], || crate::kernel_kmeans_trials(x, &config, &trials))?;
    let fields = |result: crate::KernelKmeansResult| {
        let fields = outcome_fields(py, result.outcome)?;
        fields.set_item("labels", result.labels.into_pyarray(py))?;
        fields.set_item("distances", result.distances.into_pyarray(py))?;
        fields.set_item("sigma", result.model.sigma())?;
        fields.set_item("coefficients", table(py, result.model.coefficients().clone())?)?;
        fields.set_item("within", result.model.within().to_vec().into_pyarray(py))?;
        fields.set_item("support_indices", indices(py, result.support_indices))?;
        fields.set_item("contrast", result.bandwidth_check)?;
        Ok(fields)
    };
    results.into_iter().map(fields).collect()
}

fn as_trials(trials: Vec<(usize, u64)>) -> Vec<Trial> {
    trials.into_iter().map(|(n_clusters, seed)| Trial { n_clusters, seed }).collect()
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

fn assignment_fields(py: Python<'_>, outcome: Outcome, found: Assignment) -> PyResult<Fields<'_>> {
    let fields = outcome_fields(py, outcome)?;
    fields.set_item("labels", found.labels.into_pyarray(py))?;
    fields.set_item("distances", found.distances.into_pyarray(py))?;
    fields.set_item("shifts", found.shifts.into_pyarray(py))?;
    Ok(fields)
}
