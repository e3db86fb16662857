//! Finding the near pairs of a tile without finishing the far ones.
//!
//! A pair is skipped if its lower bound is over the limit (LB_Keogh: Keogh and Ratanamahatana,
//! 2005). The others are packed into full batches, whose sweep prunes by the same limits. Both only
//! discard: a distance that is offered has the bits that the plain sweep gives.

use fearless_simd::prelude::*;

use super::pairs::Scaled;
use super::recurrence::Recurrence;
use super::strips::Band;
use super::table::{Elastic, PerLane, Table, extremes};
use crate::core::error::Result;
use crate::core::simd::{LANES, vectorized};
use crate::distance::tiles::Tile;
use crate::distance::traits::{Distance, Shortlists, offer_all};

/// Wide enough that the few pairs of a row that pass the bound still fill a batch.
pub(super) const TILE_SIDE: usize = 256;

/// Without a band, a pair that takes fewer nanoseconds is quicker unpruned. Pruning DTW lost 15 to
/// 50% on series of 46 and 48 steps, and gained 20 to 40% on series of 128 and 140.
const WORTH_PRUNING: f64 = 300.0;

/// Limits are widened by this factor, which covers the rounding of a sum of 2²⁹ terms.
const MARGIN: f64 = 1.0 + 1e-7;

/// A recurrence whose costs are never negative.
pub(super) trait Bounded: Recurrence {
    /// What a sample of `y` adds at least, if it is `gap` away from all that it can meet.
    fn least_cost<S: Simd>(&self, gap: S::f64s) -> S::f64s;

    fn cost_of(distance: f64) -> f64;

    fn distance_of(cost: f64) -> f64;
}

pub(super) fn search<R: Bounded>(
    distance: &impl Distance,
    elastic: Elastic<R>,
    tile: &Tile,
    lists: &mut dyn Shortlists,
) -> Result<()> {
    let pair = distance.pair_cost(tile.x.length(tile.rows[0]), tile.y.length(tile.columns[0]), 1);
    if elastic.radius.is_none() && pair < WORTH_PRUNING {
        return offer_all(distance, tile, lists);
    }
    let x = Scaled::read(elastic.scaling, tile.x, tile.rows)?;
    let y = Scaled::read(elastic.scaling, tile.y, tile.columns)?;
    let (xs, ys, channels) = (x.rows(), y.rows(), tile.x.channels());
    let column_limits =
        (0..ys.len()).map(|at| Search::limit::<R>(lists.column_limit(at))).collect();
    let mut search = Search { xs: &xs, ys: &ys, lists, column_limits };
    let mut table = elastic.table(channels);

    // A column that has no limit yet first meets the row that is nearest without warping.
    let guess = |(y, limit): (&&[f64], &f64)| {
        let unwarped = |x: &&[f64]| bound(elastic.recurrence, x, x, y, channels).to_bits();
        let is_needed = *limit == f64::INFINITY && !tile.diagonal && xs.len() > 1;
        is_needed.then(|| (0..xs.len()).min_by_key(|&row| unwarped(&xs[row])))?
    };
    let guesses: Vec<_> = ys.iter().zip(&search.column_limits).map(guess).collect();
    for row in 0..xs.len() {
        let columns: Vec<_> = (0..ys.len()).filter(|&at| guesses[at] == Some(row)).collect();
        search.compare(elastic, &mut table, row, &columns)?;
    }

    let y_lengths = extremes(ys.iter().map(|y| y.len() / channels));
    for (row, x) in xs.iter().enumerate() {
        let (lows, highs) = envelope(x, channels, elastic.radius, y_lengths);
        let row_limit = Search::limit::<R>(search.lists.row_limit(row));
        let may_be_near = |&column: &usize| {
            let limit = row_limit.max(search.column_limits[column]);
            guesses[column] != Some(row)
                && (limit == f64::INFINITY
                    || bound(elastic.recurrence, &lows, &highs, ys[column], channels) <= limit)
        };
        let columns: Vec<_> = (tile.first_column(row)..ys.len()).filter(may_be_near).collect();
        search.compare(elastic, &mut table, row, &columns)?;
    }
    Ok(())
}

struct Search<'a> {
    xs: &'a [&'a [f64]],
    ys: &'a [&'a [f64]],
    lists: &'a mut dyn Shortlists,
    /// As costs.
    column_limits: Vec<f64>,
}

impl Search<'_> {
    /// A limit on the distance, as one on the cost.
    fn limit<R: Bounded>(distance: f64) -> f64 {
        R::cost_of(distance.max(0.0)) * MARGIN + f64::MIN_POSITIVE
    }

    /// Offers those pairs of a row with `columns` that are within their limits.
    fn compare<R: Bounded>(
        &mut self,
        elastic: Elastic<R>,
        table: &mut Table<R>,
        row: usize,
        columns: &[usize],
    ) -> Result<()> {
        let (x, ys) = (self.xs[row], columns.iter().map(|&at| self.ys[at]).collect::<Vec<_>>());
        let mut row_limit = Self::limit::<R>(self.lists.row_limit(row));
        for batch in elastic.batches(x.len() / table.channels, &ys, table.channels, false) {
            table.load(&ys[batch.clone()])?;
            let mut limits: PerLane = [0.0; LANES];
            for (limit, &column) in limits.iter_mut().zip(&columns[batch.clone()]) {
                *limit = row_limit.max(self.column_limits[column]);
            }
            let costs =
                table.costs(x, Some(&limits).filter(|all| !all.contains(&f64::INFINITY)))?;
            for ((&column, cost), limit) in columns[batch].iter().zip(costs).zip(limits) {
                if cost <= limit {
                    let (of_row, of_column) = self.lists.offer(row, column, R::distance_of(cost));
                    row_limit = Self::limit::<R>(of_row);
                    self.column_limits[column] = Self::limit::<R>(of_column);
                }
            }
        }
        Ok(())
    }
}

/// For each channel and column, the least and the greatest sample of `x` that a series with one of
/// `y_lengths` can meet there.
fn envelope(
    x: &[f64],
    channels: usize,
    radius: Option<usize>,
    [shortest, longest]: [usize; 2],
) -> (Vec<f64>, Vec<f64>) {
    let x_length = x.len() / channels;
    let before = Band::new(radius, x_length, longest).high as usize;
    let width = before + Band::new(radius, x_length, shortest).low.unsigned_abs() + 1;
    let highest = |sign: f64| {
        let mut found = Vec::with_capacity(channels * longest);
        for samples in x.chunks_exact(x_length) {
            let mut maxima = vec![f64::MIN; (longest + width).max(before + x_length)];
            maxima[before..].iter_mut().zip(samples).for_each(|(max, sample)| *max = sign * sample);
            // Each pass joins two windows, until they are as wide as the band.
            let (mut covered, mut joined) = (1, maxima.clone());
            while covered < width {
                let shift = covered.min(width - covered);
                for ((joined, &a), &b) in joined.iter_mut().zip(&maxima).zip(&maxima[shift..]) {
                    *joined = if a > b { a } else { b };
                }
                std::mem::swap(&mut maxima, &mut joined);
                covered += shift;
            }
            found.extend(maxima[..longest].iter().map(|max| sign * max));
        }
        found
    };
    (highest(-1.0), highest(1.0))
}

/// What the samples of `y` cost at least for lying outside an envelope, as far as that reaches.
fn bound<R: Bounded>(
    recurrence: R,
    lows: &[f64],
    highs: &[f64],
    y: &[f64],
    channels: usize,
) -> f64 {
    let (reach, y_length) = (lows.len() / channels, y.len() / channels);
    vectorized!(simd => {
        let mut total = 0.0;
        for channel in 0..channels {
            let (lows, highs) = (&lows[channel * reach..][..reach], &highs[channel * reach..]);
            total += bound_of_channel(simd, recurrence, lows, highs, &y[channel * y_length..][..y_length]);
        }
        total
    })
}

/// Leaves out the samples after the last whole vector, which only lowers the bound.
#[inline(always)]
fn bound_of_channel<S: Simd, R: Bounded>(
    simd: S,
    recurrence: R,
    lows: &[f64],
    highs: &[f64],
    y: &[f64],
) -> f64 {
    let lanes = S::f64s::LEN;
    let mut total = S::f64s::splat(simd, 0.0);
    let envelope = lows.chunks_exact(lanes).zip(highs.chunks_exact(lanes));
    for ((low, high), y) in envelope.zip(y.chunks_exact(lanes)) {
        let y = S::f64s::from_slice(simd, y);
        let nearest = y.max(S::f64s::from_slice(simd, low)).min(S::f64s::from_slice(simd, high));
        total += recurrence.least_cost::<S>((y - nearest).abs());
    }
    total.reduce_sum()
}
