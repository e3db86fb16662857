//! Ways to compare series. [`traits`] says what each has to offer.

pub(crate) mod elastic;
pub(crate) mod euclidean;
pub(crate) mod gak;
pub(crate) mod magnitude;
pub(crate) mod normalize;
pub(crate) mod precomputed;
pub(crate) mod sbd;
pub(crate) mod scaling;
pub(crate) mod tiles;
pub(crate) mod traits;
