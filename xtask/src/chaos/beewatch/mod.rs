//! Faults under beewatch: no file is damaged, no marker runs twice, and none is dropped in silence.

mod disks;
mod hive;
mod kill;

use super::Trial;

pub const TRIALS: &[Trial] = &[
    Trial { name: "beewatch/kill", rounds: (10, 200), run: kill::run },
    Trial { name: "beewatch/full-disk", rounds: (6, 60), run: disks::full },
    Trial { name: "beewatch/read-only", rounds: (4, 20), run: disks::read_only },
];
