//! Steering a run from another process, through files in its folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Store;
use crate::error::{RefusalKind, Result};
use crate::threads::Ticker;
use crate::{Control, files};

const NOTE: &str = "note-";
const STOP: &str = "stop";
const ABORT: &str = "abort";
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub(crate) struct Inbox(PathBuf);

/// A note stays on disk until the iteration that was told it has been recorded.
pub(crate) struct Note {
    pub text: String,
    pub file: Option<PathBuf>,
}

impl Store {
    /// Leaves a note for the run's next prompt. If the run is down, the note waits for a resume.
    pub fn note(&self, id: &str, text: &str) -> Result<()> {
        self.inbox(id).post(text)
    }

    /// The notes that no recorded iteration has been told yet.
    pub fn waiting_notes(&self, id: &str) -> Result<Vec<String>> {
        Ok(self.inbox(id).notes()?.into_iter().map(|note| note.text).collect())
    }

    /// Asks a live run to [stop](Control::stop).
    pub fn stop(&self, id: &str) -> Result<()> {
        self.request(id, STOP)
    }

    /// Asks a live run to [abort](Control::abort).
    pub fn abort(&self, id: &str) -> Result<()> {
        self.request(id, ABORT)
    }

    fn request(&self, id: &str, name: &str) -> Result<()> {
        if !self.is_live(id) {
            return Err(RefusalKind::NotFound
                .error(format!("run {id} is not running"), "`zzz list` shows the runs"));
        }
        files::append(&self.inbox(id).0.join(name), b"")
    }

    pub(crate) fn inbox(&self, id: &str) -> Inbox {
        Inbox(self.run_dir(id))
    }
}

impl Inbox {
    pub fn post(&self, text: &str) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let name = format!("{NOTE}{now:020}-{:08x}", fastrand::u32(..));
        files::write_atomically(&self.0.join(name), text.as_bytes())
    }

    /// Oldest first.
    pub fn notes(&self) -> Result<Vec<Note>> {
        let mut names = files::names_in(&self.0)?;
        names.retain(|name| name.starts_with(NOTE));
        names.sort();
        let read = |file: PathBuf| {
            let text = String::from_utf8_lossy(&files::read_or_empty(&file)?).into_owned();
            Ok(Note { text, file: Some(file) })
        };
        names.iter().map(|name| read(self.0.join(name))).collect()
    }

    /// Drops the requests that were meant for an earlier process.
    pub fn forget_requests(&self) -> Result<()> {
        [STOP, ABORT].iter().try_for_each(|name| files::remove(&self.0.join(name)))
    }

    /// Passes requests on to `control` until dropped.
    pub fn listen(&self, control: Control) -> Ticker {
        let [stop, abort] = [STOP, ABORT].map(|name| self.0.join(name));
        let take = |path: &Path| std::fs::remove_file(path).is_ok();
        Ticker::start(POLL, move || {
            if take(&abort) {
                control.abort();
            } else if take(&stop) {
                control.stop();
            }
        })
    }
}
