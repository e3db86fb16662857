//! The best of several seeded runs, and when one run stops.

use std::collections::HashSet;

use crate::core::error::{Result, require};
use crate::core::runtime;

/// How the winning restart ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    /// The weighted sum of the distances of the series that count.
    pub inertia: f64,
    pub n_iter: usize,
    /// Whether the run stopped before `max_iter` stopped it.
    pub converged: bool,
    /// Restart `r` is seeded with `seed + r`.
    pub best_restart: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Restarts {
    pub n_init: usize,
    pub max_iter: usize,
    pub tol: f64,
    pub seed: u64,
}

impl Restarts {
    pub fn checked(self) -> Result<Self> {
        let Self { n_init, max_iter, tol, .. } = self;
        require!(n_init > 0, "n_init", "must be at least 1, got 0.");
        require!(max_iter > 0, "max_iter", "must be at least 1, got 0.");
        require!(tol >= 0.0 && tol.is_finite(), "tol", "must be finite and 0 or more, got {tol}.");
        Ok(self)
    }

    /// Keeps the run of least inertia, the first of those that differ by rounding. Runs go
    /// `side_by_side` where their memory allows it; the result is the same either way.
    pub fn best<T: Send>(
        &self,
        side_by_side: bool,
        run: impl Fn(u64, &mut Convergence) -> Result<(T, f64)> + Sync,
    ) -> Result<(T, Outcome)> {
        let steps = self.max_iter.min(1000);
        runtime::begin("iterations", self.n_init.saturating_mul(steps));
        let restart = |best_restart: usize| {
            let mut convergence = Convergence::new(self.max_iter, self.tol, steps);
            let seed = self.seed.wrapping_add(best_restart as u64);
            let (fit, inertia) = run(seed, &mut convergence)?;
            let Convergence { n_iter, converged, .. } = convergence;
            runtime::advance(steps.saturating_sub(n_iter));
            Ok((fit, Outcome { inertia, n_iter, converged, best_restart }))
        };
        let wave = if side_by_side { 32 } else { 1 };
        let mut best: Option<(T, Outcome)> = None;
        for first in (0..self.n_init).step_by(wave) {
            for run in runtime::map(first..self.n_init.min(first + wave), restart)? {
                if best.as_ref().is_none_or(|best| run.1.inertia < best.1.inertia * (1.0 - 1e-12)) {
                    best = Some(run);
                }
            }
        }
        Ok(best.expect("n_init is at least 1"))
    }
}

/// Counts the iterations of one run, and decides when it has converged.
pub(crate) struct Convergence {
    max_iter: usize,
    tol: f64,
    progress_steps: usize,
    n_iter: usize,
    converged: bool,
    states: HashSet<u64>,
    inertia: Option<f64>,
}

impl Convergence {
    fn new(max_iter: usize, tol: f64, progress_steps: usize) -> Self {
        let states = HashSet::new();
        Self { max_iter, tol, progress_steps, n_iter: 0, converged: false, states, inertia: None }
    }

    /// Notes where the run starts. A random partition has no inertia yet.
    pub fn start(&mut self, state: u64, inertia: Option<f64>) {
        self.states.insert(state);
        self.inertia = inertia;
    }

    pub fn goes_on(&self) -> bool {
        !self.converged && self.n_iter < self.max_iter
    }

    /// Ends an iteration. The run has converged if its state was seen before, or its inertia is
    /// zero or has moved by a share below `tol`.
    pub fn record(&mut self, state: u64, inertia: f64) {
        let settled = self.inertia.is_some_and(|last| (last - inertia).abs() < self.tol * last);
        self.converged = !self.states.insert(state) || settled || inertia == 0.0;
        self.inertia = Some(inertia);
        self.n_iter += 1;
        runtime::advance(usize::from(self.n_iter <= self.progress_steps));
    }
}
