//! When two distances count as equal.
//!
//! Distances are rounded before they are compared. Unlike a tolerance, that gives a total order:
//! the winner does not depend on who is compared first, so pruning, threads and `predict` agree.

/// Distances that agree in this many bits differ only by rounding.
const BITS: u32 = 34;

/// How a distance is rounded before it is compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ties {
    /// To a multiple of 2⁻³⁴, for distances of a known scale, such as SBD's from 0 to 2.
    Absolute,
    /// To 34 significant bits, for distances in any unit.
    Relative,
}

impl Ties {
    /// A number that rises with the distance, is equal for a tie, and is 0 for a distance of 0.
    #[inline]
    pub fn key(self, distance: f64) -> i64 {
        const DROPPED: u32 = f64::MANTISSA_DIGITS - BITS;
        match self {
            Self::Absolute => quantize(distance),
            // Positive numbers are in the order of their bits.
            Self::Relative => ((distance.abs().to_bits() + (1 << (DROPPED - 1))) >> DROPPED) as i64,
        }
    }

    /// No distance above this ties with `distance`.
    #[inline]
    pub fn widen(self, distance: f64) -> f64 {
        let step = 4.0 / (1u64 << BITS) as f64;
        distance + step * if self == Self::Absolute { 1.0 } else { distance }
    }

    /// The index of the least distance, the first of equals.
    pub fn nearest(self, distances: impl IntoIterator<Item = f64>) -> usize {
        let keys = distances.into_iter().map(|distance| self.key(distance)).enumerate();
        keys.min_by_key(|&(_, key)| key).map_or(0, |(index, _)| index)
    }
}

/// The key of [`Ties::Absolute`].
#[inline]
pub(crate) fn quantize(distance: f64) -> i64 {
    (distance * (1u64 << BITS) as f64 + 0.5) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_ties_absorb_rounding_at_any_scale_and_nothing_more() {
        let ties = Ties::Relative;
        for distance in [1e-200, 3e-14, 1.0, 7e14, 1e200] {
            assert_eq!(ties.key(distance), ties.key(distance.next_up()));
            assert!(ties.key(distance) < ties.key(ties.widen(distance)));
            assert!(ties.widen(distance) < distance * (1.0 + 1e-9));
        }
        assert_eq!((ties.key(0.0), ties.key(-0.0)), (0, 0));
    }
}
