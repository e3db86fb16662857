//! What a fit has learnt, applied to new series. Results build it on first use.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Table, Vector, positions, table};
use super::call::{Control, cost};
use super::input::Input;
use super::metric::cost_of_pairs;
use crate::core::memory;
use crate::{Assignment, Error, KernelModel, Matrix, Metric, Precomputed, Result, Scaling, Series};

/// One kind of model. It need not offer what its results never ask for.
pub trait Fitted: Send + Sync {
    /// The rough time to apply it to `x`, in nanoseconds.
    fn cost(&self, x: &Series) -> f64;

    fn predict(&self, x: &Series) -> Result<Vec<i64>>;

    fn transform(&self, _: &Series) -> Result<Matrix> {
        Err(no_centres())
    }

    fn assign(&self, _: &Series) -> Result<Assignment> {
        Err(no_centres())
    }

    fn align(&self, _: &Series) -> Result<Matrix> {
        Err(no_centres())
    }
}

fn no_centres() -> Error {
    Error::Invalid { argument: "result", problem: "has no centres that are series.".to_owned() }
}

#[pyclass(frozen, module = "shapeclust._core")]
pub struct Model(pub Box<dyn Fitted>);

#[pymethods]
impl Model {
    /// Centres that are `normalized` are in the metric's own units already.
    #[staticmethod]
    fn of_centres(centres: Input, metric: Metric, normalized: bool) -> PyResult<Self> {
        let centres = centres.named("centres")?.series;
        let centres = if normalized { centres.normalized() } else { centres };
        Ok(Self(Box::new(crate::Model::new(&centres, metric)?)))
    }

    /// Centres that are columns of a precomputed matrix.
    #[staticmethod]
    fn of_columns(columns: PyReadonlyArray1<i64>, n_columns: usize) -> PyResult<Self> {
        let placeholders = Series::new(vec![0.0; n_columns], 1, 1)?;
        Ok(Self(Box::new(crate::Model::new(
            &placeholders.select(positions(&columns)?)?,
            Precomputed,
        )?)))
    }

    #[staticmethod]
    fn of_kernel(
        support: Input,
        sigma: f64,
        scaling: Scaling,
        coefficients: PyReadonlyArray2<f64>,
        within: PyReadonlyArray1<f64>,
        support_labels: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<Self> {
        let (support, coefficients) = (support.named("support")?.series, coefficients.as_array());
        let values = memory::collect(coefficients.iter().copied())?;
        let (coefficients, within) =
            (Matrix { values, columns: coefficients.ncols() }, within.as_array().to_vec());
        let labels = support_labels.map(|labels| labels.as_array().to_vec());
        let model = KernelModel::new(&support, sigma, coefficients, within, labels)?;
        Ok(Self(Box::new(model.scaled(scaling)?)))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Vector<'py, i64>> {
        Ok(self.apply(py, x, control, |x| self.0.predict(x))?.into_pyarray(py))
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>, Vector<'py, i64>)> {
        let Assignment { labels, distances, shifts } =
            self.apply(py, x, control, |x| self.0.assign(x))?;
        Ok((labels.into_pyarray(py), distances.into_pyarray(py), shifts.into_pyarray(py)))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Table<'py, f64>> {
        table(py, self.apply(py, x, control, |x| self.0.transform(x))?)
    }

    fn align<'py>(&self, py: Python<'py>, x: Input, control: Control) -> PyResult<Table<'py, f64>> {
        table(py, self.apply(py, x, control, |x| self.0.align(x))?)
    }
}

impl Model {
    fn apply<T: Send>(
        &self,
        py: Python,
        x: Input,
        control: Control,
        method: impl FnOnce(&Series) -> Result<T> + Send,
    ) -> PyResult<T> {
        let input = x.named("X")?;
        let x = &input.series;
        control.stream(py, self.0.cost(x), &[Some(&input)], || method(x))
    }
}

impl Fitted for crate::Model {
    fn cost(&self, x: &Series) -> f64 {
        cost_of_pairs(self.metric(), x, self.centres())
    }

    fn predict(&self, x: &Series) -> Result<Vec<i64>> {
        self.predict(x)
    }

    fn transform(&self, x: &Series) -> Result<Matrix> {
        self.transform(x)
    }

    fn assign(&self, x: &Series) -> Result<Assignment> {
        self.assign(x)
    }

    fn align(&self, x: &Series) -> Result<Matrix> {
        self.align(x)
    }
}

impl Fitted for KernelModel {
    fn cost(&self, x: &Series) -> f64 {
        cost::gak_pairs(x, self.support())
    }

    fn predict(&self, x: &Series) -> Result<Vec<i64>> {
        self.predict(x)
    }

    fn transform(&self, x: &Series) -> Result<Matrix> {
        self.transform(x)
    }
}
