//! Priority sampling (Duffield, Lund and Thorup, JACM 2007), in one pass over series that may be on
//! several machines.
//!
//! A series' priority is its odds over a uniform number that comes from a random word. A sample is
//! the series of highest priority, so it holds every smaller sample from the same words.

use serde::{Deserialize, Serialize};

/// Keeps priorities finite.
const MOST_EMPHASIS: f64 = 1e12;

/// A series of a sample. With these weights, a sum over the sample estimates that over all series.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pick {
    pub index: usize,
    pub weight: f64,
}

/// A sample in the making, or one for each cluster.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Draw {
    size: usize,
    /// Of the words that the series are to be offered with.
    pub seed: u64,
    /// Set if each cluster has a sample of its own.
    mean_cost: Option<f64>,
    samples: Vec<Sample>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Sample {
    entries: Vec<Entry>,
    /// The highest priority that was turned away.
    threshold: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Entry {
    priority: f64,
    index: usize,
    weight: f64,
    /// The odds of the series over its weight.
    emphasis: f64,
}

impl Draw {
    /// `size` series by weight.
    pub fn of_all(size: usize, seed: u64) -> Self {
        Self { size, seed, mean_cost: None, samples: vec![Sample::default()] }
    }

    /// `size` members of each cluster. Far ones are likelier, so that a rare class is among them.
    pub fn of_each(n_clusters: usize, size: usize, mean_cost: f64, seed: u64) -> Self {
        Self {
            size,
            seed,
            mean_cost: Some(mean_cost),
            samples: vec![Sample::default(); n_clusters],
        }
    }

    /// `member` is the series' cluster and cost, if it has them yet.
    #[inline]
    pub fn offer(&mut self, word: u64, Pick { index, weight }: Pick, member: Option<(usize, f64)>) {
        let (cluster, emphasis) = match (self.mean_cost, member) {
            (Some(mean), Some((cluster, cost))) => {
                (cluster, (1.0 + (cost / mean).powi(2)).min(MOST_EMPHASIS))
            }
            _ => (0, 1.0),
        };
        let sample = &mut self.samples[cluster];
        let priority = weight * emphasis / (word as f64 + 1.0) * u64::MAX as f64;
        if priority > sample.threshold {
            sample.entries.push(Entry { priority, index, weight, emphasis });
            if sample.entries.len() > self.size.saturating_mul(2) {
                sample.keep(self.size);
            }
        }
    }

    /// Takes in the same draw over other series.
    pub fn include(&mut self, other: Self) {
        for (sample, other) in self.samples.iter_mut().zip(other.samples) {
            sample.threshold = sample.threshold.max(other.threshold);
            sample.entries.extend(other.entries);
            sample.keep(self.size);
        }
    }

    /// Each sample, in rising order of index.
    pub fn picks(self) -> Vec<Vec<Pick>> {
        let picks = |mut sample: Sample| {
            sample.keep(self.size);
            sample.entries.sort_unstable_by_key(|entry| entry.index);
            let pick = |&Entry { index, weight, emphasis, .. }: &Entry| Pick {
                index,
                weight: weight.max(sample.threshold / emphasis),
            };
            sample.entries.iter().map(pick).collect()
        };
        self.samples.into_iter().map(picks).collect()
    }
}

impl Sample {
    fn keep(&mut self, size: usize) {
        if self.entries.len() > size {
            let by_priority = |a: &Entry, b: &Entry| {
                b.priority.total_cmp(&a.priority).then(a.index.cmp(&b.index))
            };
            let next = self.entries.select_nth_unstable_by(size, by_priority).1;
            self.threshold = self.threshold.max(next.priority);
            self.entries.truncate(size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(index: usize) -> f64 {
        if index % 1000 == 7 { 500.0 } else { 1.0 + (index % 3) as f64 }
    }

    fn drawn(size: usize, indices: std::ops::Range<usize>) -> Draw {
        let mut draw = Draw::of_all(size, 0);
        let word = |index: usize| (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        indices
            .for_each(|index| draw.offer(word(index), Pick { index, weight: weight(index) }, None));
        draw
    }

    fn listed(draw: Draw) -> Vec<(usize, f64)> {
        draw.picks()[0].iter().map(|pick| (pick.index, pick.weight)).collect()
    }

    #[test]
    fn a_sample_holds_the_heavy_series_and_estimates_the_total_weight() {
        let sample = listed(drawn(1000, 0..20_000));
        assert_eq!(sample.iter().filter(|pick| pick.1 == 500.0).count(), 20);
        let (estimate, total): (f64, f64) =
            (sample.iter().map(|pick| pick.1).sum(), (0..20_000).map(weight).sum());
        assert!((estimate / total - 1.0).abs() < 0.1);
    }

    #[test]
    fn samples_are_nested_and_do_not_depend_on_how_the_series_are_split() {
        let mut parts = drawn(100, 0..30);
        parts.include(drawn(100, 30..3000));
        parts.include(drawn(100, 3000..5000));
        let (small, large) = (listed(drawn(100, 0..5000)), listed(drawn(400, 0..5000)));
        assert_eq!(listed(parts), small);
        assert!(small.iter().all(|pick| large.iter().any(|other| other.0 == pick.0)));
    }
}
