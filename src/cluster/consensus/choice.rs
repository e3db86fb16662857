//! The labels of the sample: the best of the partitions that its graphs give, alone and together.

use super::agreement::agreement;
use super::cuts::{Cuts, Cutter, Widths};
use super::groups::{groups, isolated};
use super::model::Rule;
use super::ridge::Ridge;
use super::survey::Survey;
use crate::core::error::Result;
use crate::core::runtime;
use crate::graph::Graph;

/// A view is noise beside SBD if its own partition leaks this many times as much. At 1.5 the
/// regression lost its gains on three UCR sets, and at 3 it spoilt some shifted, noisy shapes.
const NOISE_RATIO: f64 = 2.5;

/// The joint partition gives way to none whose error is more than this many times its own. Merit
/// favours even sizes, and alone would trade a plain minority for a half.
const MOST_ERROR_RATIO: f64 = 1.1;

/// The share that a partition's merit gains if all the others agree with it. At 0.03 a lone graph
/// won on small sets of CBF by cutting them by onset, and at 0.12 UCR sets began to lose.
const AGREEMENT_BONUS: f64 = 0.07;

/// A rule that mislabels at most this share of the sample's clusters needs no help. It is then taken
/// alone, because a search costs ten times what the regression does.
const FEW_MISTAKES: f64 = 0.005;

/// A view whose weight is below this share of the greatest is not worth a search.
const LEAST_VOTE: f64 = 0.2;

/// The labels of the sample, and the rule by which other series get theirs.
pub(super) fn label_sample(
    survey: &Survey,
    n_clusters: usize,
    widths: Widths,
    seed: u64,
) -> Result<(Vec<usize>, Rule)> {
    let (n, n_views) = (survey.sample.count(), survey.neighbors.len());
    if n <= n_clusters || n_clusters == 1 {
        let labels = (0..n).map(|node| node % n_clusters).collect();
        return Ok((labels, Rule::Vote(vec![1.0; n_views])));
    }
    let isolated = &isolated(survey, widths);
    let (groups, n_groups) = groups(survey, isolated, widths, n_clusters)?;
    let cutter = Cutter { isolated, groups: &groups, n_clusters, widths, seed };
    let (ridge, by_influence) = survey.regression.as_ref().map(|(a, b)| (a, b)).unzip();
    let by_regression = |ridge: &Ridge, labels: Vec<usize>| {
        let coefficients = ridge.coefficients(&labels, n_clusters);
        Ok((labels, Rule::Regression(coefficients)))
    };
    let by_any_rule = |labels: Vec<usize>| match ridge {
        Some(ridge) if ridge.mistakes(&labels, n_clusters) <= FEW_MISTAKES => {
            by_regression(ridge, labels)
        }
        _ => vote_weights(survey, &cutter, &labels).map(|weights| (labels, Rule::Vote(weights))),
    };
    if n_groups == n_clusters {
        return by_any_rule(groups.clone());
    }

    let cuts = cutter.cut_each(survey.neighbors.iter().chain(by_influence).collect())?;
    let joint = cutter.joint(&cuts[..n_views])?;
    if let Some(view) = survey.sample.recipe.shape_view()
        && let Some(labels) = by_shape_alone(&cuts[..n_views], view, &joint, n_clusters)
    {
        return by_any_rule(labels.to_vec());
    }
    match ridge {
        Some(ridge) => by_regression(ridge, most_predictable(ridge, &cutter, &cuts, joint)?),
        None => by_any_rule(joint),
    }
}

/// The partition that SBD's wide graph holds best, if two other views are noise beside it.
///
/// The clusters are then shapes under shifts and noise, and features would cut them by shift.
fn by_shape_alone<'a>(
    cuts: &'a [Cuts],
    view: usize,
    joint: &'a [usize],
    n_clusters: usize,
) -> Option<&'a [usize]> {
    let [narrow, wide] = &cuts[view];
    let candidates = [joint, &narrow.labels, &wide.labels];
    let scored = candidates.map(|labels| (wide.graph.leakage(labels, n_clusters), labels));
    let (least, labels) = scored.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let leakages = cuts.iter().map(|[_, wide]| wide.graph.leakage(&wide.labels, n_clusters));
    let is_noise =
        |&(other, leakage): &(usize, f64)| other != view && leakage > NOISE_RATIO * least;
    (leakages.enumerate().filter(is_noise).count() >= 2).then_some(labels)
}

/// Refines every partition, and takes the one that the regression predicts best.
fn most_predictable(
    ridge: &Ridge,
    cutter: &Cutter,
    cuts: &[Cuts],
    joint: Vec<usize>,
) -> Result<Vec<usize>> {
    let k = cutter.n_clusters;
    let starts = [&joint].into_iter().chain(cuts.iter().flatten().map(|cut| &cut.labels));
    let mut candidates = runtime::map(starts.cloned(), |mut labels| {
        ridge.refine(&mut labels, k, cutter.groups)?;
        Ok(labels)
    })?;
    candidates.insert(0, joint);
    let verdicts = runtime::map(&candidates, |labels| Ok(ridge.judge(labels, k)))?;
    let score = |at: usize| {
        let total: f64 = candidates.iter().map(|other| agreement(&candidates[at], other, k)).sum();
        verdicts[at].merit * (1.0 + AGREEMENT_BONUS * total / candidates.len() as f64)
    };
    let most_error = MOST_ERROR_RATIO * verdicts[0].error;
    let eligible = (0..candidates.len()).filter(|&at| verdicts[at].error <= most_error);
    let best = eligible.map(|at| (score(at), at)).min_by(|a, b| b.0.total_cmp(&a.0));
    Ok(candidates.swap_remove(best.map_or(0, |(_, at)| at)))
}

/// A view's vote counts the more, the less often its neighbours have other labels.
fn vote_weights(survey: &Survey, cutter: &Cutter, labels: &[usize]) -> Result<Vec<f64>> {
    let leakages = runtime::map(&survey.neighbors, |lists| {
        let graph = Graph::new(lists, cutter.widths.narrow, cutter.isolated)?;
        Ok(graph.leakage(labels, cutter.n_clusters))
    })?;
    let least = leakages.iter().copied().fold(1.0, f64::min);
    let alone =
        Some(survey.sample.recipe.central_view()).filter(|&at| leakages[at] <= FEW_MISTAKES);
    let weight = |(view, leakage): (usize, &f64)| match alone {
        Some(alone) => f64::from(view == alone),
        None => (least + FEW_MISTAKES) / (leakage + FEW_MISTAKES),
    };
    let weights = leakages.iter().enumerate().map(weight);
    Ok(weights.map(|weight| if weight < LEAST_VOTE { 0.0 } else { weight }).collect())
}
