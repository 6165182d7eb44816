//! Deleting old jobs, so that a crash leaves each one either whole or gone.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::error::{Error, Result, failed};
use super::job::{Home, Job};
use super::record;
use super::status::{State, Status};
use super::store::{Listing, REMOVING, STARTING, Store, folder_id};

/// No start that is still going on takes this long.
const ABANDONED: Duration = Duration::from_secs(60);

/// What [`Store::clean`] removes.
#[derive(Debug, Clone, Copy)]
pub struct CleanOptions {
    /// A job that ended or wrote later than this stays.
    pub cutoff: SystemTime,
    /// Only tell what would be removed.
    pub dry_run: bool,
}

/// What [`Store::clean`] did.
#[derive(Debug)]
pub struct Cleaned {
    /// The jobs that are gone, oldest first.
    pub removed: Vec<Job>,
    /// How many were left alone.
    pub kept: usize,
    /// Why any others could not be read or removed.
    pub errors: Vec<Error>,
}

impl Store {
    /// Deletes the old jobs `in_scope` that have no process left, with their logs, and whatever an
    /// interrupted start or removal has left behind.
    pub fn clean(&self, options: CleanOptions, in_scope: impl Fn(&Job) -> bool) -> Result<Cleaned> {
        let Listing { jobs, errors } = self.list()?;
        let mut cleaned = Cleaned { removed: Vec::new(), kept: 0, errors };
        if !options.dry_run {
            cleaned.errors.extend(self.sweep()?);
        }
        for (job, status) in jobs {
            if !in_scope(&job) || !job.is_stale(&status, options.cutoff) {
                cleaned.kept += 1;
                continue;
            }
            match if options.dry_run { Ok(()) } else { self.remove(&job) } {
                Ok(()) => cleaned.removed.push(job),
                Err(error) => cleaned.errors.push(error),
            }
        }
        Ok(cleaned)
    }

    fn remove(&self, job: &Job) -> Result<()> {
        let (path, removed) = match &job.home {
            Home::Bgrun(_) => (&job.log, fs::remove_file(&job.log)),
            Home::Folder(folder) => (folder, discard(folder)),
        };
        unless_gone(removed).map_err(failed("remove", path))
    }

    /// Removes the folders that are on their way in or out, and that nobody works on.
    fn sweep(&self) -> Result<Vec<Error>> {
        let mut errors = Vec::new();
        for listed in self.entries()?.iter().filter(|it| it.is_folder) {
            let path = self.dir.join(&listed.file_name);
            let is = |stage| listed.file_name.strip_prefix(stage).and_then(folder_id).is_some();
            let age = || fs::metadata(&path).ok()?.modified().ok()?.elapsed().ok();
            if is(REMOVING) || is(STARTING) && age().is_some_and(|age| age > ABANDONED) {
                errors.extend(unless_gone(erase(&path)).map_err(failed("remove", &path)).err());
            }
        }
        Ok(errors)
    }
}

impl Job {
    fn is_stale(&self, status: &Status, cutoff: SystemTime) -> bool {
        // With no marker, only its name suggests that the file is a job's.
        if status.is_active() || self.is_bgrun() && status.state == State::Lost {
            return false;
        }
        let written = fs::metadata(&self.log).and_then(|log| log.modified()).ok();
        status.ended.max(written).unwrap_or(self.started) <= cutoff
    }
}

fn discard(folder: &Path) -> io::Result<()> {
    let aside = super::store::in_stage(folder, REMOVING);
    match fs::rename(folder, &aside).map_err(|error| (error.kind(), error)) {
        Ok(()) => erase(&aside),
        // Even a new name may take room, and making room is the point.
        Err((ErrorKind::StorageFull | ErrorKind::QuotaExceeded, _)) => erase(folder),
        Err((_, error)) => Err(error),
    }
}

/// The output goes first, while it is still hidden from git.
fn erase(folder: &Path) -> io::Result<()> {
    for name in [record::LOG, record::NEXT_LOG] {
        unless_gone(fs::remove_file(folder.join(name)))?;
    }
    fs::remove_dir_all(folder)
}

/// Another cleaner may have been faster.
fn unless_gone(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
