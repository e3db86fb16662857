//! A sample's medoids, judged and improved on the whole set as in CLARA (Kaufman and Rousseeuw,
//! 1990). Time and memory are linear in the number of series.

use crate::cluster::partition::{farthest, first_empty, members};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::traits::Metric;
use crate::search::model::{Assignment, Model};

/// How many of a medoid's nearest members are tried in its place, and how many times over.
const CANDIDATES: usize = 24;
const MOST_ROUNDS: usize = 4;

/// Members that are copied at a time to be compared with the candidates.
const BATCH: usize = 1 << 15;

pub(super) struct Clara<'a> {
    pub series: &'a Series<'a>,
    /// Zero for a constant series too.
    pub weights: Weights<'a>,
    pub metric: &'a Metric,
}

/// Medoids, and all the series assigned to them.
pub(super) struct Clustering {
    pub model: Model,
    pub medoids: Vec<usize>,
    pub assignment: Assignment,
    pub inertia: f64,
}

impl Clara<'_> {
    /// Assigns every series, and reseeds any cluster that a sample left empty. If there are fewer
    /// than `k` medoids the last is repeated; its copies lose every tie, and stay empty.
    pub fn around(&self, mut medoids: Vec<usize>, k: usize) -> Result<Clustering> {
        medoids.resize(k, medoids.last().copied().unwrap_or(0));
        let mut reseeds_left = k;
        loop {
            let model = self.model(&medoids)?;
            let assignment = model.assign(self.series)?;
            let labels = assignment.labels.iter().map(|&label| label as usize);
            let distances = assignment.distances.iter().copied();
            match first_empty(labels, self.weights, k).zip(farthest(
                distances.clone(),
                self.weights,
                self.metric.ties(),
            )) {
                Some((empty, far)) if reseeds_left > 0 => medoids[empty] = far,
                _ => {
                    let inertia = distances.enumerate().map(|(i, d)| self.weights.get(i) * d).sum();
                    return Ok(Clustering { model, medoids, assignment, inertia });
                }
            }
            reseeds_left -= 1;
        }
    }

    /// A sample seldom holds a cluster's best medoid, but it holds one nearby. Moves each medoid to
    /// the best of its nearest members, until none moves.
    pub fn improve(&self, mut fit: Clustering) -> Result<Clustering> {
        let k = fit.medoids.len();
        let mut before = vec![Vec::new(); k];
        for _ in 0..MOST_ROUNDS {
            let labels = fit.assignment.labels.iter().map(|&label| label as usize);
            let members = members(labels, self.weights, k);
            let mut medoids = fit.medoids.clone();
            for ((medoid, members), before) in medoids.iter_mut().zip(members).zip(&mut before) {
                let mut candidates = members.clone();
                candidates.sort_by_cached_key(|&i| {
                    (i != *medoid, self.metric.ties().key(fit.assignment.distances[i]))
                });
                candidates.truncate(CANDIDATES);
                // The same candidates, on nearly the same members, would give the same medoid again.
                if !candidates.is_empty() && candidates != *before {
                    *medoid = candidates[self.most_central(&candidates, &members)?];
                }
                *before = candidates;
            }
            if medoids == fit.medoids {
                break;
            }
            fit = self.around(medoids, k)?;
        }
        Ok(fit)
    }

    /// Which of the candidates has the least mean distance to the members.
    fn most_central(&self, candidates: &[usize], members: &[usize]) -> Result<usize> {
        let (model, mut means) = (self.model(candidates)?, vec![0.0; candidates.len()]);
        let total: f64 = members.iter().map(|&index| self.weights.get(index)).sum();
        for batch in members.chunks(BATCH) {
            let distances = model.transform(&self.series.select(batch.iter().copied())?)?;
            for (&index, row) in batch.iter().zip(distances.values.chunks(means.len())) {
                let share = self.weights.get(index) / total;
                means.iter_mut().zip(row).for_each(|(mean, distance)| *mean += share * distance);
            }
        }
        Ok(self.metric.ties().nearest(means))
    }

    fn model(&self, medoids: &[usize]) -> Result<Model> {
        Model::new(&self.series.select(medoids.iter().copied())?, self.metric.clone())
    }
}
