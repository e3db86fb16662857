//! Restarts that race through growing samples.
//!
//! Every restart would grow through the same samples, each time from the centres that it reached on
//! the last. The race only stops the losers, so the winner's seed alone gives the same result.

use super::descent::Descent;
use super::draw::Draw;
use super::method::{Method, Run};
use super::repair::settle_and_repair;
use super::starts::{Start, first_least};
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::runtime;

/// The first sample has this many series, or this many for each cluster if that is more.
const FIRST_SAMPLE: usize = 512;
const EACH_CLUSTER: usize = 32;

/// Enough to compare restarts on a sample, and to look for repairs.
const ROUGH_TOL: f64 = 1e-3;

/// Each sample is this many times the last.
const GROWTH: usize = 4;

/// Bounds the memory of the centres that are kept, however many restarts there are.
const MOST_SURVIVORS: usize = 8;
const MOST_SIDE_BY_SIDE: usize = 16;

/// A restart, and where it has got to.
struct Entrant<C> {
    restart: usize,
    centres: Option<Vec<C>>,
}

/// Leaves `whole`, a run that has no centres yet, with the best centres found.
pub(crate) fn search<R: Run>(whole: &mut R, start: Start, restarts: &Restarts) -> Result<Outcome> {
    let (n, n_clusters) = (whole.n_counted(), whole.n_clusters());
    let sizes = sample_sizes(n, n_clusters, whole.largest_subset());
    let mut leaders = Vec::new();
    for (round, &size) in sizes.iter().enumerate() {
        let picks = whole.offer(Draw::of_all(size))?.picks();
        let sample = whole.with_subsets(&picks, |_, sample| Ok(sample))?.remove(0);
        let heat = Heat { start, restarts, n_clusters, is_final: size == n };
        let n_entrants = if round == 0 { restarts.n_init } else { leaders.len() };
        let n_survivors =
            if round + 1 == sizes.len() { 1 } else { (n_entrants / 3).clamp(1, MOST_SURVIVORS) };
        runtime::begin("iterations", n_entrants.saturating_mul(restarts.max_iter));
        leaders = match round {
            0 => heat.race(
                &sample,
                (0..n_entrants).map(|restart| Entrant { restart, centres: None }),
                n_survivors,
            )?,
            _ => heat.race(&sample, leaders.into_iter().map(Entrant::from), n_survivors)?,
        };
    }
    let (centres, outcome) = leaders.remove(0);
    whole.place(centres.into_iter().enumerate().collect())?;
    if sizes.last() == Some(&n) {
        return Ok(Outcome { inertia: whole.score().inertia, ..outcome });
    }
    runtime::begin("iterations", restarts.max_iter);
    let mut descent = Descent::new(restarts.max_iter);
    descent.begin_at_centres(whole)?;
    Heat { start, restarts, n_clusters, is_final: true }.improve(
        whole,
        descent,
        outcome.best_restart,
    )
}

impl<C> From<(Vec<C>, Outcome)> for Entrant<C> {
    fn from((centres, outcome): (Vec<C>, Outcome)) -> Self {
        Self { restart: outcome.best_restart, centres: Some(centres) }
    }
}

/// A sample of over half the series would save little. In the first two heats, which decide the
/// winner, it is all of them; later it is left out.
fn sample_sizes(n: usize, n_clusters: usize, largest: usize) -> Vec<usize> {
    let mut size = FIRST_SAMPLE.max(EACH_CLUSTER * n_clusters);
    let mut sizes = Vec::new();
    while size <= n / 2 && (sizes.is_empty() || size <= largest) {
        sizes.push(size);
        size *= GROWTH;
    }
    if sizes.is_empty() || (sizes.len() == 1 && n <= largest) {
        sizes.push(n);
    }
    sizes
}

/// The restarts on one sample.
struct Heat<'a> {
    start: Start,
    restarts: &'a Restarts,
    n_clusters: usize,
    /// Whether the sample is all the series.
    is_final: bool,
}

impl Heat<'_> {
    /// The centres and outcomes of the best entrants, in the order of their restarts.
    fn race<M: Method>(
        &self,
        sample: &M,
        mut entrants: impl Iterator<Item = Entrant<M::Centre>>,
        n_survivors: usize,
    ) -> Result<Vec<(Vec<M::Centre>, Outcome)>> {
        let at_once = if sample.runs_side_by_side(self.n_clusters) { MOST_SIDE_BY_SIDE } else { 1 };
        let mut leaders = Vec::new();
        loop {
            let mut others =
                runtime::map(entrants.by_ref().take(at_once), |entrant| self.run(sample, entrant))?;
            if others.is_empty() {
                return Ok(leaders);
            }
            others.splice(0..0, leaders.drain(..));
            while leaders.len() < n_survivors && !others.is_empty() {
                let inertias: Vec<f64> = others.iter().map(|other| other.1.inertia).collect();
                leaders.push(others.remove(first_least(&inertias)));
            }
            leaders.sort_by_key(|leader| leader.1.best_restart);
        }
    }

    fn run<M: Method>(
        &self,
        sample: &M,
        entrant: Entrant<M::Centre>,
    ) -> Result<(Vec<M::Centre>, Outcome)> {
        let (mut run, mut descent) =
            (sample.run(self.n_clusters)?, Descent::new(self.restarts.max_iter));
        match entrant.centres {
            None => self.start.begin(sample, &mut run, self.seed(entrant.restart), &mut descent)?,
            Some(centres) => descent.begin_at(&mut run, centres)?,
        }
        let outcome = self.improve(&mut run, descent, entrant.restart)?;
        Ok((run.centres(), outcome))
    }

    fn improve(&self, run: &mut impl Run, mut descent: Descent, restart: usize) -> Result<Outcome> {
        let Restarts { tol, max_iter, .. } = *self.restarts;
        settle_and_repair(run, &mut descent, tol.max(ROUGH_TOL), self.seed(restart))?;
        if self.is_final {
            descent.settle(run, tol)?;
        }
        runtime::advance(max_iter - descent.n_iter);
        Ok(descent.outcome(run, tol, restart))
    }

    fn seed(&self, restart: usize) -> u64 {
        self.restarts.seed.wrapping_add(restart as u64)
    }
}
