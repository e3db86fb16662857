//! The medoid of every cluster in a tree of merges, so that any cut has its representatives.

use crate::core::error::{Result, require};
use crate::core::simd::{sum, vectorized};
use crate::core::ties::Ties;
use crate::core::{memory, runtime};

/// The rows of the matrix that are put together at a time. Half of a row lies down a column of the
/// condensed matrix, so neighbouring rows share their cache lines.
const ROWS: usize = 16;

const MOST_TASKS: usize = 32;

/// For each merge, the leaf with the least sum of distances to the other leaves below it; the
/// first of equals. As in SciPy, the `n` leaves are nodes `0..n` and merge `i` makes node `n + i`.
pub fn merge_medoids(condensed: &[f64], merges: &[[usize; 2]]) -> Result<Vec<usize>> {
    let n = merges.len() + 1;
    require!(
        condensed.len() == n * (n - 1) / 2
            && merges
                .iter()
                .zip(n..)
                .all(|(children, node)| children.iter().all(|&child| child < node)),
        "linkage",
        "is not a tree over the series of the distance matrix."
    );
    let tree = Tree::new(merges);
    let row_start = |i: usize| i * n - i * (i + 1) / 2;
    let span = n.div_ceil(MOST_TASKS).next_multiple_of(ROWS);
    let none = (i64::MAX, usize::MAX);
    let found = runtime::map((0..n).step_by(span), |start| {
        let (mut best, mut rows) = (memory::filled(n - 1, none)?, memory::zeros(ROWS * n)?);
        for first in (start..n.min(start + span)).step_by(ROWS) {
            runtime::check()?;
            let leaves = first..n.min(first + ROWS);
            // Each row is written in the order of the leaves, in which every cluster is a run.
            for j in 0..leaves.end {
                for i in first.max(j + 1)..leaves.end {
                    rows[(i - first) * n + tree.starts[j]] = condensed[row_start(j) + i - j - 1];
                }
            }
            for (i, row) in leaves.zip(rows.chunks_mut(n)) {
                row[tree.starts[i]] = 0.0;
                for (&place, &distance) in
                    tree.starts[i + 1..n].iter().zip(&condensed[row_start(i)..])
                {
                    row[place] = distance;
                }
                let (mut node, mut total) = (i, 0.0);
                vectorized!(simd => while let Some((parent, sibling)) = tree.links[node] {
                    total += sum(simd, &row[tree.starts[sibling]..][..tree.sizes[sibling]]);
                    best[parent - n] = best[parent - n].min((Ties::Relative.key(total), i));
                    node = parent;
                });
            }
        }
        Ok(best)
    })?;
    Ok((0..n - 1)
        .map(|merge| found.iter().fold(none, |best, found| best.min(found[merge])).1)
        .collect())
}

struct Tree {
    /// The parent and the sibling of each node but the root.
    links: Vec<Option<(usize, usize)>>,
    /// The leaves below each node, as a run in the order in which a dendrogram draws them.
    starts: Vec<usize>,
    sizes: Vec<usize>,
}

impl Tree {
    fn new(merges: &[[usize; 2]]) -> Self {
        let (n, n_nodes) = (merges.len() + 1, 2 * merges.len() + 1);
        let (mut links, mut starts, mut sizes) =
            (vec![None; n_nodes], vec![0; n_nodes], vec![1; n_nodes]);
        for (&[left, right], node) in merges.iter().zip(n..) {
            (links[left], links[right]) = (Some((node, right)), Some((node, left)));
            sizes[node] = sizes[left] + sizes[right];
        }
        for (&[left, right], node) in merges.iter().zip(n..n_nodes).rev() {
            (starts[left], starts[right]) = (starts[node], starts[node] + sizes[left]);
        }
        Self { links, starts, sizes }
    }
}
