//! Noticing that a score has stopped improving.

use serde::{Deserialize, Serialize};

/// The lowest score so far, and how many have come since. It drives early stopping, and cutting
/// the rate on a plateau.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patience {
    /// The lowest score, with what breaks a tie.
    best: Option<(f64, f64)>,
    /// How many scores have failed to beat it.
    pub waited: u64,
}

impl Patience {
    /// Records a score, and says whether it is the best so far. A coarse score such as a count of
    /// errors often ties, and then the lower `tie_break` wins. What is not finite never wins.
    pub fn improves(&mut self, score: f64, tie_break: f64) -> bool {
        let is_best = score.is_finite()
            && tie_break.is_finite()
            && self.best.is_none_or(|best| (score, tie_break) < best);
        if is_best {
            *self = Self { best: Some((score, tie_break)), waited: 0 };
        } else {
            self.waited += 1;
        }
        is_best
    }
}
