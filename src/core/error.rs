//! The one error type. Each message names the argument, its value and the fix.

/// Why a call could not return a result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, or does not fit the others.
    #[error("{argument}: {problem}")]
    Invalid { argument: &'static str, problem: String },
    /// One series of an argument cannot be used.
    #[error("{argument}: series {index} {problem}")]
    Series { argument: &'static str, index: usize, problem: String },
    /// A matrix is larger than the memory this process may use.
    #[error(
        "a {rows} x {columns} matrix needs {:.1} GB, more than this process can have. {remedy}",
        *rows as f64 * *columns as f64 * *cell_bytes as f64 / 1e9
    )]
    Memory { rows: usize, columns: usize, cell_bytes: usize, remedy: &'static str },
    /// The working memory of a call ran out.
    #[error(
        "out of memory: this process cannot have {:.1} MB more. Free some memory, or use fewer or \
         shorter series (see resample) or fewer threads.",
        (*bytes as f64 / 1e6).max(0.1)
    )]
    OutOfMemory { bytes: usize },
    /// The system refused a thread, usually for want of room for its stack.
    #[error("cannot start {n_threads} threads ({cause}). Free some memory, or lower n_threads.")]
    Threads { n_threads: usize, cause: String },
    /// [`Runtime::cancel`](crate::Runtime::cancel) stopped the call.
    #[error("the call was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Memory { .. } | Self::OutOfMemory { .. } | Self::Threads { .. })
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted problem unless the condition holds.
macro_rules! require {
    ($holds:expr, $argument:expr, $($problem:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            let problem = format!($($problem)+);
            return Err($crate::core::error::Error::Invalid { argument: $argument, problem });
        }
    };
}
pub(crate) use require;
