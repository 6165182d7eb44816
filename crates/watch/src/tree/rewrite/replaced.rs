//! The files that swaps have replaced, kept open for a while.
//!
//! A program that looked up the name just before a swap, and was then held up, opens the replaced
//! file afterwards. Nothing can stop that, but its save can be rescued.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::keep_beside;
use crate::tree::writers::Lease;

const PATIENCE: Duration = Duration::from_secs(5);
/// Each takes a descriptor.
const MOST: usize = 32;

#[derive(Default)]
pub(crate) struct Replaced(VecDeque<Original>);

struct Original {
    path: PathBuf,
    file: File,
    before: Metadata,
    since: Instant,
}

impl Replaced {
    pub(super) fn add(&mut self, path: PathBuf, file: File, before: Metadata) {
        // Without leases it may be on NFS, where an open file would linger under another name.
        if Lease::against_writers(&file).is_none_or(|lease| lease.is_granted()) {
            self.0.truncate(MOST);
            self.0.push_front(Original { path, file, before, since: Instant::now() });
        }
    }

    /// Each file that was saved too late, and the name beside it under which that save is now kept.
    /// Unless this `is_last` call, one that is still being written is left for the next.
    pub fn rescue(&mut self, is_last: bool) -> Vec<(PathBuf, io::Result<PathBuf>)> {
        let mut rescued = Vec::new();
        self.0.retain(|Original { path, file, before, since }| {
            let state = |meta: &Metadata| (meta.len(), meta.modified().ok());
            if file.metadata().is_ok_and(|now| state(&now) == state(before)) {
                return since.elapsed() < PATIENCE;
            }
            if !is_last && Lease::against_writers(file).is_none() {
                return true;
            }
            let (mut file, mut save) = (file, Vec::new());
            let kept = file.read_to_end(&mut save).and_then(|_| keep_beside(path, &save));
            rescued.push((path.clone(), kept));
            false
        });
        rescued
    }
}
