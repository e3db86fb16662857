//! Groups of series that stand so plainly apart that no cluster may span two.
//!
//! They are what finds a rare class: k-means would rather halve a large one.

use std::collections::HashMap;
use std::hash::Hash;

use super::agreement::sizes;
use super::cuts::Widths;
use super::survey::Survey;
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::series::quantile;
use crate::graph::{Graph, components};

/// A node is linked to this many neighbours, or to one for each `NODES_PER_LINK` nodes if that is
/// more, so that a handful of strays in a large set is no group.
const LEAST_LINKS: usize = 5;
const NODES_PER_LINK: usize = 100;

/// A small group is remote if its SBD to the rest is this many times the usual reach of a wide
/// neighbourhood. Planted classes had 1.4 to 70, and parts of a class in UCR sets mostly under 1.
const REMOTE: f64 = 1.5;

/// The range in which a gap is looked for.
const LEAST_SBD: f64 = 1e-6;
const MOST_SBD: f64 = 2.0;

/// A series is like no other if its nearest neighbour is this many times as far, in squared
/// distance, as that one's own neighbours are.
const UNLIKE: f64 = 1.5;

/// Which nodes have more copies than their neighbours have together, and are like no other in some
/// view. Each is a group of its own, which counting its copies once would hide.
pub(super) fn isolated(survey: &Survey, widths: Widths) -> Vec<bool> {
    let (sample, copies) = (&survey.sample, &survey.draw.copies);
    let usual = quantile(copies.iter().map(|&copies| copies as f64), 0.5).unwrap_or(1.0);
    let is_unlike = |node: usize| {
        let views = sample.views.iter().zip(&survey.neighbors);
        views.take(sample.recipe.n_complete_views()).any(|(view, lists)| {
            let Some(&(nearest, distance)) = lists.of(node, 1).first() else { return false };
            let theirs =
                lists.of(nearest as usize, widths.narrow).last().map_or(0.0, |last| last.1);
            view.squared(distance) > UNLIKE * view.squared(theirs)
        })
    };
    let is_repeated = |node: usize| copies[node] as f64 > widths.narrow as f64 * usual;
    (0..copies.len()).map(|node| is_repeated(node) && is_unlike(node)).collect()
}

/// The group of each node, and their number, which is at most `n_clusters`.
///
/// The groups are the components that no view links. A view that is mostly noise links nearly
/// anything, so the small components that are remote by SBD are groups too, or the remotest of them.
pub(super) fn groups(
    survey: &Survey,
    isolated: &[bool],
    widths: Widths,
    n_clusters: usize,
) -> Result<(Vec<usize>, usize)> {
    let (n, recipe) = (isolated.len(), &survey.sample.recipe);
    let n_links = LEAST_LINKS.max(n / NODES_PER_LINK).min(widths.narrow);
    let complete = &survey.neighbors[..recipe.n_complete_views()];
    let links = runtime::map(complete, |lists| Graph::new(lists, n_links, isolated))?;
    let few_enough = |(_, count): &(Vec<usize>, usize)| *count <= n_clusters;
    let unlinked = Some(components(&links)).filter(few_enough).unwrap_or((vec![0; n], 1));

    let by_sbd = &survey.neighbors[recipe.n_feature_views()];
    let neighbors = |node: usize| by_sbd.of(node, widths.most());
    let reaches = (0..n).filter_map(|node| Some(neighbors(node).last()?.1));
    let mut gap = REMOTE * quantile(reaches, 0.5).unwrap_or(0.0).max(LEAST_SBD);
    while gap < MOST_SBD {
        let within_gap =
            |node| neighbors(node).partition_point(|other| other.1 <= gap).max(n_links);
        let graph =
            Graph::with_counts(by_sbd, &(0..n).map(within_gap).collect::<Vec<_>>(), isolated)?;
        let (pieces, count) = components(&[graph]);
        // Only a piece whose lists reach outside it is known to be remote.
        let sizes = sizes(&pieces, count);
        let is_remote = |node: usize| sizes[pieces[node]] <= neighbors(node).len();
        let finer = numbered(
            (0..n).map(|node| (unlinked.0[node], is_remote(node).then_some(pieces[node]))),
        );
        if few_enough(&finer) {
            return Ok(finer);
        }
        gap *= 2.0;
    }
    Ok(unlinked)
}

/// A number for each key, counted from 0 as they first appear, and how many there are.
fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<usize>, usize) {
    let mut numbers = HashMap::new();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    (keys.map(number).collect(), numbers.len())
}
