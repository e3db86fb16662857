//! What all the rest stands on: series, memory, threads, vectors, ties, weights and randomness.

pub(crate) mod error;
pub(crate) mod fft;
pub(crate) mod matrix;
pub(crate) mod memory;
pub(crate) mod random;
pub(crate) mod runtime;
pub(crate) mod sampling;
pub(crate) mod series;
pub(crate) mod simd;
pub(crate) mod ties;
pub(crate) mod weights;
