//! Kernel locks, which end with their process however it dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::error::{IoContext, Result};
use crate::threads::Ticker;

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(2);

/// Long enough to outlast a probe by [`Lock::is_held`], or a killed holder's last moments.
const PATIENCE: Duration = Duration::from_millis(200);

pub(crate) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// `None` if another process holds it.
    pub fn acquire(path: &Path) -> Result<Option<Self>> {
        let file = File::options().create(true).append(true).open(path).at("open", path)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { file, path: path.to_owned() })),
                Err(TryLockError::Error(error)) => return Err(error).at("lock", path),
                Err(TryLockError::WouldBlock) if started.elapsed() > PATIENCE => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Names the holder, for whoever is refused.
    pub fn sign(&self, holder: &str) -> Result<()> {
        std::fs::write(&self.path, holder).at("write", &self.path)
    }

    /// The last [heartbeat](Self::heartbeat) of an earlier holder.
    pub fn last_alive(&self) -> Result<SystemTime> {
        self.file.metadata().and_then(|meta| meta.modified()).at("inspect", &self.path)
    }

    /// Touches the lock until dropped, so that a resume can tell when the run died.
    pub fn heartbeat(&self) -> Result<Ticker> {
        let file = File::options().append(true).open(&self.path).at("open", &self.path)?;
        let beat = move || file.set_modified(SystemTime::now());
        beat().at("touch", &self.path)?;
        Ok(Ticker::start(HEARTBEAT, move || drop(beat())))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child is between fork and exec.
        let _ = self.file.unlock();
    }
}
