//! Which workspace a command is about, and where its store is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bee::failure::Failure;
use bee::places;
use bee::terminal::say;
use history::Store;
use history::capture::{Recorder, Workspace};

use crate::config::{Config, Settings};
use crate::error::{Error, Result, with_causes};
use crate::{undo, upkeep};

pub struct Project(Workspace);

impl Project {
    pub fn at(folder: &Path) -> Result<Self> {
        Ok(Self(Workspace::find(folder, std::env::home_dir().as_deref())?))
    }

    pub fn here() -> Result<Self> {
        Self::at(&current_folder()?)
    }

    pub fn is_git(&self) -> bool {
        self.0.is_git()
    }

    /// The store to record in.
    pub fn create(&self) -> Result<Store> {
        open(self.0.root())
    }

    /// The store to read, if there is one. Outside git, it may be that of a folder above.
    pub fn open(&self) -> Result<Option<Store>> {
        let reach = if self.is_git() { 1 } else { usize::MAX };
        for root in self.0.root().ancestors().take(reach) {
            if store_folder(root)?.exists() {
                let store = open(root)?;
                settle(&store, Duration::MAX);
                return Ok(Some(store));
            }
        }
        Ok(None)
    }
}

/// Records the calls that were killed, or have been open for longer than `patience`.
/// If that fails, what is recorded already must still be within reach.
pub fn settle(store: &Store, patience: Duration) {
    let config = Config::load(Settings::default()).unwrap_or_else(|_| Config::keeping_all());
    match Recorder::new(store, config.limits).settle(patience) {
        Ok(captured) => captured.warnings.iter().for_each(|it| say(&format!("beehist: {it}"))),
        Err(error) => say(&format!("beehist: an unfinished call: {}", Error::from(error))),
    }
}

/// A path from the command line, as the store spells it.
pub fn locate(store: &Store, path: &Path) -> Result<PathBuf> {
    let path = current_folder()?.join(path);
    // Links on the way to the workspace are resolved. One inside it may be what is meant.
    let is_root = |above: &&Path| above.canonicalize().is_ok_and(|it| it == store.workspace());
    let root = path.ancestors().filter(is_root).last();
    Ok(store.relative(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(&path))?)
}

fn open(root: &Path) -> Result<Store> {
    let folder = store_folder(root)?;
    let store = Store::open(&folder, root).map_err(|error| match error {
        history::Error::Database(_) => {
            let message = format!("cannot open {}: {}", folder.display(), with_causes(&error));
            Failure::new(message)
                .hint(
                    "if its disk has room and it is damaged, move that folder aside to start anew",
                )
                .into()
        }
        error => Error::from(error),
    })?;
    if let Some(gap) = store.new_gap() {
        say(&format!("beehist: {}", upkeep::describe_gap(&gap)));
    }
    if let Some(report) = store.resumed() {
        say(&format!("beehist: finishing an interrupted {}", report.action));
        say(undo::describe(report, false).text().trim_end());
    }
    Ok(store.without_stacks())
}

fn store_folder(root: &Path) -> Result<PathBuf> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
    let hash = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    Ok(places::state_dir("beehist")?.join(format!("stores/{name}-{}", &hash[..16])))
}

fn current_folder() -> Result<PathBuf, Failure> {
    std::env::current_dir()
        .map_err(|error| Failure::usage(format!("cannot find the current folder: {error}")))
}
