//! Correlations in `f64`: the source of every distance and shift that is returned.

use fearless_simd::Simd;
use num_complex::Complex64;

use super::options::{Alignment, SbdOptions};
use super::shapes::{MARGIN, Shape};
use super::spectra::transform_size;
use crate::core::fft;
use crate::core::simd::{LANES, dot_of_vectors, vectorized};
use crate::core::ties::quantize;

/// Correlations closer than this differ by rounding.
const TIE: f64 = 1e-12;

/// Where `y`, delayed by a shift, lies on `x`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Overlap {
    pub x_start: usize,
    pub y_start: usize,
    pub len: usize,
}

impl Overlap {
    #[inline(always)]
    pub fn in_x(&self) -> std::ops::Range<usize> {
        self.x_start..self.x_start + self.len
    }

    #[inline(always)]
    pub fn in_y(&self) -> std::ops::Range<usize> {
        self.y_start..self.y_start + self.len
    }
}

#[inline(always)]
pub(crate) fn overlap(x_length: usize, y_length: usize, shift: isize) -> Overlap {
    let x_start = (shift.max(0) as usize).min(x_length);
    let y_start = ((-shift).max(0) as usize).min(y_length);
    Overlap { x_start, y_start, len: (x_length - x_start).min(y_length - y_start) }
}

/// The overlap at a shift and, when circular, the part that wraps around.
#[inline(always)]
pub(crate) fn overlaps(
    x_length: usize,
    y_length: usize,
    shift: isize,
    circular: bool,
) -> (Overlap, Option<Overlap>) {
    let wrapped = shift - shift.signum() * x_length as isize;
    let wrapped = (circular && shift != 0).then(|| overlap(x_length, y_length, wrapped));
    (overlap(x_length, y_length, shift), wrapped)
}

/// `CC(shift)`.
#[inline(always)]
pub(crate) fn correlation<S: Simd>(
    simd: S,
    x: Shape,
    y: Shape,
    shift: isize,
    circular: bool,
) -> f64 {
    let (direct, wrapped) = overlaps(x.length, y.length, shift, circular);
    let mut total = 0.0;
    for channel in 0..x.channels {
        let (x, y) = (x.with_margins(channel), y.with_margins(channel));
        let mut parts = product_over(simd, x, y, direct);
        if let Some(wrapped) = wrapped {
            parts += product_over(simd, x, y, wrapped);
        }
        total += parts;
    }
    total
}

/// An overlap ends with one of the series, so the last vector gains only zeros from its margin.
#[inline(always)]
fn product_over<S: Simd>(simd: S, x: &[f64], y: &[f64], overlap: Overlap) -> f64 {
    let count = overlap.len.div_ceil(LANES);
    let (x, y) = (&x[MARGIN + overlap.x_start..], &y[MARGIN + overlap.y_start..]);
    dot_of_vectors(simd, &x.as_chunks().0[..count], &y.as_chunks().0[..count])
}

/// The alignment at a shift that is known to be the best.
#[inline(always)]
pub(crate) fn align_at<S: Simd>(
    simd: S,
    x: Shape,
    y: Shape,
    shift: isize,
    circular: bool,
) -> Alignment {
    let mut best = BestShift::NONE;
    best.offer(shift, correlation(simd, x, y, shift, circular));
    best.alignment()
}

/// The best of the shifts offered. Ties go to the smallest shift, then to the negative one.
pub(crate) struct BestShift {
    highest: f64,
    value: f64,
    shift: isize,
}

impl BestShift {
    pub const NONE: Self = Self { highest: f64::MIN, value: f64::MIN, shift: 0 };

    #[inline(always)]
    pub fn offer(&mut self, shift: isize, value: f64) {
        self.highest = self.highest.max(value);
        let preferred = (shift.abs(), shift) < (self.shift.abs(), self.shift);
        if self.value < self.highest - TIE || (preferred && value >= self.highest - TIE) {
            (self.value, self.shift) = (value, shift);
        }
    }

    #[inline(always)]
    pub fn alignment(&self) -> Alignment {
        let distance = (1.0 - self.value).min(2.0);
        Alignment {
            distance: if quantize(distance) > 0 { distance } else { 0.0 },
            shift: self.shift,
        }
    }
}

/// Aligns a pair when too many shifts are close to the best to score each.
#[cold]
pub(crate) fn align_by_curve(x: Shape, y: Shape, options: SbdOptions) -> Alignment {
    let mut best = BestShift::NONE;
    for (shift, value) in options.shifts(x.length, y.length).zip(curve(x, y, options)) {
        best.offer(shift, value);
    }
    vectorized!(simd => align_at(simd, x, y, best.shift, options.circular))
}

/// `CC` at every shift that is tried, in order.
pub(crate) fn curve(x: Shape, y: Shape, options: SbdOptions) -> Vec<f64> {
    let size = if options.circular { x.length } else { transform_size(x.length + y.length - 1) };
    let (forward, inverse) = fft::plan(size, |planners| {
        (planners.real_f64.plan_fft_forward(size), planners.real_f64.plan_fft_inverse(size))
    });
    let mut signal = vec![0.0; size];
    let mut transform = |channel: &[f64]| {
        signal[..channel.len()].copy_from_slice(channel);
        signal[channel.len()..].fill(0.0);
        let mut spectrum = forward.make_output_vec();
        forward.process(&mut signal, &mut spectrum).expect("the buffers are the plan's own");
        spectrum
    };
    let mut product = vec![Complex64::ZERO; size / 2 + 1];
    for channel in 0..x.channels {
        let (x, y) = (transform(x.channel(channel)), transform(y.channel(channel)));
        for (product, (x, y)) in product.iter_mut().zip(x.iter().zip(&y)) {
            *product += x * y.conj();
        }
    }
    inverse.process(&mut product, &mut signal).expect("the end bins of real series are real");
    let at = |shift: isize| signal[if shift < 0 { shift + size as isize } else { shift } as usize];
    options.shifts(x.length, y.length).map(|shift| at(shift) / size as f64).collect()
}
