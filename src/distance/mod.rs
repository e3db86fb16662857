//! Ways to compare series.

pub(crate) mod gak;
pub(crate) mod normalize;
pub(crate) mod sbd;
pub(crate) mod tiles;
