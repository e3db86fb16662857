//! Repair by split and merge.
//!
//! Iterating never moves a centre far, so a run can end with two centres in one true cluster and one
//! centre for two others. A repair compares what each cluster would *gain* from a second centre with
//! what each would *lose* without its own, both on a few members, and moves centres accordingly.

use super::descent::Descent;
use super::method::{Centre, Method, Run};
use super::starts::{first_least, kmeans_plus_plus};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::sampling::Draw;

/// The members that stand for a cluster. A review then costs about as much as a few iterations on
/// the first sample.
const N_MEMBERS: usize = 32;

/// A centre moves if the gain is this many times the loss. A lower ratio also trades small true
/// clusters for halves of large ones, which is a lower inertia and a worse answer. At 3, the mean
/// adjusted Rand index of 76 UCR sets was the same as without repair.
const LEAST_RATIO: f64 = 3.0;

/// A split that saves this share of its cluster's inertia parts two shapes, and does not just halve
/// one. Its gain need only exceed the loss.
const CLEAR_SPLIT: f64 = 0.4;

/// The far members that a split chooses its start from, and its iterations. One saved no time.
const SPLIT_TRIALS: usize = 4;
const SPLIT_ITERATIONS: usize = 2;

/// The share of a cluster's inertia that a variant must save, so that noise does not pass for it.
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
    inertia: f64,
    /// What the inertia would rise by if each member went to its second nearest centre.
    loss: f64,
    /// Those centres.
    heirs: Vec<usize>,
    /// A [variant](Method::variants) that is clearly better than the centre.
    variant: Option<C>,
}

/// Two centres in place of a cluster's one, and what the inertia would then fall by.
struct Split<C> {
    cluster: usize,
    centres: Vec<C>,
    gain: f64,
}

/// New centres for some clusters, or none if the run needs no repair.
fn propose<R: Run>(run: &mut R, seed: u64) -> Result<Vec<(usize, Centre<R>)>> {
    let (score, centres) = (run.score(), run.centres());
    if score.inertia == 0.0 || score.weights.contains(&0.0) {
        return Ok(Vec::new());
    }
    let mean_cost = score.inertia / score.weights.iter().sum::<f64>();
    let samples = run.offer(Draw::of_each(centres.len(), N_MEMBERS, mean_cost, seed))?.picks();
    let reviews =
        run.with_subsets(&samples, |cluster, members| review(&members, &centres, cluster))?;

    // No split gains more than the cluster's whole inertia.
    let mut donors: Vec<usize> = (0..centres.len()).collect();
    donors.sort_by(|&a, &b| reviews[a].loss.total_cmp(&reviews[b].loss));
    let could_pay = |&cluster: &usize| {
        let donor = donors.iter().find(|&&donor| donor != cluster);
        donor.is_some_and(|&donor| reviews[cluster].inertia > reviews[donor].loss)
    };
    let (crowded, samples): (Vec<_>, Vec<_>) =
        samples.into_iter().enumerate().filter(|(cluster, _)| could_pay(cluster)).unzip();
    let mut moves = Vec::new();
    if !crowded.is_empty() {
        let splits = run.with_subsets(&samples, |at, members| {
            let centres = split(&members, seed)?;
            let inertia =
                total(&members, costs(&members, &centres)?.chunks(2).map(|row| row[0].min(row[1])));
            Ok(Split {
                cluster: crowded[at],
                centres,
                gain: reviews[crowded[at]].inertia - inertia,
            })
        })?;
        moves = pair_up(splits, &donors, &reviews);
    }
    if moves.is_empty() {
        let variants = reviews.into_iter().enumerate();
        moves.extend(variants.filter_map(|(cluster, review)| Some((cluster, review.variant?))));
    }
    Ok(moves)
}

/// Gives the splits of greatest gain the centres of least loss. `donors` are the clusters by loss.
fn pair_up<C>(
    mut splits: Vec<Split<C>>,
    donors: &[usize],
    reviews: &[Review<C>],
) -> Vec<(usize, C)> {
    splits.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    // A loss holds only while the heirs stay, so two halves of one cluster are never both given up.
    let (mut is_given_up, mut must_stay) = (vec![false; reviews.len()], vec![false; reviews.len()]);
    let mut moves = Vec::new();
    for Split { cluster, centres, gain } in splits {
        let can_give = |&donor: &usize| {
            donor != cluster
                && !(is_given_up[donor] || must_stay[donor])
                && reviews[donor].heirs.iter().all(|&heir| !is_given_up[heir])
        };
        let ratio = if gain > CLEAR_SPLIT * reviews[cluster].inertia { 1.0 } else { LEAST_RATIO };
        let mut cheap =
            donors.iter().copied().take_while(|&donor| ratio * reviews[donor].loss < gain);
        let Some(donor) = cheap.find(can_give).filter(|_| !is_given_up[cluster]) else { continue };
        (is_given_up[donor], must_stay[cluster]) = (true, true);
        reviews[donor].heirs.iter().for_each(|&heir| must_stay[heir] = true);
        moves.extend([cluster, donor].into_iter().zip(centres));
    }
    moves
}

fn review<M: Method>(members: &M, centres: &[M::Centre], own: usize) -> Result<Review<M::Centre>> {
    let table = costs(members, centres)?;
    let rows = || table.chunks(centres.len());
    let second_nearest = |row: &[f64]| {
        let others = (0..row.len()).filter(|&other| other != own);
        others.min_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(own)
    };
    let heirs: Vec<usize> = rows().map(second_nearest).collect();
    let inertia = total(members, rows().map(|row| row[own]));
    let loss = total(members, rows().zip(&heirs).map(|(row, &heir)| row[heir] - row[own]));
    Ok(Review { inertia, loss, heirs, variant: better_variant(members, &centres[own], inertia)? })
}

fn better_variant<M: Method>(
    members: &M,
    centre: &M::Centre,
    inertia: f64,
) -> Result<Option<M::Centre>> {
    let mut variants = members.variants(centre);
    if variants.is_empty() {
        return Ok(None);
    }
    let table = costs(members, &variants)?;
    let inertia_of =
        |variant: usize| total(members, table.chunks(variants.len()).map(|row| row[variant]));
    let inertias: Vec<f64> = (0..variants.len()).map(inertia_of).collect();
    let best = first_least(&inertias);
    Ok((inertias[best] < (1.0 - LEAST_SAVING) * inertia).then(|| variants.swap_remove(best)))
}

fn costs<M: Method>(members: &M, centres: &[M::Centre]) -> Result<Vec<f64>> {
    members.costs(centres, &vec![f64::MAX; members.weights().len()])
}

fn total(members: &impl Method, costs: impl Iterator<Item = f64>) -> f64 {
    costs.zip(members.weights()).map(|(cost, weight)| cost * weight).sum()
}

/// Starts from two members that lie far apart. A random partition would not do: both its halves
/// have the mean of the whole, and in k-Shape also the sign of the majority.
fn split<M: Method>(members: &M, seed: u64) -> Result<Vec<M::Centre>> {
    let (mut run, mut descent) = (members.run(2)?, Descent::new(SPLIT_ITERATIONS));
    descent.begin_at(&mut run, kmeans_plus_plus(members, 2, SPLIT_TRIALS, seed)?)?;
    descent.settle(&mut run, 0.0)?;
    Ok(run.centres())
}
