//! Faults under beewatch.

use super::Trial;

pub const TRIALS: &[Trial] = &[];
