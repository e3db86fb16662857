//! Fitted centres, applied to new series a block at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, RwLock};

use super::exact::overlaps;
use super::nearest::{Centres, Match, Moves};
use super::options::SbdOptions;
use super::screen::Side;
use super::shapes::Shapes;
use super::spectra::{Plan, planned_length};
use crate::core::error::Result;
use crate::core::matrix::{Matrix, check_memory};
use crate::core::runtime;
use crate::core::series::NO_SHAPE;
use crate::core::series::Series;
use crate::distance::tiles::group_by_length;

/// Each series' nearest centre. A constant series has label [`NO_SHAPE`], distance 1 and shift 0.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Assignment {
    pub labels: Vec<i64>,
    pub distances: Vec<f64>,
    /// The delay that lines each series up with its centre.
    pub shifts: Vec<i64>,
}

impl FromIterator<Match> for Assignment {
    fn from_iter<I: IntoIterator<Item = Match>>(matches: I) -> Self {
        let (labels, distances, shifts) = matches.into_iter().map(entry).collect();
        Self { labels, distances, shifts }
    }
}

fn entry(found: Match) -> (i64, f64, i64) {
    match found.centre() {
        Some(centre) => (centre as i64, found.distance, found.shift.into()),
        None => (NO_SHAPE, 1.0, 0),
    }
}

/// The centres of k-Shape or k-medoids, with their spectra kept between calls.
pub struct SbdModel {
    centres: Series<'static>,
    options: SbdOptions,
    groups: Vec<CentreGroup>,
}

/// Centres of about one length, so that a long one does not make the others pay for its length.
struct CentreGroup {
    /// In rising order, which settles ties.
    indices: Vec<usize>,
    longest: usize,
    /// By the length of the series that they are ready for.
    prepared: RwLock<HashMap<usize, Arc<Centres>>>,
}

/// Some series of a block and some centres, ready to be correlated.
struct Meeting<'a> {
    series: Side<'a>,
    /// Of the series in their block.
    places: &'a [usize],
    centres: &'a Centres,
    centre_indices: &'a [usize],
}

impl SbdModel {
    pub fn new(centres: &Series, options: SbdOptions) -> Result<Self> {
        options.check(centres, centres)?;
        let centres = centres.select(0..centres.count());
        let group = |mut indices: Vec<usize>| {
            let longest = centres.length(indices[indices.len() - 1]);
            indices.sort_unstable();
            CentreGroup { indices, longest, prepared: RwLock::default() }
        };
        let groups = group_by_length(&centres, 0..centres.count(), |_| usize::MAX);
        let groups = groups.into_iter().map(group).collect();
        Ok(Self { centres, options, groups })
    }

    pub fn centres(&self) -> &Series<'static> {
        &self.centres
    }

    pub fn predict(&self, series: &Series) -> Result<Vec<i64>> {
        let mut labels = vec![NO_SHAPE; series.count()];
        let block = self.block_size(series);
        self.stream(series, block, labels.chunks_mut(block), |labels, indices| {
            for (label, found) in labels.iter_mut().zip(self.nearest(series, indices)?) {
                *label = entry(found).0;
            }
            Ok(())
        })?;
        Ok(labels)
    }

    pub fn assign(&self, series: &Series) -> Result<Assignment> {
        let (n, block) = (series.count(), self.block_size(series));
        let (mut labels, mut distances, mut shifts) = (vec![0; n], vec![0.0; n], vec![0; n]);
        let outputs = labels.chunks_mut(block).zip(distances.chunks_mut(block));
        let outputs = outputs.zip(shifts.chunks_mut(block));
        self.stream(series, block, outputs, |((labels, distances), shifts), indices| {
            for (at, found) in self.nearest(series, indices)?.into_iter().enumerate() {
                (labels[at], distances[at], shifts[at]) = entry(found);
            }
            Ok(())
        })?;
        Ok(Assignment { labels, distances, shifts })
    }

    /// The distance from each series to each centre.
    pub fn transform(&self, series: &Series) -> Result<Matrix> {
        let (k, block) = (self.centres.count(), self.block_size(series));
        let mut matrix = Matrix::zeros(series.count(), k, "Transform a part at a time.")?;
        matrix.values.fill(1.0);
        self.stream(series, block, matrix.values.chunks_mut(block * k), |rows, indices| {
            self.meet(series, indices, |Meeting { series, places, centres, centre_indices }| {
                let write = |index: usize, centre: usize, distance| {
                    rows[places[index] * k + centre_indices[centre]] = distance;
                };
                centres.within(series, |_| Match::NONE.distance, write)
            })
        })?;
        Ok(matrix)
    }

    /// Each series moved onto its centre, with NaN where nothing landed: a row of
    /// `(longest centre, channels)` for each.
    pub fn align(&self, series: &Series) -> Result<Matrix> {
        let shifts = self.assign(series)?.shifts;
        let (frame, channels) = (self.centres.longest(), series.channels());
        let mut matrix =
            Matrix::zeros(series.count(), frame * channels, "Align a part at a time.")?;
        let block = self.block_size(series);
        runtime::map(
            matrix.values.chunks_mut(block * matrix.columns).zip(0..),
            |(rows, number)| {
                rows.fill(f64::NAN);
                for (row, index) in rows.chunks_mut(frame * channels).zip(number * block..) {
                    let (samples, shift) = (series.get(index), shifts[index] as isize);
                    let (direct, wrapped) =
                        overlaps(frame, series.length(index), shift, self.options.circular);
                    let in_samples =
                        |steps: Range<usize>| steps.start * channels..steps.end * channels;
                    for part in [direct].into_iter().chain(wrapped) {
                        row[in_samples(part.in_x())]
                            .copy_from_slice(&samples[in_samples(part.in_y())]);
                    }
                }
                Ok(())
            },
        )?;
        Ok(matrix)
    }

    fn block_size(&self, series: &Series) -> usize {
        let samples = series.size() / series.count() + self.centres.longest() * series.channels();
        block_size(series.count(), samples)
    }

    /// Visits each block of series, with its output.
    fn stream<T: Send>(
        &self,
        series: &Series,
        block: usize,
        outputs: impl Iterator<Item = T>,
        visit: impl Fn(T, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.options.check(series, &self.centres)?;
        runtime::begin("series", series.count());
        runtime::map(outputs.zip((0..).step_by(block)), |(output, first)| {
            let end = series.count().min(first + block);
            visit(output, first..end).map(|()| runtime::advance(end - first))
        })?;
        Ok(())
    }

    fn nearest(&self, series: &Series, block: Range<usize>) -> Result<Vec<Match>> {
        let mut best = vec![Match::NONE; block.len()];
        self.meet(series, block, |Meeting { series, places, centres, centre_indices }| {
            let moves = Moves::none(centre_indices.len());
            let mut matches = vec![Match::NONE; places.len()];
            centres.assign(
                series,
                &mut matches,
                &mut moves.no_upper_bounds(places.len()),
                &moves,
            )?;
            for (&place, found) in places.iter().zip(matches) {
                let found = found.renumbered(centre_indices);
                if found.beats(&best[place]) {
                    best[place] = found;
                }
            }
            Ok(())
        })?;
        Ok(best)
    }

    /// Brings the series of a block, in groups of about one length, to each group of centres.
    fn meet(
        &self,
        series: &Series,
        block: Range<usize>,
        mut visit: impl FnMut(Meeting) -> Result<()>,
    ) -> Result<()> {
        // Buffers this small are reused by the allocator, even as Dask sets it up for its workers.
        // Larger ones go back to the system, and fault in again for each block.
        let capacity = |length: usize| (4096 / (length * series.channels())).max(2) / 2 * 2;
        for mut places in group_by_length(series, block.clone(), capacity) {
            let shapes = Shapes::of(series, places.iter().copied(), self.options.shared_scale)?;
            places.iter_mut().for_each(|index| *index -= block.start);
            for group in &self.groups {
                let centres = &*self.prepared_for(group, shapes.longest())?;
                let spectra = centres.plan.y_spectra(&shapes)?;
                let series = Side::new(&shapes, &spectra);
                visit(Meeting {
                    series,
                    places: &places,
                    centres,
                    centre_indices: &group.indices,
                })?;
            }
        }
        Ok(())
    }

    fn prepared_for(&self, group: &CentreGroup, length: usize) -> Result<Arc<Centres>> {
        let length = planned_length(group.longest, length);
        // Never wait for the lock: a fork may have left it held by a thread that is gone.
        let kept = group.prepared.try_read().ok().and_then(|kept| kept.get(&length).cloned());
        if let Some(centres) = kept {
            return Ok(centres);
        }
        let indices = group.indices.iter().copied();
        let shapes = Shapes::of(&self.centres, indices, self.options.shared_scale)?;
        let plan = Plan::new(group.longest, length, shapes.channels(), self.options);
        let remedy =
            "Each centre is transformed at the length of the series. Shorten or resample them.";
        check_memory(shapes.count(), shapes.channels(), 2 * plan.spectrum_bytes(), remedy)?;
        let centres = Arc::new(Centres::new(shapes, plan)?);
        if let Ok(mut kept) = group.prepared.try_write() {
            let budget = (16 * self.centres.size() * size_of::<f64>()).max(32 << 20);
            if kept.values().map(|centres| centres.bytes()).sum::<usize>() > budget {
                kept.clear();
            }
            kept.insert(length, centres.clone());
        }
        Ok(centres)
    }
}

/// Series in a block: few enough for the cache and to share among threads, and enough to repay a
/// task. `samples` is what one series takes when it is transformed.
pub(crate) fn block_size(n_series: usize, samples: usize) -> usize {
    ((1 << 16) / samples).min((n_series / 32).max(16)).clamp(2, 256) / 2 * 2
}
