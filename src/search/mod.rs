//! What can be asked of any distance: its matrix, neighbours, nearest centres and silhouettes.

pub(crate) mod matrix;
pub(crate) mod model;
pub(crate) mod neighbors;
pub(crate) mod pair;
pub(crate) mod silhouette;
