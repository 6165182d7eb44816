//! Faults under beetail.

use super::Trial;

pub const TRIALS: &[Trial] = &[];
