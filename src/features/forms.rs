//! The views that SBD compares: a series' values, and three forms that are derived from them.

use super::{Description, View};
use crate::core::error::Result;
use crate::core::series::{Series, transpose};
use crate::core::simd::{extent, vectorized};
use crate::core::{memory, runtime};
use crate::distance::normalize::is_constant;
use crate::distance::sbd::SbdOptions;
use crate::distance::traits::Metric;

/// The width of the moving average, as a share of the median length.
const WINDOW_SHARE: f64 = 0.05;

/// A form that varies by less than this, in a z-normalised series, is rounding, as the steps of a
/// ramp are. It allows for values that were rounded to `float32` or have a large offset.
const LEAST_RANGE: f64 = 1e-5;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Values,
    /// A moving average.
    Trend,
    /// The first differences.
    Steps,
    /// The trend of the steps' absolute size.
    Activity,
}

/// One form of the series under SBD. It leaves out a series whose form is constant.
pub(crate) struct FormView {
    form: Form,
    window: usize,
    options: SbdOptions,
}

impl FormView {
    pub fn new(form: Form, median_length: usize, options: SbdOptions) -> Self {
        let window = ((WINDOW_SHARE * median_length as f64).round() as usize).max(2);
        Self { form, window, options }
    }

    /// The form of one channel, with zeros for one that is constant.
    fn of_channel(&self, values: &[f64]) -> Vec<f64> {
        let mut form = match self.form {
            Form::Values => values.to_vec(),
            Form::Trend => self.trend(values),
            Form::Steps => self.steps(values).collect(),
            Form::Activity => self.trend(&self.steps(values).map(f64::abs).collect::<Vec<_>>()),
        };
        let (low, high) = vectorized!(simd => extent(simd, &form));
        let is_rounding = self.form != Form::Values && high - low < LEAST_RANGE;
        if is_rounding || is_constant(&form, (low, high)) {
            form.fill(0.0);
        }
        form
    }

    fn steps(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        let wrapped = self.options.circular.then_some(values[0] - values[values.len() - 1]);
        values.windows(2).map(|pair| pair[1] - pair[0]).chain(wrapped)
    }

    fn trend(&self, values: &[f64]) -> Vec<f64> {
        let (length, window) = (values.len() as isize, self.window as isize);
        let at = |step: isize| match self.options.circular {
            true => values[(step - window / 2).rem_euclid(length) as usize],
            false => values[(step - window / 2).clamp(0, length - 1) as usize],
        };
        let mut sum: f64 = (-1..window - 1).map(at).sum();
        let moved_on = |step: isize| {
            sum += at(step + window - 1) - at(step - 1);
            sum / window as f64
        };
        (0..length).map(moved_on).collect()
    }
}

impl View for FormView {
    fn describe(&self, series: &Series) -> Result<Description> {
        let channels = series.channels();
        let mut samples = memory::with_capacity(series.size())?;
        let (mut present, mut offsets, mut row) = (Vec::new(), vec![0], Vec::new());
        for index in 0..series.count() {
            runtime::check()?;
            row.resize(series.length(index) * channels, 0.0);
            series.read(index, &mut row)?;
            let by_channel = row.chunks(series.length(index));
            let form: Vec<f64> = by_channel.flat_map(|values| self.of_channel(values)).collect();
            if form.iter().any(|&value| value != 0.0) {
                let start = samples.len();
                samples.resize(start + form.len(), 0.0);
                transpose(&form, form.len() / channels, &mut samples[start..]);
                present.push(index);
                offsets.push(samples.len() / channels);
            }
        }
        let series = (!present.is_empty()).then(|| Series::ragged(samples, offsets, channels));
        Ok(Description { present, series: series.transpose()? })
    }

    fn metric(&self) -> Metric {
        self.options.into()
    }

    fn squared(&self, distance: f64) -> f64 {
        distance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(form: Form, circular: bool, rows: &[Vec<f64>]) -> Description {
        let view = FormView::new(form, 60, SbdOptions { circular, ..SbdOptions::default() });
        view.describe(&Series::from_rows(rows).unwrap()).unwrap()
    }

    #[test]
    fn each_form_follows_its_definition() {
        let rows = [vec![0.0, 3.0, 9.0, 6.0]];
        for (kind, circular, expected) in [
            (Form::Trend, false, vec![1.0, 4.0, 6.0, 7.0]),
            (Form::Trend, true, vec![3.0, 4.0, 6.0, 5.0]),
            (Form::Steps, false, vec![3.0, 6.0, -3.0]),
            (Form::Steps, true, vec![3.0, 6.0, -3.0, -6.0]),
            (Form::Activity, true, vec![5.0, 4.0, 5.0, 4.0]),
        ] {
            assert_eq!(form(kind, circular, &rows).series.unwrap().get(0).to_vec(), expected);
        }
    }

    #[test]
    fn the_rounding_in_the_steps_of_a_ramp_is_no_shape() {
        let ramp: Vec<f64> = (0..20).map(|step| f64::from(step as f32 * 0.1)).collect();
        let rows = [ramp, vec![0.0, 1.0, 3.0], vec![0.0, 1.0]];
        assert_eq!(form(Form::Trend, false, &rows).present, [0, 1, 2]);
        assert_eq!(form(Form::Steps, false, &rows).present, [1]);
        assert!(form(Form::Activity, false, &rows[..1]).series.is_none());
    }
}
