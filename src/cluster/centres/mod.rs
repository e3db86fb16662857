//! The search for good centres, for every method that has them.
//!
//! A method says what a centre is and what it costs a series ([`Method`]), and takes one step at a
//! time ([`Run`]; [`Lloyd`] is one for any method that can average its members). The rest is here:
//!
//! - [`starts`]: a random partition, or k-means++.
//! - [`descent`]: iterating until the inertia settles, and reseeding empty clusters.
//! - [`repair`]: moving a centre that is hardly needed to a cluster that should be two.
//! - [`race`]: restarts on a small sample, of which only the winner meets all the series.

mod descent;
mod lloyd;
mod method;
mod race;
mod repair;
mod starts;

pub(crate) use crate::core::sampling::Pick;
pub(crate) use descent::resume;
pub(crate) use lloyd::{Lloyd, LloydSteps};
pub(crate) use method::{Method, Run, Score};
pub(crate) use race::search;
pub use starts::Start;
