//! A labelled sample, and how any other series gets its label from it.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::agreement::sizes;
use super::recipe::Recipe;
use super::sample::Sample;
use crate::core::error::{Result, require};
use crate::core::matrix::Matrix;
use crate::core::series::{NO_SHAPE, Series};
use crate::core::simd::{dot, vectorized};
use crate::core::{memory, runtime};
use crate::features::Description;
use crate::search::neighbors::neighbors;

/// The nearest series of the sample that vote, in each view.
const VOTERS: usize = 5;

/// Added to a squared distance before a vote is divided by it.
const LEAST_SQUARE: f64 = 1e-10;

/// The features of this many series stay in the cache.
const REGRESSION_BLOCK: usize = 32;

/// A search prepares the whole sample anew for each block, so blocks are as large as they may be.
const VOTE_BLOCK_SAMPLES: usize = 1 << 22;
const VOTE_BLOCK: usize = 2304;

/// How a series that is no copy of one in the sample gets its label.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Its nearest series vote in each view, and the views have these weights.
    Vote(Vec<f64>),
    /// The cluster whose regression is highest. Each has a row, with a coefficient for each series.
    Regression(Matrix),
}

/// What a graph method has learnt. Its size does not depend on the number of series.
pub struct ConsensusModel {
    sample: Arc<Sample>,
    labels: Vec<usize>,
    n_clusters: usize,
    rule: Rule,
    /// For a regression, one for each view that has features.
    linear: Vec<Linear>,
}

/// A row of weights and an intercept for each cluster.
struct Linear {
    weights: Array2<f64>,
    intercepts: Array1<f64>,
}

impl ConsensusModel {
    /// A model from the parts of a fit: the series of its sample as they were given, and their labels.
    pub fn new(
        sample: &Series,
        labels: Vec<usize>,
        recipe: &Recipe,
        rule: Rule,
        seed: u64,
    ) -> Result<Self> {
        let n = sample.count();
        recipe.check(sample, sample)?;
        require!(
            labels.len() == n && labels.iter().all(|&label| label < n),
            "labels",
            "must number the clusters of the {n} series from 0."
        );
        let sample = Sample::new(sample, &(0..n).collect::<Vec<_>>(), recipe, seed)?;
        let mut model = Self::of(Arc::new(sample), labels, rule)?;
        // A regression has taken all that it needs from the sample's features.
        if let (Rule::Regression(_), Some(sample)) = (&model.rule, Arc::get_mut(&mut model.sample))
        {
            sample.descriptions.clear();
        }
        Ok(model)
    }

    pub(super) fn of(sample: Arc<Sample>, labels: Vec<usize>, rule: Rule) -> Result<Self> {
        let n_clusters = labels.iter().max().map_or(0, |last| last + 1);
        let features = &sample.descriptions[..sample.recipe.n_feature_views()];
        let fits = match &rule {
            Rule::Vote(weights) => weights.len() == sample.views.len(),
            Rule::Regression(Matrix { values, columns }) => {
                !features.is_empty()
                    && *columns == labels.len()
                    && values.len() == n_clusters * columns
            }
        };
        require!(fits, "rule", "does not fit the sample and its views.");
        let linear = match &rule {
            Rule::Vote(_) => Vec::new(),
            Rule::Regression(coefficients) => {
                runtime::map(features, |seen| Linear::new(seen, coefficients))?
            }
        };
        Ok(Self { sample, labels, n_clusters, rule, linear })
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The label of each series, which does not depend on the others.
    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        self.sample.recipe.check(series, &self.sample.normalized)?;
        let mut labels = memory::filled(series.count(), NO_SHAPE)?;
        let label_block = |(labels, first): (&mut [i64], usize)| {
            runtime::unwatched(|| self.label_block(series, first, labels))?;
            runtime::advance(labels.len());
            Ok(())
        };
        runtime::begin("series", series.count());
        if let Rule::Regression(_) = self.rule {
            let blocks = labels.chunks_mut(REGRESSION_BLOCK).zip((0..).step_by(REGRESSION_BLOCK));
            runtime::map(blocks, label_block)?;
        } else {
            let block =
                (VOTE_BLOCK_SAMPLES / (series.size() / series.count())).clamp(1, VOTE_BLOCK);
            labels.chunks_mut(block).zip((0..).step_by(block)).try_for_each(label_block)?;
        }
        Ok(labels)
    }

    fn label_block(&self, series: &Series, first: usize, labels: &mut [i64]) -> Result<()> {
        let (recipe, indices) =
            (&self.sample.recipe, (first..first + labels.len()).collect::<Vec<_>>());
        let (normalized, mut open) = (recipe.normalize(series, &indices)?, Vec::new());
        for (at, label) in labels.iter_mut().enumerate() {
            let Some(identity) = recipe.identity(&normalized.get(at)) else { continue };
            match self.sample.nodes.get(&identity) {
                Some(&node) => *label = self.labels[node] as i64,
                None if self.n_clusters == 1 => *label = 0,
                None => open.push(at),
            }
        }
        if open.is_empty() {
            return Ok(());
        }
        let queries = normalized.select(open.iter().copied())?;
        let mut scores = memory::zeros(open.len() * self.n_clusters)?;
        match &self.rule {
            Rule::Vote(weights) => self.vote(&queries, weights, &mut scores)?,
            Rule::Regression(_) => self.regress(&queries, &mut scores)?,
        }
        for (at, scores) in open.into_iter().zip(scores.chunks(self.n_clusters)) {
            let best = (0..self.n_clusters).min_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            labels[at] = best.unwrap_or(0) as i64;
        }
        Ok(())
    }

    /// Each view shares its weight among the nearest series, by the inverse of their squared distance.
    fn vote(&self, queries: &Series, weights: &[f64], scores: &mut [f64]) -> Result<()> {
        let views = self.sample.views.iter().zip(&self.sample.descriptions);
        for ((view, sampled), &weight) in views.zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let asked = view.describe(queries)?;
            let (Some(voters), Some(series)) = (&sampled.series, &asked.series) else { continue };
            let count = VOTERS.min(voters.count());
            let found = neighbors(voters, count, Some(series), &view.metric())?;
            let rows = found.indices.chunks(count).zip(found.distances.values.chunks(count));
            for (query, (indices, distances)) in asked.present.iter().zip(rows) {
                let votes = distances.iter().map(|&d| (view.squared(d) + LEAST_SQUARE).recip());
                let total: f64 = votes.clone().sum();
                for (&index, vote) in indices.iter().zip(votes) {
                    let label = self.labels[sampled.present[index]];
                    scores[query * self.n_clusters + label] += weight * vote / total;
                }
            }
        }
        Ok(())
    }

    fn regress(&self, queries: &Series, scores: &mut [f64]) -> Result<()> {
        for (score, size) in
            scores.iter_mut().zip(sizes(&self.labels, self.n_clusters).iter().cycle())
        {
            *score = *size as f64 / self.labels.len() as f64;
        }
        for (view, linear) in self.sample.views.iter().zip(&self.linear) {
            linear.add_scores(features(&view.describe(queries)?), scores);
        }
        Ok(())
    }
}

impl Linear {
    fn new(sampled: &Description, coefficients: &Matrix) -> Result<Self> {
        let features = features(sampled);
        memory::check(2 * coefficients.rows() * features.ncols() * size_of::<f64>())?;
        let mean = features.sum_axis(Axis(0)) / features.nrows() as f64;
        let squares = features.rows().into_iter().map(|row| (&row - &mean).pow2().sum());
        let variance = squares.sum::<f64>() / features.nrows() as f64;
        let shape = (coefficients.rows(), coefficients.columns);
        let coefficients =
            ArrayView2::from_shape(shape, &coefficients.values).expect("it was checked");
        let weights =
            coefficients.dot(&features) * if variance > 0.0 { variance.recip() } else { 0.0 };
        Ok(Self {
            intercepts: -weights.dot(&mean),
            weights: weights.as_standard_layout().into_owned(),
        })
    }

    /// One inner product at a time, so that a series' place in its block changes no bit.
    fn add_scores(&self, features: ArrayView2<f64>, scores: &mut [f64]) {
        let n_clusters = self.intercepts.len();
        vectorized!(simd => for (cluster, weights) in self.weights.rows().into_iter().enumerate() {
            for (query, row) in features.rows().into_iter().enumerate() {
                let product = dot(simd, row.as_slice().unwrap_or(&[]), weights.as_slice().unwrap_or(&[]));
                scores[query * n_clusters + cluster] += product + self.intercepts[cluster];
            }
        });
    }
}

/// A row for each series, in a view that has features.
fn features(seen: &Description) -> ArrayView2<'_, f64> {
    let (n, values) =
        (seen.present.len(), seen.series.as_ref().and_then(Series::as_f64).unwrap_or(&[]));
    ArrayView2::from_shape((n, values.len() / n), values).expect("the rows have one length")
}
