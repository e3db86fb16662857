//! The recurrence of soft-DTW (Cuturi and Blondel, 2017): `−γ·ln Σ exp(−cost / γ)`, over all paths.
//!
//! The sum obeys `G[i,j] = exp(−‖x[i] − y[j]‖² / γ)·(G[i−1,j] + G[i,j−1] + G[i−1,j−1])`, and spans
//! far more than the range of `f64`. So a cell holds it as `mantissa·2^−cost`, with a mantissa in
//! `[1, 2)` and a whole number as its cost. That takes one exponential a cell, and no logarithm.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::recurrence::{Cell, Local, Predecessors, Recurrence};

/// A whole number below 2⁵² that is added to this is found in the low bits of the sum.
const LOW_BITS: f64 = (1u64 << 52) as f64;
const EXPONENT_BIAS: f64 = 1023.0;
const MANTISSA_BITS: u32 = 52;

/// `2^f` for `|f| ≤ ½`, constant term first. `(2^f − 1) / f` is interpolated at Chebyshev's nodes,
/// which is off by under 1e-15 and exact at 0.
const POWER_OF_TWO: [f64; 11] = [
    1.0,
    0.6931471805599462,
    0.24022650695910075,
    0.05550410866465167,
    0.009618129107618665,
    0.0013333558200794592,
    0.00015403530424776529,
    1.5252672924850737e-05,
    1.3215451633221434e-06,
    1.0205905413765595e-07,
    7.070977866508139e-09,
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct SoftMinimum {
    gamma: f64,
    /// Turns a squared difference into halvings of a path's weight.
    halvings: f64,
}

impl SoftMinimum {
    pub fn new(gamma: f64) -> Self {
        Self { gamma, halvings: LOG2_E / gamma }
    }
}

/// Takes the terms two at a time, which halves the chain of operations that wait for one another.
#[inline(always)]
fn power_of_two<S: Simd>(simd: S, fraction: S::f64s) -> S::f64s {
    let square = fraction * fraction;
    let mut sum = S::f64s::splat(simd, POWER_OF_TWO[10]);
    for at in [8, 6, 4, 2, 0] {
        sum = sum.mul_add(square, fraction.mul_add(POWER_OF_TWO[at + 1], POWER_OF_TWO[at]));
    }
    sum
}

/// `2^(least − cost)`. Below 2⁻¹⁰⁰ it cannot change a sum, and stays there so that nothing that
/// follows from it is subnormal.
#[inline(always)]
fn relative_scale<S: Simd>(cost: S::f64s, least: S::f64s) -> S::f64s {
    let biased = (least - cost).max(-100.0) + (LOW_BITS + EXPONENT_BIAS);
    S::f64s::from_bits(biased.to_bits() << MANTISSA_BITS)
}

impl Recurrence for SoftMinimum {
    /// The shares of a cell's weight that come from above, and from the left.
    type Trace = f32;
    const ROWS: usize = 4;
    const CELL_NANOSECONDS: f64 = 0.45;
    const SOFT: bool = true;
    /// Finite, since costs are subtracted.
    const UNREACHED: f64 = 1e300;

    #[inline(always)]
    fn trace_len(lanes: usize) -> usize {
        2 * lanes
    }

    #[inline(always)]
    fn cell<S: Simd>(
        &self,
        simd: S,
        local: Local<S>,
        Predecessors { up, left, diagonal }: Predecessors<S>,
        trace: Option<&mut [f32]>,
    ) -> Cell<S> {
        let halvings = local.squares() * self.halvings;
        let whole = halvings.round_ties_even();
        let kernel = power_of_two(simd, whole - halvings);

        let least = diagonal.cost.min(up.cost).min(left.cost);
        let (up_scale, left_scale) =
            (relative_scale::<S>(up.cost, least), relative_scale::<S>(left.cost, least));
        let from_up = up.mantissa * up_scale;
        let sides = left.mantissa.mul_add(left_scale, from_up);
        let sum = diagonal.mantissa.mul_add(relative_scale::<S>(diagonal.cost, least), sides);
        if let Some(trace) = trace {
            let share = S::f64s::splat(simd, 1.0) / sum;
            (from_up * share).narrow(left.mantissa * left_scale * share).store_slice(trace);
        }

        // The product's own exponent moves into the cost.
        let bits = (sum * kernel).to_bits();
        let biased = S::f64s::from_bits(bits >> MANTISSA_BITS | LOW_BITS.to_bits());
        Cell {
            cost: (least + whole) - (biased - (LOW_BITS + EXPONENT_BIAS)),
            mantissa: S::f64s::from_bits(bits & ((1 << MANTISSA_BITS) - 1) | 1f64.to_bits()),
        }
    }

    fn total(&self, cost: f64, mantissa: f64) -> f64 {
        self.gamma * (cost * LN_2 - mantissa.ln())
    }
}
