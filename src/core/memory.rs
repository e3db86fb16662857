//! Running out of memory is an error, never an abort.
//!
//! Rust aborts when an ordinary allocation fails, and Linux kills a process that touches more than
//! the machine or its cgroup has. Two rules prevent both:
//!
//! - What is as large as the input, or larger, is allocated here, whole or in pieces. Where a
//!   library allocates it, [`check`] or [`check_memory`] comes first.
//! - Everything else lives in a margin, which these functions refuse to use up. A call widens it
//!   with [`Margin`] for its vectors of one value a series, and its copies of one series.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Zeroable;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::core::error::{Error, Result};

/// Room for what is allocated unguarded, and for what is requested between two looks at the limits.
const LEAST_MARGIN: usize = 32 << 20;

/// Small requests are added up, and the process's limits are read once in this many bytes.
const LIMIT_INTERVAL: usize = 8 << 20;

/// The operating system is asked less often, since that reads a dozen files.
const SYSTEM_INTERVAL: usize = 64 << 20;

static MARGIN: AtomicUsize = AtomicUsize::new(LEAST_MARGIN);
static REQUESTED: AtomicUsize = AtomicUsize::new(0);

/// `len` zeros, whose pages are not touched until they are used.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    guarded(len.saturating_mul(size_of::<T>()), || bytemuck::try_zeroed_vec(len).ok())
}

/// An empty vector with room for `len` values.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    guarded(len.saturating_mul(size_of::<T>()), || reserved(len))
}

/// `len` copies of `value`.
pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = with_capacity(len)?;
    values.resize(len, value);
    Ok(values)
}

/// The items of an iterator that knows its length.
pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values = with_capacity(items.len())?;
    values.extend(items);
    Ok(values)
}

/// Fails unless there is room for `bytes` more.
pub(crate) fn check(bytes: usize) -> Result<()> {
    guarded(bytes, || (bytes < LIMIT_INTERVAL).then(Vec::new).or_else(|| reserved::<u8>(bytes)))
        .map(drop)
}

/// Fails with `remedy` unless there is room for `cell_bytes` in each cell of a matrix.
pub(crate) fn check_memory(
    rows: usize,
    columns: usize,
    cell_bytes: usize,
    remedy: &'static str,
) -> Result<()> {
    check(rows.saturating_mul(columns).saturating_mul(cell_bytes)).map_err(|_| Error::Memory {
        rows,
        columns,
        cell_bytes,
        remedy,
    })
}

/// Widens the margin for as long as it lives.
#[cfg(feature = "python")]
pub(crate) struct Margin(usize);

#[cfg(feature = "python")]
impl Margin {
    pub fn widen(bytes: usize) -> Result<Self> {
        check(bytes)?;
        MARGIN.fetch_add(bytes, Relaxed);
        Ok(Self(bytes))
    }
}

#[cfg(feature = "python")]
impl Drop for Margin {
    fn drop(&mut self) {
        MARGIN.fetch_sub(self.0, Relaxed);
    }
}

/// Allocates `bytes`, unless the system lacks them or they would use up the margin.
fn guarded<T>(bytes: usize, allocate: impl FnOnce() -> Option<T>) -> Result<T> {
    let before = REQUESTED.fetch_add(bytes, Relaxed);
    let is_due = |interval: usize| bytes >= interval - before % interval;
    let refusal = Error::OutOfMemory { bytes };
    // The allocator promises more than the system has.
    if is_due(SYSTEM_INTERVAL) && available().is_some_and(|available| bytes as u64 > available) {
        return Err(refusal);
    }
    let leaves_margin = |taken: usize| {
        let needed = taken.saturating_add(MARGIN.load(Relaxed));
        !is_due(LIMIT_INTERVAL) || room_under_limits().is_none_or(|room| room >= needed)
    };
    // It asks again afterwards, since another thread may have been granted the same room.
    leaves_margin(bytes).then(allocate).flatten().filter(|_| leaves_margin(0)).ok_or(refusal)
}

/// What `ulimit` leaves this process, if it sets a limit that Linux enforces. A trial allocation
/// would tell too, but while it lasted it would take the room that other threads count on.
fn room_under_limits() -> Option<usize> {
    let number_after = |text: &str, name: &str| -> Option<usize> {
        text.split_once(name)?.1.split_whitespace().next()?.parse().ok()
    };
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let room = |(limit, usage): (&str, &str)| {
        let limit = number_after(&limits, limit)?;
        let kilobytes = number_after(&std::fs::read_to_string("/proc/self/status").ok()?, usage)?;
        Some(limit.saturating_sub(kilobytes << 10))
    };
    [("Max data size", "VmData:"), ("Max address space", "VmSize:")]
        .into_iter()
        .filter_map(room)
        .min()
}

fn reserved<T>(len: usize) -> Option<Vec<T>> {
    let mut values = Vec::new();
    // The compiler may otherwise drop an allocation that is never used, and assume that it worked.
    std::hint::black_box(&mut values).try_reserve_exact(len).ok()?;
    Some(std::hint::black_box(values))
}

/// The bytes that this process can still touch, or `None` if the system does not tell.
fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // A cgroup's own figure for free memory counts the file cache as used.
    let in_cgroup = cgroup(&mut system).map(|group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_cgroup.unwrap_or(u64::MAX)))
}

/// The tightest limits of this process's cgroup and of those above it.
fn cgroup(system: &mut System) -> Option<sysinfo::CGroupLimits> {
    let pid = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    system.process(pid)?.cgroup_limits().or_else(|| system.cgroup_limits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_is_granted_and_what_cannot_is_an_error() {
        assert_eq!(zeros::<f64>(SYSTEM_INTERVAL / 8).unwrap().len(), SYSTEM_INTERVAL / 8);
        assert_eq!(filled(3, 7), Ok(vec![7; 3]));
        for len in [1 << 44, usize::MAX] {
            assert!(matches!(zeros::<f64>(len), Err(Error::OutOfMemory { .. })));
            assert!(matches!(with_capacity::<u8>(len), Err(Error::OutOfMemory { .. })));
        }
    }
}
