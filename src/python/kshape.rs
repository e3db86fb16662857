//! k-Shape on series in this process.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::call::{Control, cost};
use super::fits::{Fields, Prepared, assignment_fields, samples};
use super::input::{Input, Named, optional, slice_of};
use crate::cluster::kshape::PreparedKShape;
use crate::{Init, KShapeConfig, SbdOptions, Start};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct KShapeParams<'py> {
    n_clusters: usize,
    seed: u64,
    n_init: usize,
    max_iter: usize,
    tol: f64,
    trim: f64,
    init: Bound<'py, PyAny>,
    channel_weights: Option<Vec<f64>>,
}

impl KShapeParams<'_> {
    /// Starting centroids, if there are any, are passed apart as series.
    pub fn config<'a>(
        &self,
        centroids: &Option<Named<'a, '_>>,
        sbd: SbdOptions,
    ) -> PyResult<KShapeConfig<'a>> {
        let Self { n_clusters, seed, n_init, max_iter, tol, trim, .. } = *self;
        let init = match centroids {
            Some(centroids) => Init::Centroids(centroids.series.clone()),
            None if self.init.eq("k-means++")? => Init::Search(Start::KMeansPlusPlus),
            None if self.init.eq("random")? => Init::Search(Start::Random),
            None => Init::Search(Start::Auto),
        };
        Ok(KShapeConfig {
            n_init,
            max_iter,
            tol,
            trim,
            init,
            sbd,
            channel_weights: self.channel_weights.clone(),
            seed,
            ..KShapeConfig::new(n_clusters)
        })
    }
}

#[pyfunction]
pub fn kshape<'py>(
    x: Input,
    prepared: &Prepared,
    params: Bound<'py, PyAny>,
    init: Option<Input>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    control: Control,
) -> PyResult<Fields<'py>> {
    let (py, input, init) = (params.py(), x.named("X")?, optional(&init, "init")?);
    let config = params.extract::<KShapeParams>()?.config(&init, params.extract()?)?;
    let config = KShapeConfig { sample_weight: slice_of(&sample_weight)?, ..config };
    let x = &input.series;
    let cost = 4.0 * config.n_init as f64 * config.n_clusters as f64 * cost::centroid(x);
    let result = control.run(py, cost, &[Some(&input), init.as_ref()], || {
        config.restarts(x.count())?;
        prepared.or_prepare(|| PreparedKShape::new(x, &config))?.fit(&config)
    })?;
    let fields = assignment_fields(py, result.outcome, result.assignment)?;
    fields.set_item("centroids", samples(result.model.centres()).into_pyarray(py))?;
    Ok(fields)
}
