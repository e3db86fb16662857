//! The weight of each series.

use crate::core::error::{Result, require};

/// A smaller weight counts as zero, which is what its products would round to.
const LEAST_WEIGHT: f64 = 1e-250;

/// One non-negative weight for each series.
#[derive(Debug, Clone, Copy)]
pub struct Weights<'a>(Option<&'a [f64]>);

impl<'a> Weights<'a> {
    pub fn new(weights: Option<&'a [f64]>, n_series: usize) -> Result<Self> {
        let checked = Self::of_part(weights, n_series)?;
        check_some_weight(checked.any_positive())?;
        Ok(checked)
    }

    /// The weights of a part of the series, which may all be zero.
    pub fn of_part(weights: Option<&'a [f64]>, n_series: usize) -> Result<Self> {
        if let Some(weights) = weights {
            let given = weights.len();
            require!(
                given == n_series,
                "sample_weight",
                "has {given} weights for {n_series} series. Give one for each."
            );
            for (index, weight) in weights.iter().enumerate() {
                require!(
                    (0.0..=1e250).contains(weight),
                    "sample_weight",
                    "weight {index} is {weight:?}. Weights must be from 0 to 1e250."
                );
            }
        }
        Ok(Self(weights))
    }

    pub fn any_positive(&self) -> bool {
        self.0.is_none_or(|weights| weights.iter().any(|&weight| weight >= LEAST_WEIGHT))
    }

    pub fn get(&self, index: usize) -> f64 {
        let weight = self.0.map_or(1.0, |weights| weights[index]);
        if weight >= LEAST_WEIGHT { weight } else { 0.0 }
    }
}

pub(crate) fn check_some_weight(any_positive: bool) -> Result<()> {
    require!(
        any_positive,
        "sample_weight",
        "is zero (or below 1e-250) for every series. Give some a positive weight."
    );
    Ok(())
}
