//! Sums over some of the series, which add up to the sum over all.

/// The sum for some series, to which that for later series can be added.
pub(crate) trait Merge: Send + Sized {
    fn merge(&mut self, later: Self);

    fn merged(mut self, later: Self) -> Self {
        self.merge(later);
        self
    }
}

impl Merge for f64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl Merge for usize {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, later: Self) {
        self.iter_mut().zip(later).for_each(|(sum, later)| sum.merge(later));
    }
}
