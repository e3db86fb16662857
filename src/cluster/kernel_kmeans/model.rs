//! Fitted centres, applied to new series.

use std::sync::{Arc, OnceLock};

use crate::core::error::{Result, require};
use crate::core::matrix::Matrix;
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::simd::{dot, vectorized};
use crate::core::ties::{Ties, quantize};
use crate::distance::gak::{self, Normalizers};
use crate::distance::scaling::Scaling;
use crate::distance::tiles::Pairs;

/// `‖x − c‖²` from `‖x‖²`, `⟨x, c⟩` and `‖c‖²`.
#[inline(always)]
pub(super) fn squared_distance(norm: f64, inner: f64, within: f64) -> f64 {
    let distance = norm - 2.0 * inner + within;
    if quantize(distance) > 0 { distance } else { 0.0 }
}

/// The centres of kernel k-means, each a combination of the *support*: the training series or the
/// landmarks.
pub struct KernelModel {
    support: Arc<Series<'static>>,
    sigma: f64,
    scaling: Scaling,
    coefficients: Matrix,
    within: Vec<f64>,
    support_labels: Option<Vec<i64>>,
    /// The support once it is scaled, and its kernels with itself.
    prepared: OnceLock<(Series<'static>, Normalizers)>,
}

impl KernelModel {
    /// `coefficients` has a row for each centre, and `within` its squared norm. `support_labels`
    /// are the labels of the fit, if the support is the whole training set.
    pub fn new(
        support: &Series,
        sigma: f64,
        coefficients: Matrix,
        within: Vec<f64>,
        support_labels: Option<Vec<i64>>,
    ) -> Result<Self> {
        let support = Arc::new(support.select(0..support.count())?);
        Self::sharing(support, sigma, coefficients, within, support_labels)
    }

    pub(super) fn sharing(
        support: Arc<Series<'static>>,
        sigma: f64,
        coefficients: Matrix,
        within: Vec<f64>,
        support_labels: Option<Vec<i64>>,
    ) -> Result<Self> {
        gak::check_sigma(sigma)?;
        let n = support.count();
        require!(
            !within.is_empty()
                && (coefficients.columns, coefficients.values.len()) == (n, n * within.len())
                && support_labels.as_ref().is_none_or(|labels| labels.len() == n),
            "coefficients",
            "must have a row for each centre and a column for each of the {n} series."
        );
        let (scaling, prepared) = (Scaling::NONE, OnceLock::new());
        Ok(Self { support, sigma, scaling, coefficients, within, support_labels, prepared })
    }

    /// The model with the scaling that its fit applied, to the support and to new series alike.
    pub fn scaled(self, scaling: Scaling) -> Result<Self> {
        scaling.check(&self.support)?;
        Ok(Self { scaling, prepared: OnceLock::new(), ..self })
    }

    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    pub fn support(&self) -> &Series<'static> {
        &self.support
    }

    pub fn sigma(&self) -> f64 {
        self.sigma
    }

    pub fn coefficients(&self) -> &Matrix {
        &self.coefficients
    }

    pub fn within(&self) -> &[f64] {
        &self.within
    }

    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        // Beside saving the whole Gram matrix again, this keeps the fit's verdict on centres that
        // are equally near within the kernel's error.
        if let Some(labels) = self.support_labels.as_ref().filter(|_| *series == *self.support) {
            return Ok(labels.clone());
        }
        let mut labels = crate::core::memory::with_capacity(series.count())?;
        self.stream(series, |rows| {
            let rows = rows.chunks(self.within.len());
            labels.extend(rows.map(|row| Ties::Absolute.nearest(row.iter().copied()) as i64));
        })?;
        Ok(labels)
    }

    /// The squared distance in the feature space from each series to each centre.
    pub fn transform(&self, series: &Series) -> Result<Matrix> {
        let mut matrix =
            Matrix::zeros(series.count(), self.within.len(), "Transform a part at a time.")?;
        matrix.values.clear();
        self.stream(series, |rows| matrix.values.extend(rows))?;
        Ok(matrix)
    }

    /// Hands over the distances of one block of series after another.
    fn stream(&self, series: &Series, mut take: impl FnMut(&[f64])) -> Result<()> {
        series.require_channels(self.support.channels())?;
        if self.prepared.get().is_none() {
            let all: Vec<usize> = (0..self.support.count()).collect();
            let support = self.scaling.select(&self.support, &all)?;
            let normalizers = Normalizers::new(&support, self.sigma)?;
            self.prepared.set((support, normalizers)).ok();
        }
        let (support, of_support) = self.prepared.get().expect("it was set above");
        let (n, width) = (series.count(), self.support.count());
        let block = ((1 << 22) / width.max(series.size() / n).max(support.size() / width)).max(64);
        runtime::begin("series", n);
        for first in (0..n).step_by(block) {
            let indices: Vec<usize> = (first..n.min(first + block)).collect();
            let part = self.scaling.select(series, &indices)?;
            let of_part = Normalizers::new(&part, self.sigma)?;
            let mut kernels = Matrix::zeros(part.count(), width, "Fit with n_landmarks.")?;
            let pairs = Pairs::new(&part, Some(support))?;
            runtime::unwatched(|| gak::fill(&mut kernels, pairs, &of_part, of_support))?;
            runtime::advance(part.count());
            let distances = runtime::map(kernels.values.chunks(64 * width), |rows| {
                let mut distances = Vec::new();
                vectorized!(simd => for row in rows.chunks(width) {
                    for (centre, &within) in self.coefficients.values.chunks(width).zip(&self.within) {
                        distances.push(squared_distance(1.0, dot(simd, row, centre), within));
                    }
                });
                Ok(distances)
            })?;
            distances.iter().for_each(|rows| take(rows));
        }
        Ok(())
    }
}
