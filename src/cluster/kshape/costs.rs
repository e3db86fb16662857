//! When a cluster's scatter matrix is cheaper than going over its members for each product.

use serde::{Deserialize, Serialize};

/// The products of an extraction that starts from a good centroid.
const USUAL_PRODUCTS: f64 = 6.0;

/// A first centroid has no start, and is likely to take this many more.
pub(super) const COLD_PRODUCTS: usize = 18;

/// At this width, adding a row to the matrix costs as much as its part in the usual products.
const BREAK_EVEN_WIDTH: f64 = 240.0;

/// A matrix that takes longer than this to build might never repay it. This also bounds its width.
const DEAREST_BUILD: f64 = 6.0;

/// Times as multiples of a usual extraction, member by member.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Costs {
    build: f64,
    add_row: f64,
    /// Not a time: the memory of the matrix over that of the members.
    size: f64,
}

impl Costs {
    /// The matrix is as wide as a centroid, however few `samples` the members have.
    pub fn new(width: usize, n_members: usize, samples: usize) -> Self {
        let size = (width as f64).powi(2) / samples.max(1) as f64;
        let add_row = size / BREAK_EVEN_WIDTH;
        Self { build: add_row * n_members as f64, add_row, size }
    }

    pub fn favour_updating(&self, changed_members: usize) -> bool {
        self.with_matrix(changed_members) <= 1.0
    }

    /// Building waits until the matrix would save a quarter. An unchanged cluster needs neither.
    pub fn favour_building(&self, changed_members: usize) -> bool {
        changed_members > 0 && self.is_affordable() && self.with_matrix(changed_members) <= 0.75
    }

    /// Close eigenvalues, as of noise or of unaligned series, take many products. Once those beyond
    /// the usual have cost as much as the matrix, it is built for the rest.
    pub fn is_slow(&self, products_taken: usize) -> bool {
        self.is_affordable() && products_taken as f64 > USUAL_PRODUCTS * (1.0 + self.build)
    }

    fn is_affordable(&self) -> bool {
        self.build <= DEAREST_BUILD && self.size <= 0.5
    }

    fn with_matrix(&self, changed_members: usize) -> f64 {
        // A product reads half of the matrix, and finds it in the cache.
        self.build.min(self.add_row * changed_members as f64) + self.size / 4.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_cluster_takes_up_its_matrix_once_it_settles() {
        let costs = Costs::new(500, 2500, 2500 * 500);
        assert!(costs.favour_building(50) && !costs.favour_building(1000));
        assert!(costs.is_slow(30) && !costs.is_slow(7));
    }

    #[test]
    fn short_members_of_a_long_centroid_never_get_a_matrix() {
        for n_members in [8100, 40_000, 10_000_000] {
            let costs = Costs::new(4000, n_members, 20 * n_members);
            assert!(!costs.favour_building(1) && !costs.is_slow(10_000));
        }
    }
}
