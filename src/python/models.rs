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
        Ok(self.apply(py, x, control, crate::SbdModel::predict)?.into_pyarray(py))
    }

    fn assign<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>, Vector<'py, i64>)> {
        let found = self.apply(py, x, control, crate::SbdModel::assign)?;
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
        table(py, self.apply(py, x, control, crate::SbdModel::transform)?)
    }

    fn align<'py>(&self, py: Python<'py>, x: Input, control: Control) -> PyResult<Table<'py, f64>> {
        table(py, self.apply(py, x, control, crate::SbdModel::align)?)
    }
}

impl SbdModel {
    fn apply<T: Send>(
        &self,
        py: Python,
        x: Input,
        control: Control,
        method: fn(&crate::SbdModel, &Series) -> crate::Result<T>,
    ) -> PyResult<T> {
        let input = x.named("X")?;
        let x = &input.series;
        control
            .run(py, cost::sbd_pairs(x, self.0.centres()), &[Some(&input)], || method(&self.0, x))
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
        Ok(self.apply(py, x, control, crate::KernelModel::predict)?.into_pyarray(py))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        control: Control,
    ) -> PyResult<Table<'py, f64>> {
        table(py, self.apply(py, x, control, crate::KernelModel::transform)?)
    }
}

impl KernelModel {
    fn apply<T: Send>(
        &self,
        py: Python,
        x: Input,
        control: Control,
        method: fn(&crate::KernelModel, &Series) -> crate::Result<T>,
    ) -> PyResult<T> {
        let input = x.named("X")?;
        let x = &input.series;
        control
            .run(py, cost::gak_pairs(x, self.0.support()), &[Some(&input)], || method(&self.0, x))
    }
}
