//! The two graph methods, whose fits and models differ only in their recipe.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{indices, positions, table};
use super::call::Control;
use super::fits::Prepared;
use super::input::Input;
use super::model::{Fitted, Model};
use crate::cluster::consensus::PreparedConsensus;
use crate::core::memory;
use crate::{ConsensusConfig, ConsensusModel, Matrix, Recipe, Result, Rule, Scaling, Series};

/// The rough time of one sample of a series in all its views, in nanoseconds.
const COST_PER_SAMPLE: f64 = 1e3;

impl<'py> FromPyObject<'_, 'py> for Recipe {
    type Error = PyErr;

    /// From the options of SBD, or from a metric that says how to normalise.
    fn extract(recipe: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match recipe.is_instance_of::<PyDict>() {
            true => Self::Spectral(recipe.extract()?),
            false => Self::Consensus(recipe.extract::<Scaling>()?.normalize),
        })
    }
}

#[pyfunction]
pub fn consensus<'py>(
    x: Input,
    prepared: &Prepared,
    recipe: Recipe,
    params: Bound<'py, PyDict>,
    control: Control,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, input) = (params.py(), x.named("X")?);
    let mut config = ConsensusConfig::new(params.as_any().get_item("n_clusters")?.extract()?);
    (config.recipe, config.seed) = (recipe, params.as_any().get_item("seed")?.extract()?);
    if let Some(n_neighbors) = params.get_item("n_neighbors")? {
        config.n_neighbors = n_neighbors.extract()?;
    }
    let x = &input.series;
    let result =
        control.run(py, 10.0 * COST_PER_SAMPLE * x.size() as f64, &[Some(&input)], || {
            prepared.or_prepare(|| Ok(PreparedConsensus::default()))?.fit(x, &config)
        })?;
    let rule = match result.model.as_ref().map(|model| model.rule().clone()) {
        Some(Rule::Vote(weights)) => Some(weights.into_pyarray(py).into_any()),
        Some(Rule::Regression(coefficients)) => Some(table(py, coefficients)?.into_any()),
        None => None,
    };
    let fields = PyDict::new(py);
    fields.set_item("labels", result.labels.into_pyarray(py))?;
    fields.set_item("representatives", indices(py, result.representatives))?;
    fields.set_item("support_indices", indices(py, result.sample))?;
    fields.set_item("_rule", rule)?;
    Ok(fields)
}

/// The weights of the views' votes, or the coefficients of the regression.
#[derive(FromPyObject)]
pub enum RuleArray<'py> {
    Vote(PyReadonlyArray1<'py, f64>),
    Regression(PyReadonlyArray2<'py, f64>),
}

#[pyfunction]
pub fn consensus_model(
    support: Input,
    labels: PyReadonlyArray1<i64>,
    recipe: Recipe,
    rule: RuleArray,
    seed: u64,
) -> PyResult<Model> {
    let rule = match rule {
        RuleArray::Vote(weights) => Rule::Vote(weights.as_array().to_vec()),
        RuleArray::Regression(coefficients) => {
            let values = memory::collect(coefficients.as_array().iter().copied())?;
            Rule::Regression(Matrix { values, columns: coefficients.as_array().ncols() })
        }
    };
    let (py, input, labels) = (labels.py(), support.named("support")?, positions(&labels)?);
    let sample = &input.series;
    // It is built on first use, by a call that may have been told to keep to one thread.
    let control = Control::ONE_THREAD;
    let model = control.run(py, COST_PER_SAMPLE * sample.size() as f64, &[Some(&input)], || {
        ConsensusModel::new(sample, labels, &recipe, rule, seed)
    })?;
    Ok(Model(Box::new(model)))
}

impl Fitted for ConsensusModel {
    fn cost(&self, x: &Series) -> f64 {
        let searches = if matches!(self.rule(), Rule::Vote(_)) { 100.0 } else { 1.0 };
        searches * COST_PER_SAMPLE * x.size() as f64
    }

    fn predict(&self, x: &Series) -> Result<Vec<i64>> {
        self.predict(x)
    }
}
