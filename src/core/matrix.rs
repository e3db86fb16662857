//! A dense matrix that is refused, rather than fatal, when it cannot fit in memory.

use crate::core::error::{Error, Result};

/// A matrix of `f64`, row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    pub values: Vec<f64>,
    pub columns: usize,
}

impl Matrix {
    /// Fails with `remedy` if the memory is not there.
    pub(crate) fn zeros(rows: usize, columns: usize, remedy: &'static str) -> Result<Self> {
        check_memory(rows, columns, size_of::<f64>(), remedy)?;
        Ok(Self { values: vec![0.0; rows * columns], columns })
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.columns..][..self.columns]
    }
}

/// Fails with `remedy` unless there is room for `cell_bytes` in each cell of a matrix.
pub(crate) fn check_memory(
    rows: usize,
    columns: usize,
    cell_bytes: usize,
    remedy: &'static str,
) -> Result<()> {
    const NOT_WORTH_ASKING: usize = 16 << 20;
    let bytes = rows.saturating_mul(columns).saturating_mul(cell_bytes);
    // The allocator knows the process's own limits, but promises more than the machine has.
    let is_granted =
        || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    match bytes < NOT_WORTH_ASKING || (bytes as u64 <= available_memory() && is_granted()) {
        true => Ok(()),
        false => Err(Error::Memory { rows, columns, cell_bytes, remedy }),
    }
}

fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let container =
        system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    system.available_memory().min(container.unwrap_or(u64::MAX))
}
