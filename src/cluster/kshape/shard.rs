//! Series that are ready for k-Shape, the state of one run on them, and passes over both.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::rows::{ClusterRows, Row};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::series::Series;
use crate::core::weights::Weights;
use crate::distance::sbd::nearest::{Centres, Match};
use crate::distance::sbd::screen::Side;
use crate::distance::sbd::shapes::Shapes;
use crate::distance::sbd::spectra::{Plan, Spectra, planned_length};
use crate::distance::sbd::{SbdOptions, block_size};

/// Each task of a pass returns a sum of its own; this bounds their memory.
const MOST_TASKS: usize = 256;

/// One step of k-Shape on a shard.
pub(crate) trait Pass: Serialize + DeserializeOwned {
    /// Tells the passes apart when they are sent to another machine.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    const NAME: &str;
    type Sum: Merge + Serialize + DeserializeOwned;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum>;
}

/// What a pass returns: the sum for some series, to which that for later series can be added.
pub(crate) trait Merge: Send + Sized {
    fn merge(&mut self, later: Self);

    fn merged(mut self, later: Self) -> Self {
        self.merge(later);
        self
    }
}

impl Merge for f64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl Merge for usize {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, later: Self) {
        self.iter_mut().zip(later).for_each(|(sum, later)| sum.merge(later));
    }
}

/// All the series of a run, wherever they are.
pub(crate) trait Blocks {
    fn run<P: Pass>(&mut self, pass: &P) -> Result<P::Sum>;

    /// The series and the state of the run, if all are in this process.
    fn at_hand(&mut self) -> Option<(&Shard, &mut State)> {
        None
    }

    /// A chance to drop the state of the run, which an assignment then rebuilds. Says if it did.
    fn forget(&mut self) -> Result<bool> {
        Ok(false)
    }
}

/// A run on series that are all in this process.
pub(super) struct Local<'a> {
    shard: &'a Shard,
    state: State,
}

impl<'a> Local<'a> {
    pub fn new(shard: &'a Shard) -> Self {
        Self { shard, state: State::new(shard, 0) }
    }

    pub fn into_matches(self) -> Vec<Vec<Match>> {
        self.state.chunks.into_iter().map(|standing| standing.matches).collect()
    }
}

impl Blocks for Local<'_> {
    fn run<P: Pass>(&mut self, pass: &P) -> Result<P::Sum> {
        pass.run(self.shard, &mut self.state)
    }

    fn at_hand(&mut self) -> Option<(&Shard, &mut State)> {
        Some((self.shard, &mut self.state))
    }
}

/// What a run has to know of its series before it starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Census {
    /// The series that have a shape and a positive weight. Their *rank* is their index among these.
    pub n_counted: usize,
    /// The length of a centroid.
    pub frame: usize,
    pub channels: usize,
    pub equal_lengths: bool,
}

impl Census {
    /// The number of samples in a centroid.
    pub fn width(&self) -> usize {
        self.frame * self.channels
    }
}

/// Series that are normalised and transformed once, for all iterations and restarts.
pub(crate) struct Shard {
    pub(super) chunks: Vec<Chunk>,
    pub(super) options: SbdOptions,
    /// By the length of the series that they are for.
    plans: BTreeMap<usize, Plan>,
    census: Census,
}

pub(super) struct Chunk {
    pub shapes: Shapes,
    /// Zero for a flat series too.
    pub weights: Vec<f64>,
    /// The key of its plan.
    planned_length: usize,
    spectra: Option<Spectra>,
}

/// Centroids, prepared for each of a shard's plans.
pub(super) struct Prepared(BTreeMap<usize, Centres>);

impl Shard {
    /// Centroids are `frame` long or, by default, as long as the longest series with a shape.
    pub fn new(
        series: &Series,
        weights: Weights,
        options: SbdOptions,
        frame: Option<usize>,
    ) -> Result<Self> {
        options.check(series, series)?;
        let (n, channels) = (series.count(), series.channels());
        let chunk_size = block_size(n, 2 * series.longest() * channels);
        let mut chunks = runtime::map((0..n).step_by(chunk_size), |first| {
            let shapes =
                Shapes::of(series, first..n.min(first + chunk_size), options.shared_scale)?;
            let weights = shapes.weights(weights, first);
            Ok(Chunk { weights, shapes, planned_length: 0, spectra: None })
        })?;

        let longest = chunks.iter().filter_map(Chunk::longest_shape).max();
        let frame = frame.or(longest).unwrap_or(series.longest());
        // A spectrum is as long as a centroid, so they are kept only as far as they are in
        // proportion to the input.
        let mut budget = (2 * series.size() * size_of::<f64>()).max(32 << 20);
        let (mut plans, mut affordable) = (BTreeMap::new(), 0);
        for chunk in &mut chunks {
            let length = planned_length(frame, chunk.longest_shape().unwrap_or(frame));
            let plan =
                plans.entry(length).or_insert_with(|| Plan::new(frame, length, channels, options));
            chunk.planned_length = length;
            affordable += usize::from(budget > 0);
            budget = budget.saturating_sub(chunk_size * channels * plan.spectrum_bytes());
        }
        runtime::map(chunks.iter_mut().take(affordable), |chunk| {
            chunk.spectra = Some(plans[&chunk.planned_length].y_spectra(&chunk.shapes)?);
            Ok(())
        })?;

        let n_counted = chunks.iter().map(Chunk::n_counted).sum();
        let equal_lengths = series.size() == n * series.longest() * channels;
        let census = Census { n_counted, frame, channels, equal_lengths };
        Ok(Self { chunks, options, plans, census })
    }

    pub fn census(&self) -> Census {
        self.census
    }

    /// What the series would come to if each were as long as a centroid.
    pub fn transformed_samples(&self) -> usize {
        let n: usize = self.chunks.iter().map(|chunk| chunk.shapes.count()).sum();
        n * self.census.frame * self.census.channels
    }

    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        let spectra = self.chunks.iter().filter_map(|chunk| chunk.spectra.as_ref());
        let shapes = self.chunks.iter().map(|chunk| chunk.shapes.bytes());
        spectra.map(Spectra::bytes).chain(shapes).sum()
    }

    /// Prepares centroids, given time step by time step, exactly as `predict` will.
    pub(super) fn centres(&self, centroids: &[f64]) -> Result<Prepared> {
        let series = Series::new(centroids, self.census.frame, self.census.channels)?;
        let prepare = |(&length, plan): (&usize, &Plan)| {
            let shapes = Shapes::of(&series, 0..series.count(), self.options.shared_scale)?;
            Ok((length, Centres::new(shapes, plan.clone())?))
        };
        self.plans.iter().map(prepare).collect::<Result<_>>().map(Prepared)
    }

    /// Adds up what `visit` finds in each chunk, in an order that does not depend on the threads.
    pub(super) fn fold<T: Merge>(
        &self,
        state: &mut State,
        zero: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &Chunk, &mut Standing) -> Result<()> + Sync,
    ) -> Result<T> {
        let span = self.chunks.len().div_ceil(MOST_TASKS);
        let tasks = self.chunks.chunks(span).zip(state.chunks.chunks_mut(span));
        let sums = runtime::map(tasks, |(chunks, standings)| {
            let mut sum = zero();
            for (chunk, standing) in chunks.iter().zip(standings) {
                visit(&mut sum, chunk, standing)?;
            }
            Ok(sum)
        })?;
        Ok(sums.into_iter().reduce(T::merged).unwrap_or_else(zero))
    }
}

impl Prepared {
    /// Lends the centres for a chunk, and the chunk with its spectra, which are computed now if
    /// they were not kept.
    pub fn meet<T>(
        &self,
        chunk: &Chunk,
        visit: impl FnOnce(&Centres, Side) -> Result<T>,
    ) -> Result<T> {
        let (centres, shapes) = (&self.0[&chunk.planned_length], &chunk.shapes);
        match &chunk.spectra {
            Some(spectra) => visit(centres, Side { shapes, spectra, is_cold: true }),
            None => visit(centres, Side::new(shapes, &centres.plan.y_spectra(shapes)?)),
        }
    }
}

impl Chunk {
    fn n_counted(&self) -> usize {
        self.weights.iter().filter(|&&weight| weight > 0.0).count()
    }

    fn longest_shape(&self) -> Option<usize> {
        let shaped = (0..self.shapes.count()).filter(|&i| !self.shapes.is_flat(i));
        shaped.map(|i| self.shapes.length(i)).max()
    }

    /// The index in the chunk, the rank and the weight of each series that counts.
    pub fn counted(&self, first_rank: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let counted = self.weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
        counted.zip(first_rank..).map(|((index, &weight), rank)| (index, rank, weight))
    }
}

/// Where one run stands on one shard.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub(super) chunks: Vec<Standing>,
    pub(super) clusters: Vec<ClusterRows>,
}

/// Where one run stands on one chunk.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Standing {
    pub first_rank: usize,
    pub matches: Vec<Match>,
    /// Shared between copies of a state, since few passes change them.
    pub upper_bounds: Arc<Vec<f32>>,
    /// How each series went into the last refinement.
    pub rows: Vec<Row>,
}

impl State {
    /// `first_rank` is the number of series that count in earlier shards.
    pub fn new(shard: &Shard, mut first_rank: usize) -> Self {
        let standing = |chunk: &Chunk| {
            let count = chunk.shapes.count();
            let (matches, rows) = (vec![Match::NONE; count], vec![Row::NONE; count]);
            let standing = Standing { first_rank, matches, upper_bounds: Arc::default(), rows };
            first_rank += chunk.n_counted();
            standing
        };
        Self { chunks: shard.chunks.iter().map(standing).collect(), clusters: Vec::new() }
    }

    #[cfg(feature = "python")]
    pub fn bytes(&self) -> usize {
        let of_chunk = |chunk: &Standing| {
            size_of_val(&*chunk.matches)
                + size_of_val(&**chunk.upper_bounds)
                + size_of_val(&*chunk.rows)
        };
        self.chunks.iter().map(of_chunk).chain(self.clusters.iter().map(ClusterRows::bytes)).sum()
    }
}
