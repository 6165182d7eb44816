//! Faults under beehist.

use super::Trial;

pub const TRIALS: &[Trial] = &[];
