//! The local kernel `κ = 1 / (2·exp(d² / 2σ²) − 1)` in vector lanes.
//!
//! At a usual σ, the distances `d` between samples are small beside σ, and over that range a short
//! polynomial matches `κ` closely enough. Otherwise `κ` takes an exponential and a division.

use std::f64::consts::{LN_2, LOG2_E, PI};

use fearless_simd::prelude::*;

use super::group::{Group, Placement};
use crate::core::error::Result;
use crate::core::simd::vectorized;

/// What a polynomial may add to the error of a kernel, over all the cells of an alignment.
const POLYNOMIAL_ERROR: f64 = 2e-10;

/// One way to compute `κ`.
pub(super) trait Local: Copy {
    /// Scales the difference of two samples, where their [`Placement`] has not done so already.
    #[inline(always)]
    fn scaled<S: Simd>(&self, difference: S::f64s) -> S::f64s {
        difference
    }

    /// `κ` from the sum over the channels of the squares of scaled differences.
    fn kappa<S: Simd>(&self, simd: S, squares: S::f64s) -> S::f64s;
}

/// A computation that is compiled once for each way to compute `κ`, and again for the case of a
/// single channel.
pub(super) trait Recursion {
    type Output;

    fn run<S: Simd, L: Local, const ONE_CHANNEL: bool>(
        self,
        simd: S,
        local: L,
        placement: &Placement,
    ) -> Result<Self::Output>;
}

/// The local kernel between the series of two groups.
pub(super) struct Kernel {
    sigma: f64,
    /// The lowest value of each channel.
    origins: Vec<f64>,
    /// An upper bound on the distance between a sample of one group and a sample of the other.
    diameter: f64,
    /// The relative error allowed in one cell.
    tolerance: f64,
}

impl Kernel {
    pub fn for_groups(x: &Group, y: &Group, sigma: f64) -> Self {
        let extents = x.extents().iter().zip(y.extents());
        let origins = extents.clone().map(|(x, y)| x.0.min(y.0)).collect();
        let spans = extents.map(|(x, y)| (x.1 - y.0).max(y.1 - x.0));
        let diameter = spans.fold(0.0, f64::hypot).max(f64::MIN_POSITIVE);
        let tolerance = POLYNOMIAL_ERROR / (x.longest() + y.longest()) as f64;
        Self { sigma, origins, diameter, tolerance }
    }

    /// Runs `recursion` with the cheapest form of `κ` that is exact enough.
    pub fn run<R: Recursion>(self, recursion: R) -> Result<R::Output> {
        let (range, tolerance) = (0.5 * (self.diameter / self.sigma).powi(2), self.tolerance);
        let mut placement = Placement { origins: self.origins, scale: self.diameter.recip() };
        macro_rules! try_terms {
            ($($terms:literal),+) => {$(
                if let Some(polynomial) = Polynomial::<$terms>::fit(range, tolerance) {
                    return dispatch(recursion, polynomial, &placement);
                }
            )+};
        }
        try_terms!(6, 7, 8, 9, 10, 11, 12, 14);
        // Samples may be far larger than σ here, and shifting or scaling them would round their
        // differences away. They are only halved, which is exact and keeps any difference finite.
        placement.origins.fill(0.0);
        placement.scale = 0.5;
        dispatch(recursion, Exponential { scale: (2.0 * LOG2_E).sqrt() / self.sigma }, &placement)
    }
}

fn dispatch<R: Recursion, L: Local>(work: R, local: L, placement: &Placement) -> Result<R::Output> {
    match placement.origins.len() {
        1 => vectorized!(simd => work.run::<_, L, true>(simd, local, placement)),
        _ => vectorized!(simd => work.run::<_, L, false>(simd, local, placement)),
    }
}

/// `κ` as a polynomial in `d² / diameter²`, constant term first.
#[derive(Clone, Copy)]
struct Polynomial<const TERMS: usize>([f64; TERMS]);

impl<const TERMS: usize> Polynomial<TERMS> {
    /// Interpolates at Chebyshev's nodes for `d² / 2σ²` up to `range`.
    fn fit(range: f64, tolerance: f64) -> Option<Self> {
        // `κ` has a pole at `d² / 2σ² = −ln 2`, so one more term divides the error by at most this.
        let gain = 4.0 * LN_2 / range + 2.0;
        if gain.powi(TERMS as i32) * tolerance < 1.0 {
            return None;
        }
        let kappa = |u: f64| (2.0 * (u * range).exp() - 1.0).recip();
        let chebyshev = |at: f64| 0.5 - 0.5 * (PI * at / TERMS as f64).cos();
        let nodes: [f64; TERMS] = std::array::from_fn(|node| chebyshev(node as f64 + 0.5));
        // Find Newton's form by divided differences, and then expand it into powers.
        let mut terms = nodes.map(kappa);
        for order in 1..TERMS {
            for at in (order..TERMS).rev() {
                terms[at] = (terms[at] - terms[at - 1]) / (nodes[at] - nodes[at - order]);
            }
        }
        for order in (0..TERMS - 1).rev() {
            for at in order..TERMS - 1 {
                terms[at] -= nodes[order] * terms[at + 1];
            }
        }
        // The error peaks between the nodes.
        let error =
            |u: f64| terms.iter().rev().fold(0.0, |sum, term| sum * u + term) / kappa(u) - 1.0;
        (0..=TERMS)
            .all(|peak| error(chebyshev(peak as f64)).abs() <= tolerance)
            .then_some(Self(terms))
    }
}

#[inline(always)]
fn horner<S: Simd, const TERMS: usize>(simd: S, terms: &[f64; TERMS], x: S::f64s) -> S::f64s {
    let mut sum = S::f64s::splat(simd, terms[TERMS - 1]);
    for at in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, terms[at]);
    }
    sum
}

impl<const TERMS: usize> Local for Polynomial<TERMS> {
    #[inline(always)]
    fn kappa<S: Simd>(&self, simd: S, squares: S::f64s) -> S::f64s {
        horner(simd, &self.0, squares)
    }
}

/// `κ = 1 / (2·2^u − 1)`, where `u` is the sum of squares.
#[derive(Clone, Copy)]
struct Exponential {
    scale: f64,
}

impl Exponential {
    /// The Taylor series of `2·2^f`: off by under 1e-14 for `|f| ≤ ½`.
    const TERMS: [f64; 12] = {
        let (mut terms, mut at) = ([2.0; 12], 1);
        while at < terms.len() {
            terms[at] = terms[at - 1] * LN_2 / at as f64;
            at += 1;
        }
        terms
    };
}

impl Local for Exponential {
    #[inline(always)]
    fn scaled<S: Simd>(&self, difference: S::f64s) -> S::f64s {
        difference * self.scale
    }

    #[inline(always)]
    fn kappa<S: Simd>(&self, simd: S, squares: S::f64s) -> S::f64s {
        // Adding this leaves the nearest whole number in the low bits.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        // A `κ` of 2⁻³⁰⁰ changes no result, and stopping there avoids the slow subnormal numbers.
        let power = squares.min(300.0);
        let whole = power + ROUNDER;
        let of_fraction = horner(simd, &Self::TERMS, power - (whole - ROUNDER));
        let doubled = S::f64s::from_bits(of_fraction.to_bits() + (whole.to_bits() << 52));
        S::f64s::splat(simd, 1.0) / (doubled - 1.0)
    }
}
