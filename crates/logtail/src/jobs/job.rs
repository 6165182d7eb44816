//! One job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::Pid;

use super::error::{Error, Result, failed};
use super::processes::Processes;
use super::record::{self, Record};
use super::status::{Leftovers, Status};
use super::{bgrun, watch};
use crate::Log;

/// Longer than a working supervisor takes to end everything.
const KILL_LIMIT: Duration = Duration::from_secs(15);

/// A command that was started in the background. Only its [`status`](Self::status) changes.
#[derive(Debug, Clone)]
pub struct Job {
    /// What names it for good.
    pub id: String,
    /// The name that it was given.
    pub name: Option<String>,
    /// Its program and arguments, if they are known.
    pub command: Vec<OsString>,
    /// Where it was started, if that is known.
    pub dir: Option<PathBuf>,
    /// When it was started.
    pub started: SystemTime,
    /// The file that holds its stdout and stderr.
    pub log: PathBuf,
    pub(super) home: Home,
}

#[derive(Debug, Clone)]
pub(super) enum Home {
    Folder(PathBuf),
    Bgrun(Pid),
}

impl Job {
    pub(super) fn new(id: &str, folder: &Path, record: Record) -> Self {
        Self {
            id: id.to_owned(),
            name: record.name,
            command: record.command.into_iter().map(Into::into).collect(),
            dir: record.dir.map(|dir| OsString::from(dir).into()),
            started: record::from_ms(record.started_ms),
            log: folder.join(record::LOG),
            home: Home::Folder(folder.to_owned()),
        }
    }

    pub(super) fn of_bgrun(id: &str, log: PathBuf) -> Option<Self> {
        let bgrun::Id { slug, started_ms, pid } = bgrun::Id::parse(id)?;
        Some(Self {
            id: id.to_owned(),
            name: Some(slug.to_owned()),
            command: Vec::new(),
            dir: None,
            started: record::from_ms(started_ms),
            log,
            home: Home::Bgrun(pid),
        })
    }

    /// Whether the `bgrun` extension started it, so that its log ends in an exit marker.
    pub fn is_bgrun(&self) -> bool {
        matches!(self.home, Home::Bgrun(_))
    }

    /// How it is doing now.
    pub fn status(&self) -> Result<Status> {
        match &self.home {
            Home::Folder(folder) => record::status(folder),
            Home::Bgrun(pid) => bgrun::status(&self.log, *pid),
        }
    }

    /// Its output so far.
    pub fn open_log(&self) -> crate::Result<Log> {
        match self.home {
            Home::Folder(_) => Log::open_verbatim(&self.log),
            Home::Bgrun(_) => Log::open(&self.log),
        }
    }

    /// Ends all of its processes and waits for that. Tells whether there were any.
    pub fn kill(&self, processes: &dyn Processes) -> Result<bool> {
        let before = self.status()?;
        let Home::Folder(folder) = &self.home else {
            return if before.is_active() {
                Err(Error::Foreign(self.id.clone()))
            } else {
                Ok(false)
            };
        };
        if before.is_active() {
            record::request_end(folder)?;
        }
        let since = Instant::now();
        while record::is_supervised(folder)? {
            if since.elapsed() > KILL_LIMIT {
                return Err(Error::Unresponsive(self.id.clone()));
            }
            watch::pause(since);
        }
        let orphans = processes.end_orphans(&self.tag()).map_err(failed("end", folder))?;
        if before.is_active() && orphans == 0 && self.status()?.leftovers == Leftovers::Unwatched {
            return Err(Error::Survivors(self.id.clone()));
        }
        Ok(before.is_active() || orphans > 0)
    }

    /// Names the job to [`Processes`].
    pub(super) fn tag(&self) -> String {
        format!("job {} {}", self.id, record::to_ms(self.started))
    }
}
