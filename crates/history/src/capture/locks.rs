//! The locks that the system lets go of when a process dies.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Result, Store};

/// Excludes other snapshots until the file is dropped.
pub(super) fn snapshot(store: &Store) -> Result<File> {
    store.lock_named("snapshot.lock")
}

/// Shows, for as long as it lives, that the process that watches a call does.
#[derive(Debug)]
pub(super) struct Pulse {
    path: PathBuf,
    _lock: File,
}

impl Pulse {
    pub fn start(store: &Store, key: &str) -> Result<Self> {
        let name = pulse_name(key);
        Ok(Self { _lock: store.lock_named(&name)?, path: store.folder().join(name) })
    }

    /// Clears away what a dead process has left.
    pub fn has_stopped(store: &Store, key: &str) -> bool {
        let path = store.folder().join(pulse_name(key));
        let is_held = File::open(&path).is_ok_and(|file| file.try_lock_shared().is_err());
        if !is_held {
            let _ = std::fs::remove_file(path);
        }
        !is_held
    }

    /// Clears away what processes have left that died before their call was stored.
    pub fn sweep(store: &Store) {
        for file in std::fs::read_dir(store.folder()).into_iter().flatten().flatten() {
            let name = file.file_name();
            let key =
                name.to_str().and_then(|it| it.strip_prefix("running-")?.strip_suffix(".lock"));
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            // A new one may be about to be locked.
            if let Some(key) = key.filter(|_| age() > Some(Duration::from_hours(1))) {
                Self::has_stopped(store, key);
            }
        }
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

fn pulse_name(key: &str) -> String {
    format!("running-{key}.lock")
}
