//! Running the core without the GIL, while the calling thread watches for Ctrl-C and shows progress.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use super::exit::attach_unless_exiting;
use super::input::{Named, explain};
use crate::core::memory::Margin;
use crate::{Progress, Runtime};

pub const POLL_INTERVAL: Duration = Duration::from_millis(50);
const BAR_DELAY: Duration = Duration::from_secs(2);

/// Below this rough number of nanoseconds, starting threads costs more than they save.
const WORTH_THREADS: f64 = 2e5;

/// Below this, a call ends before anyone could interrupt it, and needs no thread to watch it.
const WORTH_WATCHING: f64 = 2e6;

/// A call may hold this many vectors of one value a series without asking the memory guard.
const UNGUARDED_VECTORS: usize = 8;

/// Likewise copies of its longest series, such as an FFT's plan and buffers. `tests/test_memory.py`
/// shows when either is too few.
const UNGUARDED_COPIES: usize = 16;

/// The `(n_threads, progress)` of a public call.
#[derive(FromPyObject, Clone, Copy)]
pub struct Control(Option<usize>, Option<bool>);

impl Control {
    pub const ONE_THREAD: Self = Self(Some(1), Some(false));

    /// Runs `work`, which should take about `nanoseconds` on one core.
    pub fn run<T: Send>(
        self,
        py: Python,
        nanoseconds: f64,
        inputs: &[Option<&Named>],
        work: impl FnOnce() -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let n_series: usize = inputs.iter().flatten().map(|input| input.series.count()).sum();
        let _margin = Margin::widen(UNGUARDED_VECTORS * n_series * size_of::<f64>())?;
        self.stream(py, nanoseconds, inputs, work)
    }

    /// As [`Self::run`], for `work` that holds nothing of each series but its guarded output.
    pub fn stream<T: Send>(
        self,
        py: Python,
        nanoseconds: f64,
        inputs: &[Option<&Named>],
        work: impl FnOnce() -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let Self(n_threads, progress) = self;
        let largest = |input: &&Named| input.series.longest() * input.series.channels();
        let n_samples: usize = inputs.iter().flatten().map(largest).sum();
        let _margin = Margin::widen(UNGUARDED_COPIES * n_samples * size_of::<f64>())?;
        // Made and dropped under the GIL, so that no fork finds the pool's lock held.
        let runtime = match nanoseconds < WORTH_THREADS {
            true => Runtime::sequential(),
            false => Runtime::new(n_threads)?,
        };
        let result = if nanoseconds < WORTH_WATCHING && progress != Some(true) {
            py.detach(|| runtime.install(work))
        } else {
            let mut watch = Watch::new(&runtime, progress);
            py.detach(|| {
                let result = watch.during(work);
                let succeeded = result.as_ref().is_ok_and(Result::is_ok);
                attach_unless_exiting(|py| watch.finish(py, succeeded)).transpose()?;
                result
            })?
        };
        result.map_err(|error| explain(error, inputs))
    }
}

/// Looks after one long call.
pub struct Watch<'a> {
    runtime: &'a Runtime,
    progress: Option<bool>,
    started: Instant,
    bar: Option<Py<PyAny>>,
}

impl<'a> Watch<'a> {
    pub fn new(runtime: &'a Runtime, progress: Option<bool>) -> Self {
        Self { runtime, progress, started: Instant::now(), bar: None }
    }

    fn during<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        let (runtime, (alive, ended)) = (self.runtime, channel::<()>());
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                runtime.install(work)
            });
            let worker = worker.map_err(|cause| {
                PyMemoryError::new_err(format!("cannot start a thread for the call ({cause})."))
            })?;
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                attach_unless_exiting(|py| self.poll(py))
                    .transpose()
                    .inspect_err(|_| runtime.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    pub fn poll(&mut self, py: Python) -> PyResult<()> {
        py.check_signals()?;
        if self.progress.unwrap_or(self.started.elapsed() >= BAR_DELAY) {
            self.show(py, self.runtime.progress())?;
        }
        Ok(())
    }

    pub fn finish(&mut self, py: Python, succeeded: bool) -> PyResult<()> {
        if succeeded && (self.bar.is_some() || self.progress == Some(true)) {
            let progress = self.runtime.progress();
            let total = progress.total.max(1);
            self.show(py, Progress { done: total, total, ..progress })?;
        }
        self.bar.take().map_or(Ok(()), |bar| bar.call_method0(py, "close").map(drop))
    }

    fn show(&mut self, py: Python, Progress { stage, done, total }: Progress) -> PyResult<()> {
        let bar = match &self.bar {
            Some(bar) => bar,
            None => {
                let forced = self.progress == Some(true);
                let bar = py.import("shapeclust.progress")?.call_method1("Bar", (forced,))?;
                self.bar.insert(bar.unbind())
            }
        };
        bar.call_method1(py, "show", (stage, done, total)).map(drop)
    }
}

/// Rough times on one core, in nanoseconds. They only tell a small call from a large one.
pub mod cost {
    use crate::Series;

    pub fn reading(x: &Series) -> f64 {
        2.0 * x.size() as f64
    }

    /// One step of k-Shape for one cluster, whose centroid is as long as the longest series.
    pub fn centroid(x: &Series) -> f64 {
        8.0 * (x.count() * x.longest() * x.channels()) as f64
    }

    pub fn sbd_pairs(x: &Series, y: &Series) -> f64 {
        let one_way = |x: &Series, y: &Series| x.size() as f64 * (y.count() + 4) as f64;
        0.5 * (one_way(x, y) + one_way(y, x))
    }

    pub fn gak_pairs(x: &Series, y: &Series) -> f64 {
        let alone = |x: &Series| x.size() as f64 * x.longest() as f64;
        0.2 * x.size() as f64 * (y.size() / y.channels()) as f64 + alone(x) + alone(y)
    }
}
