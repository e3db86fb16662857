//! What the search needs of a method.
//!
//! A series' *cost* is its term in the inertia, before its weight: an SBD, or a squared distance.
//! Costs are finite and never negative, and may have any scale.

use crate::core::error::Result;
use crate::core::sampling::{Draw, Pick};

/// Some weighted series in this process, and how a method compares them with centres.
pub(crate) trait Method: Send + Sync + Sized {
    /// It means the same for any subset of the series.
    type Centre: Clone + Send + Sync;

    /// One for each series.
    fn weights(&self) -> &[f64];

    /// The centre of a cluster that has only this series.
    fn centre_at(&self, index: usize) -> Result<Self::Centre>;

    /// A row for each series, with its cost to each centre. A cost above the series' limit need not
    /// be exact: any value from the limit up will do.
    fn costs(&self, centres: &[Self::Centre], limits: &[f64]) -> Result<Vec<f64>>;

    /// A run on these series that has no centres yet.
    fn run(&self, n_clusters: usize) -> Result<impl Run<Method = Self>>;

    /// Centres near this one that iterating cannot reach, for a repair to try.
    fn variants(&self, _centre: &Self::Centre) -> Vec<Self::Centre> {
        Vec::new()
    }

    /// Whether runs are small enough for each thread to hold one.
    fn runs_side_by_side(&self, _n_clusters: usize) -> bool {
        true
    }
}

pub(crate) type Centre<R> = <<R as Run>::Method as Method>::Centre;

/// Centres, and the assignment of the series to them. The series may be on other machines.
pub(crate) trait Run {
    type Method: Method;

    fn n_clusters(&self) -> usize;

    /// The number of series of positive weight. Their *rank* is their index among these.
    fn n_counted(&self) -> usize;

    /// Labels the series at random, for a first iteration to find centres from.
    fn partition(&mut self, seed: u64) -> Result<()>;

    /// Replaces the centres of some clusters, the first time of all in order, and assigns the series.
    fn place(&mut self, centres: Vec<(usize, Centre<Self>)>) -> Result<()>;

    /// Fits each centre to its members, and assigns the series.
    fn iterate(&mut self) -> Result<()>;

    /// Until this is called, iterations may fit the centres only roughly. Says whether they did.
    fn sharpen(&mut self) -> bool {
        false
    }

    fn centres(&self) -> Vec<Centre<Self>>;

    fn score(&self) -> Score;

    /// A centre on the counted series of greatest cost, the first of equals, unless every cost is 0.
    fn farthest(&mut self) -> Result<Option<Centre<Self>>>;

    /// Offers `draw` every series that counts and is not trimmed.
    fn offer(&mut self, draw: Draw) -> Result<Draw>;

    /// Visits the series of each of some disjoint samples from [`Self::offer`], with their new weights.
    fn with_subsets<T: Send>(
        &mut self,
        samples: &[Vec<Pick>],
        visit: impl Fn(usize, Self::Method) -> Result<T> + Sync,
    ) -> Result<Vec<T>>;

    /// The most series that are worth copying into a subset.
    fn largest_subset(&self) -> usize {
        usize::MAX
    }
}

/// An assignment in a few numbers.
pub(crate) struct Score {
    pub inertia: f64,
    /// A hash that tells the assignment from any other.
    pub state: u64,
    /// The weight of each cluster.
    pub weights: Vec<f64>,
}
