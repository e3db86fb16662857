//! The graph of nearest neighbours.

use std::ops::Range;

use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::{memory, runtime};
use crate::distance::traits::Metric;
use crate::search::neighbors::neighbors;

/// The weight of an edge that only one of its ends chose. One that both chose weighs 1.
const ONE_WAY: f64 = 0.1;

/// The nearest others of each node, nearest first, with their distances.
pub(crate) struct NeighborLists(Vec<Vec<(u32, f64)>>);

impl NeighborLists {
    /// Up to `count` neighbours among `series`, which describe the nodes that are `present`.
    pub fn search(
        n_nodes: usize,
        present: &[usize],
        series: Option<&Series>,
        metric: &Metric,
        count: usize,
    ) -> Result<Self> {
        let mut lists = vec![Vec::new(); n_nodes];
        if let Some(series) = series.filter(|series| series.count() > 1) {
            let count = count.min(series.count() - 1);
            let found = neighbors(series, count, None, metric)?;
            let rows = found.indices.chunks(count).zip(found.distances.values.chunks(count));
            for (&node, (indices, distances)) in present.iter().zip(rows) {
                let others = indices.iter().map(|&index| present[index] as u32);
                lists[node] = memory::collect(others.zip(distances.iter().copied()))?;
            }
        }
        Ok(Self(lists))
    }

    /// The same, where the distance of every pair of `n` nodes is at hand.
    pub fn of_pairs(
        n: usize,
        count: usize,
        distance: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<Self> {
        let order = |a: &(u32, f64), b: &(u32, f64)| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0));
        let lists = runtime::map(0..n, |node| {
            let others = (0..n).filter(|&other| other != node);
            let mut others: Vec<_> =
                others.map(|other| (other as u32, distance(node, other))).collect();
            if count < others.len() {
                others.select_nth_unstable_by(count, order);
                others.truncate(count);
            }
            others.sort_unstable_by(order);
            memory::collect(others.iter().copied())
        })?;
        Ok(Self(lists))
    }

    /// Up to `count` neighbours of a node.
    pub fn of(&self, node: usize, count: usize) -> &[(u32, f64)] {
        &self.0[node][..count.min(self.0[node].len())]
    }
}

/// Weighted edges, each listed at both of its ends.
pub(crate) struct Graph {
    starts: Vec<usize>,
    pub(super) targets: Vec<u32>,
    pub(super) weights: Vec<f64>,
}

impl Graph {
    /// Joins each node to its `count` nearest. An `isolated` node gets no edges.
    pub fn new(lists: &NeighborLists, count: usize, isolated: &[bool]) -> Result<Self> {
        Self::with_counts(lists, &vec![count; isolated.len()], isolated)
    }

    /// The same, with a count for each node.
    pub fn with_counts(lists: &NeighborLists, counts: &[usize], isolated: &[bool]) -> Result<Self> {
        let n = isolated.len();
        let size = 2 * (0..n).map(|node| lists.of(node, counts[node]).len()).sum::<usize>();
        memory::check(2 * size * size_of::<u32>())?;
        let mut ends = vec![Vec::new(); n];
        for node in (0..n).filter(|&node| !isolated[node]) {
            for &(other, _) in lists.of(node, counts[node]) {
                if !isolated[other as usize] {
                    ends[node].push(other);
                    ends[other as usize].push(node as u32);
                }
            }
        }
        let (targets, weights) = (memory::with_capacity(size)?, memory::with_capacity(size)?);
        let mut graph = Self { starts: vec![0], targets, weights };
        for mut others in ends {
            others.sort_unstable();
            for choices in others.chunk_by(u32::eq) {
                graph.targets.push(choices[0]);
                graph.weights.push(if choices.len() == 2 { 1.0 } else { ONE_WAY });
            }
            graph.starts.push(graph.targets.len());
        }
        Ok(graph)
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The chance that a step along an edge leaves its cluster, as a mean over the clusters, so
    /// that a small one counts as much as a large one. It is 1 for a cluster without edges.
    pub fn leakage(&self, labels: &[usize], n_clusters: usize) -> f64 {
        let (mut staying, mut linked) = (vec![0.0; n_clusters], vec![0.0; n_clusters]);
        for (node, &label) in labels.iter().enumerate() {
            let stays = |&edge: &usize| labels[self.targets[edge] as usize] == label;
            if !self.edges(node).is_empty() {
                let within: f64 = self.edges(node).filter(stays).map(|e| self.weights[e]).sum();
                staying[label] += within / self.degree(node);
                linked[label] += 1.0;
            }
        }
        let shares = staying.iter().zip(linked).map(|(stay, linked)| stay / f64::max(linked, 1.0));
        1.0 - shares.sum::<f64>() / n_clusters as f64
    }

    pub(super) fn degree(&self, node: usize) -> f64 {
        self.weights[self.edges(node)].iter().sum()
    }

    #[inline(always)]
    pub(super) fn edges(&self, node: usize) -> Range<usize> {
        self.starts[node]..self.starts[node + 1]
    }
}

/// The connected component of each node in the union of some graphs, and their number.
pub(crate) fn components(graphs: &[Graph]) -> (Vec<usize>, usize) {
    let (mut found, mut count) = (vec![usize::MAX; graphs[0].nodes()], 0);
    for first in 0..found.len() {
        if found[first] != usize::MAX {
            continue;
        }
        found[first] = count;
        let mut open = vec![first];
        while let Some(node) = open.pop() {
            for &other in graphs.iter().flat_map(|graph| &graph.targets[graph.edges(node)]) {
                if std::mem::replace(&mut found[other as usize], count) == usize::MAX {
                    open.push(other as usize);
                }
            }
        }
        count += 1;
    }
    (found, count)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::distance::euclidean::Euclidean;
    use crate::distance::scaling::Scaling;

    /// The graph of points of some dimension.
    pub fn graph(points: &[f64], dimension: usize, count: usize) -> Graph {
        let series = Series::new(points, dimension, 1).unwrap();
        let (n, metric) = (series.count(), Euclidean(Scaling::NONE).into());
        let all: Vec<usize> = (0..n).collect();
        let lists = NeighborLists::search(n, &all, Some(&series), &metric, count).unwrap();
        Graph::new(&lists, count, &vec![false; n]).unwrap()
    }

    #[test]
    fn edges_components_and_leakage_of_points_on_a_line() {
        let graph = graph(&[0.0, 1.0, 3.0, 10.0, 11.0], 1, 1);
        assert_eq!(graph.targets, [1, 0, 2, 1, 4, 3]);
        assert_eq!(graph.weights, [1.0, 1.0, ONE_WAY, ONE_WAY, 1.0, 1.0]);
        assert_eq!(graph.leakage(&[0, 0, 0, 1, 1], 2), 0.0);
        let expected = ((ONE_WAY / (1.0 + ONE_WAY)) / 2.0 + 1.0 / 3.0) / 2.0;
        assert!((graph.leakage(&[0, 0, 1, 1, 1], 2) - expected).abs() < 1e-15);
        assert_eq!(components(&[graph]), (vec![0, 0, 0, 1, 1], 2));
    }
}
