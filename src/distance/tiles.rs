//! All pairs of series, in tiles that fit the cache.
//!
//! A tile's rows have about one length, and so have its columns, so one long series does not make
//! the others pay for its length. Tiles depend on the data alone, never on the threads.

use std::sync::Mutex;

use crate::core::error::Result;
use crate::core::matrix::Matrix;
use crate::core::runtime::{self, lock};
use crate::core::series::Series;

/// The series to compare: `x` with `y`, or else each pair of `x` once.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub x: &'a Series<'a>,
    pub y: Option<&'a Series<'a>>,
}

/// The pairs of some series of `x` with some of `y`.
pub(crate) struct Tile<'a> {
    pub rows: &'a [usize],
    pub columns: &'a [usize],
    /// Whether rows and columns are the same series, so that half of the pairs are enough.
    pub diagonal: bool,
}

impl Tile<'_> {
    /// The first column that a row has to be compared with.
    pub fn first_column(&self, row: usize) -> usize {
        if self.diagonal { row + 1 } else { 0 }
    }
}

impl<'a> Pairs<'a> {
    pub fn new(x: &'a Series<'a>, y: Option<&'a Series<'a>>) -> Result<Self> {
        y.map_or(Ok(()), |y| y.require_channels(x.channels()))?;
        Ok(Self { x, y })
    }

    pub fn columns(&self) -> &'a Series<'a> {
        self.y.unwrap_or(self.x)
    }

    /// Visits every tile, those nearest the diagonal first. No side is longer than `side`.
    pub fn for_each_tile(
        &self,
        side: usize,
        visit: impl Fn(&Tile) -> Result<()> + Sync,
    ) -> Result<()> {
        let (rows, columns) = (&tile_sides(self.x, side), &tile_sides(self.columns(), side));
        let symmetric = self.y.is_none();
        let band = |offset: usize| {
            let count = if symmetric { rows.len() - offset } else { rows.len() };
            (0..count).map(move |row| Tile {
                rows: &rows[row],
                columns: &columns[(row + offset) % columns.len()],
                diagonal: symmetric && offset == 0,
            })
        };
        let (n, m) = (self.x.count(), self.columns().count());
        runtime::begin("pairs", if symmetric { n * (n - 1) / 2 } else { n * m });

        // Waves bound the list of tiles, which is quadratic in the number of series.
        let mut tiles = (0..columns.len()).flat_map(band).peekable();
        while tiles.peek().is_some() {
            runtime::map(tiles.by_ref().take(4096), |tile| {
                visit(&tile)?;
                let (n, m) = (tile.rows.len(), tile.columns.len());
                runtime::advance(if tile.diagonal { n * (n - 1) / 2 } else { n * m });
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Fills `matrix`. `kernel` writes a tile row by row, from each row's first column on.
    pub fn fill(
        &self,
        matrix: &mut Matrix,
        side: usize,
        on_diagonal: f64,
        kernel: impl Fn(&Tile, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let rows: Vec<_> = matrix.values.chunks_mut(matrix.columns).map(Mutex::new).collect();
        self.for_each_tile(side, |tile| {
            let width = tile.columns.len();
            let mut cells = vec![on_diagonal; tile.rows.len() * width];
            kernel(tile, &mut cells)?;
            for (r, &i) in tile.rows.iter().enumerate() {
                let (mut row, first) = (lock(&rows[i]), tile.first_column(r));
                for (&j, &cell) in tile.columns.iter().zip(&cells[r * width..]).skip(first) {
                    row[j] = cell;
                }
                if tile.diagonal {
                    row[i] = on_diagonal;
                }
            }
            if self.y.is_none() {
                for (c, &j) in tile.columns.iter().enumerate() {
                    let mut row = lock(&rows[j]);
                    let above = if tile.diagonal { c } else { tile.rows.len() };
                    for (r, &i) in tile.rows[..above].iter().enumerate() {
                        row[i] = cells[r * width + c];
                    }
                }
            }
            Ok(())
        })
    }
}

fn tile_sides(series: &Series, side: usize) -> Vec<Vec<usize>> {
    // Enough tiles to keep the threads busy, yet large enough to repay preparing their series.
    let side = (series.count() / 6).clamp(16, side).next_multiple_of(8);
    let samples = |length: usize| length * series.channels();
    let capacity = |length| side.min((1 << 17) / samples(length) / 16 * 16).max(16);
    group_by_length(series, 0..series.count(), capacity)
}

/// Splits series into groups of about one length, each of at most `capacity(shortest length)`.
pub(crate) fn group_by_length(
    series: &Series,
    indices: impl IntoIterator<Item = usize>,
    capacity: impl Fn(usize) -> usize,
) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = indices.into_iter().collect();
    order.sort_by_key(|&i| series.length(i));
    let mut groups = Vec::new();
    let mut rest = order.as_slice();
    while let Some(&first) = rest.first() {
        let shortest = series.length(first);
        let alike = rest.partition_point(|&i| series.length(i) <= 2 * shortest);
        let (group, others) = rest.split_at(alike.min(capacity(shortest)));
        groups.push(group.to_vec());
        rest = others;
    }
    groups
}
