//! The sample on which the graphs are drawn, and what each view makes of it.

use std::collections::HashMap;

use super::recipe::Recipe;
use crate::core::error::Result;
use crate::core::random::random_subset;
use crate::core::series::Series;
use crate::features::{Description, View};

/// A random choice of distinct series. Copies count once, or they would be one another's only
/// neighbours.
#[derive(PartialEq)]
pub(super) struct Draw {
    /// In rising order.
    pub indices: Vec<usize>,
    /// How often each was met before the sample was full.
    pub copies: Vec<usize>,
}

impl Draw {
    /// Up to `size` series that have a shape.
    pub fn new(series: &Series, recipe: &Recipe, size: usize, seed: u64) -> Result<Self> {
        let mut met: HashMap<u64, (usize, usize)> = HashMap::new();
        let order = random_subset(seed, series.count(), series.count());
        let per_block = series.blocks().next().map_or(1, |block| block.len());
        'full: for block in order.chunks(per_block) {
            let normalized = recipe.normalize(series, block)?;
            for (at, &index) in block.iter().enumerate() {
                if let Some(identity) = recipe.identity(&normalized.get(at)) {
                    let (first, copies) = met.entry(identity).or_insert((index, 0));
                    (*first, *copies) = (index.min(*first), *copies + 1);
                }
                if met.len() == size {
                    break 'full;
                }
            }
        }
        let mut drawn: Vec<(usize, usize)> = met.into_values().collect();
        drawn.sort_unstable();
        let (indices, copies) = drawn.into_iter().unzip();
        Ok(Self { indices, copies })
    }
}

/// The series of a draw, in every view. Each is a node of the graphs.
pub(super) struct Sample {
    pub recipe: Recipe,
    pub normalized: Series<'static>,
    pub views: Vec<Box<dyn View>>,
    /// One for each view.
    pub descriptions: Vec<Description>,
    /// By their identity.
    pub nodes: HashMap<u64, usize>,
}

impl Sample {
    pub fn new(series: &Series, indices: &[usize], recipe: &Recipe, seed: u64) -> Result<Self> {
        let normalized = recipe.normalize(series, indices)?;
        let views = recipe.views(&normalized, seed)?;
        let descriptions: Result<_> = views.iter().map(|view| view.describe(&normalized)).collect();
        let entry = |node| Some((recipe.identity(&normalized.get(node))?, node));
        let nodes = (0..indices.len()).filter_map(entry).collect();
        Ok(Self { recipe: recipe.clone(), normalized, views, descriptions: descriptions?, nodes })
    }

    pub fn count(&self) -> usize {
        self.normalized.count()
    }
}
