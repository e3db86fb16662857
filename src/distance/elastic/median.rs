//! Weighted medians that are tied to their neighbours.
//!
//! The least cost of the samples up to `i` is a convex, piecewise linear function of `z[i]`, and so
//! is known by its kinks. A coupling of weight `λ` to the next sample clips its slopes to `±λ`. Going
//! back, each sample then follows the next one as far as the range where no slope was clipped.

use crate::core::error::Result;
use crate::core::runtime;

/// A term `weight·|z − value|`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Vote {
    pub value: f64,
    pub weight: f64,
}

/// The `z` that minimises the sum of each sample's `votes(i)` and of `coupling(i)·|z[i] − z[i−1]|`.
/// Where that leaves a choice, it stays near `current`.
pub(super) fn fused_median<V: Iterator<Item = Vote>>(
    current: &[f64],
    votes: impl Fn(usize) -> V,
    coupling: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let (mut kinks, mut ranges) = (Vec::<Vote>::new(), Vec::with_capacity(current.len()));
    let coupling_after = |i: usize| if i + 1 < current.len() { coupling(i + 1) } else { 0.0 };
    for (i, &sample) in current.iter().enumerate() {
        runtime::check()?;
        kinks.extend(votes(i));
        // The slopes run from −total to total, and a kink raises them by twice its weight.
        let total: f64 = kinks.iter().map(|kink| kink.weight).sum();
        let excess = (total - coupling_after(i)) / 2.0;
        if excess <= 0.0 {
            ranges.push((f64::MIN, f64::MAX));
            continue;
        }
        let low = trim(&mut kinks, excess, 1.0).unwrap_or(sample);
        ranges.push((low, trim(&mut kinks, excess, -1.0).unwrap_or(low)));
    }
    let mut best = current.to_vec();
    for (i, &(low, high)) in ranges.iter().enumerate().rev() {
        let pull = if coupling_after(i) > 0.0 { best[i + 1] } else { current[i] };
        best[i] = pull.clamp(low, high);
    }
    Ok(best)
}

/// Takes `weight` from the lowest kinks, or the highest if `sign` is −1, and returns the value of
/// the last that it took from. This is quickselect by weight.
fn trim(kinks: &mut Vec<Vote>, mut weight: f64, sign: f64) -> Option<f64> {
    // Those to be taken gather at the end. The last of them is in `first..end`.
    let (mut first, mut end) = (0, kinks.len());
    while end - first > 1 {
        let middle = first.midpoint(end);
        let farthest_first = |a: &Vote, b: &Vote| (sign * b.value).total_cmp(&(sign * a.value));
        kinks[first..end].select_nth_unstable_by(middle - first, farthest_first);
        let nearer: f64 = kinks[middle..end].iter().map(|kink| kink.weight).sum();
        if nearer >= weight {
            first = middle;
        } else {
            (weight, end) = (weight - nearer, middle);
        }
    }
    kinks.truncate(end);
    let last = kinks.last_mut()?;
    last.weight -= weight;
    let value = last.value;
    kinks.pop_if(|last| last.weight <= 0.0);
    Some(value)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        /// Some best series takes only values that are voted for, so trying those finds its cost.
        #[test]
        fn no_series_costs_less(votes in vec(vec((0..4, 1..4), 0..5), 4), couplings in vec(0..6, 4)) {
            let vote = |&(value, weight): &(i32, i32)| Vote { value: value.into(), weight: weight.into() };
            let (votes, coupling) = (|i: usize| votes[i].iter().map(vote), |i: usize| f64::from(couplings[i]));
            let cost = |z: &[f64]| {
                let own = (0..4).flat_map(|i| votes(i).map(move |v| v.weight * (z[i] - v.value).abs()));
                own.chain((1..4).map(|i| coupling(i) * (z[i] - z[i - 1]).abs())).sum::<f64>()
            };
            let tried = (0..256).map(|code| cost(&[0, 2, 4, 6].map(|bit| f64::from(code >> bit & 3))));
            let found = fused_median(&[1.5, -7.0, 9.0, 0.25], votes, coupling).unwrap();
            prop_assert_eq!(cost(&found), tried.fold(f64::MAX, f64::min));
        }
    }
}
