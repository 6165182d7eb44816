//! Telling from a file's metadata that it has not changed.

use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

/// Longer than a tick of the kernel's coarse clock.
const TICK: Duration = Duration::from_millis(20);
/// Longer than a tick of a file system that keeps whole or even seconds.
const COARSE_TICK: Duration = Duration::from_millis(2020);

/// A digest of the metadata that any write changes. No program can set the `ctime` in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    digest: [u8; 8],
    /// Its tick was over when it was taken. Within one tick, a second write leaves the same
    /// metadata.
    pub settled: bool,
}

// The fields' types differ between systems.
#[allow(clippy::unnecessary_cast)]
impl Stamp {
    /// `now` must have been read before `stat`.
    pub fn new(stat: &Stat, now: SystemTime) -> Self {
        let digest = digest([
            stat.st_ino as u64,
            stat.st_size as u64,
            stat.st_mode as u64,
            stat.st_mtime as u64,
            stat.st_mtime_nsec as u64,
            stat.st_ctime as u64,
            stat.st_ctime_nsec as u64,
        ]);
        let tick = if stat.st_ctime_nsec == 0 { COARSE_TICK } else { TICK };
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { digest: digest.to_le_bytes(), settled: changed + tick < now }
    }

    /// Whether the metadata is the same.
    pub fn resembles(self, other: Self) -> bool {
        self.digest == other.digest
    }

    /// Whether nothing was written between this stamp and a later one.
    pub fn vouches_for(self, later: Self) -> bool {
        self.settled && self.resembles(later)
    }
}

/// A mode has 16 bits on some systems.
#[allow(clippy::useless_conversion)]
pub(super) fn permissions(stat: &Stat) -> u32 {
    u32::from(stat.st_mode) & 0o7777
}

/// Each step is one-to-one, so lists that differ in a single number never collide.
pub(super) fn digest(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(1, |digest, number| {
        let mixed = (digest ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ (mixed >> 29)
    })
}

/// Whether adding an entry is known to stamp a folder here. On some shared file systems it does
/// not.
#[cfg(target_os = "linux")]
pub(super) fn stamps_folders(folder: impl std::os::fd::AsFd) -> bool {
    // ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
    const LOCAL: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x0102_1994,
        0x794c_7630,
        0x2fc1_2fc1,
        0xf2f5_2010,
        0xca45_1a4e,
    ];
    rustix::fs::fstatfs(folder).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
}

/// Whether adding an entry is known to stamp a folder here. On some shared file systems it does
/// not.
#[cfg(not(target_os = "linux"))]
pub(super) fn stamps_folders(folder: impl std::os::fd::AsFd) -> bool {
    let name = |system: rustix::fs::StatFs| system.f_fstypename.map(|letter| letter as u8);
    rustix::fs::fstatfs(folder).is_ok_and(|system| name(system).starts_with(b"apfs\0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_vouches_only_once_its_tick_is_over() {
        let mut stat = rustix::fs::stat(".").unwrap();
        let at = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        for (nanos, within, past) in [(1, 100_004, 100_050), (0, 101_900, 102_100)] {
            (stat.st_ctime, stat.st_ctime_nsec) = (100, nanos);
            let later = Stamp::new(&stat, at(200_000));
            assert!(!Stamp::new(&stat, at(within)).vouches_for(later));
            assert!(Stamp::new(&stat, at(past)).vouches_for(later));
        }
    }
}
