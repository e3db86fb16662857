//! Medoids against the whole set of series, in time and memory linear in their number.

use crate::cluster::partition::{farthest, first_empty, members};
use crate::core::error::Result;
use crate::core::series::Series;
use crate::core::ties::{nearest, quantize};
use crate::core::weights::Weights;
use crate::distance::sbd::{Assignment, SbdModel, SbdOptions};

/// How many of a medoid's nearest members are tried in its place, and how many times over.
const CHALLENGERS: usize = 24;
const MOST_ROUNDS: usize = 4;

/// Members that are copied at a time to be compared with the challengers.
const BATCH: usize = 1 << 15;

pub(super) struct Clara<'a> {
    pub series: &'a Series<'a>,
    /// Zero for a constant series too.
    pub weights: Weights<'a>,
    pub options: SbdOptions,
}

/// Medoids, and all the series assigned to them.
pub(super) struct Clustering {
    pub model: SbdModel,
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
            match first_empty(labels, self.weights, k)
                .zip(farthest(distances.clone(), self.weights))
            {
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
                let mut challengers = members.clone();
                challengers
                    .sort_by_cached_key(|&i| (i != *medoid, quantize(fit.assignment.distances[i])));
                challengers.truncate(CHALLENGERS);
                // The same contest among nearly the same members would have the same winner.
                if !challengers.is_empty() && challengers != *before {
                    *medoid = challengers[self.most_central(&challengers, &members)?];
                }
                *before = challengers;
            }
            if medoids == fit.medoids {
                break;
            }
            fit = self.around(medoids, k)?;
        }
        Ok(fit)
    }

    /// Which of the challengers has the least mean distance to the members.
    fn most_central(&self, challengers: &[usize], members: &[usize]) -> Result<usize> {
        let (model, mut means) = (self.model(challengers)?, vec![0.0; challengers.len()]);
        let total: f64 = members.iter().map(|&index| self.weights.get(index)).sum();
        for batch in members.chunks(BATCH) {
            let distances = model.transform(&self.series.select(batch.iter().copied()))?;
            for (&index, row) in batch.iter().zip(distances.values.chunks(means.len())) {
                let share = self.weights.get(index) / total;
                means.iter_mut().zip(row).for_each(|(mean, distance)| *mean += share * distance);
            }
        }
        Ok(nearest(means))
    }

    fn model(&self, medoids: &[usize]) -> Result<SbdModel> {
        SbdModel::new(&self.series.select(medoids.iter().copied()), self.options)
    }
}
