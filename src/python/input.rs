//! Python's `SeriesSet` and options as the core's types, and the core's errors as Python's.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;

use crate::core::memory;
use crate::{Error, Samples, SbdOptions, Series};

/// A borrowed `SeriesSet`.
pub struct Input<'py> {
    set: Bound<'py, PyAny>,
    values: Values<'py>,
}

#[derive(FromPyObject)]
enum Values<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(set: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let values = set.getattr(intern!(set.py(), "values"))?.extract()?;
        Ok(Self { set: set.to_owned(), values })
    }
}

impl<'py> Input<'py> {
    /// `name` is the argument that errors blame.
    pub fn named(&self, name: &'static str) -> PyResult<Named<'_, 'py>> {
        let (samples, channels): (Samples, _) = match &self.values {
            Values::F64(values) => (values.as_slice()?.into(), values.as_array().ncols()),
            Values::F32(values) => (values.as_slice()?.into(), values.as_array().ncols()),
        };
        let bounds = self.set.getattr(intern!(self.set.py(), "bounds"))?;
        let series = if bounds.is_instance_of::<pyo3::types::PyInt>() {
            Series::new(samples, bounds.extract()?, channels)
        } else {
            let offsets: PyReadonlyArray1<i64> = bounds.extract()?;
            let offsets =
                memory::collect(offsets.as_array().iter().map(|&offset| offset as usize))?;
            Series::ragged(samples, offsets, channels)
        };
        Ok(Named { series: series?.named(name), set: &self.set })
    }
}

/// Series, with the object that knows their ids.
pub struct Named<'a, 'py> {
    pub series: Series<'a>,
    set: &'a Bound<'py, PyAny>,
}

pub fn optional<'a, 'py>(
    input: &'a Option<Input<'py>>,
    name: &'static str,
) -> PyResult<Option<Named<'a, 'py>>> {
    input.as_ref().map(|input| input.named(name)).transpose()
}

pub fn series_of<'a>(named: &'a Option<Named<'a, '_>>) -> Option<&'a Series<'a>> {
    named.as_ref().map(|named| &named.series)
}

pub fn slice_of<'a>(array: &'a Option<PyReadonlyArray1<f64>>) -> PyResult<Option<&'a [f64]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

/// Converts an error, calling a faulty series by its id.
pub fn explain(error: Error, inputs: &[Option<&Named>]) -> PyErr {
    if let Error::Series { argument, index, problem } = &error
        && let Some(input) = inputs.iter().flatten().find(|input| input.series.name() == *argument)
        && let Ok(series) = input.set.call_method1("describe", (index,))
    {
        return PyValueError::new_err(format!("{argument}: {series} {problem}"));
    }
    error.into()
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            _ if error.is_out_of_memory() => PyMemoryError::new_err(error.to_string()),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

/// From a mapping that has these keys among others.
impl<'py> FromPyObject<'_, 'py> for SbdOptions {
    type Error = PyErr;

    fn extract(options: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = options.py();
        Ok(Self {
            max_shift: options.get_item(intern!(py, "max_shift"))?.extract()?,
            circular: options.get_item(intern!(py, "circular"))?.extract()?,
            shared_scale: options.get_item(intern!(py, "shared_scale"))?.extract()?,
        })
    }
}
