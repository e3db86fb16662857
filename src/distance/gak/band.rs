//! How far from the diagonal the recursion has to look.
//!
//! Give a step in `i` or `j` the weight `r = √2 − 1`. As `2r + r² = 1`, alignments are then the
//! paths of a random walk, and those that end at `(p, q)` weigh at most
//! `exp(−(p − q)² / (√2·(p + q)))` in all (Chernoff's bound on the Delannoy numbers). Reflection
//! maps the paths to `(m, n)` that reach `i − j = b` onto those that end at `p − q = 2b − (m − n)`.
//! Since `κ ≤ 1`, that bounds what a band leaves out, whatever the values of the series.

use std::f64::consts::SQRT_2;

/// The square of the weight of a step.
pub(super) const DIAGONAL_WEIGHT: f64 = (SQRT_2 - 1.0) * (SQRT_2 - 1.0);

/// What a band may leave out of a pair's kernel, and of a series' kernel with itself.
pub(super) const PAIR_ERROR: f64 = 3e-10;
pub(super) const SELF_ERROR: f64 = 1e-10;

/// The cells with `−after ≤ i − j ≤ before`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Band {
    pub before: usize,
    pub after: usize,
}

impl Band {
    /// The band for lengths `m` and `n`, where `log_scale` is the logarithm of the weighted sum
    /// that the result is divided by. `None` if the whole kernel is below `error`.
    #[inline]
    pub fn needed(m: usize, n: usize, log_scale: f64, error: f64) -> Option<Self> {
        let reach = (SQRT_2 * (m + n) as f64 * ((2.0 / error).ln() - log_scale)).sqrt();
        let excess = m as f64 - n as f64;
        let side = |excess: f64| ((reach + excess) / 2.0) as usize;
        (excess.abs() < reach).then(|| Self { before: side(excess) + 1, after: side(-excess) + 1 })
    }

    pub fn union(self, other: Self) -> Self {
        Self { before: self.before.max(other.before), after: self.after.max(other.after) }
    }
}
