//! A dense matrix that is refused, rather than fatal, when it cannot fit in memory.

use crate::core::error::{Error, Result};
use crate::core::memory;

/// A matrix of `f64`, row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    pub values: Vec<f64>,
    pub columns: usize,
}

impl Matrix {
    /// Fails with `remedy` if the memory is not there.
    pub(crate) fn zeros(rows: usize, columns: usize, remedy: &'static str) -> Result<Self> {
        let refusal = Error::Memory { rows, columns, cell_bytes: size_of::<f64>(), remedy };
        let values = memory::zeros(rows.saturating_mul(columns)).map_err(|_| refusal)?;
        Ok(Self { values, columns })
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.columns..][..self.columns]
    }
}
