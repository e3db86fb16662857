//! A centroid can slide off its members, a few steps in each iteration. This finds by how much.

use serde::{Deserialize, Serialize};

use super::pass::{Pass, Shards, State};
use super::shard::Shard;
use super::summary::{ClusterSummary, Summary, overhang, reaches_half};
use super::trim::Cut;
use crate::core::error::Result;
use crate::distance::sbd::SbdOptions;

/// For each cluster that is asked for, the weight of its members at each overhang.
#[derive(Serialize, Deserialize)]
pub(crate) struct Overhangs {
    asked: Vec<bool>,
    cut: Cut,
}

impl Pass for Overhangs {
    const NAME: &str = "overhangs";
    type Sum = Vec<Vec<f64>>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Self::Sum> {
        let centroid_length = shard.data_shape().centroid_length;
        let histogram = |&asked: &bool| vec![0.0; if asked { 2 * centroid_length } else { 0 }];
        let mut histograms: Self::Sum = self.asked.iter().map(histogram).collect();
        for (chunk, chunk_state) in shard.chunks.iter().zip(&state.chunks) {
            for (index, rank, weight) in chunk.counted(chunk_state.first_rank) {
                let found = &chunk_state.matches[index];
                let asked = found.centre().filter(|&centre| self.asked[centre]);
                if let Some(centre) = asked.filter(|_| self.cut.keeps(found, rank)) {
                    let overhang =
                        overhang(found.shift, chunk.shapes.length(index), centroid_length);
                    histograms[centre][centroid_length.wrapping_add_signed(overhang)] += weight;
                }
            }
        }
        Ok(histograms)
    }
}

/// For each cluster, the weighted median overhang if it has drifted, and otherwise 0.
pub(super) fn drifts(shards: &mut impl Shards, summary: &Summary, cut: Cut) -> Result<Vec<i32>> {
    let asked: Vec<bool> = summary.clusters.iter().map(ClusterSummary::has_drifted).collect();
    if !asked.contains(&true) {
        return Ok(vec![0; asked.len()]);
    }
    let median = |histogram: &Vec<f64>| {
        let (total, mut so_far) = (histogram.iter().sum::<f64>(), 0.0);
        let bin = histogram.iter().position(|weight| {
            so_far += weight;
            reaches_half(so_far, total)
        });
        bin.map_or(0, |bin| bin as i32 - (histogram.len() / 2) as i32)
    };
    Ok(shards.run(&Overhangs { asked, cut })?.iter().map(median).collect())
}

/// The centroid moved by 1, 2, 4 and more steps each way, up to `max_shift`.
///
/// Under that limit, a centroid that is off centre cannot reach its members on the far side. Their
/// shifts then say nothing of where they are, so only trying other places finds the middle.
pub(super) fn slid(
    centroid: &[f64],
    channels: usize,
    options: SbdOptions,
) -> impl Iterator<Item = Vec<f64>> {
    let limit = options.max_shift.unwrap_or(0).min(centroid.len() / channels / 2);
    let steps = std::iter::successors(Some(1), |step| Some(2 * step))
        .take_while(move |&step| step <= limit);
    steps.flat_map(move |step| {
        let (mut earlier, mut later, moved) =
            (centroid.to_vec(), centroid.to_vec(), step * channels);
        earlier.rotate_left(moved);
        later.rotate_right(moved);
        if !options.circular {
            earlier[centroid.len() - moved..].fill(0.0);
            later[..moved].fill(0.0);
        }
        [earlier, later]
    })
}
