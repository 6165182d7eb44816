//! Faults under beekeeper.

use super::Trial;

pub const TRIALS: &[Trial] = &[];
