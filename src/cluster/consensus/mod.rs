//! Clustering by neighbour graphs in several views of a sample, in time linear in the series.
//!
//! 1. [`sample`] draws distinct series, and [`recipe`] says in which views they are seen.
//! 2. [`survey`] finds their neighbours in each view.
//! 3. [`groups`] finds the series that stand plainly apart.
//! 4. [`cuts`] takes a partition from each graph, and one from all together.
//! 5. [`choice`] picks among those, mostly by how well [`ridge`] regression predicts them.
//! 6. [`model`] labels every series from the sample, as it will new ones.

mod agreement;
mod choice;
mod cuts;
mod groups;
mod inverse;
mod model;
mod recipe;
mod ridge;
mod sample;
mod survey;

use std::sync::{Arc, Mutex};

pub use model::{ConsensusModel, Rule};
pub use recipe::Recipe;

use super::partition::{check_n_clusters, members};
use crate::core::error::{Result, require};
use crate::core::runtime::{self, lock};
use crate::core::series::{NO_SHAPE, Series};
use crate::core::weights::Weights;
use crate::distance::scaling::Normalize;
use crate::search::matrix::distance_matrix;
use choice::label_sample;
use cuts::Widths;
use sample::{Draw, Sample};
use survey::Survey;

const LEAST_SAMPLE: usize = 1500;
const SAMPLE_PER_CLUSTER: usize = 30;

/// A representative is the medoid of at most this many members.
const MOST_MEDOID_MEMBERS: usize = 128;

/// The options of [`consensus`].
#[derive(Debug, Clone, PartialEq)]
pub struct ConsensusConfig {
    pub n_clusters: usize,
    pub recipe: Recipe,
    /// The neighbours of each series in each view's narrow graph.
    pub n_neighbors: usize,
    pub seed: u64,
}

impl ConsensusConfig {
    /// Patterns, quantiles and SBD of z-normalised series.
    pub fn new(n_clusters: usize) -> Self {
        Self { n_clusters, recipe: Recipe::Consensus(Normalize::Series), n_neighbors: 10, seed: 0 }
    }
}

/// Fewer clusters than were asked for are found only if there are fewer distinct series.
pub struct ConsensusResult {
    pub labels: Vec<i64>,
    /// The index of a central series of each cluster that was found.
    pub representatives: Vec<usize>,
    /// The indices of the series on which the graphs were drawn.
    pub sample: Vec<usize>,
    /// There is none if every series is constant.
    pub model: Option<ConsensusModel>,
}

/// Clusters series by their neighbours in several views.
pub fn consensus(series: &Series, config: &ConsensusConfig) -> Result<ConsensusResult> {
    PreparedConsensus::default().fit(series, config)
}

/// Keeps the last survey, for a fit of the same series and recipe with another number of clusters.
#[derive(Default)]
pub(crate) struct PreparedConsensus(Mutex<Option<Kept>>);

struct Kept {
    seed: u64,
    n_neighbors: usize,
    survey: Arc<Survey>,
}

impl PreparedConsensus {
    pub fn fit(&self, series: &Series, config: &ConsensusConfig) -> Result<ConsensusResult> {
        let ConsensusConfig { n_clusters, ref recipe, n_neighbors, seed } = *config;
        check_n_clusters(n_clusters, series.count())?;
        require!(n_neighbors > 0, "n_neighbors", "must be at least 1, got 0.");
        recipe.check(series, series)?;

        let size = LEAST_SAMPLE.max(SAMPLE_PER_CLUSTER * n_clusters);
        let draw = Draw::new(series, recipe, size, seed)?;
        if draw.indices.is_empty() {
            let labels = vec![NO_SHAPE; series.count()];
            return Ok(ConsensusResult {
                labels,
                representatives: vec![],
                sample: vec![],
                model: None,
            });
        }
        let widths = Widths::new(draw.indices.len(), n_clusters, n_neighbors);
        let survey = self.survey(series, draw, recipe, widths.most(), seed)?;
        let (labels, rule) = label_sample(&survey, n_clusters, widths, seed)?;

        let sample = survey.draw.indices.clone();
        let clusters =
            members(labels.iter().copied(), Weights::new(None, sample.len())?, n_clusters);
        let representatives =
            runtime::map(clusters.iter().filter(|nodes| !nodes.is_empty()), |nodes| {
                Ok(sample[runtime::unwatched(|| medoid(&survey.sample, nodes))?])
            })?;
        let model = ConsensusModel::of(survey.sample.clone(), labels, rule)?;
        Ok(ConsensusResult {
            labels: model.predict(series)?,
            representatives,
            sample,
            model: Some(model),
        })
    }

    fn survey(
        &self,
        series: &Series,
        draw: Draw,
        recipe: &Recipe,
        n_neighbors: usize,
        seed: u64,
    ) -> Result<Arc<Survey>> {
        let serves = |kept: &Kept| {
            kept.seed == seed && kept.n_neighbors >= n_neighbors && kept.survey.draw == draw
        };
        let kept = lock(&self.0).take().filter(serves);
        let kept = match kept {
            Some(kept) => kept,
            None => Kept {
                seed,
                n_neighbors,
                survey: Arc::new(Survey::new(series, draw, recipe, n_neighbors, seed)?),
            },
        };
        Ok(lock(&self.0).insert(kept).survey.clone())
    }
}

/// Of evenly spaced members of a cluster, the one with the least total distance to the others.
fn medoid(sample: &Sample, members: &[usize]) -> Result<usize> {
    let view = sample.recipe.central_view();
    let (seen, metric) = (&sample.descriptions[view], sample.views[view].metric());
    let spaced = members.iter().step_by(members.len().div_ceil(MOST_MEDOID_MEMBERS));
    let places: Vec<usize> =
        spaced.filter_map(|node| seen.present.binary_search(node).ok()).collect();
    let Some(series) = seen.series.as_ref().filter(|_| !places.is_empty()) else {
        return Ok(members[0]);
    };
    let distances = distance_matrix(&series.select(places.iter().copied())?, None, &metric)?;
    let totals = distances.values.chunks(places.len()).map(|row| row.iter().sum());
    Ok(seen.present[places[metric.ties().nearest(totals)]])
}
