//! Spectra in `f32`, and the bound that their magnitudes put on a correlation.
//!
//! `CC` is the inverse transform of `X·conj(Y)`, so at every shift `|CC| ≤ Σ_f |X_f|·|Y_f| / N`.

use std::sync::Arc;

use fearless_simd::{f32x16, prelude::*};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2};
use num_complex::Complex32;
use realfft::RealToComplex;
use rustfft::Fft;

use super::options::SbdOptions;
use super::shapes::Shapes;
use crate::core::error::Result;
use crate::core::fft;
use crate::core::runtime;
use crate::core::simd::{Aligned, F32_LANES, vectorized};

/// The least size of the form `16·2^a·3^b` or `16·2^a·5` that holds `needed` samples and a vector of bins.
pub(super) fn transform_size(needed: usize) -> usize {
    let needed = needed.max(2 * F32_LANES);
    let with_odd = |odd: usize| odd * needed.div_ceil(odd).next_power_of_two().max(16);
    [1, 3, 5, 9, 27, 81].map(with_odd).into_iter().min().unwrap_or(needed)
}

/// The length to plan for in place of `y_length`, so that a few plans serve every `y` against one
/// `x`: that of `x`, a quarter of it and so on down, and steps of at most an eighth from it up.
pub(crate) fn planned_length(x_length: usize, y_length: usize) -> usize {
    match y_length.checked_sub(x_length) {
        Some(excess) => x_length + excess.next_multiple_of((y_length / 16).next_power_of_two()),
        None => x_length >> (2 * (x_length / y_length).ilog(4)),
    }
}

/// The transforms that correlate any `x` and `y` up to some lengths.
#[derive(Clone)]
pub(crate) struct Plan {
    pub options: SbdOptions,
    pub(super) size: usize,
    /// `x` is delayed by this much, so that the earliest shift comes first in the output.
    pub(super) lead: usize,
    /// The samples of `y` that the transform has room for. Any later ones never meet `x`.
    y_room: usize,
    forward: Arc<dyn RealToComplex<f32>>,
    pub(super) inverse: Arc<dyn Fft<f32>>,
    /// The most by which a correlation in `f32` may be off.
    pub(super) error: f32,
}

impl Plan {
    pub fn new(x_length: usize, y_length: usize, channels: usize, options: SbdOptions) -> Self {
        let shifts = options.shifts(x_length, y_length);
        let (lead, latest) = (-shifts.start() as usize, *shifts.end() as usize);
        // Under a limit on shifts, the shorter series reaches only so far into the longer.
        let (x_reached, y_reached) =
            (x_length.min(y_length + latest), y_length.min(x_length + lead));
        let size = match options.circular {
            true => (2 * F32_LANES).next_multiple_of(x_length),
            false => transform_size((x_reached + lead).max(y_reached + latest)),
        };
        let y_room = if options.circular { size } else { size - latest };
        let (forward, inverse) = fft::plan(size, |planners| {
            (planners.real_f32.plan_fft_forward(size), planners.complex_f32.plan_fft_inverse(size))
        });
        // The transforms round at each of their stages, and the product at each channel.
        let error = f32::EPSILON * (16 + 3 * size.ilog2() as usize + channels) as f32;
        Self { options, size, lead, y_room, forward, inverse, error }
    }

    /// Bins `1..=size/2` are stored. Bin 0 of a product is zero, as one series of a pair is
    /// always whole, and so centred.
    pub(super) fn bins(&self) -> usize {
        self.size / 2
    }

    pub(super) fn padded_bins(&self) -> usize {
        self.bins().next_multiple_of(F32_LANES)
    }

    /// The memory of one channel's spectrum.
    pub fn spectrum_bytes(&self) -> usize {
        2 * self.padded_bins() * size_of::<f32>()
    }

    /// The spectra of series in the role of `x`: delayed, and scaled for the inverse transform.
    pub fn x_spectra(&self, shapes: &Shapes) -> Result<Spectra> {
        self.transform(shapes, 1.0 / self.size as f32, |channel, signal| {
            if self.options.circular {
                let rotated = channel.iter().cycle().skip(channel.len() - self.lead);
                signal.iter_mut().zip(rotated).for_each(|(sample, &x)| *sample = x as f32);
            } else {
                narrow(channel, &mut signal[self.lead..]);
            }
        })
    }

    /// The spectra of series in the role of `y`.
    pub fn y_spectra(&self, shapes: &Shapes) -> Result<Spectra> {
        self.transform(shapes, 1.0, |channel, signal| narrow(channel, &mut signal[..self.y_room]))
    }

    fn transform(
        &self,
        shapes: &Shapes,
        scale: f32,
        place: impl Fn(&[f64], &mut [f32]),
    ) -> Result<Spectra> {
        let (bins, channels) = (self.padded_bins(), shapes.channels());
        let mut values = Aligned::try_zeros(shapes.count() * channels * 2 * bins)?;
        let mut signal = Aligned::zeros(self.size);
        let mut spectrum = Aligned::<Complex32>::zeros(self.bins() + 1);
        let mut scratch = Aligned::zeros(self.forward.get_scratch_len());
        for (slot, out) in values.chunks_exact_mut(2 * bins).enumerate() {
            if shapes.is_flat(slot / channels) {
                continue;
            }
            runtime::check()?;
            signal.fill(0.0);
            place(shapes.get(slot / channels).channel(slot % channels), &mut signal);
            self.forward
                .process_with_scratch(&mut signal, &mut spectrum, &mut scratch)
                .expect("the buffers are the plan's own");
            let (re, im) = out.split_at_mut(bins);
            vectorized!(_ => for ((re, im), bin) in re.iter_mut().zip(im).zip(&spectrum[1..]) {
                (*re, *im) = (bin.re * scale, bin.im * scale);
            });
        }
        Ok(Spectra { values, bins, stride: channels * 2 * bins })
    }
}

/// Stops where `signal` ends.
fn narrow(channel: &[f64], signal: &mut [f32]) {
    signal.iter_mut().zip(channel).for_each(|(sample, &x)| *sample = x as f32);
}

/// For each series and channel, the real parts of its bins and then the imaginary parts.
pub(crate) struct Spectra {
    values: Aligned<f32>,
    bins: usize,
    stride: usize,
}

impl Spectra {
    #[inline]
    pub fn get(&self, index: usize) -> &[f32] {
        &self.values[index * self.stride..][..self.stride]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.values)
    }

    /// The number of magnitudes of one series.
    pub fn width(&self) -> usize {
        self.stride / 2
    }

    /// The magnitudes of every series, row by row.
    pub fn magnitudes(&self) -> Aligned<f32> {
        let mut magnitudes = Aligned::zeros(self.values.len() / 2);
        vectorized!(simd => write_magnitudes(simd, &self.values, self.bins, &mut magnitudes));
        magnitudes
    }

    #[inline(always)]
    pub fn magnitudes_of<S: Simd>(&self, simd: S, index: usize, out: &mut [f32]) {
        write_magnitudes(simd, self.get(index), self.bins, out);
    }
}

#[inline(always)]
fn write_magnitudes<S: Simd>(simd: S, spectra: &[f32], bins: usize, out: &mut [f32]) {
    let (mut spectra, mut out) = (spectra, out);
    while let (Some(channel), Some(out)) =
        (spectra.split_off(..2 * bins), out.split_off_mut(..bins))
    {
        let (re, im) = channel.split_at(bins);
        let parts = re.as_chunks::<F32_LANES>().0.iter().zip(im.as_chunks::<F32_LANES>().0);
        for (out, (re, im)) in out.as_chunks_mut().0.iter_mut().zip(parts) {
            let (re, im) = (f32x16::load_array(simd, *re), f32x16::load_array(simd, *im));
            re.mul_add(re, im * im).sqrt().store_array(out);
        }
    }
}

/// Turns inner products of magnitudes into bounds on the correlation.
#[derive(Clone, Copy)]
pub(crate) struct MagnitudeBound {
    factor: f32,
    error: f32,
}

impl MagnitudeBound {
    pub fn new(plan: &Plan, width: usize) -> Self {
        // Twice, for the other half of the spectrum; and a little, for rounding in the long sum.
        let rounding = (width.min(256) + width / F32_LANES) as f32 * f32::EPSILON;
        Self { factor: 2.0 * (1.0 + rounding), error: plan.error }
    }

    /// The bound for one pair.
    #[inline(always)]
    pub fn of<S: Simd>(&self, simd: S, x: &[f32], y: &[f32]) -> f32 {
        let mut total = f32x16::splat(simd, 0.0);
        for (x, y) in x.as_chunks::<F32_LANES>().0.iter().zip(y.as_chunks::<F32_LANES>().0) {
            total = f32x16::load_array(simd, *x).mul_add(*y, total);
        }
        self.factor * total.reduce_sum() + self.error
    }

    /// The bounds for all pairs, a row for each `x`.
    pub fn of_all<'a>(&self, x: &'a [f32], y: &'a [f32], width: usize) -> Vec<f32> {
        // A matrix product first packs its operands, which few rows do not repay.
        if x.len().min(y.len()) <= 32 * width {
            let mut bounds = Vec::with_capacity(x.len() / width * y.len() / width);
            vectorized!(simd => for x in x.chunks(width) {
                for y in y.chunks(width) {
                    bounds.push(self.of(simd, x, y));
                }
            });
            return bounds;
        }
        let as_rows = |values| {
            ArrayView2::from_shape((<[f32]>::len(values) / width, width), values)
                .expect("rows are whole")
        };
        let (x, y) = (as_rows(x), as_rows(y));
        let mut bounds = Array2::from_elem((x.nrows(), y.nrows()), self.error);
        general_mat_mul(self.factor, &x, &y.t(), 1.0, &mut bounds);
        bounds.into_raw_vec_and_offset().0
    }
}
