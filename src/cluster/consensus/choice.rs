//! The labels of the sample: a partition from each graph and from all together, and the best of them.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

use super::model::Rule;
use super::ridge::{Ridge, sizes};
use super::survey::Survey;
use crate::cluster::kmeans::{KMeansConfig, kmeans};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::{memory, runtime};
use crate::distance::euclidean::Euclidean;
use crate::distance::scaling::Scaling;
use crate::graph::{Graph, NeighborLists, components, embed};

const MOST_WIDE_NEIGHBORS: usize = 150;

/// Components are found with half the narrow graph's neighbours, or with one for this many nodes if
/// that is more, so that a handful of strays in a large set is no component.
const NODES_PER_LINK: usize = 100;

/// How far apart components are placed, where rows of an embedding have length 1.
const COMPONENT_GAP: f64 = 1e4;

const JOINT_RESTARTS: usize = 4;

/// A view is noise beside SBD if its own partition leaks this many times as much. At 1.5 the
/// regression lost its gains on three UCR sets, and at 3 it spoilt shifted, noisy shapes.
const NOISE_RATIO: f64 = 2.5;

/// The joint partition gives way to none whose error is more than this many times its own.
const MOST_ERROR_RATIO: f64 = 1.1;

/// Keeps the weight of a view's vote finite where nothing leaks.
const LEAST_LEAKAGE: f64 = 0.01;

/// A view whose weight is below this share of the greatest is not worth a search.
const LEAST_VOTE: f64 = 0.2;

/// The numbers of neighbours in the two graphs of each view.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    /// Follows thin clusters. More neighbours than a cluster has members would blur a small set.
    narrow: usize,
    /// Half a cluster, which bridges the gaps within one.
    wide: usize,
    /// Those by which components are found.
    links: usize,
}

impl Widths {
    pub fn new(n: usize, n_clusters: usize, n_neighbors: usize) -> Self {
        let narrow = n_neighbors.min((n / n_clusters).max(2) - 1);
        let wide = (n / (2 * n_clusters)).clamp(1, MOST_WIDE_NEIGHBORS);
        Self { narrow, wide, links: (n_neighbors / 2).max(n / NODES_PER_LINK).clamp(1, narrow) }
    }

    pub fn most(self) -> usize {
        self.narrow.max(self.wide)
    }
}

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
    let mut cutter = Cutter {
        isolated: survey.isolated(widths.narrow),
        components: vec![0; n],
        n_clusters,
        widths,
        seed,
    };
    let complete = &survey.neighbors[..survey.sample.recipe.n_complete_views()];
    let links = runtime::map(complete, |lists| cutter.graph(lists, widths.links))?;
    let (components, count) = components(&links);
    let mut ridge = survey.regression.as_ref().map(|(ridge, _)| ridge);

    let labels = if count == n_clusters {
        components
    } else {
        if count < n_clusters {
            cutter.components = components;
        }
        let influence = survey.regression.iter().map(|(_, lists)| lists);
        let cuts = cutter.cut_each(survey.neighbors.iter().chain(influence).collect())?;
        let embeddings = cuts[..n_views].iter().flatten().map(|cut| cut.embedding.view());
        let joint = cutter.partition(embeddings.collect(), JOINT_RESTARTS)?;
        let shape_view = survey.sample.recipe.shape_view();
        match (
            shape_view.and_then(|view| cutter.by_shape_alone(&cuts[..n_views], view, &joint)),
            ridge,
        ) {
            (Some(labels), _) => {
                ridge = None;
                labels
            }
            (None, Some(ridge)) => cutter.most_predictable(ridge, &cuts, joint)?,
            (None, None) => joint,
        }
    };
    let rule = match ridge {
        Some(ridge) => Rule::Regression(ridge.coefficients(&labels, n_clusters)),
        None => Rule::Vote(cutter.vote_weights(&survey.neighbors, &labels)?),
    };
    Ok((labels, rule))
}

/// One graph, and the partition that it gives on its own.
struct Cut {
    graph: Graph,
    embedding: Array2<f64>,
    labels: Vec<usize>,
}

/// What all the graphs of one fit have in common.
struct Cutter {
    isolated: Vec<bool>,
    /// No cluster may span two. That is what finds a rare class, where k-means would rather halve
    /// a large one.
    components: Vec<usize>,
    n_clusters: usize,
    widths: Widths,
    seed: u64,
}

impl Cutter {
    fn graph(&self, lists: &NeighborLists, count: usize) -> Result<Graph> {
        Graph::new(lists, count, &self.isolated)
    }

    /// The narrow and the wide cut of each set of lists.
    fn cut_each(&self, lists: Vec<&NeighborLists>) -> Result<Vec<Vec<Cut>>> {
        runtime::begin("graphs", 2 * lists.len() + 1);
        runtime::map(lists, |lists| {
            runtime::map([self.widths.narrow, self.widths.wide], |count| {
                let graph = self.graph(lists, count)?;
                let embedding = embed(&graph, self.n_clusters, self.seed)?;
                let labels = self.partition(vec![embedding.view()], 1)?;
                runtime::advance(1);
                Ok(Cut { graph, embedding, labels })
            })
        })
    }

    /// k-means on some embeddings side by side.
    fn partition(&self, embeddings: Vec<ArrayView2<f64>>, n_init: usize) -> Result<Vec<usize>> {
        let offsets: Array1<f64> =
            self.components.iter().map(|&at| at as f64 * COMPONENT_GAP).collect();
        let mut parts = vec![offsets.view().insert_axis(Axis(1))];
        parts.extend(embeddings.iter().map(|embedding| embedding.view()));
        memory::check(parts.iter().map(|part| part.len() * size_of::<f64>()).sum())?;
        let points = concatenate(Axis(1), &parts).expect("each has a row for each node");
        let points = Series::new(memory::collect(points.iter().copied())?, points.ncols(), 1)?;
        let config = KMeansConfig { n_init, seed: self.seed, ..KMeansConfig::new(self.n_clusters) };
        let found =
            runtime::unwatched(|| kmeans(&points, &Euclidean(Scaling::NONE).into(), &config))?;
        let mut labels: Vec<usize> =
            found.assignment.labels.iter().map(|&label| label as usize).collect();
        self.fill_empty_clusters(&mut labels);
        Ok(labels)
    }

    /// An embedding may have fewer distinct points than clusters, though the series all differ.
    fn fill_empty_clusters(&self, labels: &mut [usize]) {
        let mut sizes = sizes(labels, self.n_clusters);
        let mut empty: Vec<usize> = (0..self.n_clusters).filter(|&at| sizes[at] == 0).collect();
        for label in labels {
            if sizes[*label] > 1
                && let Some(cluster) = empty.pop()
            {
                sizes[*label] -= 1;
                *label = cluster;
            }
        }
    }

    /// The partition that SBD's graph holds best, if two other views are noise beside it.
    ///
    /// The clusters are then shapes under shifts and noise, and features would cut them by shift.
    fn by_shape_alone(
        &self,
        cuts: &[Vec<Cut>],
        view: usize,
        joint: &[usize],
    ) -> Option<Vec<usize>> {
        let leakage = |view: usize, labels| cuts[view][1].graph.leakage(labels, self.n_clusters);
        let candidates = [joint, &cuts[view][0].labels, &cuts[view][1].labels];
        let scored = candidates.map(|labels| (leakage(view, labels), labels));
        let (least, labels) = scored.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_noise =
            |&other: &usize| leakage(other, &cuts[other][1].labels) > NOISE_RATIO * least;
        let others = (0..cuts.len()).filter(|&other| other != view);
        (others.filter(is_noise).count() >= 2).then(|| labels.to_vec())
    }

    /// Refines every partition, and takes the one that the regression predicts best.
    fn most_predictable(
        &self,
        ridge: &Ridge,
        cuts: &[Vec<Cut>],
        joint: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let starts = [&joint].into_iter().chain(cuts.iter().flatten().map(|cut| &cut.labels));
        let rivals = runtime::map(starts.cloned(), |mut labels| {
            ridge.refine(&mut labels, self.n_clusters, &self.components)?;
            Ok((ridge.judge(&labels, self.n_clusters), labels))
        })?;
        let mut best = (ridge.judge(&joint, self.n_clusters), joint);
        // Merit favours even sizes, and alone would trade a plain minority for a half.
        let most_error = MOST_ERROR_RATIO * best.0.error;
        for rival in rivals {
            if rival.0.error <= most_error && rival.0.merit > best.0.merit {
                best = rival;
            }
        }
        Ok(best.1)
    }

    /// A view's vote counts the more, the less often its neighbours have other labels.
    fn vote_weights(&self, neighbors: &[NeighborLists], labels: &[usize]) -> Result<Vec<f64>> {
        let weights = runtime::map(neighbors, |lists| {
            let graph = self.graph(lists, self.widths.narrow)?;
            Ok((graph.leakage(labels, self.n_clusters) + LEAST_LEAKAGE).recip())
        })?;
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        let shares = weights.into_iter().map(|weight| weight / greatest);
        Ok(shares.map(|share| if share < LEAST_VOTE { 0.0 } else { share }).collect())
    }
}
