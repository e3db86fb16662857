//! The calls that belong to SBD or to GAK alone.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Table, Vector, positions, table};
use super::call::{Control, cost};
use super::input::{Input, optional, series_of, slice_of};
use crate::distance::gak::default_sigma;
use crate::{BandwidthCheck, Normalization, SbdOptions, Scaling};

#[pyfunction]
pub fn z_normalize<'py>(
    py: Python<'py>,
    x: Input,
    shared_scale: bool,
    control: Control,
) -> PyResult<Vector<'py, f64>> {
    let input = x.named("X")?;
    let x = &input.series;
    let normalized =
        control.run(py, cost::reading(x), &[Some(&input)], || crate::z_normalize(x, shared_scale));
    Ok(normalized?.into_pyarray(py))
}

#[pyfunction]
pub fn ncc<'py>(
    py: Python<'py>,
    x: Input,
    y: Input,
    normalization: &str,
    shared_scale: bool,
) -> PyResult<Vector<'py, f64>> {
    let normalization = match normalization {
        "coefficient" => Normalization::Coefficient,
        "biased" => Normalization::Biased,
        "unbiased" => Normalization::Unbiased,
        other => {
            return Err(PyValueError::new_err(format!(
                "normalization: must be \"coefficient\", \"biased\" or \"unbiased\", got {other:?}."
            )));
        }
    };
    let (x, y) = (x.named("x")?, y.named("y")?);
    let (inputs, x, y) = ([Some(&x), Some(&y)], &x.series, &y.series);
    let work = || crate::ncc(x, y, normalization, shared_scale);
    Ok(Control::ONE_THREAD.run(py, cost::sbd_pairs(x, y), &inputs, work)?.into_pyarray(py))
}

#[pyfunction]
pub fn sbd(py: Python, x: Input, y: Input, options: SbdOptions) -> PyResult<(f64, isize)> {
    let (x, y) = (x.named("x")?, y.named("y")?);
    let (inputs, x, y) = ([Some(&x), Some(&y)], &x.series, &y.series);
    let found = Control::ONE_THREAD
        .run(py, cost::sbd_pairs(x, y), &inputs, || crate::sbd(x, y, options))?;
    Ok((found.distance, found.shift))
}

#[pyfunction]
pub fn shape_extraction<'py>(
    py: Python<'py>,
    x: Input,
    reference: Option<Input>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    options: SbdOptions,
    control: Control,
) -> PyResult<Vector<'py, f64>> {
    let (members, onto) = (x.named("X")?, optional(&reference, "reference")?);
    let (x, reference, weights) = (&members.series, series_of(&onto), slice_of(&sample_weight)?);
    let work = || crate::shape_extraction(x, reference, weights, options);
    let cost = cost::centroid(x) + x.count() as f64 * reference.map_or(0.0, cost::centroid);
    Ok(control.run(py, cost, &[Some(&members)], work)?.into_pyarray(py))
}

#[pyfunction]
pub fn sigma_gak(
    py: Python,
    x: Input,
    scaling: Scaling,
    counted: PyReadonlyArray1<i64>,
    control: Control,
) -> PyResult<f64> {
    let input = x.named("X")?;
    let x = &input.series;
    let (sampled, samples) = (x.count().min(256) as f64, (x.size() / x.count()) as f64);
    let cost = 0.05 * sampled * sampled * samples + 0.1 * x.size() as f64;
    let counted = positions(&counted)?;
    control.run(py, cost, &[Some(&input)], || default_sigma(x, &scaling, &counted))
}

#[pyfunction]
pub fn gak_gram_matrix<'py>(
    py: Python<'py>,
    x: Input,
    y: Option<Input>,
    sigma: f64,
    control: Control,
) -> PyResult<(Table<'py, f64>, Option<BandwidthCheck>)> {
    let (rows, columns) = (x.named("X")?, optional(&y, "Y")?);
    let (x, y) = (&rows.series, series_of(&columns));
    let work = || match y {
        Some(y) => crate::gak_gram_predict(x, y, sigma),
        None => crate::gak_gram_train(x, sigma),
    };
    let gram = control.run(
        py,
        cost::gak_pairs(x, y.unwrap_or(x)),
        &[Some(&rows), columns.as_ref()],
        work,
    )?;
    let bandwidth_check = y.is_none().then(|| BandwidthCheck::of(&gram)).flatten();
    Ok((table(py, gram)?, bandwidth_check))
}

impl<'py> IntoPyObject<'py> for BandwidthCheck {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        (self.nearest, self.mean).into_pyobject(py)
    }
}
