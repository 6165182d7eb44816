//! The record of what the programs added to which files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::disk;
use super::entry::Added;
use crate::failure::{Failure, Result};

const VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: u64,
    pub files: BTreeMap<PathBuf, FileRecord>,
    /// The folders that were made to hold those files.
    pub made_dirs: BTreeSet<PathBuf>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct FileRecord {
    /// The file's text, if it was there with nothing in it but white space.
    pub blank: Option<String>,
    /// The text of the objects and lists that were there and empty, by dotted path.
    pub empties: BTreeMap<String, String>,
    /// By program and agent.
    pub added: BTreeMap<String, Vec<Added>>,
}

impl Ledger {
    pub fn read(path: &Path) -> Result<Self> {
        let Some(text) = disk::read(path)? else { return Ok(Self::default()) };
        let damaged = |error: serde_json::Error| {
            Failure::new(format!("{} is damaged: {error}", path.display()))
                .hint("delete it; `uninstall` then removes what it recognises")
        };
        let value: Value = serde_json::from_str(&text).map_err(damaged)?;
        if let Some(version) = value["version"].as_u64().filter(|&version| version > VERSION) {
            let message = format!("{} has the newer format {version}", path.display());
            return Err(Failure::new(message).hint("upgrade this program"));
        }
        serde_json::from_value(value).map_err(damaged)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(&Self { version: VERSION, ..self.clone() });
        let text = text.map_err(Failure::new)?;
        disk::write(path, (!self.files.is_empty()).then_some(&text), false)
    }
}

/// Keeps other installers waiting until the returned file is dropped.
pub(super) fn lock(ledger: &Path) -> Result<File> {
    let dir = ledger.parent().unwrap_or(ledger);
    let made = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    let locked = made.and_then(|()| File::open(dir)).and_then(|dir| dir.lock().map(|()| dir));
    locked.map_err(|error| Failure::new(format!("cannot lock {}: {error}", dir.display())))
}
