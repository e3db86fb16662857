//! Vector instructions: choosing them at run time, and the few loops that every kernel needs.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use fearless_simd::{Level, f64x8, prelude::*};

use crate::core::error::Result;
use crate::core::memory;

/// The widest instructions of this CPU, or narrower ones if `SHAPECLUST_SIMD` asks for them.
pub(crate) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let widest = Level::new();
    match std::env::var("SHAPECLUST_SIMD").as_deref() {
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => widest.as_avx2().map_or(widest, Level::Avx2),
        Ok("baseline") => Level::baseline(),
        _ => widest,
    }
});

/// Compiles an expression for each instruction set, and runs the one for [`LEVEL`].
macro_rules! vectorized {
    ($simd:pat => $work:expr) => {
        fearless_simd::dispatch!(*$crate::core::simd::LEVEL, $simd => $work)
    };
}
pub(crate) use vectorized;

/// Loops work on vectors of this many `f64`, which narrower instructions take in parts.
pub(crate) const LANES: usize = 8;
pub(crate) const F32_LANES: usize = 2 * LANES;

/// The values after the last whole vector, in a vector that is zero elsewhere.
#[inline(always)]
fn tail<S: Simd>(simd: S, values: &[f64]) -> f64x8<S> {
    let Some(last) = values.last_chunk::<LANES>() else {
        let mut padded = [0.0; LANES];
        padded[..values.len()].copy_from_slice(values);
        return f64x8::load_array(simd, padded);
    };
    let from_end = f64x8::load_array(simd, [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0]);
    let unseen = from_end.simd_lt((values.len() % LANES) as f64);
    unseen.select(f64x8::load_array_ref(simd, last), f64x8::splat(simd, 0.0))
}

#[inline(always)]
pub(crate) fn sum<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let mut total = tail(simd, values);
    for vector in values.as_chunks().0 {
        total += f64x8::load_array_ref(simd, vector);
    }
    total.reduce_sum()
}

/// The inner product of two slices of one length.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> f64 {
    let y = &y[..x.len()];
    let rest = tail(simd, x) * tail(simd, y);
    (products(simd, x.as_chunks().0, y.as_chunks().0) + rest).reduce_sum()
}

/// The inner product of whole vectors. Swapping them does not change a bit.
#[inline(always)]
pub(crate) fn dot_of_vectors<S: Simd>(simd: S, x: &[[f64; LANES]], y: &[[f64; LANES]]) -> f64 {
    products(simd, x, y).reduce_sum()
}

#[inline(always)]
fn products<S: Simd>(simd: S, x: &[[f64; LANES]], y: &[[f64; LANES]]) -> f64x8<S> {
    // Two sums that take turns halve the wait for the last addition, with no branch for an odd count.
    let (mut older, mut newer) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (x, y) in x.iter().zip(y) {
        (older, newer) = (newer, f64x8::load_array(simd, *x).mul_add(*y, older));
    }
    older + newer
}

/// `total += factor * x`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, total: &mut [f64], factor: f64, x: &[f64]) {
    let x = &x[..total.len()];
    let factors = f64x8::splat(simd, factor);
    let (total_vectors, total_rest) = total.as_chunks_mut::<LANES>();
    let (x_vectors, x_rest) = x.as_chunks::<LANES>();
    for (total, x) in total_vectors.iter_mut().zip(x_vectors) {
        factors.mul_add(*x, *total).store_array(total);
    }
    for (total, x) in total_rest.iter_mut().zip(x_rest) {
        *total += factor * x;
    }
}

/// The least and the greatest of some finite values.
#[inline(always)]
pub(crate) fn extent<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let Some(last) = values.last_chunk::<LANES>() else {
        let widen = |(low, high): (f64, f64), &value| (low.min(value), high.max(value));
        return values.iter().fold((f64::MAX, f64::MIN), widen);
    };
    let mut low = f64x8::load_array_ref(simd, last);
    let mut high = low;
    for vector in values.as_chunks::<LANES>().0 {
        low = low.min(*vector);
        high = high.max(*vector);
    }
    (low.reduce_min(), high.reduce_max())
}

/// Asks for values that will be read soon. Series are visited with gaps between them, which the
/// hardware's own prefetching does not foresee.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, values: &[T]) {
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, values);
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn line(_sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        );
        for at in (0..size_of_val(values).min(4096)).step_by(64) {
            line(sse2, values.as_ptr().cast::<i8>().wrapping_add(at));
        }
    }
}

/// A buffer that starts on a cache line, since a load across two lines costs double.
#[derive(Debug, Default)]
pub(crate) struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    const LINE: usize = 64;
    const SLACK: usize = Self::LINE / size_of::<T>();

    /// For a buffer about as long as one series.
    pub fn zeros(len: usize) -> Self {
        Self::within(vec![T::default(); len + Self::SLACK], len)
    }

    /// For a buffer that grows with the number of series.
    pub fn try_zeros(len: usize) -> Result<Self>
    where
        T: bytemuck::Zeroable,
    {
        Ok(Self::within(memory::zeros(len.saturating_add(Self::SLACK))?, len))
    }

    fn within(mut storage: Vec<T>, len: usize) -> Self {
        let start = storage.as_ptr().align_offset(Self::LINE).min(Self::SLACK);
        storage.truncate(start + len);
        Self { storage, start }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
