//! The random walk on a graph, in its symmetric form `D^-½ W D^-½`.

use fearless_simd::{f64x8, prelude::*};
use ndarray::Array2;

use super::edges::Graph;
use crate::core::error::Result;
use crate::core::random::{purpose, random_words};
use crate::core::simd::{LANES, add_scaled, vectorized};
use crate::core::{memory, runtime};

/// The walk multiplies blocks whose width is a multiple of this.
pub(super) const BLOCK_STEP: usize = 2 * LANES;

/// The weight of all the faint edges, as a share of the real ones'.
const JUMP_SHARE: f64 = 0.02;

/// A walk that now and then jumps to any node, as if every pair had a faint edge. A small
/// component leaks through these, and so does not claim a leading eigenvector.
pub(crate) struct Walk<'a> {
    graph: &'a Graph,
    /// The weights of the edges, scaled by the degrees of both ends.
    weights: Vec<f64>,
    /// The faint edges add the outer product of this vector with itself.
    jumps: Vec<f64>,
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a Graph) -> Result<Self> {
        let n = graph.nodes();
        let total: f64 = graph.weights.iter().sum();
        let faint_degree = JUMP_SHARE * total.max(1.0) / n as f64;
        let degree = |node| graph.degree(node) + faint_degree;
        let scales: Vec<f64> = (0..n).map(|node| degree(node).sqrt().recip()).collect();
        let mut weights = memory::collect(graph.weights.iter().copied())?;
        for node in 0..n {
            for edge in graph.edges(node) {
                weights[edge] *= scales[node] * scales[graph.targets[edge] as usize];
            }
        }
        let jumps = scales.iter().map(|scale| scale * (faint_degree / n as f64).sqrt()).collect();
        Ok(Self { graph, weights, jumps })
    }

    pub fn nodes(&self) -> usize {
        self.graph.nodes()
    }

    /// Random signs, in a row for each node. There is room for eight such blocks.
    pub fn random_block(&self, width: usize, seed: u64) -> Result<Array2<f64>> {
        memory::check_memory(self.nodes(), 8 * width, size_of::<f64>(), "Ask for fewer clusters.")?;
        let mut words = random_words(seed, purpose::EIGENVECTORS, 0);
        let sign = || if words.next().unwrap_or(0) & 1 == 0 { 1.0 } else { -1.0 };
        Ok(Array2::from_shape_simple_fn((self.nodes(), width), sign))
    }

    /// One step, applied to each column.
    pub fn times(&self, block: &Array2<f64>) -> Result<Array2<f64>> {
        let block = block.as_standard_layout();
        let (rows, width) = (block.as_slice().unwrap_or_default(), block.ncols());
        let mut jumped = vec![0.0; width];
        let mut product = Vec::with_capacity(rows.len());
        vectorized!(simd => {
            for (row, &jump) in rows.chunks_exact(width).zip(&self.jumps) {
                add_scaled(simd, &mut jumped, jump, row);
            }
            for node in 0..self.nodes() {
                if node % 1024 == 0 {
                    runtime::check()?;
                }
                self.push_row(simd, node, rows, &jumped, &mut product);
            }
            Ok(())
        })?;
        Ok(Array2::from_shape_vec(block.dim(), product).expect("there is a row for each node"))
    }

    #[inline(always)]
    fn push_row<S: Simd>(
        &self,
        simd: S,
        node: usize,
        rows: &[f64],
        jumped: &[f64],
        out: &mut Vec<f64>,
    ) {
        let edges = self.graph.edges(node);
        let (targets, weights) = (&self.graph.targets[edges.clone()], &self.weights[edges]);
        for first in (0..jumped.len()).step_by(BLOCK_STEP) {
            let mut low = f64x8::from_slice(simd, &jumped[first..][..LANES]) * self.jumps[node];
            let mut high =
                f64x8::from_slice(simd, &jumped[first + LANES..][..LANES]) * self.jumps[node];
            for (&target, &weight) in targets.iter().zip(weights) {
                let start = target as usize * jumped.len() + first;
                let part = &rows[start..start + BLOCK_STEP];
                low = f64x8::from_slice(simd, &part[..LANES]).mul_add(weight, low);
                high = f64x8::from_slice(simd, &part[LANES..]).mul_add(weight, high);
            }
            out.extend_from_slice(low.as_slice());
            out.extend_from_slice(high.as_slice());
        }
    }
}
