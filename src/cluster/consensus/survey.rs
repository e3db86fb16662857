//! All that is measured on the sample before the number of clusters matters.

use std::sync::Arc;

use super::recipe::Recipe;
use super::ridge::{Gram, Ridge};
use super::sample::{Draw, Sample};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::graph::NeighborLists;
use crate::search::matrix::distance_matrix;

/// The regression costs the cube of the sample's size, so a larger sample does without it.
const MOST_REGRESSED: usize = 3000;

/// A series stands apart if its nearest neighbour is this many times as far, in squared distance,
/// as that one's own neighbours are.
const APART: f64 = 1.5;

pub(super) struct Survey {
    pub draw: Draw,
    pub sample: Arc<Sample>,
    /// One for each view.
    pub neighbors: Vec<NeighborLists>,
    /// Where views have features: their regression, and the neighbours by its influence.
    pub regression: Option<(Ridge, NeighborLists)>,
}

impl Survey {
    /// Finds `count` neighbours of each drawn series in each view.
    pub fn new(
        series: &Series,
        draw: Draw,
        recipe: &Recipe,
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        let sample = Sample::new(series, &draw.indices, recipe, seed)?;
        let n = sample.count();
        let regresses = recipe.n_feature_views() > 0 && (2..=MOST_REGRESSED).contains(&n);
        let mut gram = regresses.then(|| Gram::zeros(n)).transpose()?;
        let mut neighbors = Vec::new();
        for (number, (view, seen)) in sample.views.iter().zip(&sample.descriptions).enumerate() {
            neighbors.push(match (&mut gram, &seen.series) {
                (Some(gram), Some(features)) if number < recipe.n_feature_views() => {
                    let distances = distance_matrix(features, None, &view.metric())?;
                    gram.add(&distances);
                    NeighborLists::of_matrix(n, &Series::new(distances.values, n, 1)?, count)?
                }
                (_, series) => {
                    NeighborLists::search(n, &seen.present, series.as_ref(), &view.metric(), count)?
                }
            });
        }
        let regression = gram.map(|gram| {
            let by_influence = NeighborLists::of_matrix(n, &gram.influence_distances()?, count)?;
            Ok((gram.ridge()?, by_influence))
        });
        Ok(Self { draw, sample: Arc::new(sample), neighbors, regression: regression.transpose()? })
    }

    /// Which nodes have more copies than `count` neighbours have, and are like no other in some view.
    /// Each is a group of its own, which counting its copies once would hide.
    pub fn isolated(&self, count: usize) -> Vec<bool> {
        let mut copies = self.draw.copies.clone();
        let median = *copies.select_nth_unstable((self.sample.count() - 1) / 2).1;
        let stands_apart = |node: usize| {
            let views = self.sample.views.iter().zip(&self.neighbors);
            views.take(self.sample.recipe.n_complete_views()).any(|(view, lists)| {
                let Some(&(nearest, distance)) = lists.of(node, 1).first() else { return false };
                let theirs = lists.of(nearest as usize, count).last().map_or(0.0, |last| last.1);
                view.squared(distance) > APART * view.squared(theirs)
            })
        };
        let is_isolated = |(node, &copies)| copies > count * median && stands_apart(node);
        self.draw.copies.iter().enumerate().map(is_isolated).collect()
    }
}
