//! The correlation at every shift in `f32`, to find the few shifts worth scoring in `f64`.
//!
//! Correlations are real, so one complex transform carries two: one in its real part and one in
//! its imaginary part.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use num_complex::Complex32;

use super::exact::{self, BestShift};
use super::options::{Alignment, SbdOptions};
use super::shapes::{Shape, Shapes};
use super::spectra::{Plan, Spectra};
use crate::core::error::Result;
use crate::core::runtime;
use crate::core::simd::{Aligned, F32_LANES, prefetch, vectorized};

/// Past this many close shifts, a transform in `f64` is cheaper than scoring each.
const MOST_CANDIDATES: usize = 96;

/// Series with their spectra in one role, `x` or `y`.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub shapes: &'a Shapes,
    pub spectra: &'a Spectra,
    /// Whether they were prepared long ago, and so have to be fetched from memory.
    pub is_cold: bool,
}

/// The buffers in which one thread correlates pairs.
pub(crate) struct Screen {
    plan: Plan,
    /// Transforms done at a time: short ones overlap in the pipeline, and still fit the cache.
    batch: usize,
    products: Aligned<Complex32>,
    scratch: Aligned<Complex32>,
}

impl<'a> Side<'a> {
    /// Series that have just been prepared.
    pub fn new(shapes: &'a Shapes, spectra: &'a Spectra) -> Self {
        Self { shapes, spectra, is_cold: false }
    }
}

impl Screen {
    pub fn new(plan: &Plan, most_pairs: usize) -> Self {
        let batch = (1024 / plan.size).min(most_pairs.div_ceil(2)).max(1);
        let products = Aligned::zeros(batch * plan.size);
        let scratch = Aligned::zeros(plan.inverse.get_inplace_scratch_len());
        Self { plan: plan.clone(), batch, products, scratch }
    }

    /// Correlates the pairs `(index in x, index in y)` that `locate` finds in the items. Neither
    /// series of a pair may be flat.
    pub fn each<T>(
        &mut self,
        x: Side,
        y: Side,
        items: &[T],
        locate: impl Fn(&T) -> (usize, usize),
        mut visit: impl FnMut(&T, &Curve),
    ) -> Result<()> {
        let plan = &self.plan;
        for (number, batch) in items.chunks(2 * self.batch).enumerate() {
            runtime::check()?;
            let products = &mut self.products[..batch.len().div_ceil(2) * plan.size];
            vectorized!(simd => for (slot, couple) in batch.chunks(2).enumerate() {
                let (first, second) = (locate(&couple[0]), locate(&couple[couple.len() - 1]));
                let first = (x.spectra.get(first.0), y.spectra.get(first.1));
                let second = (x.spectra.get(second.0), y.spectra.get(second.1));
                multiply(simd, plan, first, second, &mut products[slot * plan.size..][..plan.size]);
            });
            // Cold data is asked for a little at a time, one step before it is needed.
            let mut upcoming = items.iter().skip((number + 1) * 2 * self.batch);
            if y.is_cold {
                vectorized!(simd => for item in batch {
                    y.shapes.get(locate(item).1).prefetch(simd);
                });
            }
            plan.inverse.process_with_scratch(products, &mut self.scratch);
            for (slot, item) in batch.iter().enumerate() {
                if let Some(next) = upcoming.next().filter(|_| y.is_cold) {
                    vectorized!(simd => prefetch(simd, y.spectra.get(locate(next).1)));
                }
                let (i, j) = locate(item);
                let (x, y) = (x.shapes.get(i), y.shapes.get(j));
                let shifts = plan.options.shifts(x.length, y.length);
                let origin = (slot / 2 * plan.size + plan.lead) as isize;
                let window =
                    (origin + shifts.start()) as usize..(origin + shifts.end() + 1) as usize;
                let values = bytemuck::cast_slice(&products[window]);
                let lanes = 0x5555 << (slot % 2);
                let high = vectorized!(simd => greatest(simd, values, lanes, #[inline(always)] |value| value));
                let (options, error) = (plan.options, plan.error);
                let first_shift = *shifts.start();
                visit(item, &Curve { x, y, values, lanes, first_shift, high, error, options });
            }
        }
        Ok(())
    }
}

/// Writes the whole spectrum of `first + i·second`, where each is a product `X·conj(Y)`.
#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    plan: &Plan,
    first: (&[f32], &[f32]),
    second: (&[f32], &[f32]),
    out: &mut [Complex32],
) {
    let (bins, padded) = (plan.bins(), plan.padded_bins());
    out[0] = Complex32::ZERO;
    let out: &mut [f32] = bytemuck::cast_slice_mut(out);
    for start in (0..bins).step_by(F32_LANES) {
        // The last vector overlaps the one before it rather than run past the end.
        let start = start.min(bins - F32_LANES);
        let (p_re, p_im) = cross_spectrum(simd, first, start, padded);
        let (q_re, q_im) = cross_spectrum(simd, second, start, padded);
        store_complex(p_re - q_im, p_im + q_re, &mut out[2 * (start + 1)..]);
        let mirror = plan.size - start - F32_LANES;
        store_complex((p_re + q_im).reverse(), (q_re - p_im).reverse(), &mut out[2 * mirror..]);
    }
}

/// One vector of `X·conj(Y)`, summed over the channels.
#[inline(always)]
fn cross_spectrum<S: Simd>(
    simd: S,
    (x, y): (&[f32], &[f32]),
    start: usize,
    bins: usize,
) -> (f32x16<S>, f32x16<S>) {
    let (mut re, mut im) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    let y = &y[..x.len()];
    let mut at = start;
    while at + bins + F32_LANES <= x.len() {
        let x_re = f32x16::from_slice(simd, &x[at..at + F32_LANES]);
        let y_re = f32x16::from_slice(simd, &y[at..at + F32_LANES]);
        let x_im = f32x16::from_slice(simd, &x[at + bins..at + bins + F32_LANES]);
        let y_im = f32x16::from_slice(simd, &y[at + bins..at + bins + F32_LANES]);
        re = x_re.mul_add(y_re, x_im.mul_add(y_im, re));
        im = x_im.mul_add(y_re, (-x_re).mul_add(y_im, im));
        at += 2 * bins;
    }
    (re, im)
}

#[inline(always)]
fn store_complex<S: Simd>(re: f32x16<S>, im: f32x16<S>, out: &mut [f32]) {
    let (low, high) = out[..2 * F32_LANES].split_at_mut(F32_LANES);
    re.zip_low(im).store_slice(low);
    re.zip_high(im).store_slice(high);
}

/// The greatest of `map(value)` over the given lanes.
#[inline(always)]
fn greatest<S: Simd>(
    simd: S,
    values: &[f32],
    lanes: u64,
    map: impl Fn(f32x16<S>) -> f32x16<S>,
) -> f32 {
    let last = map(match values.last_chunk::<F32_LANES>() {
        Some(last) => f32x16::load_array(simd, *last),
        None => f32x16::from_fn(simd, |lane| values[lane.min(values.len() - 2 + lane % 2)]),
    });
    let (mut older, mut newer) = (last, last);
    for vector in values.as_chunks::<F32_LANES>().0 {
        (older, newer) = (newer, older.max(map(f32x16::load_array(simd, *vector))));
    }
    let ours = mask32x16::from_bitmask(simd, lanes);
    ours.select(older.max(newer), f32x16::splat(simd, f32::MIN)).reduce_max()
}

/// A pair's correlation at every shift, in every other lane of `values`.
pub(crate) struct Curve<'a> {
    x: Shape<'a>,
    y: Shape<'a>,
    values: &'a [f32],
    lanes: u64,
    first_shift: isize,
    high: f32,
    error: f32,
    options: SbdOptions,
}

impl Curve<'_> {
    /// A value that the exact correlation does not exceed.
    #[inline]
    pub fn upper_bound(&self) -> f32 {
        self.high + self.error
    }

    /// The least that the distance could be if `x` were negated.
    #[inline]
    pub fn least_if_negated(&self) -> f64 {
        let highest = vectorized!(simd => greatest(simd, self.values, self.lanes, #[inline(always)] |value| -value));
        1.0 - f64::from(highest + self.error)
    }

    /// Shifts below this cannot be the best.
    #[inline(always)]
    fn threshold(&self) -> f32 {
        self.high - 2.0 * self.error
    }

    /// The exact distance and shift.
    #[inline]
    pub fn best(&self) -> Alignment {
        vectorized!(simd => self.score(simd))
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S) -> Alignment {
        let threshold = self.threshold();
        let (mut best, mut scored) = (BestShift::NONE, 0);
        // Flags for 64 values at a time leave one branch to mispredict, not one for each vector.
        for (block, values) in self.values.chunks(4 * F32_LANES).enumerate() {
            let mut close = 0;
            let (vectors, rest) = values.as_chunks::<F32_LANES>();
            for (at, vector) in vectors.iter().enumerate() {
                let flags = f32x16::load_array(simd, *vector).simd_ge(threshold);
                close |= flags.to_bitmask() << (at * F32_LANES);
            }
            if !rest.is_empty() {
                close |=
                    self.last_flags(simd, threshold, rest.len()) << (vectors.len() * F32_LANES);
            }
            close &= self.lanes * 0x0001_0001_0001_0001;
            while close != 0 {
                let at = block * 4 * F32_LANES + close.trailing_zeros() as usize;
                let shift = self.first_shift + (at / 2) as isize;
                let value = exact::correlation(simd, self.x, self.y, shift, self.options.circular);
                best.offer(shift, value);
                close &= close - 1;
                scored += 1;
            }
            if scored > MOST_CANDIDATES {
                return exact::align_by_curve(self.x, self.y, self.options);
            }
        }
        best.alignment()
    }

    /// Which of the last `count` values reach the threshold.
    #[inline(always)]
    fn last_flags<S: Simd>(&self, simd: S, threshold: f32, count: usize) -> u64 {
        match self.values.last_chunk::<F32_LANES>() {
            Some(last) => {
                let flags = f32x16::load_array(simd, *last).simd_ge(threshold);
                flags.to_bitmask() >> (F32_LANES - count)
            }
            None => (self.values.iter().rev())
                .fold(0, |flags, &value| flags << 1 | u64::from(value >= threshold)),
        }
    }
}

/// The least correlation that could still beat or tie a distance.
#[inline]
pub(crate) fn threshold(distance: f64) -> f32 {
    (1.0 - distance) as f32 - 2.0 * f32::EPSILON
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::random::random_words;
    use crate::core::series::Series;

    /// Noise, a slow wave, a spike and a fast wave: energy in every bin, and in one.
    fn shapes(length: usize, channels: usize) -> Shapes {
        let noise = random_words(0, 0, 0).take(length).map(|word| word as f64).collect();
        let of = |value: fn(f64) -> f64| (0..length).map(|t| value(t as f64)).collect::<Vec<_>>();
        let rows = [noise, of(|t| (t * 1e-3).sin()), of(|t| f64::from(t == 1.0)), of(|t| t % 2.0)];
        // Copies of one channel make the rounding errors of all channels add up.
        let samples: Vec<f64> = rows.concat().into_iter().flat_map(|x| vec![x; channels]).collect();
        Shapes::of(&Series::new(samples, length, channels).unwrap(), 0..4, false).unwrap()
    }

    #[test]
    fn the_margin_is_well_over_the_error_of_the_transforms() {
        let pairs: Vec<_> = (0..16).map(|pair| (pair / 4, pair % 4)).collect();
        // Circular transforms of prime length take other algorithms, with other errors.
        let single = [3, 31, 46, 127, 500, 1009, 4096, 20_011].map(|length| (length, 1));
        for (length, channels) in single.into_iter().chain([(32, 6), (32, 4000)]) {
            for circular in [false, true] {
                let options = SbdOptions { circular, ..SbdOptions::default() };
                let (shapes, plan) =
                    (&shapes(length, channels), Plan::new(length, length, channels, options));
                let (of_x, of_y) =
                    (plan.x_spectra(shapes).unwrap(), plan.y_spectra(shapes).unwrap());
                let (x, y) = (Side::new(shapes, &of_x), Side::new(shapes, &of_y));
                let mut screen = Screen::new(&plan, pairs.len());
                screen.products.fill(Complex32::new(f32::NAN, f32::NAN));
                screen.scratch.fill(Complex32::new(f32::NAN, f32::NAN));
                let check = |_: &_, curve: &Curve| {
                    let screened = curve.values.iter().skip(curve.lanes.trailing_zeros() as usize);
                    for (&found, exact) in
                        screened.step_by(2).zip(exact::curve(curve.x, curve.y, options))
                    {
                        let error = (f64::from(found) - exact).abs() as f32;
                        assert!(error < plan.error / 3.0, "length {length}, {options:?}: {error}");
                    }
                };
                screen.each(x, y, &pairs, |&pair| pair, check).unwrap();
            }
        }
    }
}
