//! One run of kernel k-means.

use fearless_simd::Simd;

use super::model::{ABSENT, squared_distance};
use super::space::Space;
use crate::cluster::partition::{farthest, fingerprint, first_empty, members};
use crate::cluster::restarts::Convergence;
use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::runtime;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::core::ties::{Ties, quantize};
use crate::core::weights::Weights;

/// The centres, and the assignment that was measured against them.
pub(super) struct Lloyd<'a> {
    space: &'a Space,
    weights: Weights<'a>,
    centres: Vec<Centre>,
    labels: Vec<usize>,
    /// Within the space, so without the part of a series that landmarks miss.
    distances: Vec<f64>,
}

/// The weighted mean of some series.
#[derive(Clone, Default)]
struct Centre {
    /// In rising order.
    members: Vec<usize>,
    weight: f64,
    /// The weighted sum of the members' rows.
    sum: Vec<f64>,
    /// The weight of every row that `sum` has taken in, which sets its rounding error.
    turnover: f64,
    /// The squared norm of the mean.
    within: f64,
}

impl<'a> Lloyd<'a> {
    pub fn run(
        space: &'a Space,
        weights: Weights<'a>,
        n_clusters: usize,
        labels: Vec<usize>,
        convergence: &mut Convergence,
    ) -> Result<Self> {
        let (centres, distances) = (vec![Centre::default(); n_clusters], vec![0.0; labels.len()]);
        let mut run = Self { space, weights, centres, labels, distances };
        convergence.start(run.state(), None);
        while convergence.goes_on() {
            run.move_centres()?;
            run.assign(None)?;
            run.reseed()?;
            convergence.record(run.state(), run.inertia());
        }
        Ok(run)
    }

    fn move_centres(&mut self) -> Result<()> {
        let members = members(self.labels.iter().copied(), self.weights, self.centres.len());
        let (space, weights) = (self.space, self.weights);
        runtime::map(self.centres.iter_mut().zip(members), |(centre, members)| {
            centre.move_to(members, space, weights)
        })?;
        Ok(())
    }

    /// With `replaced`, only that centre has changed since the last assignment.
    fn assign(&mut self, replaced: Option<usize>) -> Result<()> {
        let (space, centres) = (self.space, &self.centres);
        let per_centre = space.landmarks.as_ref().map_or(1, |_| space.rows.columns / 16 + 1);
        let block = ((1 << 14) / (per_centre * replaced.map_or(centres.len(), |_| 1))).max(16);
        let blocks = self.labels.chunks_mut(block).zip(self.distances.chunks_mut(block));
        runtime::map(blocks.zip((0..).step_by(block)), |((labels, distances), first)| {
            let series = labels.iter_mut().zip(distances).zip(first..);
            vectorized!(simd => for ((label, distance), index) in series {
                let (mut best, rivals) = match replaced {
                    Some(new) if new != *label => ((quantize(*distance), *label), new..new + 1),
                    _ => ((i64::MAX, 0), 0..centres.len()),
                };
                for cluster in rivals {
                    let found = centres[cluster].distance(simd, space, index);
                    if (quantize(found), cluster) < best {
                        (best, *label, *distance) = ((quantize(found), cluster), cluster, found);
                    }
                }
            });
            Ok(())
        })?;
        Ok(())
    }

    /// Makes the farthest series alone the centre of an empty cluster, until none is empty or
    /// every distance is 0.
    fn reseed(&mut self) -> Result<()> {
        for _ in 0..self.centres.len() {
            let labels = self.labels.iter().copied();
            let Some(empty) = first_empty(labels, self.weights, self.centres.len()) else { break };
            let Some(far) = farthest(self.distances.iter().copied(), self.weights, Ties::Absolute)
            else {
                break;
            };
            self.centres[empty].move_to(vec![far], self.space, self.weights)?;
            self.assign(Some(empty))?;
        }
        Ok(())
    }

    fn state(&self) -> u64 {
        let counted = self.labels.iter().enumerate().filter(|&(i, _)| self.weights.get(i) > 0.0);
        counted.map(|(i, &label)| fingerprint(i, label as u64)).fold(0, u64::wrapping_add)
    }

    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The squared distance of a series to its centre in the whole feature space.
    pub fn distance(&self, index: usize) -> f64 {
        (self.distances[index] + (1.0 - self.space.norm(index))).max(0.0)
    }

    pub fn inertia(&self) -> f64 {
        (0..self.labels.len()).map(|i| self.weights.get(i) * self.distance(i)).sum()
    }

    /// Each centre as coefficients of the space's support, and its squared norm.
    pub fn centres(&self) -> Result<(Matrix, Vec<f64>)> {
        let width = self.space.rows.columns;
        let mut coefficients = Matrix::zeros(self.centres.len(), width, "Lower n_clusters.")?;
        let present = coefficients.values.chunks_mut(width).zip(&self.centres);
        for (row, centre) in present.filter(|(_, centre)| !centre.members.is_empty()) {
            match &self.space.landmarks {
                Some(landmarks) => {
                    row.iter_mut().zip(&centre.sum).for_each(|(x, sum)| *x = sum / centre.weight);
                    landmarks.to_coefficients(row);
                }
                None => centre
                    .members
                    .iter()
                    .for_each(|&i| row[i] = self.weights.get(i) / centre.weight),
            }
        }
        let within =
            |centre: &Centre| if centre.members.is_empty() { ABSENT } else { centre.within };
        Ok((coefficients, self.centres.iter().map(within).collect()))
    }
}

impl Centre {
    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, space: &Space, index: usize) -> f64 {
        if self.members.is_empty() {
            return 1.0 + ABSENT;
        }
        let inner = space.inner(simd, index, &self.sum) / self.weight;
        squared_distance(space.norm(index), inner, self.within)
    }

    /// Late iterations move few series, so only their rows are added and subtracted.
    fn move_to(&mut self, members: Vec<usize>, space: &Space, weights: Weights) -> Result<()> {
        if members == self.members {
            return Ok(());
        }
        let weighted = |sign: f64| move |index: usize| (index, sign * weights.get(index));
        let mut changes: Vec<_> =
            missing_from(&self.members, &members).map(weighted(1.0)).collect();
        self.turnover += changes.iter().map(|change| change.1).sum::<f64>();
        changes.extend(missing_from(&members, &self.members).map(weighted(-1.0)));
        self.weight = members.iter().map(|&index| weights.get(index)).sum();
        if changes.len() >= members.len() || self.turnover > 1e2 * self.weight {
            changes = members.iter().copied().map(weighted(1.0)).collect();
            (self.sum, self.turnover) = (vec![0.0; space.rows.columns], self.weight);
        }
        for batch in changes.chunks(256) {
            runtime::check()?;
            vectorized!(simd => for &(index, weight) in batch {
                add_scaled(simd, &mut self.sum, weight, space.rows.row(index));
            });
        }
        self.within = match space.landmarks {
            Some(_) => {
                let mean: Vec<f64> = self.sum.iter().map(|sum| sum / self.weight).collect();
                vectorized!(simd => dot(simd, &mean, &mean))
            }
            None => {
                let share =
                    |&i: &usize| (weights.get(i) / self.weight) * (self.sum[i] / self.weight);
                members.iter().map(share).sum()
            }
        };
        self.members = members;
        Ok(())
    }
}

/// The items of `items` that `others` lacks. Both are in rising order.
fn missing_from<'a>(others: &'a [usize], items: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    let mut others = others.iter().peekable();
    items.iter().copied().filter(move |item| {
        while others.next_if(|other| *other < item).is_some() {}
        others.peek() != Some(&item)
    })
}
