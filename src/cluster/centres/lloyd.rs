//! Lloyd's algorithm, for any method that can average a cluster's members.

use super::method::{Method, Run, Score};
use crate::cluster::partition::fingerprint;
use crate::core::error::Result;
use crate::core::random::{RandomPartition, purpose, random_words};
use crate::core::runtime;
use crate::core::sampling::{Draw, Pick};

/// The two steps of Lloyd's algorithm.
pub(crate) trait LloydSteps: Method {
    /// The picked series, which come in rising order, with the weights of the picks.
    fn subset(&self, picks: &[Pick]) -> Result<Self>;

    /// The centre of some series of positive weight, given in rising order, or `None` if that is
    /// still `centre`. A cluster of a random partition has no centre to start from.
    fn average(
        &self,
        members: &[usize],
        centre: Option<&Self::Centre>,
    ) -> Result<Option<Self::Centre>>;

    /// Gives every series its nearest centre, the first of equals, and its cost to that. `labels` and
    /// `costs` hold the last assignment, since which only the `moved` centres have changed. The first
    /// time, all count as moved.
    fn assign(
        &self,
        centres: &[Self::Centre],
        moved: &[bool],
        labels: &mut [usize],
        costs: &mut [f64],
    ) -> Result<()>;
}

/// A run on series of which at least one has a positive weight.
pub(crate) struct Lloyd<'a, M: Method> {
    method: &'a M,
    n_clusters: usize,
    /// Empty until the first assignment.
    pub centres: Vec<M::Centre>,
    pub labels: Vec<usize>,
    pub costs: Vec<f64>,
}

impl<'a, M: LloydSteps> Lloyd<'a, M> {
    pub fn new(method: &'a M, n_clusters: usize) -> Self {
        let n = method.weights().len();
        Self { method, n_clusters, centres: Vec::new(), labels: vec![0; n], costs: vec![0.0; n] }
    }

    /// The index and weight of each series that counts.
    fn counted(&self) -> impl Iterator<Item = (usize, f64)> + use<'a, M> {
        self.method.weights().iter().copied().enumerate().filter(|&(_, weight)| weight > 0.0)
    }
}

impl<M: LloydSteps> Run for Lloyd<'_, M> {
    type Method = M;

    fn n_clusters(&self) -> usize {
        self.n_clusters
    }

    fn n_counted(&self) -> usize {
        self.counted().count()
    }

    fn partition(&mut self, seed: u64) -> Result<()> {
        let partition = RandomPartition::new(seed, self.n_counted(), self.n_clusters);
        for ((index, _), label) in self.counted().zip(partition.labels(0)) {
            self.labels[index] = label;
        }
        Ok(())
    }

    fn place(&mut self, centres: Vec<(usize, M::Centre)>) -> Result<()> {
        let mut moved = vec![false; self.n_clusters];
        for (cluster, centre) in centres {
            moved[cluster] = true;
            match self.centres.get_mut(cluster) {
                Some(old) => *old = centre,
                None => self.centres.push(centre),
            }
        }
        self.method.assign(&self.centres, &moved, &mut self.labels, &mut self.costs)
    }

    fn iterate(&mut self) -> Result<()> {
        let mut members = vec![Vec::new(); self.n_clusters];
        self.counted().for_each(|(index, _)| members[self.labels[index]].push(index));
        let (method, centres) = (self.method, &self.centres);
        let mut averages = runtime::map(members.iter().enumerate(), |(cluster, members)| {
            if members.is_empty() {
                Ok(None)
            } else {
                method.average(members, centres.get(cluster))
            }
        })?;
        if self.centres.is_empty() && members.iter().any(Vec::is_empty) {
            // A cluster that starts empty takes the series farthest from the other centres.
            let others: Vec<_> = averages.iter().flatten().cloned().collect();
            method.assign(
                &others,
                &vec![true; others.len()],
                &mut vec![0; self.costs.len()],
                &mut self.costs,
            )?;
            let spare = self.farthest()?.unwrap_or_else(|| others[0].clone());
            averages
                .iter_mut()
                .for_each(|average| _ = average.get_or_insert_with(|| spare.clone()));
        }
        self.place(
            averages
                .into_iter()
                .enumerate()
                .filter_map(|(cluster, centre)| Some((cluster, centre?)))
                .collect(),
        )
    }

    fn centres(&self) -> Vec<M::Centre> {
        self.centres.clone()
    }

    fn score(&self) -> Score {
        let mut score = Score { inertia: 0.0, state: 0, weights: vec![0.0; self.n_clusters] };
        for (index, weight) in self.counted() {
            let label = self.labels[index];
            score.inertia += weight * self.costs[index];
            score.state = score.state.wrapping_add(fingerprint(index, label as u64));
            score.weights[label] += weight;
        }
        score
    }

    fn farthest(&mut self) -> Result<Option<M::Centre>> {
        let greatest = self.counted().map(|(index, _)| self.costs[index]).fold(0.0, f64::max);
        let is_farthest = |&(index, _): &(usize, f64)| self.costs[index] > greatest * (1.0 - 1e-10);
        self.counted().find(is_farthest).map(|(index, _)| self.method.centre_at(index)).transpose()
    }

    fn offer(&mut self, mut draw: Draw) -> Result<Draw> {
        for ((index, weight), word) in
            self.counted().zip(random_words(draw.seed, purpose::SAMPLE, 0))
        {
            draw.offer(word, Pick { index, weight }, Some((self.labels[index], self.costs[index])));
        }
        Ok(draw)
    }

    fn with_subsets<T: Send>(
        &mut self,
        samples: &[Vec<Pick>],
        visit: impl Fn(usize, M) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let method = self.method;
        runtime::map(samples.iter().enumerate(), |(at, picks)| visit(at, method.subset(picks)?))
    }
}
