//! Centres whose spectra are kept from one block of series, and one call, to the next.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, RwLock};

use super::nearest::{Centres, Match, Moves};
use super::options::SbdOptions;
use super::screen::Side;
use super::shapes::Shapes;
use super::spectra::{Plan, planned_length};
use crate::core::error::Result;
use crate::core::memory::check_memory;
use crate::core::series::Series;
use crate::distance::normalize::ChannelScale;
use crate::distance::tiles::group_by_length;
use crate::distance::traits::{Nearest, PreparedCentres};

impl From<Match> for Nearest {
    /// A constant series is at 1 from every centre.
    fn from(found: Match) -> Self {
        match found.centre() {
            None => Self { centre: None, distance: 1.0, shift: 0 },
            centre => Self { centre, distance: found.distance, shift: found.shift.into() },
        }
    }
}

pub(super) struct SbdCentres {
    centres: Arc<Series<'static>>,
    options: SbdOptions,
    scale: ChannelScale,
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

impl PreparedCentres for SbdCentres {
    fn block_size(&self, series: &Series) -> usize {
        let samples = series.size() / series.count() + self.centres.longest() * series.channels();
        block_size(series.count(), samples)
    }

    fn nearest(&self, series: &Series, block: Range<usize>) -> Result<Vec<Nearest>> {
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
        Ok(best.into_iter().map(Nearest::from).collect())
    }

    fn distances(&self, series: &Series, block: Range<usize>, rows: &mut [f64]) -> Result<()> {
        rows.fill(1.0);
        self.meet(series, block, |Meeting { series, places, centres, centre_indices }| {
            let write = |index: usize, centre: usize, distance| {
                rows[places[index] * self.centres.count() + centre_indices[centre]] = distance;
            };
            centres.within(series, |_| Match::NONE.distance, write)
        })
    }
}

impl SbdCentres {
    pub fn new(centres: Arc<Series<'static>>, options: SbdOptions, scale: ChannelScale) -> Self {
        let group = |mut indices: Vec<usize>| {
            let longest = centres.length(indices[indices.len() - 1]);
            indices.sort_unstable();
            CentreGroup { indices, longest, prepared: RwLock::default() }
        };
        let groups = group_by_length(&centres, 0..centres.count(), |_| usize::MAX);
        let groups = groups.into_iter().map(group).collect();
        Self { centres, options, scale, groups }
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
            let shapes = Shapes::of(series, places.iter().copied(), self.scale.clone())?;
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
        let shapes = Shapes::of(&self.centres, indices, self.scale.clone())?;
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
