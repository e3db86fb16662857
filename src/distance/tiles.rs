//! All pairs of series, in tiles that fit the cache.
//!
//! A tile's rows have about one length, and so have its columns, so one long series does not make
//! the others pay for its length. Tiles depend on the data alone, never on the threads.

use std::sync::Mutex;

use crate::core::error::Result;
use crate::core::memory;
use crate::core::runtime::{self, lock};
use crate::core::series::Series;

/// The series to compare: `x` with `y`, or else each pair of `x` once.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub x: &'a Series<'a>,
    pub y: Option<&'a Series<'a>>,
}

/// The pairs of some series of `x` with some of `y`. In a search, the columns are the queries.
pub struct Tile<'a> {
    pub x: &'a Series<'a>,
    pub rows: &'a [usize],
    pub y: &'a Series<'a>,
    pub columns: &'a [usize],
    /// Whether rows and columns are the same series, so that half of the pairs are enough.
    pub diagonal: bool,
}

/// How large a tile should be.
#[derive(Debug, Clone, Copy)]
pub struct TileShape {
    /// A small set is cut into about six by six tiles for the threads to share, but none smaller
    /// than this, since each has to repay preparing its series.
    pub least_side: usize,
    /// The most rows or columns.
    pub side: usize,
    /// About the most samples in all the rows, or in all the columns.
    pub samples: usize,
}

impl TileShape {
    /// Up to `side` series, and about a megabyte of them.
    pub const fn up_to(side: usize) -> Self {
        Self { least_side: 16, side, samples: 1 << 17 }
    }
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

    /// Visits every tile, those nearest the diagonal first.
    pub fn for_each_tile(
        &self,
        shape: TileShape,
        visit: impl Fn(&Tile) -> Result<()> + Sync,
    ) -> Result<()> {
        let sides = |series: &Series| tile_sides(series, 0..series.count(), shape);
        let (rows, columns) = (&sides(self.x), &sides(self.columns()));
        let symmetric = self.y.is_none();
        let band = |offset: usize| {
            let count = if symmetric { rows.len() - offset } else { rows.len() };
            (0..count).map(move |row| Tile {
                x: self.x,
                rows: &rows[row],
                y: self.columns(),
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

    /// Fills the rows of a matrix. A row that is short holds the last columns, as in a triangle.
    /// `kernel` writes a tile row by row, from each row's first column on.
    pub fn fill<'b>(
        &self,
        rows: impl Iterator<Item = &'b mut [f64]>,
        shape: TileShape,
        on_diagonal: f64,
        kernel: impl Fn(&Tile, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (rows, n_columns): (Vec<_>, _) =
            (rows.map(Mutex::new).collect(), self.columns().count());
        let store = |i: usize, columns: &[usize], cells: &[f64], stride: usize| {
            let row = &mut **lock(&rows[i]);
            let skipped = n_columns - row.len();
            for (at, &j) in columns.iter().enumerate() {
                if let Some(entry) = row.get_mut(j.wrapping_sub(skipped)) {
                    *entry = cells[at * stride];
                }
            }
        };
        self.for_each_tile(shape, |tile| {
            let width = tile.columns.len();
            let mut cells = memory::filled(tile.rows.len() * width, on_diagonal)?;
            kernel(tile, &mut cells)?;
            // Series of one length stay in their order, so a tile's row is a run of the matrix's.
            let is_run = !tile.diagonal && tile.columns.is_sorted_by(|&j, &next| j + 1 == next);
            for (r, &i) in tile.rows.iter().enumerate() {
                if is_run
                    && let row = &mut **lock(&rows[i])
                    && row.len() == n_columns
                {
                    row[tile.columns[0]..][..width].copy_from_slice(&cells[r * width..][..width]);
                    continue;
                }
                let first = tile.first_column(r);
                store(i, &tile.columns[first..], &cells[r * width + first..], 1);
                if tile.diagonal {
                    store(i, &[i], &[on_diagonal], 1);
                }
            }
            if self.y.is_none() {
                for (c, &j) in tile.columns.iter().enumerate() {
                    let above = if tile.diagonal { c } else { tile.rows.len() };
                    store(j, &tile.rows[..above], &cells[c..], width);
                }
            }
            Ok(())
        })
    }
}

/// The rows of a condensed matrix: the distances of `n` series above the diagonal.
pub(crate) fn triangle(mut values: &mut [f64], n: usize) -> impl Iterator<Item = &mut [f64]> {
    (0..n).rev().map(move |len| values.split_off_mut(..len).expect("the rows add up"))
}

/// Splits some of the series into the sides of tiles.
pub(crate) fn tile_sides(
    series: &Series,
    indices: impl ExactSizeIterator<Item = usize>,
    shape: TileShape,
) -> Vec<Vec<usize>> {
    let side = (indices.len() / 6)
        .clamp(shape.least_side, shape.side)
        .next_multiple_of(shape.least_side / 2);
    group_by_length(series, indices, tile_capacity(series, TileShape { side, ..shape }))
}

/// How many series of a length fit on the side of a tile.
pub(crate) fn tile_capacity(series: &Series, shape: TileShape) -> impl Fn(usize) -> usize + use<> {
    let channels = series.channels();
    move |length| shape.side.min(shape.samples / (length * channels) / 16 * 16).max(16)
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
