//! Faults under zzz, with an agent that misbehaves throughout.

mod audit;
mod disks;
mod kill;
mod night;
mod soak;

use super::Trial;

pub const TRIALS: &[Trial] = &[
    Trial { name: "zzz/kill", rounds: (5, 200), run: kill::run },
    Trial { name: "zzz/soak", rounds: (60, 2000), run: soak::run },
    Trial { name: "zzz/full-disk", rounds: (2, 40), run: disks::full },
    Trial { name: "zzz/read-only", rounds: (2, 6), run: disks::read_only },
];
