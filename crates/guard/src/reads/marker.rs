//! Which repositories each session has been given.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::files;

const KEPT: Duration = Duration::from_hours(7 * 24);
const EXTENSION: &str = "v1";

/// A folder with one empty file for each session and repository.
#[derive(Clone, Debug)]
pub struct Marker {
    /// The folder.
    pub dir: PathBuf,
}

impl Marker {
    /// Whether this is the session's first call for `repo`, which it records. Of two calls at once,
    /// one is first. After any error the answer is no, as it is for an empty id or one with a slash.
    /// A first call removes the markers that are seven days older than `now`.
    pub fn first(&self, session: &str, repo: &Path, now: SystemTime) -> bool {
        if session.is_empty() || session.contains('/') {
            return false;
        }
        let path = self.dir.join(format!("{session}.{:016x}.{EXTENSION}", fingerprint(repo)));
        let is_first = files::create_dir(&self.dir).is_ok()
            && files::writing().create_new(true).open(&path).is_ok();
        if is_first {
            self.prune(now, &path);
        }
        is_first
    }

    fn prune(&self, now: SystemTime, new: &Path) {
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            let age = || now.duration_since(entry.metadata().ok()?.modified().ok()?).ok();
            let path = entry.path();
            if path != new && path.extension().is_some_and(|e| e == EXTENSION) && age() > Some(KEPT)
            {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// FNV-1a, which unlike the standard library's hash is the same in every build.
fn fingerprint(repo: &Path) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    repo.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix)
}
