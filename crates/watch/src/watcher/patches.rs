//! Telling `git apply`, which leaves no trace in the repository, from an editor's save.
//!
//! git deletes each file and makes it anew. Editors write into the file or rename another over it,
//! and the few that delete it have not just started git.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::git::{Repo, Starts};

/// How long git may wait for its patch, and how long it may then take to write the files.
const SPAN: Duration = Duration::from_secs(5);
/// The file with which Vim tries out a folder just before a save. That save deletes the original
/// if backups go to another disk.
const VIM_PROBE: &str = "4913";

#[derive(Default)]
pub(super) struct Patches {
    starts: Option<Starts>,
    /// The files that git may have deleted, and when.
    deleted: HashMap<PathBuf, Instant>,
}

impl Patches {
    pub fn listen(root: &Path) -> Self {
        Self { starts: Repo::around(root).as_ref().and_then(Starts::listen), ..Self::default() }
    }

    pub fn note_deletion(&mut self, file: &Path) {
        let Some(starts) = &self.starts else { return };
        if file.ends_with(VIM_PROBE) {
            self.forget_start();
        } else if starts.last().is_some_and(|at| at.elapsed() < SPAN) {
            self.deleted.insert(file.into(), Instant::now());
        }
    }

    /// The last git command has nothing to do with what follows.
    pub fn forget_start(&self) {
        self.starts.iter().for_each(|starts| *starts.last() = None);
    }

    pub fn is_suspect(&self, file: &Path) -> bool {
        self.deleted.get(file).is_some_and(|at| at.elapsed() < SPAN)
    }

    /// Whatever happens to the file from now on is someone else's doing.
    pub fn close(&mut self, file: &Path) {
        self.deleted.remove(file);
    }

    pub fn forget_old(&mut self) {
        self.deleted.retain(|_, at| at.elapsed() < SPAN);
    }

    /// Runs `work`, whose own git commands do not count.
    pub fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(starts) = &self.starts else { return work() };
        let before = *starts.last();
        let result = work();
        *starts.last() = before;
        result
    }
}
