//! One watcher to a tree, by kernel locks, which end with their process however it dies.

use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Store, name_for};
use crate::error::IoContext;
use crate::{Error, Result};

/// Long enough to outlast a killed holder's last moments, and a write that its child finishes.
const PATIENCE: Duration = Duration::from_millis(500);

/// The root's lock alone, and a share in that of each folder above it. So two watchers clash
/// exactly when one's root lies within the other's.
pub(crate) struct Lock(Vec<File>);

impl Store {
    pub fn lock(&self, root: &Path) -> Result<Lock> {
        let (started, mut lock) = (Instant::now(), Lock(Vec::new()));
        for folder in root.ancestors() {
            let path = self.dir.join("locks").join(name_for(folder.as_os_str().as_bytes()));
            let mut options = File::options();
            let file =
                options.read(true).append(true).create(true).open(&path).at("open", &path)?;
            while let Err(refusal) =
                if folder == root { file.try_lock() } else { file.try_lock_shared() }
            {
                match refusal {
                    TryLockError::Error(error) => return Err(error).at("lock", &path),
                    _ if started.elapsed() > PATIENCE => {
                        return Err(Error::AlreadyWatched { path: folder.into() });
                    }
                    _ => std::thread::sleep(PATIENCE / 100),
                }
            }
            lock.0.push(file);
        }
        Ok(lock)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child is between fork and exec.
        self.0.iter().for_each(|file| drop(file.unlock()));
    }
}
