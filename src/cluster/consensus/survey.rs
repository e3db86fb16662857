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
                    NeighborLists::of_pairs(n, count, |i, j| distances.row(i)[j])?
                }
                (_, series) => {
                    NeighborLists::search(n, &seen.present, series.as_ref(), &view.metric(), count)?
                }
            });
        }
        let regression = gram.map(|gram| Ok((gram.ridge()?, gram.neighbors_by_influence(count)?)));
        Ok(Self { draw, sample: Arc::new(sample), neighbors, regression: regression.transpose()? })
    }
}
