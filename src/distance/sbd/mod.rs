//! The shape-based distance (Paparrizos and Gravano, SIGMOD 2015).
//!
//! For z-normalised series, `CC(s) = Σ_t x[t]·y[t−s]` and `SBD = 1 − max_s CC(s) / (‖x‖·‖y‖)`.
//! Channels share one shift and add their correlations.
//!
//! A search has three levels, each of which only discards what cannot win: bounds on a pair's
//! correlation ([`spectra`]), the correlation at every shift in `f32` ([`screen`]), and the few
//! best shifts in `f64` ([`exact`]). Every returned number comes from the last.

mod centres;
mod comparison;
mod distance;
pub(crate) mod exact;
pub(crate) mod nearest;
mod options;
mod pair;
pub(crate) mod screen;
pub(crate) mod shapes;
pub(crate) mod spectra;

pub(crate) use centres::block_size;
pub use distance::Sbd;
pub use options::{Alignment, SbdOptions};
pub use pair::{Normalization, ncc, sbd};
