//! Means in the feature space: the centres of kernel k-means.

use std::sync::Arc;

use fearless_simd::Simd;

use super::model::squared_distance;
use super::space::Space;
use crate::cluster::centres::{Lloyd, LloydSteps, Method, Pick, Run};
use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::simd::{add_scaled, dot, vectorized};
use crate::core::ties::quantize;
use crate::core::{memory, runtime};

/// Some of a space's series. Their costs are squared distances within the space, so without the
/// part of a series that landmarks miss.
pub(super) struct Points<'a> {
    pub space: &'a Space,
    /// Their rows in the space, in rising order.
    pub indices: Vec<usize>,
    pub weights: Vec<f64>,
}

/// The weighted mean of some series.
pub(super) struct Mean {
    /// Each one's row in the space and its weight, in rising order.
    members: Vec<(usize, f64)>,
    weight: f64,
    /// The weighted sum of the members' rows.
    sum: Vec<f64>,
    /// The weight of all members ever added to `sum`, which sets its rounding error.
    turnover: f64,
    /// The squared norm of the mean.
    pub within: f64,
}

impl Method for Points<'_> {
    type Centre = Arc<Mean>;

    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn centre_at(&self, index: usize) -> Result<Arc<Mean>> {
        Mean::of(vec![(self.indices[index], self.weights[index])], None, self.space).map(Arc::new)
    }

    fn costs(&self, centres: &[Arc<Mean>], _: &[f64]) -> Result<Vec<f64>> {
        let (k, block) = (centres.len(), self.block_size(centres.len()));
        let mut costs = memory::zeros(self.indices.len() * k)?;
        runtime::map(
            self.indices.chunks(block).zip(costs.chunks_mut(block * k)),
            |(indices, costs)| {
                vectorized!(simd => for (&index, costs) in indices.iter().zip(costs.chunks_mut(k)) {
                    for (cost, centre) in costs.iter_mut().zip(centres) {
                        *cost = centre.distance(simd, self.space, index);
                    }
                });
                Ok(())
            },
        )?;
        Ok(costs)
    }

    fn run(&self, n_clusters: usize) -> Result<impl Run<Method = Self>> {
        Ok(Lloyd::new(self, n_clusters))
    }

    fn runs_side_by_side(&self, n_clusters: usize) -> bool {
        self.indices.len().max(self.space.rows.columns) * n_clusters < 1 << 20
    }
}

impl LloydSteps for Points<'_> {
    fn subset(&self, picks: &[Pick]) -> Result<Self> {
        let (indices, weights) =
            picks.iter().map(|pick| (self.indices[pick.index], pick.weight)).unzip();
        Ok(Self { space: self.space, indices, weights })
    }

    fn average(&self, members: &[usize], before: Option<&Arc<Mean>>) -> Result<Option<Arc<Mean>>> {
        let members: Vec<_> =
            members.iter().map(|&at| (self.indices[at], self.weights[at])).collect();
        if before.is_some_and(|before| before.members == members) {
            return Ok(None);
        }
        Ok(Some(Arc::new(Mean::of(members, before.map(Arc::as_ref), self.space)?)))
    }

    fn assign(
        &self,
        centres: &[Arc<Mean>],
        moved: &[bool],
        labels: &mut [usize],
        costs: &mut [f64],
    ) -> Result<()> {
        let all: Vec<usize> = (0..centres.len()).collect();
        let new: Vec<usize> = all.iter().copied().filter(|&cluster| moved[cluster]).collect();
        let block = self.block_size(new.len());
        let blocks =
            self.indices.chunks(block).zip(labels.chunks_mut(block)).zip(costs.chunks_mut(block));
        runtime::map(blocks, |((indices, labels), costs)| {
            vectorized!(simd => for ((&index, label), cost) in indices.iter().zip(labels).zip(costs) {
                // A centre that stayed has already beaten all others that stayed.
                let (mut best, candidates) = match moved[*label] {
                    true => ((i64::MAX, 0), &all),
                    false => ((quantize(*cost), *label), &new),
                };
                for &cluster in candidates {
                    let found = centres[cluster].distance(simd, self.space, index);
                    if (quantize(found), cluster) < best {
                        (best, *label, *cost) = ((quantize(found), cluster), cluster, found);
                    }
                }
            });
            Ok(())
        })?;
        Ok(())
    }
}

impl Points<'_> {
    /// The series that make a task, if each meets `n_centres`.
    fn block_size(&self, n_centres: usize) -> usize {
        let per_centre =
            self.space.landmarks.as_ref().map_or(1, |_| self.space.rows.columns / 16 + 1);
        ((1 << 14) / (per_centre * n_centres.max(1))).max(16)
    }
}

impl Mean {
    /// Late iterations move few series, so only their rows are added to `before`, or subtracted.
    fn of(members: Vec<(usize, f64)>, before: Option<&Self>, space: &Space) -> Result<Self> {
        let weight: f64 = members.iter().map(|member| member.1).sum();
        let (mut sum, mut changes, mut turnover) =
            (memory::zeros(space.rows.columns)?, members.clone(), weight);
        if let Some(before) = before {
            let mut differences: Vec<_> = missing_from(&before.members, &members).collect();
            let taken_in = before.turnover + differences.iter().map(|member| member.1).sum::<f64>();
            differences.extend(
                missing_from(&members, &before.members).map(|(index, weight)| (index, -weight)),
            );
            if differences.len() < members.len() && taken_in <= 1e2 * weight {
                sum.copy_from_slice(&before.sum);
                (changes, turnover) = (differences, taken_in);
            }
        }
        for batch in changes.chunks(256) {
            runtime::check()?;
            vectorized!(simd => for &(index, weight) in batch {
                add_scaled(simd, &mut sum, weight, space.rows.row(index));
            });
        }
        let within = match space.landmarks {
            Some(_) => {
                let mean: Vec<f64> = sum.iter().map(|sum| sum / weight).collect();
                vectorized!(simd => dot(simd, &mean, &mean))
            }
            None => {
                members.iter().map(|&(index, own)| (own / weight) * (sum[index] / weight)).sum()
            }
        };
        Ok(Self { members, weight, sum, turnover, within })
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, space: &Space, index: usize) -> f64 {
        let inner = space.inner(simd, index, &self.sum) / self.weight;
        squared_distance(space.norm(index), inner, self.within)
    }
}

/// A row for each mean, with its coefficients of the space's support.
pub(super) fn coefficients(means: &[Arc<Mean>], space: &Space) -> Result<Matrix> {
    let mut coefficients = Matrix::zeros(means.len(), space.rows.columns, "Lower n_clusters.")?;
    for (row, mean) in coefficients.values.chunks_mut(space.rows.columns).zip(means) {
        match &space.landmarks {
            Some(landmarks) => {
                row.iter_mut().zip(&mean.sum).for_each(|(x, sum)| *x = sum / mean.weight);
                landmarks.to_coefficients(row);
            }
            None => {
                mean.members.iter().for_each(|&(index, weight)| row[index] = weight / mean.weight)
            }
        }
    }
    Ok(coefficients)
}

/// The members that `others` lacks, or has with another weight. Both are in rising order.
fn missing_from<'a>(
    others: &'a [(usize, f64)],
    members: &'a [(usize, f64)],
) -> impl Iterator<Item = (usize, f64)> + 'a {
    let mut others = others.iter().peekable();
    members.iter().copied().filter(move |member| {
        while others.next_if(|other| other.0 < member.0).is_some() {}
        others.peek() != Some(&member)
    })
}
