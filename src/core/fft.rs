//! FFT plans, from a cache of bounded size.

use std::cell::RefCell;
use std::collections::HashSet;

use realfft::RealFftPlanner;
use rustfft::FftPlanner;

/// Once the sizes that a thread has planned add up to more than this, the next new size starts its
/// cache afresh. A plan takes from 4 to about 100 bytes a sample, most for a prime size.
const MOST_SAMPLES_CACHED: usize = 1 << 18;

/// Each planner keeps every plan that it has made.
pub(crate) struct Planners {
    pub real_f32: RealFftPlanner<f32>,
    pub complex_f32: FftPlanner<f32>,
    pub real_f64: RealFftPlanner<f64>,
    sizes: HashSet<usize>,
}

impl Planners {
    fn new() -> Self {
        Self {
            real_f32: RealFftPlanner::new(),
            complex_f32: FftPlanner::new(),
            real_f64: RealFftPlanner::new(),
            sizes: HashSet::new(),
        }
    }
}

/// Lends this thread's planners to `make`, which plans transforms of `size` samples.
pub(crate) fn plan<T>(size: usize, make: impl FnOnce(&mut Planners) -> T) -> T {
    // One for each thread, so that a fork inherits no lock.
    thread_local! {
        static PLANNERS: RefCell<Planners> = RefCell::new(Planners::new());
    }
    PLANNERS.with_borrow_mut(|planners| {
        let sizes = &planners.sizes;
        if !sizes.contains(&size) && sizes.iter().sum::<usize>() > MOST_SAMPLES_CACHED {
            *planners = Planners::new();
        }
        planners.sizes.insert(size);
        make(planners)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_plan_is_kept_until_many_others_have_been_made() {
        let forward = |size| plan(size, |planners| planners.real_f32.plan_fft_forward(size));
        let first = Arc::downgrade(&forward(64));
        forward(128);
        assert!(first.upgrade().is_some_and(|first| Arc::ptr_eq(&first, &forward(64))));
        forward(MOST_SAMPLES_CACHED);
        forward(256);
        assert!(first.upgrade().is_none());
    }
}
