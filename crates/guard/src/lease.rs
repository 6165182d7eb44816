//! Leases on what the sessions of one machine share, such as a model server or a lab.
//!
//! ```
//! use guard::lease::{Error, Lease, Leases};
//!
//! let state = tempfile::tempdir()?;
//! let leases = Leases::new(state.path());
//! leases.take(&Lease::new("gpu", "agent", "session-1"))?;
//! assert!(matches!(leases.take(&Lease::new("gpu", "agent", "session-2")), Err(Error::Held(_))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::run::one_line;
use crate::{files, os};

const VERSION: u32 = 1;
const RECORD: &str = "holder.json";
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// A folder of leases, which need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leases {
    dir: PathBuf,
}

/// Who holds a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lease {
    /// What is held: letters, digits, `-`, `_` and `.`.
    pub resource: String,
    /// A name for people to read.
    pub holder: String,
    /// The agent's session. Empty for a person.
    pub session: String,
    /// What it is held for.
    pub purpose: String,
    /// When it was taken.
    pub since: Timestamp,
    /// The lease lapses when this process ends. Without one it lasts until it is released.
    pub process: Option<Process>,
}

/// One process, told apart from a later one with the same pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its id.
    pub pid: i32,
    /// The name of its program.
    pub name: String,
    started: u64,
}

/// Why a lease was not taken, released or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Another holds it.
    #[error("{0}")]
    Held(Box<Lease>),
    /// The name is not one for a resource.
    #[error("{0:?} cannot name a resource: use up to 100 letters, digits, `-`, `_` and `.`")]
    Name(String),
    /// Its record is damaged, or has a newer format.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Record(PathBuf, String),
    /// The folder cannot be used.
    #[error("cannot use {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(default)]
    version: u32,
    #[serde(flatten)]
    lease: Lease,
}

impl Process {
    /// The live process `pid`, then its parent, and so on.
    pub fn lineage(pid: i32) -> impl Iterator<Item = Self> {
        let first = os::process(pid).filter(|process| !process.dead);
        std::iter::successors(first, |child| os::process(child.parent).filter(|p| p.pid > 0))
            .map(|os::Process { pid, name, started, .. }| Self { pid, name, started })
    }

    /// Whether it still runs.
    pub fn is_alive(&self) -> bool {
        Self::lineage(self.pid).next().is_some_and(|now| now.started == self.started)
    }
}

impl Lease {
    /// A lease from now on, with no purpose or process.
    pub fn new(resource: &str, holder: &str, session: &str) -> Self {
        let (resource, holder, session) = (resource.into(), holder.into(), session.into());
        let since = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Self { resource, holder, session, since, ..Self::default() }
    }

    /// Whether its holder has ended, so that anyone may take it.
    pub fn has_lapsed(&self) -> bool {
        self.process.as_ref().is_some_and(|held| !held.is_alive())
    }

    /// Whether it was taken by this session of an agent.
    pub fn is_of(&self, session: &str) -> bool {
        !session.is_empty() && self.session == session
    }
}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |label, text: &str| match text {
            "" => String::new(),
            text => format!(", {label} {}", one_line(text, 100)),
        };
        let (session, purpose) = (part("session", &self.session), part("for", &self.purpose));
        let state = if self.has_lapsed() { "is free; it was held" } else { "is held" };
        let Self { resource, holder, since, .. } = self;
        write!(f, "{resource} {state} by {} since {since}{session}{purpose}", one_line(holder, 100))
    }
}

impl Leases {
    /// The leases in `dir`.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// The lease on a resource, even if it has lapsed.
    pub fn get(&self, resource: &str) -> Result<Option<Lease>, Error> {
        let path = self.folder(resource)?.join(RECORD);
        if !path.try_exists().map_err(|error| Error::Io(path.clone(), error))? {
            return Ok(None);
        }
        match files::read_json(&path) {
            Some(Record { version: ..=VERSION, lease }) => {
                Ok(Some(Lease { resource: resource.to_owned(), ..lease }))
            }
            Some(Record { version, .. }) => Err(Error::Record(
                path,
                format!("it has format version {version}, and this program reads {VERSION}"),
            )),
            None if !path.exists() => Ok(None),
            None => Err(Error::Record(path, "it is not a lease".into())),
        }
    }

    /// Every lease by name, or why it cannot be read.
    pub fn list(&self) -> Vec<Result<Lease, Error>> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Vec::new(),
            Err(error) => return vec![Err(Error::Io(self.dir.clone(), error))],
            Ok(entries) => entries.flatten().filter(|entry| entry.path().is_dir()),
        };
        let mut names: Vec<_> = entries.filter_map(|e| e.file_name().into_string().ok()).collect();
        names.sort();
        names.iter().filter_map(|name| self.get(name).transpose()).collect()
    }

    /// Takes a resource that is free, or is the same session's. Of racing takers one wins. Returns
    /// the lease that this one replaces.
    pub fn take(&self, lease: &Lease) -> Result<Option<Lease>, Error> {
        let folder = self.folder(&lease.resource)?;
        let _lock = self.lock()?;
        let before = self.yielding(&lease.resource, |held| held.is_of(&lease.session))?;
        let lease = Lease { purpose: one_line(&lease.purpose, 1000), ..lease.clone() };
        // Readers take no lock, so the record appears whole.
        let record = Record { version: VERSION, lease };
        files::replace_json(&folder.join(RECORD), &folder.join("draft"), &record)
            .map_err(|error| Error::Io(folder, error))?;
        Ok(before)
    }

    /// Ends a lease that `is_mine` accepts or that has lapsed, and returns it.
    pub fn release(
        &self,
        resource: &str,
        is_mine: impl Fn(&Lease) -> bool,
    ) -> Result<Option<Lease>, Error> {
        let _lock = self.lock()?;
        let before = self.yielding(resource, is_mine)?;
        remove(&self.folder(resource)?).map(|()| before)
    }

    /// Ends a lease whoever holds it, even if its record cannot be read.
    pub fn revoke(&self, resource: &str) -> Result<(), Error> {
        let _lock = self.lock()?;
        remove(&self.folder(resource)?)
    }

    /// The present lease, unless it stands in the way.
    fn yielding(
        &self,
        resource: &str,
        is_mine: impl Fn(&Lease) -> bool,
    ) -> Result<Option<Lease>, Error> {
        match self.get(resource)? {
            Some(held) if !is_mine(&held) && !held.has_lapsed() => Err(Error::Held(held.into())),
            before => Ok(before),
        }
    }

    fn folder(&self, resource: &str) -> Result<PathBuf, Error> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let fits = (1..=100).contains(&resource.len()) && !resource.starts_with('.');
        match fits && resource.bytes().all(is_plain) {
            true => Ok(self.dir.join(resource)),
            false => Err(Error::Name(one_line(resource, 100))),
        }
    }

    fn lock(&self) -> Result<File, Error> {
        let deadline = Instant::now() + LOCK_WAIT;
        let locked = files::create_dir(&self.dir).and_then(|()| {
            let dir = files::open(&self.dir)?;
            loop {
                match dir.try_lock() {
                    Ok(()) => return Ok(dir),
                    Err(TryLockError::Error(error)) => return Err(error),
                    Err(_) if Instant::now() > deadline => {
                        return Err(io::Error::other("another process keeps it locked"));
                    }
                    Err(_) => std::thread::sleep(Duration::from_millis(1)),
                }
            }
        });
        locked.map_err(|error| Error::Io(self.dir.clone(), error))
    }
}

fn remove(folder: &Path) -> Result<(), Error> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::Io(folder.to_owned(), error))
        }
        _ => Ok(()),
    }
}
