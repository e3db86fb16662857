//! Repair by split and merge.
//!
//! Iterating never moves a centre far, so a run can end with two centres in one true cluster and one
//! centre for two others. A repair compares what each cluster would *gain* from a second centre with
//! what each would *lose* without its own, both on a few members, and moves centres accordingly.

use super::descent::Descent;
use super::draw::Draw;
use super::method::{Centre, Method, Run};
use super::starts::{first_least, kmeans_plus_plus};
use crate::core::error::Result;
use crate::core::runtime;

/// The members that stand for a cluster.
const N_MEMBERS: usize = 32;
/// A centre moves if the gain is this many times the loss.
const LEAST_RATIO: f64 = 3.0;
const SPLIT_TRIALS: usize = 4;
const SPLIT_ITERATIONS: usize = 2;
/// The share of a cluster's inertia that a variant must save.
const LEAST_SAVING: f64 = 0.05;

/// Iterates and repairs in turn, for as long as a repair lowers the inertia.
pub(super) fn settle_and_repair(
    run: &mut impl Run,
    descent: &mut Descent,
    tol: f64,
    seed: u64,
) -> Result<()> {
    descent.settle(run, tol)?;
    while descent.can_go_on() {
        let seed = seed.rotate_left(32) ^ descent.n_iter as u64;
        let moves = runtime::unwatched(|| propose(run, seed))?;
        if moves.is_empty() {
            break;
        }
        let (centres, inertia, settled) = (run.centres(), run.score().inertia, descent.clone());
        run.place(moves)?;
        descent.begin_at_centres(run)?;
        descent.settle(run, tol)?;
        if run.score().inertia >= inertia * (1.0 - 1e-9) {
            run.place(centres.into_iter().enumerate().collect())?;
            let n_iter = descent.n_iter;
            *descent = settled;
            descent.n_iter = n_iter;
            break;
        }
    }
    Ok(())
}

/// What a few members of a cluster say of its centre. The sums are estimates for all its members.
struct Review<C> {
    /// What the inertia would rise by if each member went to its second nearest centre.
    loss: f64,
    /// Those centres.
    heirs: Vec<usize>,
    /// Two centres in place of the one, and what the inertia would then fall by.
    split: Vec<C>,
    gain: f64,
    /// A [variant](Method::variants) that is clearly better than the centre.
    variant: Option<C>,
}

/// New centres for some clusters, or none if the run needs no repair.
fn propose<R: Run>(run: &mut R, seed: u64) -> Result<Vec<(usize, Centre<R>)>> {
    let (score, centres) = (run.score(), run.centres());
    let mean_cost = score.inertia / score.weights.iter().sum::<f64>();
    if mean_cost == 0.0 || score.weights.contains(&0.0) {
        return Ok(Vec::new());
    }
    let samples = run.offer(Draw::of_each(centres.len(), N_MEMBERS, mean_cost, seed))?.picks();
    let reviews =
        run.with_subsets(&samples, |cluster, members| review(&members, &centres, cluster, seed))?;
    let mut moves = Vec::new();
    for (crowded, donor) in pair_up(&reviews) {
        moves.extend([crowded, donor].into_iter().zip(reviews[crowded].split.iter().cloned()));
    }
    if moves.is_empty() {
        let variants = reviews.into_iter().enumerate();
        moves.extend(variants.filter_map(|(cluster, review)| Some((cluster, review.variant?))));
    }
    Ok(moves)
}

/// Pairs the clusters of greatest gain with those of least loss, which give up their centres.
fn pair_up<C>(reviews: &[Review<C>]) -> Vec<(usize, usize)> {
    let sorted_by = |key: fn(&Review<C>) -> f64| {
        let mut clusters: Vec<usize> = (0..reviews.len()).collect();
        clusters.sort_by(|&a, &b| key(&reviews[a]).total_cmp(&key(&reviews[b])));
        clusters
    };
    let by_loss = sorted_by(|review| review.loss);
    // A loss holds only while the heirs stay, so two halves of one cluster are never both given up.
    let (mut is_given_up, mut must_stay) = (vec![false; reviews.len()], vec![false; reviews.len()]);
    let mut pairs = Vec::new();
    for crowded in sorted_by(|review| -review.gain) {
        let can_give = |&donor: &usize| {
            donor != crowded
                && !(is_given_up[donor] || must_stay[donor])
                && reviews[donor].heirs.iter().all(|&heir| !is_given_up[heir])
        };
        let mut cheap = by_loss
            .iter()
            .copied()
            .take_while(|&donor| LEAST_RATIO * reviews[donor].loss < reviews[crowded].gain);
        let Some(donor) = cheap.find(can_give).filter(|_| !is_given_up[crowded]) else { continue };
        (is_given_up[donor], must_stay[crowded]) = (true, true);
        reviews[donor].heirs.iter().for_each(|&heir| must_stay[heir] = true);
        pairs.push((crowded, donor));
    }
    pairs
}

fn review<M: Method>(
    members: &M,
    centres: &[M::Centre],
    own: usize,
    seed: u64,
) -> Result<Review<M::Centre>> {
    let weights = members.weights();
    let costs_to = |centres: &[M::Centre]| members.costs(centres, &vec![f64::MAX; weights.len()]);
    let total = |costs: &[f64], width: usize, cost: &dyn Fn(&[f64]) -> f64| -> f64 {
        costs.chunks(width).zip(weights).map(|(row, weight)| weight * cost(row)).sum()
    };
    let (k, costs) = (centres.len(), costs_to(centres)?);
    let heir = |row: &[f64]| {
        (0..k)
            .filter(|&other| other != own)
            .min_by(|&a, &b| row[a].total_cmp(&row[b]))
            .unwrap_or(own)
    };
    let inertia = total(&costs, k, &|row| row[own]);
    let loss = total(&costs, k, &|row| row[heir(row)] - row[own]);
    let heirs = costs.chunks(k).map(heir).collect();

    let split = split(members, seed)?;
    let gain = inertia - total(&costs_to(&split)?, 2, &|row| row[0].min(row[1]));

    let (mut variants, mut variant) = (members.variants(&centres[own])?, None);
    if !variants.is_empty() {
        let (count, costs) = (variants.len(), costs_to(&variants)?);
        let inertias: Vec<f64> =
            (0..count).map(|at| total(&costs, count, &|row| row[at])).collect();
        let best = first_least(&inertias);
        variant =
            (inertias[best] < (1.0 - LEAST_SAVING) * inertia).then(|| variants.swap_remove(best));
    }
    Ok(Review { loss, heirs, split, gain, variant })
}

/// Starts from two members that lie far apart. A random partition would not do: both its halves
/// have the mean of the whole, and in k-Shape also the sign of the majority.
fn split<M: Method>(members: &M, seed: u64) -> Result<Vec<M::Centre>> {
    let (mut run, mut descent) = (members.run(2)?, Descent::new(SPLIT_ITERATIONS));
    descent.begin_at(&mut run, kmeans_plus_plus(members, 2, SPLIT_TRIALS, seed)?)?;
    descent.settle(&mut run, 0.0)?;
    Ok(run.centres())
}
