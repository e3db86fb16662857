//! The clustering methods, and what they share.

pub(crate) mod barycenter;
pub(crate) mod centres;
pub(crate) mod consensus;
pub(crate) mod hierarchy;
pub(crate) mod kernel_kmeans;
pub(crate) mod kmeans;
pub(crate) mod kmedoids;
pub(crate) mod kshape;
pub(crate) mod partition;
pub(crate) mod restarts;
