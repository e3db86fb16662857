//! When two distances count as equal.

/// Rounds a distance to a multiple of 2⁻³⁴, so that distances which differ by rounding tie.
///
/// Unlike a tolerance this is a total order: the winner does not depend on who is compared first,
/// so pruning, threads and `predict` cannot disagree.
#[inline]
pub(crate) fn quantize(distance: f64) -> i64 {
    (distance * (1u64 << 34) as f64 + 0.5) as i64
}

/// The index of the least distance, the first of equals.
pub(crate) fn nearest(distances: impl IntoIterator<Item = f64>) -> usize {
    let graded = distances.into_iter().map(quantize).enumerate();
    graded.min_by_key(|&(_, quantize)| quantize).map_or(0, |(index, _)| index)
}
