//! Elastic distances, which let one series run faster or slower than the other: DTW, MSM and
//! soft-DTW.
//!
//! Each fills a table whose cell `(i, j)` is the cost of aligning `x[..=i]` with `y[..=j]`. They
//! differ only in their [`recurrence`]. [`strips`] lays the cells out in vector lanes, a [`table`]
//! holds them, and [`sweep`] computes them: for a tile of [`pairs`], a pruned [`search`], a [`path`]
//! or a [`gradient`]. Barycentres are found by [`descent`] or by [`lbfgs`].

mod descent;
mod dtw;
mod gradient;
mod lbfgs;
mod median;
mod msm;
mod pairs;
mod path;
mod recurrence;
mod search;
mod soft_dtw;
mod soft_minimum;
mod strips;
mod sweep;
mod table;

pub use dtw::Dtw;
pub use msm::Msm;
pub use soft_dtw::SoftDtw;
