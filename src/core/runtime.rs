//! The policy on threads, cancelling and progress.
//!
//! Work is cut into tasks by the data alone, and [`map`] returns their results in order. Sums are
//! therefore the same, bit for bit, on any number of threads and without the `parallel` feature.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::core::error::{Error, Result, require};
use crate::core::memory;

/// What a task is taken to allocate unguarded, so that many tasks cannot use up the margin unseen.
const TASK_BYTES: usize = 32 << 10;

/// Rust's default for a new thread.
#[cfg(feature = "parallel")]
const STACK_BYTES: usize = 2 << 20;

thread_local! {
    static CURRENT: RefCell<Option<Runtime>> = const { RefCell::new(None) };
}

/// Chooses the threads of the calls made inside [`Runtime::install`], and lets another thread
/// watch or cancel them. Calls made outside one use the default number of threads.
#[derive(Clone, Default)]
pub struct Runtime {
    shared: Arc<Shared>,
    /// Whether the work is a detail of a stage, whose own steps are not reported.
    unwatched: bool,
}

#[derive(Default)]
struct Shared {
    pool: Option<pool::Pool>,
    cancelled: AtomicBool,
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
}

/// How far a call has come in its current stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub stage: &'static str,
    pub done: u64,
    pub total: u64,
}

impl Runtime {
    /// `None` takes the cores this process may use, capped by `OMP_NUM_THREADS`.
    pub fn new(n_threads: Option<usize>) -> Result<Self> {
        require!(n_threads != Some(0), "n_threads", "must be at least 1, got 0.");
        let pool = pool::Pool::lease(n_threads)?;
        Ok(Self { shared: Arc::new(Shared { pool, ..Shared::default() }), unwatched: false })
    }

    /// Keeps all the work on the calling thread.
    pub fn sequential() -> Self {
        Self::default()
    }

    /// Runs `work` on this runtime's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.shared.pool {
            Some(pool) => pool.install(|| self.enter(work)),
            None => self.enter(work),
        }
    }

    /// Makes the running call return [`Error::Cancelled`] soon.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    pub fn progress(&self) -> Progress {
        let (stage, total) = *lock(&self.shared.stage);
        Progress { stage, done: self.shared.done.load(Relaxed).min(total), total }
    }

    fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Runtime>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _outer = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }
}

/// Runs one task for each item, and returns the results, or the first error, in the items' order.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let items: Vec<I> = items.into_iter().collect();
    let checked = |item| check().and(memory::check(TASK_BYTES)).and_then(|()| task(item));
    if items.len() < 2 {
        return items.into_iter().map(checked).collect();
    }
    let current = CURRENT.with_borrow(Clone::clone);
    let runtime = current.map_or_else(|| Runtime::new(None), Ok)?;
    let entered = |item| runtime.enter(|| checked(item));
    let Some(pool) = &runtime.shared.pool else {
        return items.into_iter().map(entered).collect();
    };
    // Once memory has run out, the tasks that have not begun must not take what is left.
    let shortage = OnceLock::new();
    let unless_short = |item| match shortage.get() {
        Some(error) => Err(Error::clone(error)),
        None => entered(item).inspect_err(|error| {
            if error.is_out_of_memory() {
                shortage.get_or_init(|| error.clone());
            }
        }),
    };
    let results = memory::with_capacity(items.len())?;
    pool.map(items, unless_short, results).into_iter().collect()
}

/// Fails once the call is cancelled. Long tasks ask every few milliseconds.
pub(crate) fn check() -> Result<()> {
    let is_cancelled = |runtime: &Runtime| runtime.shared.cancelled.load(Relaxed);
    match CURRENT.with_borrow(|current| current.as_ref().is_some_and(is_cancelled)) {
        true => Err(Error::Cancelled),
        false => Ok(()),
    }
}

/// Starts a stage of `total` steps.
pub(crate) fn begin(stage: &'static str, total: usize) {
    report(|shared| {
        *lock(&shared.stage) = (stage, total as u64);
        shared.done.store(0, Relaxed);
    });
}

pub(crate) fn advance(steps: usize) {
    report(|shared| _ = shared.done.fetch_add(steps as u64, Relaxed));
}

/// Runs `work` as a detail of the current stage.
pub(crate) fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    match CURRENT.with_borrow(Clone::clone) {
        Some(runtime) => Runtime { unwatched: true, ..runtime }.enter(work),
        None => work(),
    }
}

fn report(update: impl FnOnce(&Shared)) {
    CURRENT.with_borrow(|current| match current {
        Some(runtime) if !runtime.unwatched => update(&runtime.shared),
        _ => {}
    });
}

/// Locks a mutex whose value is valid even if a holder panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(feature = "parallel")]
mod pool {
    use std::sync::{Arc, Mutex};

    use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

    use super::{Error, Result, STACK_BYTES, lock, memory};

    /// The last pool used, with the id of the process that has its threads.
    static IDLE: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

    /// Threads for one call alone, so that no call waits behind another's tasks.
    pub struct Pool(Arc<ThreadPool>);

    impl Pool {
        pub fn lease(n_threads: Option<usize>) -> Result<Option<Self>> {
            let n_threads = n_threads.map_or_else(default_threads, |n| n.min(1024));
            if n_threads == 1 {
                return Ok(None);
            }
            match lock(&IDLE).take() {
                // A fork copies the pool without its threads: using it hangs, and dropping it may.
                Some((owner, pool)) if owner != std::process::id() => std::mem::forget(pool),
                Some((_, pool)) if pool.current_num_threads() == n_threads => {
                    return Ok(Some(Self(pool)));
                }
                _ => {}
            }
            memory::check(n_threads * STACK_BYTES)?;
            let built = ThreadPoolBuilder::new().num_threads(n_threads).build();
            built
                .map(|pool| Some(Self(Arc::new(pool))))
                .map_err(|cause| Error::Threads { n_threads, cause: cause.to_string() })
        }

        pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
            self.0.install(work)
        }

        pub fn map<I: Send, T: Send>(
            &self,
            items: Vec<I>,
            task: impl Fn(I) -> T + Send + Sync,
            mut results: Vec<T>,
        ) -> Vec<T> {
            let tasks = items.into_par_iter().with_max_len(1).map(task);
            self.install(|| tasks.collect_into_vec(&mut results));
            results
        }
    }

    impl Drop for Pool {
        fn drop(&mut self) {
            *lock(&IDLE) = Some((std::process::id(), self.0.clone()));
        }
    }

    fn default_threads() -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // OpenMP allows a list, one count for each level of nesting.
        let setting = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
        let cap = setting.split(',').next().and_then(|count| count.trim().parse().ok());
        cap.filter(|&cap| cap > 0).map_or(cores, |cap| cores.min(cap))
    }
}

#[cfg(not(feature = "parallel"))]
mod pool {
    /// Without rayon there is never a pool.
    pub enum Pool {}

    impl Pool {
        pub fn lease(_: Option<usize>) -> super::Result<Option<Self>> {
            Ok(None)
        }

        pub fn install<T>(&self, _: impl FnOnce() -> T) -> T {
            match *self {}
        }

        pub fn map<I, T>(&self, _: Vec<I>, _: impl Fn(I) -> T, _: Vec<T>) -> Vec<T> {
            match *self {}
        }
    }
}
