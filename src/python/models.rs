//! Fitted centres, which results build on first use.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::call::{Control, cost};
use super::input::Input;
use super::{Table, Vector, table};
use crate::{Matrix, SbdOptions, Series};

#[pyclass(frozen, module = "shapeclust._core")]
pub struct SbdModel(crate::SbdModel);

#[pymethods]
impl SbdModel {
    #[new]
    fn new(centres: Input, options: SbdOptions) -> PyResult<Self> {
        Ok(Self(crate::SbdModel::new(&centres.named("centres")?.series, options)?))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Vector<'py, i64>> {
        Ok(apply(py, &self.0, x, control, crate::SbdModel::predict)?.into_pyarray(py))
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>, Vector<'py, i64>)> {
        let found = apply(py, &self.0, x, control, crate::SbdModel::assign)?;
        Ok((
            found.labels.into_pyarray(py),
            found.distances.into_pyarray(py),
            found.shifts.into_pyarray(py),
        ))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Table<'py, f64>> {
        table(py, apply(py, &self.0, x, control, crate::SbdModel::transform)?)
    }

    fn align<'py>(&self, py: Python<'py>, x: Input, control: Control) -> PyResult<Table<'py, f64>> {
        table(py, apply(py, &self.0, x, control, crate::SbdModel::align)?)
    }
}

#[pyclass(frozen, module = "shapeclust._core")]
pub struct KernelModel(crate::KernelModel);

#[pymethods]
impl KernelModel {
    #[new]
    fn new(
        support: Input,
        sigma: f64,
        coefficients: PyReadonlyArray2<f64>,
        within: PyReadonlyArray1<f64>,
        support_labels: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<Self> {
        let (support, coefficients) = (support.named("support")?.series, coefficients.as_array());
        let coefficients = Matrix {
            values: coefficients.iter().copied().collect(),
            columns: coefficients.ncols(),
        };
        let labels = support_labels.map(|labels| labels.as_array().to_vec());
        Ok(Self(crate::KernelModel::new(
            &support,
            sigma,
            coefficients,
            within.as_array().to_vec(),
            labels,
        )?))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Vector<'py, i64>> {
        Ok(apply(py, &self.0, x, control, crate::KernelModel::predict)?.into_pyarray(py))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Table<'py, f64>> {
        table(py, apply(py, &self.0, x, control, crate::KernelModel::transform)?)
    }
}

trait Model: Sync {
    /// The rough time to apply it to `x`, in nanoseconds.
    fn cost(&self, x: &Series) -> f64;
}

impl Model for crate::SbdModel {
    fn cost(&self, x: &Series) -> f64 {
        cost::sbd_pairs(x, self.centres())
    }
}

impl Model for crate::KernelModel {
    fn cost(&self, x: &Series) -> f64 {
        cost::gak_pairs(x, self.support())
    }
}

fn apply<M: Model, T: Send>(
    py: Python,
    model: &M,
    x: Input,
    control: Control,
    method: fn(&M, &Series) -> crate::Result<T>,
) -> PyResult<T> {
    let input = x.named("X")?;
    let x = &input.series;
    control.run(py, model.cost(x), &[Some(&input)], || method(model, x))
}
