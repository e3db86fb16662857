//! Restarts that race through growing samples.
//!
//! Every restart would grow through the same samples, each time from the centres that it reached on
//! the last. The race only stops the losers, so the winner's seed alone gives the same result.
//!
//! The constants were chosen on 76 UCR sets, and on generated problems with up to 100 clusters.

use super::descent::Descent;
use super::method::{Centre, Method, Run};
use super::repair::settle_and_repair;
use super::starts::{Start, far_apart, first_least};
use crate::cluster::restarts::{Outcome, Restarts};
use crate::core::error::Result;
use crate::core::random::SAMPLE_SEED;
use crate::core::runtime;
use crate::core::sampling::Draw;

/// The first sample has this many series, or this many for each cluster if that is more. Half as
/// many saved no time, and twice as many took 1.6 times as long for the same inertia.
const FIRST_SAMPLE: usize = 512;
const EACH_CLUSTER: usize = 32;

/// Each sample is this many times the last, and takes on one entrant in [`THINNING`].
const GROWTH: usize = 4;
const THINNING: usize = 3;

/// Enough to compare restarts on a sample, and to look for repairs. 3e-3 saved no time.
const ROUGH_TOL: f64 = 1e-3;

/// Restarts whose inertias are within this share have most likely found the same clusters, and
/// only the best of them goes on.
const SAME_OPTIMUM: f64 = 3e-3;

/// The share of the inertia that k-means++ must save to replace a random start. It often saves a
/// little by spending centres on outliers, which makes the labels worse.
const CLEAR_SAVING: f64 = 0.05;

/// These bound the memory of the centres that are kept, however many restarts there are.
const MOST_SURVIVORS: usize = 8;
const MOST_SIDE_BY_SIDE: usize = 16;

/// A restart that has been through a sample.
struct Entrant<C> {
    centres: Vec<C>,
    outcome: Outcome,
}

/// Leaves `whole`, a run that has no centres yet, with the best centres found.
pub(crate) fn search<R: Run>(whole: &mut R, start: Start, restarts: &Restarts) -> Result<Outcome> {
    let (n, n_clusters) = (whole.n_counted(), whole.n_clusters());
    let sizes = sample_sizes(n, n_clusters, whole.largest_subset());
    let (mut leaders, mut n_entrants) = (Vec::new(), restarts.n_init);
    for (round, &size) in sizes.iter().enumerate() {
        let picks = whole.offer(Draw::of_all(size, SAMPLE_SEED))?.picks();
        let sample = whole.with_subsets(&picks, |_, sample| Ok(sample))?.remove(0);
        let heat = Heat { restarts, n_clusters, is_final: size == n };
        let n_survivors = if round + 1 == sizes.len() { 1 } else { MOST_SURVIVORS };
        if leaders.len() > n_entrants {
            // Judged by series that they were not fitted to, since a small sample flatters some.
            leaders =
                heat.best(&sample, leaders, n_entrants, |entrant| heat.measure(&sample, entrant))?;
        }
        let n_runs = if round == 0 { n_entrants } else { leaders.len() };
        runtime::begin("iterations", n_runs.saturating_mul(restarts.max_iter));
        leaders = match round {
            0 => heat.best(&sample, 0..n_runs, n_survivors, |restart| {
                heat.begin(&sample, start, restart)
            })?,
            _ => {
                heat.best(&sample, leaders, n_survivors, |entrant| heat.go_on(&sample, entrant))?
            }
        };
        n_entrants = (n_entrants / THINNING).max(1);
    }
    let winner = leaders.remove(0);
    if sizes.last() == Some(&n) {
        whole.place(winner.centres.into_iter().enumerate().collect())?;
        return Ok(Outcome { inertia: whole.score().inertia, ..winner.outcome });
    }
    runtime::begin("iterations", restarts.max_iter);
    let (heat, restart) =
        (Heat { restarts, n_clusters, is_final: true }, winner.outcome.best_restart);
    let descent = heat.improve_from(whole, winner.centres, restart)?;
    heat.conclude(whole, descent, restart)
}

/// A sample of over half the series would save little, so there is none. The restarts are compared
/// on two sets, though, and if need be the second is all the series.
fn sample_sizes(n: usize, n_clusters: usize, largest: usize) -> Vec<usize> {
    let (mut sizes, mut size) = (Vec::new(), FIRST_SAMPLE.max(EACH_CLUSTER * n_clusters));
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
    restarts: &'a Restarts,
    n_clusters: usize,
    /// Whether the sample is all the series.
    is_final: bool,
}

impl Heat<'_> {
    /// Runs each item, and keeps at most `count` of least inertia, in the order of their restarts.
    fn best<M: Method, T: Send>(
        &self,
        sample: &M,
        items: impl IntoIterator<Item = T>,
        count: usize,
        run: impl Fn(T) -> Result<Entrant<M::Centre>> + Sync,
    ) -> Result<Vec<Entrant<M::Centre>>> {
        let at_once = if sample.runs_side_by_side(self.n_clusters) { MOST_SIDE_BY_SIDE } else { 1 };
        let (mut items, mut leaders) = (items.into_iter().peekable(), Vec::new());
        while items.peek().is_some() {
            let mut others = std::mem::take(&mut leaders);
            others.extend(runtime::map(items.by_ref().take(at_once), &run)?);
            while leaders.len() < count && !others.is_empty() {
                let inertias: Vec<f64> = others.iter().map(|other| other.outcome.inertia).collect();
                let best = others.remove(first_least(&inertias));
                others.retain(|other| {
                    other.outcome.inertia > (1.0 + SAME_OPTIMUM) * best.outcome.inertia
                });
                leaders.push(best);
            }
            leaders.sort_by_key(|leader| leader.outcome.best_restart);
        }
        Ok(leaders)
    }

    /// Starts a restart.
    fn begin<M: Method>(
        &self,
        sample: &M,
        start: Start,
        restart: usize,
    ) -> Result<Entrant<M::Centre>> {
        let (seed, mut run) = (self.seed(restart), sample.run(self.n_clusters)?);
        let from_far_apart = |run: &mut _| {
            self.improve_from(run, far_apart(sample, self.n_clusters, seed)?, restart)
        };
        let mut descent = match start {
            Start::KMeansPlusPlus => from_far_apart(&mut run)?,
            Start::Auto | Start::Random => {
                let mut descent = self.descent();
                run.partition(seed)?;
                descent.begin_at_labels(&run);
                self.improve(&mut run, descent, restart)?
            }
        };
        if start.tries_both(seed) && descent.n_iter > 0 {
            let mut other = sample.run(self.n_clusters)?;
            let other_descent = runtime::unwatched(|| from_far_apart(&mut other))?;
            if other.score().inertia < (1.0 - CLEAR_SAVING) * run.score().inertia {
                (run, descent) = (other, other_descent);
            }
        }
        let outcome = self.conclude(&mut run, descent, restart)?;
        Ok(Entrant { centres: run.centres(), outcome })
    }

    /// Continues a restart from a smaller sample.
    fn go_on<M: Method>(
        &self,
        sample: &M,
        entrant: Entrant<M::Centre>,
    ) -> Result<Entrant<M::Centre>> {
        let (restart, mut run) = (entrant.outcome.best_restart, sample.run(self.n_clusters)?);
        let descent = self.improve_from(&mut run, entrant.centres, restart)?;
        let outcome = self.conclude(&mut run, descent, restart)?;
        Ok(Entrant { centres: run.centres(), outcome })
    }

    /// The entrant, with the inertia of its centres on this sample.
    fn measure<M: Method>(
        &self,
        sample: &M,
        mut entrant: Entrant<M::Centre>,
    ) -> Result<Entrant<M::Centre>> {
        let mut run = sample.run(self.n_clusters)?;
        run.place(entrant.centres.iter().cloned().enumerate().collect())?;
        entrant.outcome.inertia = run.score().inertia;
        Ok(entrant)
    }

    /// Keeps one iteration back for the end of a fit.
    fn descent(&self) -> Descent {
        Descent::new(self.restarts.max_iter - usize::from(self.is_final))
    }

    fn improve_from<R: Run>(
        &self,
        run: &mut R,
        centres: Vec<Centre<R>>,
        restart: usize,
    ) -> Result<Descent> {
        let mut descent = self.descent();
        descent.begin_at(run, centres)?;
        self.improve(run, descent, restart)
    }

    fn improve(&self, run: &mut impl Run, mut descent: Descent, restart: usize) -> Result<Descent> {
        settle_and_repair(run, &mut descent, self.restarts.tol.max(ROUGH_TOL), self.seed(restart))?;
        Ok(descent)
    }

    fn conclude(
        &self,
        run: &mut impl Run,
        mut descent: Descent,
        restart: usize,
    ) -> Result<Outcome> {
        let Restarts { tol, max_iter, .. } = *self.restarts;
        if self.is_final {
            descent.finish(run, tol, max_iter)?;
        }
        runtime::advance(max_iter - descent.n_iter);
        Ok(descent.outcome(run, tol, restart))
    }

    fn seed(&self, restart: usize) -> u64 {
        self.restarts.seed.wrapping_add(restart as u64)
    }
}
