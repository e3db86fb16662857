//! Python's metric objects as the core's distances. A new distance is one line here.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

use crate::{
    Dtw, Euclidean, Gak, Metric, Msm, Normalize, Precomputed, Sbd, SbdOptions, Scaling, Series,
    SoftDtw,
};

impl<'py> FromPyObject<'_, 'py> for Metric {
    type Error = PyErr;

    fn extract(metric: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        macro_rules! field {
            ($name:literal) => {
                metric.getattr(intern!(metric.py(), $name))?.extract()?
            };
        }
        let name: String = field!("name");
        Ok(match name.as_str() {
            "sbd" => {
                let (max_shift, circular) = (field!("max_shift"), field!("circular"));
                let options =
                    SbdOptions { max_shift, circular, shared_scale: field!("shared_scale") };
                Sbd::new(options, field!("channel_weights")).into()
            }
            "euclidean" => Euclidean(metric.extract()?).into(),
            "dtw" => Dtw { radius: field!("radius"), scaling: metric.extract()? }.into(),
            "msm" => {
                Msm { cost: field!("cost"), radius: field!("radius"), scaling: metric.extract()? }
                    .into()
            }
            "soft_dtw" => SoftDtw { gamma: field!("gamma"), scaling: metric.extract()? }.into(),
            "gak" => Gak { sigma: field!("sigma"), scaling: metric.extract()? }.into(),
            "precomputed" => Precomputed.into(),
            _ => return Err(PyValueError::new_err(format!("metric: there is no {name:?}."))),
        })
    }
}

impl<'py> FromPyObject<'_, 'py> for Scaling {
    type Error = PyErr;

    fn extract(metric: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = metric.py();
        let normalize: Option<String> = metric.getattr(intern!(py, "normalize"))?.extract()?;
        let normalize = match normalize.as_deref() {
            Some("series") => Normalize::Series,
            Some("channel") => {
                Normalize::Channel(metric.getattr(intern!(py, "scales"))?.extract()?)
            }
            Some(_) => Normalize::Center,
            None => Normalize::None,
        };
        let length = metric.getattr(intern!(py, "_stretched_to"))?.extract()?;
        let channel_weights = metric.getattr(intern!(py, "channel_weights"))?.extract()?;
        Ok(Self { length, normalize, channel_weights })
    }
}

/// The rough time of all pairs of `x` and `y` on one core, in nanoseconds.
pub fn cost_of_pairs(metric: &Metric, x: &Series, y: &Series) -> f64 {
    let mean_length = |series: &Series| series.size() / series.channels() / series.count();
    let pair = metric.pair_cost(mean_length(x), mean_length(y), x.channels());
    pair * x.count() as f64 * y.count() as f64 + 2.0 * (x.size() + y.size()) as f64
}
