//! The sessions that were started with a role.

use std::io;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Clis, store};
use crate::lease::Process;
use crate::policy::Guide;
use crate::{files, os};

/// As long as Claude Code keeps a conversation by default.
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// One start of a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    version: u32,
    /// Claude Code's id for it. That of `--continue` is not known in advance.
    pub id: Option<String>,
    /// Its name.
    pub name: Option<String>,
    /// It may put questions to the person.
    pub guide: bool,
    /// It was started in `bypassPermissions`.
    pub bypass: bool,
    /// Where it was started.
    pub cwd: String,
    /// When.
    pub since: Timestamp,
    /// Its process.
    pub process: Option<Process>,
}

impl Session {
    /// A session without a role, which this process is about to become.
    pub fn of_this_process(id: Option<String>, cwd: String, since: Timestamp) -> Self {
        let process = os::own_pid().and_then(|pid| Process::lineage(pid).next());
        let (version, name) = (store::VERSION, None);
        Self { version, id, name, guide: false, bypass: false, cwd, since, process }
    }

    /// Whether its process is still there.
    pub fn is_running(&self) -> bool {
        self.process.as_ref().is_some_and(Process::is_alive)
    }

    /// The id of its process.
    pub fn pid(&self) -> i32 {
        self.process.as_ref().map_or(0, |process| process.pid)
    }
}

/// The folder of [`Session`] records.
#[derive(Clone, Debug)]
pub struct Sessions {
    /// The folder.
    pub dir: PathBuf,
}

impl Sessions {
    fn path(&self, session: &Session) -> PathBuf {
        self.dir.join(format!("{}-{}.json", session.since.as_millisecond(), session.pid()))
    }

    /// Records a start, and forgets the ended sessions that started 30 days before it.
    pub fn record(&self, session: &Session) -> io::Result<()> {
        files::create_dir(&self.dir).map_err(|error| store::at(&self.dir, error))?;
        for (path, old) in self.readable() {
            if session.since.duration_since(old.since) > KEPT && !old.is_running() {
                let _ = std::fs::remove_file(path);
            }
        }
        store::write(&self.path(session), session)
    }

    /// Takes back the record of a start that failed.
    pub fn forget(&self, session: &Session) -> io::Result<()> {
        std::fs::remove_file(self.path(session))
    }

    /// Every start, oldest first.
    pub fn list(&self) -> io::Result<Vec<Session>> {
        let paths = store::list(&self.dir)?;
        let all = paths.iter().filter_map(|path| store::read(path).transpose());
        let mut all = all.collect::<io::Result<Vec<Session>>>()?;
        all.sort_by_key(|session| session.since);
        Ok(all)
    }

    fn readable(&self) -> impl Iterator<Item = (PathBuf, Session)> {
        let paths = store::list(&self.dir).unwrap_or_default().into_iter();
        paths.filter_map(|path| store::read(&path).ok()?.map(|session| (path, session)))
    }

    /// Whether the last start of `id` was in `bypassPermissions`. While any record cannot be read,
    /// that is not known, and the answer is no.
    pub fn bypassed(&self, id: &str) -> bool {
        self.list().is_ok_and(|all| last_start(&all, id).is_some_and(|session| session.bypass))
    }

    /// Where the guide is for the session `id`. There is one while a guide's session runs, and
    /// always if the `person` is named.
    pub fn guide(&self, id: &str, clis: &Clis, person: Option<&str>) -> Guide {
        let mut all: Vec<_> = self.readable().map(|(_, session)| session).collect();
        all.sort_by_key(|session| session.since);
        let running = all.iter().filter(|session| session.guide && session.is_running());
        let running: Vec<_> = running.map(Session::pid).collect();
        if running.is_empty() && person.is_none() {
            return Guide::Nowhere;
        }
        // The guide's process takes another id at each `/clear`.
        let is_guides_process = || {
            let mut clis = clis.running().into_iter().flatten().flatten();
            clis.any(|cli| cli.session_id.as_deref() == Some(id) && running.contains(&cli.pid))
        };
        if last_start(&all, id).is_some_and(|session| session.guide) || is_guides_process() {
            return Guide::Here;
        }
        Guide::Elsewhere { person: person.map(str::to_owned) }
    }
}

fn last_start<'a>(all: &'a [Session], id: &str) -> Option<&'a Session> {
    all.iter().rfind(|session| session.id.as_deref() == Some(id))
}
