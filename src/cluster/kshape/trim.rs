//! Finding the farthest series, which `trim` leaves out, without sorting or moving any distances.

use serde::{Deserialize, Serialize};

use super::pass::{Pass, Shards, State};
use super::shard::Shard;
use crate::core::error::Result;
use crate::core::ties::quantize;
use crate::distance::sbd::nearest::Match;

const RANK_BITS: u32 = 44;
const KEY_BITS: u32 = 80;
const DIGIT_BITS: u32 = 10;

/// Series are trimmed from this key up.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cut(u128);

/// Orders series from the nearest to the farthest; of equals, the first counts as farthest.
pub(super) fn key(found: &Match, rank: usize) -> u128 {
    (quantize(found.distance) as u128) << RANK_BITS | ((1 << RANK_BITS) - 1 - rank as u128)
}

impl Cut {
    pub const NONE: Self = Self(u128::MAX);

    /// Finds the cut that trims `count` series, one digit of the key at a time.
    pub fn trimming(shards: &mut impl Shards, mut count: usize) -> Result<Self> {
        let mut digit = CountKeys { low: 0, bits: KEY_BITS };
        while count > 0 && digit.bits > 0 {
            digit.bits -= DIGIT_BITS;
            for (bin, in_bin) in shards.run(&digit)?.into_iter().enumerate().rev() {
                if in_bin >= count {
                    digit.low += (bin as u128) << digit.bits;
                    count = if in_bin == count { 0 } else { count };
                    break;
                }
                count -= in_bin;
            }
        }
        // A series at distance 0 is never trimmed, or a reseeded cluster could stay empty.
        Ok(Self(digit.low.max(1 << RANK_BITS)))
    }

    #[inline]
    pub fn keeps(self, found: &Match, rank: usize) -> bool {
        self.0 == u128::MAX || key(found, rank) < self.0
    }
}

/// Counts the keys in bins of width `2^bits`, from `low` up.
#[derive(Serialize, Deserialize)]
pub(crate) struct CountKeys {
    low: u128,
    bits: u32,
}

impl Pass for CountKeys {
    const NAME: &str = "count keys";
    type Sum = Vec<usize>;

    fn run(&self, shard: &Shard, state: &mut State) -> Result<Vec<usize>> {
        let mut counts = vec![0; 1 << DIGIT_BITS];
        for (found, rank, _) in state.counted(shard) {
            let bin = key(found, rank).wrapping_sub(self.low) >> self.bits;
            if bin < 1 << DIGIT_BITS {
                counts[bin as usize] += 1;
            }
        }
        Ok(counts)
    }
}
