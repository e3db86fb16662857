//! The nearest centre of each series, with as few correlations as the bounds allow.
//!
//! Each series keeps an upper bound on its correlation with the centres other than its own. For unit
//! vectors, a centre that moves by `δ` changes any correlation with it by at most `δ`, so upper bounds
//! survive from one iteration to the next (Elkan, ICML 2003). Many centres share an upper bound in
//! groups (Ding et al., ICML 2015), so that a series' state has a bounded size.

use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

use super::options::Alignment;
use super::screen::{Curve, Screen, Side, threshold};
use super::shapes::Shapes;
use super::spectra::{MagnitudeBound, Plan, Spectra};
use crate::core::error::Result;
use crate::core::simd::{Aligned, F32_LANES, vectorized};
use crate::core::ties::quantize;

const MOST_GROUPS: usize = 64;

/// An upper bound above any correlation, for a pair of which nothing is known.
const UNBOUNDED: f32 = 8.0;

/// What has become of a centre since the last assignment.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Move {
    Still,
    /// By at most this Euclidean distance, as a unit vector.
    By(f32),
    Replaced,
}

impl Move {
    /// The most by which a correlation with the centre can have changed.
    fn size(self) -> f32 {
        match self {
            Self::Still => 0.0,
            Self::By(distance) => distance,
            Self::Replaced => UNBOUNDED,
        }
    }
}

/// A series' centre, and its alignment to it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Match {
    pub distance: f64,
    pub shift: i32,
    centre: u32,
}

impl Match {
    /// Worse than any real match.
    pub const NONE: Self = Self { distance: 4.0, shift: 0, centre: u32::MAX };

    pub fn new(centre: usize, Alignment { distance, shift }: Alignment) -> Self {
        Self { distance, shift: shift as i32, centre: centre as u32 }
    }

    #[inline]
    pub fn centre(&self) -> Option<usize> {
        (self.centre != u32::MAX).then_some(self.centre as usize)
    }

    /// Turns the centre's index within a group into its index among all centres.
    pub fn renumbered(self, indices: &[usize]) -> Self {
        self.centre().map_or(self, |centre| Self { centre: indices[centre] as u32, ..self })
    }

    pub fn beats(&self, other: &Self) -> bool {
        (quantize(self.distance), self.centre) < (quantize(other.distance), other.centre)
    }
}

/// Centres, ready to be correlated with series. A flat centre is absent: nothing is nearest to it.
pub(crate) struct Centres {
    pub plan: Plan,
    shapes: Shapes,
    spectra: Spectra,
    magnitudes: Aligned<f32>,
    bound: MagnitudeBound,
}

/// A pair that the bounds could not rule out.
#[derive(Clone, Copy)]
struct Candidate {
    series: u32,
    centre: u32,
    upper_bound: f32,
}

impl Candidate {
    fn pair(&self) -> (usize, usize) {
        (self.centre as usize, self.series as usize)
    }
}

/// How far each centre has moved since the upper bounds were last right.
pub(crate) struct Moves {
    by_centre: Vec<f32>,
    by_group: Vec<f32>,
    /// Groups hold `2^group_bits` consecutive centres.
    group_bits: u32,
}

impl Moves {
    /// For centres that no series has been compared with yet.
    pub fn none(n_centres: usize) -> Self {
        Self::new(&vec![Move::Still; n_centres])
    }

    pub fn new(moves: &[Move]) -> Self {
        let by_centre: Vec<f32> = moves.iter().map(|moved| moved.size()).collect();
        let group_size = by_centre.len().div_ceil(MOST_GROUPS).next_power_of_two();
        let farthest = |group: &[f32]| group.iter().copied().fold(0.0, f32::max);
        let mut by_group: Vec<f32> = by_centre.chunks(group_size).map(farthest).collect();
        by_group.resize(by_group.len().next_multiple_of(F32_LANES), 0.0);
        Self { by_centre, by_group, group_bits: group_size.ilog2() }
    }

    /// The upper bounds of `count` series of which nothing is known yet.
    pub fn no_upper_bounds(&self, count: usize) -> Vec<f32> {
        vec![UNBOUNDED; count * self.by_group.len()]
    }

    fn members(&self, group: usize) -> std::ops::Range<usize> {
        group << self.group_bits..((group + 1) << self.group_bits).min(self.by_centre.len())
    }

    /// Where a pair's upper bound is kept.
    fn slot(&self, series: u32, centre: u32) -> usize {
        series as usize * self.by_group.len() + (centre >> self.group_bits) as usize
    }
}

impl Centres {
    pub fn new(shapes: Shapes, plan: Plan) -> Result<Self> {
        let spectra = plan.x_spectra(&shapes)?;
        let bound = MagnitudeBound::new(&plan, spectra.width());
        Ok(Self { plan, shapes, magnitudes: spectra.magnitudes(), spectra, bound })
    }

    pub fn bytes(&self) -> usize {
        self.shapes.bytes() + self.spectra.bytes() + size_of_val(&*self.magnitudes)
    }

    pub fn side(&self) -> Side<'_> {
        Side::new(&self.shapes, &self.spectra)
    }

    /// Makes each match exact again after its centre has moved, and visits it with its series' index
    /// and its curve. A match whose centre was replaced is dropped.
    pub fn realign(
        &self,
        series: Side,
        matches: &mut [Match],
        moves: &[Move],
        mut visit: impl FnMut(usize, &Match, &Curve),
    ) -> Result<()> {
        let mut open = Vec::with_capacity(matches.len());
        for (index, held) in matches.iter_mut().enumerate() {
            match held.centre().map(|centre| (centre, moves[centre])) {
                Some((centre, Move::By(_))) => open.push((centre, index)),
                Some((_, Move::Replaced)) => *held = Match::NONE,
                Some((_, Move::Still)) | None => {}
            }
        }
        let renew = |&(centre, index): &(usize, usize), curve: &Curve| {
            matches[index] = Match::new(centre, curve.best());
            visit(index, &matches[index], curve);
        };
        Screen::new(&self.plan, open.len()).each(self.side(), series, &open, |&pair| pair, renew)
    }

    /// Replaces each match by that of the nearest centre, the lowest of equals.
    ///
    /// A match must be exact for its centre as it is now, or [`Match::NONE`].
    pub fn assign(
        &self,
        series: Side,
        matches: &mut [Match],
        upper_bounds: &mut [f32],
        moves: &Moves,
    ) -> Result<()> {
        let (likeliest, mut others) =
            vectorized!(simd => self.candidates(simd, series, matches, upper_bounds, moves));
        let mut screen = Screen::new(&self.plan, likeliest.len().max(others.len()));
        let mut note = |series: u32, centre: u32, upper_bound: f32| {
            let kept = &mut upper_bounds[moves.slot(series, centre)];
            *kept = kept.max(upper_bound);
        };
        // The likeliest centre goes first: if it wins, it rules out more of the others.
        for is_first_round in [true, false] {
            if !is_first_round {
                others.retain(|other| {
                    let open =
                        other.upper_bound >= threshold(matches[other.series as usize].distance);
                    if !open {
                        note(other.series, other.centre, other.upper_bound);
                    }
                    open
                });
            }
            let round = if is_first_round { &likeliest } else { &others };
            screen.each(self.side(), series, round, Candidate::pair, |candidate, curve| {
                let held = &mut matches[candidate.series as usize];
                if curve.upper_bound() >= threshold(held.distance) {
                    let found = Match::new(candidate.centre as usize, curve.best());
                    if found.beats(held) {
                        let beaten = std::mem::replace(held, found);
                        if beaten.centre().is_some() {
                            let upper_bound = (1.0 - beaten.distance) as f32 + f32::EPSILON;
                            note(candidate.series, beaten.centre, upper_bound);
                        }
                        return;
                    }
                }
                note(candidate.series, candidate.centre, curve.upper_bound());
            })?;
        }
        Ok(())
    }

    /// Raises the upper bounds by the moves, and lists each series' likeliest candidate and its other ones.
    /// The bounds then cover only the centres that are not candidates.
    #[inline(always)]
    fn candidates<S: Simd>(
        &self,
        simd: S,
        series: Side,
        matches: &[Match],
        upper_bounds: &mut [f32],
        moves: &Moves,
    ) -> (Vec<Candidate>, Vec<Candidate>) {
        let (mut likeliest, mut others) = (Vec::with_capacity(matches.len()), Vec::new());
        let width = self.spectra.width();
        let (mut magnitudes, centre_magnitudes) = (Aligned::zeros(width), &*self.magnitudes);
        let magnitudes = &mut *magnitudes;
        let mut before = [0.0; MOST_GROUPS];
        let rows = upper_bounds.chunks_exact_mut(moves.by_group.len());
        for (index, (held, upper_bounds)) in matches.iter().zip(rows).enumerate() {
            if series.shapes.is_flat(index) {
                continue;
            }
            let threshold = threshold(held.distance);
            let mut open_groups = 0u64;
            let vectors = upper_bounds.as_chunks_mut::<F32_LANES>().0.iter_mut();
            for (at, (upper_bounds, moves)) in vectors.zip(moves.by_group.as_chunks().0).enumerate()
            {
                before[at * F32_LANES..][..F32_LANES].copy_from_slice(upper_bounds);
                let raised =
                    f32x16::load_array(simd, *moves) + f32x16::load_array(simd, *upper_bounds);
                raised.store_array(upper_bounds);
                open_groups |= raised.simd_ge(threshold).to_bitmask() << (at * F32_LANES);
            }
            if open_groups == 0 {
                continue;
            }
            series.spectra.magnitudes_of(simd, index, magnitudes);
            let mut first: Option<Candidate> = None;
            while open_groups != 0 {
                let group = open_groups.trailing_zeros() as usize;
                open_groups &= open_groups - 1;
                let mut of_the_rest = -UNBOUNDED / 2.0;
                for centre in moves.members(group) {
                    if centre as u32 == held.centre || self.shapes.is_flat(centre) {
                        continue;
                    }
                    let mut upper_bound = before[group] + moves.by_centre[centre];
                    if upper_bound >= threshold {
                        let of_centre = &centre_magnitudes[centre * width..][..width];
                        upper_bound = upper_bound.min(self.bound.of(simd, of_centre, magnitudes));
                    }
                    if upper_bound < threshold {
                        of_the_rest = of_the_rest.max(upper_bound);
                        continue;
                    }
                    let found =
                        Candidate { series: index as u32, centre: centre as u32, upper_bound };
                    match &mut first {
                        None => first = Some(found),
                        Some(best) if best.upper_bound >= upper_bound => others.push(found),
                        Some(best) => others.push(std::mem::replace(best, found)),
                    }
                }
                upper_bounds[group] = of_the_rest;
            }
            likeliest.extend(first);
        }
        (likeliest, others)
    }

    /// Visits `(series, centre, distance)` for at least the pairs that are nearer than the
    /// series' limit.
    pub fn within(
        &self,
        series: Side,
        limit: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        let mut magnitudes = Aligned::zeros(self.spectra.width());
        let mut open = Vec::new();
        vectorized!(simd => for index in 0..series.shapes.count() {
            if series.shapes.is_flat(index) {
                continue;
            }
            let threshold = threshold(limit(index));
            series.spectra.magnitudes_of(simd, index, &mut magnitudes);
            for (centre, of_centre) in self.magnitudes.chunks(magnitudes.len()).enumerate() {
                if !self.shapes.is_flat(centre) && self.bound.of(simd, of_centre, &magnitudes) >= threshold {
                    open.push((centre, index));
                }
            }
        });
        let score = |&(centre, index): &(usize, usize), curve: &Curve| {
            if curve.upper_bound() >= threshold(limit(index)) {
                visit(index, centre, curve.best().distance);
            }
        };
        Screen::new(&self.plan, open.len()).each(self.side(), series, &open, |&pair| pair, score)
    }
}
