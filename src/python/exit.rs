//! Keeping daemon threads out of an interpreter that is shutting down.
//!
//! Before 3.14, Python ends such a thread wherever it next asks for the GIL, which aborts the
//! process if Rust frames are on its stack. `atexit` runs earlier, so it can close the way in.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// A thread may be blocked on a full pipe, or have been left behind by a fork.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

static EXITING: AtomicBool = AtomicBool::new(false);
static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let hook = wrap_pyfunction!(close_the_way_in, module)?;
    module.py().import("atexit")?.call_method1("register", (hook,)).map(drop)
}

/// Runs Python code in the middle of a call, unless the interpreter has begun to exit.
pub fn attach_unless_exiting<T>(work: impl FnOnce(Python) -> T) -> Option<T> {
    THREADS_INSIDE.fetch_add(1, SeqCst);
    let result = if EXITING.load(SeqCst) { None } else { Python::try_attach(work) };
    THREADS_INSIDE.fetch_sub(1, SeqCst);
    result
}

#[pyfunction]
fn close_the_way_in(py: Python) {
    EXITING.store(true, SeqCst);
    let started = Instant::now();
    py.detach(|| {
        while THREADS_INSIDE.load(SeqCst) > 0 && started.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}
