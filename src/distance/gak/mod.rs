//! The Global Alignment Kernel (Cuturi, ICML 2011).
//!
//! With the local kernel `κ = h / (2 − h)`, `h = exp(−‖x_i − y_j‖² / 2σ²)`, the sum over all
//! alignments is `G[i,j] = κ(i,j)·(G[i−1,j] + G[i,j−1] + G[i−1,j−1])`. The normalised kernel is
//! `G(x,y) / √(G(x,x)·G(y,y))`. Series are used as given, not z-normalised.
//!
//! Every value is within 1e-9 of the full recursion: [`band`] and [`local`] share that budget.

mod band;
mod bandwidth_check;
mod distance;
mod gram;
mod group;
mod local;
mod recursion;
mod sigma;

pub use bandwidth_check::BandwidthCheck;
pub use distance::Gak;
pub(crate) use gram::{Normalizers, check_sigma, fill, gram};
pub use gram::{gak, gak_gram_predict, gak_gram_train};
pub(crate) use sigma::default_sigma;
pub use sigma::sigma_gak;
