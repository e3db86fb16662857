//! The two graphs of each view, and the partitions that their embeddings give.

use ndarray::{Array2, s};

use super::agreement::sizes;
use crate::cluster::kmeans::{KMeansConfig, kmeans};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::{memory, runtime};
use crate::distance::euclidean::Euclidean;
use crate::distance::scaling::Scaling;
use crate::graph::{Graph, NeighborLists, embed};

const MOST_WIDE_NEIGHBORS: usize = 150;

/// How far apart groups are placed, where the rows of an embedding have length 1.
const GROUP_GAP: f64 = 1e4;

const JOINT_RESTARTS: usize = 4;

/// The numbers of neighbours in the two graphs of each view.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    /// Follows thin clusters. More neighbours than a cluster has members would blur a small set.
    pub narrow: usize,
    /// Half a cluster, which bridges the gaps within one.
    pub wide: usize,
}

impl Widths {
    pub fn new(n: usize, n_clusters: usize, n_neighbors: usize) -> Self {
        let narrow = n_neighbors.min((n / n_clusters).max(2) - 1);
        Self { narrow, wide: (n / (2 * n_clusters)).clamp(1, MOST_WIDE_NEIGHBORS) }
    }

    pub fn most(self) -> usize {
        self.narrow.max(self.wide)
    }
}

/// One graph, and the partition that it gives on its own.
pub(super) struct Cut {
    pub graph: Graph,
    pub labels: Vec<usize>,
    embedding: Array2<f64>,
}

/// The narrow cut of a view, and the wide one.
pub(super) type Cuts = [Cut; 2];

/// What all the graphs of one fit have in common.
pub(super) struct Cutter<'a> {
    pub isolated: &'a [bool],
    /// No cluster spans two of these.
    pub groups: &'a [usize],
    pub n_clusters: usize,
    pub widths: Widths,
    pub seed: u64,
}

impl Cutter<'_> {
    pub fn cut_each(&self, views: Vec<&NeighborLists>) -> Result<Vec<Cuts>> {
        let Widths { narrow, wide } = self.widths;
        runtime::begin("graphs", 2 * views.len() + 1);
        let graphs = views.into_iter().flat_map(|lists| [(lists, narrow), (lists, wide)]);
        let mut cuts = runtime::map(graphs, |(lists, count)| {
            let graph = Graph::new(lists, count, self.isolated)?;
            let embedding = embed(&graph, self.n_clusters, self.seed)?;
            let labels = self.partition(&[&embedding], 1)?;
            runtime::advance(1);
            Ok(Cut { graph, labels, embedding })
        })?
        .into_iter();
        Ok(std::iter::from_fn(|| Some([cuts.next()?, cuts.next()?])).collect())
    }

    /// The partition that all the embeddings give together.
    pub fn joint(&self, cuts: &[Cuts]) -> Result<Vec<usize>> {
        let embeddings: Vec<_> = cuts.iter().flatten().map(|cut| &cut.embedding).collect();
        self.partition(&embeddings, JOINT_RESTARTS)
    }

    /// k-means on some embeddings side by side.
    fn partition(&self, embeddings: &[&Array2<f64>], n_init: usize) -> Result<Vec<usize>> {
        let width = 1 + embeddings.iter().map(|embedding| embedding.ncols()).sum::<usize>();
        let mut points = memory::with_capacity(self.groups.len() * width)?;
        for (node, &group) in self.groups.iter().enumerate() {
            points.push(group as f64 * GROUP_GAP);
            points.extend(embeddings.iter().flat_map(|embedding| embedding.slice(s![node, ..])));
        }
        let (points, metric) = (Series::new(points, width, 1)?, Euclidean(Scaling::NONE).into());
        let config = KMeansConfig { n_init, seed: self.seed, ..KMeansConfig::new(self.n_clusters) };
        let found = runtime::unwatched(|| kmeans(&points, &metric, &config))?.assignment;
        let mut labels: Vec<usize> = found.labels.iter().map(|&label| label as usize).collect();
        fill_empty_clusters(&mut labels, self.n_clusters);
        Ok(labels)
    }
}

/// An embedding may have fewer distinct points than clusters, though the series all differ.
fn fill_empty_clusters(labels: &mut [usize], n_clusters: usize) {
    let mut sizes = sizes(labels, n_clusters);
    let mut empty: Vec<usize> = (0..n_clusters).filter(|&cluster| sizes[cluster] == 0).collect();
    for label in labels {
        if sizes[*label] > 1
            && let Some(cluster) = empty.pop()
        {
            sizes[*label] -= 1;
            *label = cluster;
        }
    }
}
