//! Iterating until the inertia settles.

use std::collections::HashSet;

use super::method::{Centre, Run};
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::runtime;

/// Counts the iterations of a run on one set of series, and knows how far it has settled.
#[derive(Clone)]
pub(super) struct Descent {
    max_iter: usize,
    pub n_iter: usize,
    states: HashSet<u64>,
    inertia: Option<f64>,
    /// The share by which the last iteration moved the inertia.
    change: f64,
    /// Whether more iterations would only repeat earlier ones.
    is_finished: bool,
}

impl Descent {
    pub fn new(max_iter: usize) -> Self {
        Self {
            max_iter,
            n_iter: 0,
            states: HashSet::new(),
            inertia: None,
            change: f64::INFINITY,
            is_finished: false,
        }
    }

    /// Notes that the run has new labels, which have no inertia yet.
    pub fn begin_at_labels(&mut self, run: &impl Run) {
        *self = Self { n_iter: self.n_iter, ..Self::new(self.max_iter) };
        self.states.insert(run.score().state);
    }

    /// Notes that the run has new centres, once none of its clusters is empty.
    pub fn begin_at_centres(&mut self, run: &mut impl Run) -> Result<()> {
        reseed(run)?;
        self.begin_at_labels(run);
        self.inertia = Some(run.score().inertia);
        Ok(())
    }

    /// Gives the run a centre for each cluster.
    pub fn begin_at<R: Run>(&mut self, run: &mut R, centres: Vec<Centre<R>>) -> Result<()> {
        run.place(centres.into_iter().enumerate().collect())?;
        self.begin_at_centres(run)
    }

    /// Iterates until the run returns to an earlier assignment, its inertia is 0 or moves by a share
    /// below `tol`, or the iterations are used up.
    pub fn settle(&mut self, run: &mut impl Run, tol: f64) -> Result<()> {
        while !self.has_settled(tol) && self.can_go_on() {
            run.iterate()?;
            reseed(run)?;
            let score = run.score();
            self.is_finished = !self.states.insert(score.state) || score.inertia == 0.0;
            let last = self.inertia.replace(score.inertia);
            self.change = last.map_or(f64::INFINITY, |last| (last - score.inertia).abs() / last);
            self.n_iter += 1;
            runtime::advance(1);
        }
        Ok(())
    }

    /// The last iterations of a fit, which are exact. There is at least one if the others were not.
    pub fn finish(&mut self, run: &mut impl Run, tol: f64, max_iter: usize) -> Result<()> {
        // Close enough that one exact iteration usually ends the fit.
        self.settle(run, 2.0 * tol)?;
        self.max_iter = max_iter;
        if run.sharpen() {
            (self.is_finished, self.change) = (false, f64::INFINITY);
        }
        self.settle(run, tol)
    }

    pub fn can_go_on(&self) -> bool {
        self.n_iter < self.max_iter
    }

    fn has_settled(&self, tol: f64) -> bool {
        self.is_finished || self.change < tol
    }

    pub fn outcome(&self, run: &impl Run, tol: f64, best_restart: usize) -> Outcome {
        let (inertia, converged) = (run.score().inertia, self.has_settled(tol));
        Outcome { inertia, n_iter: self.n_iter, converged, best_restart }
    }
}

/// Continues a run from the centres that it was given, or else from its labels. Nothing is repaired,
/// so each cluster keeps its number.
pub(crate) fn resume(
    run: &mut impl Run,
    has_centres: bool,
    restarts: &Restarts,
) -> Result<Outcome> {
    runtime::begin("iterations", restarts.max_iter);
    let mut descent = Descent::new(restarts.max_iter);
    run.sharpen();
    if has_centres {
        descent.begin_at_centres(run)?;
    } else {
        descent.begin_at_labels(run);
    }
    descent.settle(run, restarts.tol)?;
    Ok(descent.outcome(run, restarts.tol, 0))
}

/// Makes the farthest series the centre of an empty cluster, until none is empty or every cost is 0.
/// That series stays in it, so no cluster needs this twice.
fn reseed(run: &mut impl Run) -> Result<()> {
    for _ in 0..run.n_clusters() {
        let Some(empty) = run.score().weights.iter().position(|&weight| weight == 0.0) else {
            break;
        };
        let Some(centre) = run.farthest()? else { break };
        run.place(vec![(empty, centre)])?;
    }
    Ok(())
}
