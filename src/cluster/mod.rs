//! The clustering methods, and what they share.

pub(crate) mod kernel_kmeans;
pub(crate) mod kmedoids;
pub(crate) mod kshape;
pub(crate) mod partition;
pub(crate) mod restarts;
