//! Neighbour graphs, their components, and their spectral embeddings.

mod edges;
mod eigen;
mod embedding;
mod walk;

pub(crate) use edges::{Graph, NeighborLists, components};
pub(crate) use embedding::embed;
