//! Faults under zzz.

use super::Trial;

pub const TRIALS: &[Trial] = &[];
