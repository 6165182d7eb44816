//! Runs on disk.

mod inbox;
mod journal;
mod listing;
mod lock;
#[cfg(feature = "git")]
mod prune;
mod run;
mod wire;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Deserialize;

pub(crate) use inbox::{Inbox, Note};
pub(crate) use journal::Journal;
pub use journal::notes_tail;
pub use listing::{Listing, Unreadable};
pub(crate) use lock::{HEARTBEAT, Lock};
#[cfg(feature = "git")]
pub use prune::{PruneOptions, Pruned};
pub(crate) use run::{Claim, FORMAT_VERSION, Record};
pub use run::{Iteration, Outcome, Run, Status, Tokens};

use crate::error::{Error, IoContext, RefusalKind, Result};
use crate::{files, text};

const META: &str = "meta.json";
const PROMPT: &str = "prompt.txt";
const NOTES: &str = "notes.md";
const EVENTS: &str = "events.jsonl";
const LOCK: &str = "lock";

/// The folder that holds runs and their worktrees. Nothing is created until a run starts.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// The store in `root`, which should lie outside every work tree.
    pub fn new(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        Ok(Self { root: std::path::absolute(root).at("resolve", root)? })
    }

    /// The folder of a run.
    pub fn run_dir(&self, id: &str) -> PathBuf {
        self.root.join("runs").join(id)
    }

    /// The `notes.md` of a run.
    pub fn notes_path(&self, id: &str) -> PathBuf {
        self.run_dir(id).join(NOTES)
    }

    pub(crate) fn worktree_dir(&self, id: &str) -> PathBuf {
        self.root.join("worktrees").join(id)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Reads the run with this id, or the only one whose id starts or ends so.
    pub fn load(&self, id: &str) -> Result<Run> {
        if Path::new(id).file_name() == Some(id.as_ref()) && self.is_recorded(id) {
            return self.read(id);
        }
        let mut ids = files::names_in(&self.root.join("runs"))?;
        ids.retain(|known| !id.is_empty() && (known.starts_with(id) || known.ends_with(id)));
        ids.retain(|known| self.is_recorded(known));
        let reason = match ids.as_slice() {
            [only] => return self.read(only),
            [] => format!("there is no run {id:?} in {}", self.root.display()),
            several => format!("{id:?} fits several runs: {}", text::list(several)),
        };
        Err(RefusalKind::NotFound.error(reason, "`zzz list` shows the runs"))
    }

    /// Reads every run. A damaged one hides no other.
    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        let read = |id: String| match self.read(&id) {
            Err(_) if !self.is_recorded(&id) => None,
            run => Some(run.map_err(|error| Unreadable { id, error })),
        };
        let folders = files::names_in(&self.root.join("runs"))?;
        for run in folders.into_par_iter().filter_map(read).collect::<Vec<_>>() {
            match run {
                Ok(run) => listing.runs.push(run),
                Err(unreadable) => listing.unreadable.push(unreadable),
            }
        }
        listing.runs.sort_by_cached_key(|run| Reverse(run.started_at));
        Ok(listing)
    }

    /// Whether a process is driving this run now.
    pub fn is_live(&self, id: &str) -> bool {
        Lock::is_held(&self.run_dir(id).join(LOCK))
    }

    /// The notes of a run, one section for each iteration.
    pub fn notes(&self, id: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&files::read_or_empty(&self.notes_path(id))?).into_owned())
    }

    /// The iterations of a run. A row that a crash or a full disk tore is left out.
    pub fn iterations(&self, id: &str) -> Result<Vec<Iteration>> {
        let rows = files::read_or_empty(&self.run_dir(id).join(EVENTS))?;
        let rows = rows.split(|&byte| byte == b'\n');
        Ok(rows.filter_map(|row| serde_json::from_slice(row).ok()).collect())
    }

    pub(crate) fn new_id(now: Timestamp) -> String {
        format!("{}-{:08x}", now.strftime("%Y%m%d"), fastrand::u32(..))
    }

    /// Claims a run for this process, making its folder if it is new.
    pub(crate) fn lock(&self, id: &str) -> Result<Lock> {
        let dir = self.run_dir(id);
        files::create_private_dir(&dir)?;
        Lock::acquire(&dir.join(LOCK))?.ok_or_else(|| {
            RefusalKind::Busy
                .error(format!("run {id} is already running"), "wait for it, or stop it")
        })
    }

    pub(crate) fn create(&self, run: &Run) -> Result<()> {
        let dir = self.run_dir(&run.id);
        for (name, text) in [(PROMPT, run.objective.as_str()), (NOTES, ""), (EVENTS, "")] {
            files::append(&dir.join(name), text.as_bytes())?;
        }
        self.save(run)
    }

    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        let path = self.run_dir(&run.id).join(META);
        let mut json = serde_json::to_vec_pretty(run).at("write", &path)?;
        json.push(b'\n');
        files::write_atomically(&path, &json)
    }

    /// A folder becomes a run when its `meta.json` appears.
    fn is_recorded(&self, id: &str) -> bool {
        self.run_dir(id).join(META).exists()
    }

    fn read(&self, id: &str) -> Result<Run> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let path = self.run_dir(id).join(META);
        let json = std::fs::read(&path).at("read", &path)?;
        let run = serde_json::from_slice::<Run>(&json);
        let version = match &run {
            Ok(run) => run.version,
            Err(_) => serde_json::from_slice(&json).map_or(0, |Versioned { version }| version),
        };
        if version > FORMAT_VERSION {
            return Err(Error::NewerFormat { path, version });
        }
        match run {
            Ok(run) if run.id == id => Ok(run),
            Ok(run) => Err(Error::damaged(&path, format!("it names another run, {:?}", run.id))),
            Err(error) => Err(Error::damaged(&path, error)),
        }
    }
}
