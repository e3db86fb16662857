//! FasterPAM (Schubert and Rousseeuw, Information Systems 2021).
//!
//! Knowing each point's nearest and second-nearest medoid, one sweep over a candidate's distances
//! prices its swap with every medoid at once. Any swap that gains is made at once.

use fearless_simd::{f64x8, prelude::*};

use crate::cluster::partition::fingerprint;
use crate::cluster::restarts::Convergence;
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{LANES, vectorized};

/// A change in loss below this share of the sums that it comes from is rounding.
const ROUNDING: f64 = 1e-13;

/// Searches from these medoids until no swap gains. Returns them in order, with their loss.
pub(super) fn search(
    distances: &[f64],
    weights: &[f64],
    start: Vec<usize>,
    convergence: &mut Convergence,
) -> Result<(Vec<usize>, f64)> {
    if distances.is_empty() {
        convergence.record(0, 0.0);
        return Ok((Vec::new(), 0.0));
    }
    let n = weights.len();
    let mut pam = Pam::new(distances, weights, start)?;
    let mut tried_since_swap = 0;
    convergence.start(pam.state(), None);
    while convergence.goes_on() {
        for candidate in 0..n {
            if tried_since_swap == n {
                break;
            }
            runtime::check()?;
            if let Some(slot) = vectorized!(simd => pam.best_swap(simd, candidate)) {
                pam.swap(slot, candidate);
                tried_since_swap = 0;
            }
            tried_since_swap += 1;
        }
        convergence.record(pam.state(), pam.loss);
    }
    pam.medoids.sort_unstable();
    Ok((pam.medoids, pam.loss))
}

struct Pam<'a> {
    distances: &'a [f64],
    /// The distance to a medoid that is not there: farther than any real one.
    far: f64,
    weights: &'a [f64],
    medoids: Vec<usize>,
    nearest: Ranked,
    second: Ranked,
    loss: f64,
    /// What the loss would rise by if each medoid were removed.
    removal: Vec<f64>,
    /// For each medoid and lane, what a candidate would win back of that.
    refunds: Vec<[f64; LANES]>,
}

/// For each point, a medoid's slot and its distance.
#[derive(Clone)]
struct Ranked {
    slots: Vec<u32>,
    distances: Vec<f64>,
}

impl<'a> Pam<'a> {
    fn new(distances: &'a [f64], weights: &'a [f64], medoids: Vec<usize>) -> Result<Self> {
        let (n, k) = (weights.len(), medoids.len());
        // A lone medoid has no second, and pricing a swap needs a finite distance in its place.
        let far = match k {
            1 => 2.0 * distances.iter().copied().fold(f64::MIN_POSITIVE, f64::max),
            _ => f64::INFINITY,
        };
        let nearest = Ranked { slots: vec![0; n], distances: vec![far; n] };
        let (second, removal, refunds) = (nearest.clone(), vec![0.0; k], vec![[0.0; LANES]; k]);
        let mut pam =
            Self { distances, far, weights, medoids, nearest, second, loss: 0.0, removal, refunds };
        for slot in 0..k {
            runtime::check()?;
            let row = pam.row(pam.medoids[slot]);
            row.iter().enumerate().for_each(|(point, &distance)| pam.offer(point, slot, distance));
        }
        pam.reprice();
        Ok(pam)
    }

    #[inline(always)]
    fn row(&self, point: usize) -> &'a [f64] {
        &self.distances[point * self.weights.len()..][..self.weights.len()]
    }

    /// The medoid that is best swapped for `candidate`, the first of equals, if any swap gains.
    #[inline(always)]
    fn best_swap<S: Simd>(&mut self, simd: S, candidate: usize) -> Option<usize> {
        let row = self.row(candidate);
        self.refunds.fill([0.0; LANES]);
        let mut gains = f64x8::splat(simd, 0.0);
        for start in (0..row.len()).step_by(LANES) {
            let (distance, second) =
                (load(simd, row, start), load(simd, &self.second.distances, start));
            if !distance.simd_lt(second).any_true() {
                continue;
            }
            let (nearest, weight) =
                (load(simd, &self.nearest.distances, start), load(simd, self.weights, start));
            gains = (distance - nearest).min(0.0).mul_add(weight, gains);
            let refund = (distance.max(nearest).min(second) - second) * weight;
            // A sum for each lane, so that neighbours in one cluster do not wait for one another.
            for (lane, &slot) in self.nearest.slots[start..].iter().take(LANES).enumerate() {
                self.refunds[slot as usize][lane] += refund[lane];
            }
        }
        let (mut best, mut to_beat) = (None, -gains.reduce_sum());
        for (slot, (removal, refunds)) in self.removal.iter().zip(&self.refunds).enumerate() {
            let cost = removal + f64x8::load_array(simd, *refunds).reduce_sum();
            if cost < to_beat - ROUNDING * (removal + self.loss) {
                (best, to_beat) = (Some(slot), cost);
            }
        }
        best
    }

    fn swap(&mut self, slot: usize, candidate: usize) {
        self.medoids[slot] = candidate;
        for (point, &distance) in self.row(candidate).iter().enumerate() {
            if self.nearest.slots[point] == slot as u32 || self.second.slots[point] == slot as u32 {
                (self.nearest.distances[point], self.second.distances[point]) =
                    (self.far, self.far);
                for slot in 0..self.medoids.len() {
                    self.offer(point, slot, self.row(self.medoids[slot])[point]);
                }
            } else {
                self.offer(point, slot, distance);
            }
        }
        self.reprice();
    }

    #[inline]
    fn offer(&mut self, point: usize, slot: usize, distance: f64) {
        let mut offered = (slot as u32, distance);
        for rank in [&mut self.nearest, &mut self.second] {
            if offered.1 < rank.distances[point] {
                std::mem::swap(&mut offered.0, &mut rank.slots[point]);
                std::mem::swap(&mut offered.1, &mut rank.distances[point]);
            }
        }
    }

    fn reprice(&mut self) {
        self.loss =
            self.weights.iter().zip(&self.nearest.distances).map(|(weight, d)| weight * d).sum();
        self.removal.fill(0.0);
        for (point, weight) in self.weights.iter().enumerate() {
            let rise = self.second.distances[point] - self.nearest.distances[point];
            self.removal[self.nearest.slots[point] as usize] += weight * rise;
        }
    }

    fn state(&self) -> u64 {
        self.medoids.iter().map(|&medoid| fingerprint(medoid, 0)).fold(0, u64::wrapping_add)
    }
}

/// A vector from `start` on, with zeros past the end.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], start: usize) -> f64x8<S> {
    match values[start..].first_chunk() {
        Some(whole) => f64x8::load_array(simd, *whole),
        None => f64x8::from_fn(simd, |lane| values.get(start + lane).copied().unwrap_or(0.0)),
    }
}
