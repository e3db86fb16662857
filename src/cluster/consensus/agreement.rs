//! Counting the members of partitions, and how far two of them agree.

pub(super) fn sizes(labels: &[usize], n_clusters: usize) -> Vec<usize> {
    let mut sizes = vec![0; n_clusters];
    labels.iter().for_each(|&label| sizes[label] += 1);
    sizes
}

/// The adjusted Rand index: 1 for the same partition, and about 0 for unrelated ones.
pub(super) fn agreement(first: &[usize], second: &[usize], n_clusters: usize) -> f64 {
    let pairs = |size: usize| (size * size.saturating_sub(1) / 2) as f64;
    let together =
        |labels: &[usize], count| sizes(labels, count).into_iter().map(pairs).sum::<f64>();
    let cells: Vec<usize> = first.iter().zip(second).map(|(a, b)| a * n_clusters + b).collect();
    let (in_first, in_second) = (together(first, n_clusters), together(second, n_clusters));
    let by_chance = in_first * in_second / pairs(first.len());
    (together(&cells, n_clusters * n_clusters) - by_chance)
        / (in_first.midpoint(in_second) - by_chance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agreement_ignores_numbering_and_discounts_chance() {
        assert_eq!(agreement(&[0, 0, 1, 2], &[2, 2, 0, 1], 3), 1.0);
        assert!((agreement(&[0, 0, 1, 1], &[0, 1, 0, 1], 2) + 0.5).abs() < 1e-12);
        assert!((agreement(&[0, 0, 1, 2], &[0, 0, 1, 1], 3) - 4.0 / 7.0).abs() < 1e-12);
    }
}
