//! Arithmetic on one row, without writing it out: a member, shifted onto its centroid and
//! z-normalised again. Centring is left to the vectors that go in and come out.

use fearless_simd::{f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use crate::core::simd::{Aligned, LANES, dot, dot_of_vectors, sum};
use crate::distance::sbd::exact::{Overlap, overlaps};
use crate::distance::sbd::shapes::{MARGIN, Shape};

/// A series of a shard, at a shift.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Member {
    pub chunk: u32,
    pub index: u32,
    pub shift: i32,
}

/// A member, and where its samples land on the centroid.
pub(super) struct Placed<'a> {
    shape: Shape<'a>,
    direct: Overlap,
    wrapped: Option<Overlap>,
}

/// A vector as long as a centroid, with each channel padded to whole SIMD vectors.
pub(super) struct Padded {
    values: Aligned<f64>,
    centroid_length: usize,
    stride: usize,
}

impl Padded {
    pub fn zeros(shard: &Shard) -> Self {
        let (centroid_length, channels) =
            (shard.data_shape().centroid_length, shard.data_shape().channels);
        let stride = centroid_length.next_multiple_of(LANES);
        Self { values: Aligned::zeros(stride * channels), centroid_length, stride }
    }

    /// Applies `Q` to a vector stored channel after channel.
    #[inline(always)]
    pub fn centred<S: Simd>(simd: S, shard: &Shard, vector: &[f64]) -> Self {
        let mut padded = Self::zeros(shard);
        for (out, channel) in
            padded.values.chunks_mut(padded.stride).zip(vector.chunks(padded.centroid_length))
        {
            write_centred(simd, channel, out);
        }
        padded
    }

    /// Moves the values to `out`, channel after channel, applying `Q`.
    #[inline(always)]
    pub fn drain_centred<S: Simd>(&mut self, simd: S, out: &mut [f64]) {
        for (channel, out) in
            self.values.chunks(self.stride).zip(out.chunks_mut(self.centroid_length))
        {
            write_centred(simd, &channel[..self.centroid_length], out);
        }
        self.values.fill(0.0);
    }
}

#[inline(always)]
fn write_centred<S: Simd>(simd: S, channel: &[f64], out: &mut [f64]) {
    let mean = sum(simd, channel) / channel.len() as f64;
    out.iter_mut().zip(channel).for_each(|(out, x)| *out = x - mean);
}

impl Member {
    #[inline(always)]
    pub fn place<'a>(&self, shard: &'a Shard) -> Placed<'a> {
        let shape = shard.chunks[self.chunk as usize].shapes.get(self.index as usize);
        let (centroid_length, circular) =
            (shard.data_shape().centroid_length, shard.options.circular);
        let (direct, wrapped) =
            overlaps(centroid_length, shape.length, self.shift as isize, circular);
        Placed { shape, direct, wrapped }
    }

    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, simd: S, shard: &Shard) {
        shard.chunks[self.chunk as usize].shapes.get(self.index as usize).prefetch(simd);
    }

    /// For each channel, what normalises the row and scales it by the root of its weight.
    #[inline(always)]
    pub fn write_scales<S: Simd>(&self, simd: S, shard: &Shard, scales: &mut [f64]) {
        let (Placed { shape, direct, .. }, options) = (self.place(shard), shard.options);
        for (channel, energy) in scales.iter_mut().enumerate() {
            let channel = shape.channel(channel);
            let landed = if options.circular { channel } else { &channel[direct.in_y()] };
            let (total, squares) = (sum(simd, landed), dot(simd, landed, landed));
            let centred = squares - total * total / shard.data_shape().centroid_length as f64;
            // What the shift left of a channel may be rounding noise, which must not be magnified.
            *energy = if centred > (1e-14 * squares).max(1e-26) { centred } else { 0.0 };
        }
        let weight = shard.chunks[self.chunk as usize].weights[self.index as usize];
        let shared = options.shared_scale.then(|| scales.iter().sum::<f64>());
        for (channel, scale) in scales.iter_mut().enumerate().filter(|(_, energy)| **energy > 0.0) {
            // A scale that is shared keeps the channels' weights. One of its own would undo them.
            *scale = match shared {
                Some(energy) => (weight / energy).sqrt(),
                None => (weight / *scale).sqrt() * shard.scale.weight(channel),
            };
        }
    }
}

impl Placed<'_> {
    /// The row times a centred vector.
    #[inline(always)]
    pub fn project<S: Simd>(&self, simd: S, scales: &[f64], vector: &Padded) -> f64 {
        let mut total = 0.0;
        for (channel, scale) in scales.iter().enumerate() {
            let x = vector.values[channel * vector.stride..].as_chunks().0;
            let mut part = Some(self.direct);
            let mut next = self.wrapped;
            while let Some(overlap) = part {
                let (first, y) = self.in_whole_vectors(channel, overlap);
                total += scale * dot_of_vectors(simd, &x[first..][..y.len()], y);
                part = next.take();
            }
        }
        total
    }

    /// `out += factor · row`.
    #[inline(always)]
    pub fn add_to<S: Simd>(&self, simd: S, scales: &[f64], factor: f64, out: &mut Padded) {
        for (channel, scale) in scales.iter().enumerate() {
            let x = out.values[channel * out.stride..].as_chunks_mut().0;
            let factor = f64x8::splat(simd, factor * scale);
            let mut part = Some(self.direct);
            let mut next = self.wrapped;
            while let Some(overlap) = part {
                let (first, y) = self.in_whole_vectors(channel, overlap);
                for (x, y) in x[first..].iter_mut().zip(y) {
                    factor.mul_add(*y, *x).store_array(x);
                }
                part = next.take();
            }
        }
    }

    /// Widens an overlap to the centroid's vectors: the first of them, and the samples that land
    /// on them. What it gains are the member's margins, or lands on the centroid's padding.
    #[inline(always)]
    fn in_whole_vectors(&self, channel: usize, overlap: Overlap) -> (usize, &[[f64; LANES]]) {
        let early = overlap.x_start % LANES;
        let count = if overlap.len == 0 { 0 } else { (early + overlap.len).div_ceil(LANES) };
        let samples = &self.shape.with_margins(channel)[MARGIN + overlap.y_start - early..];
        (overlap.x_start / LANES, &samples.as_chunks().0[..count])
    }
}
