//! What is kept on disk: the ledger, releases, locks and the log.
//!
//! Each source file has a record of its own, named after its full path. So it does not matter which
//! folder above it is watched, and watchers of different trees share no record.

mod lock;
mod log;

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use log::{Record, history};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::ledger::{Comment, Entry, Ledger};
use crate::{Error, Result};

const VERSION: u64 = 1;

pub(crate) struct Store {
    dir: PathBuf,
    /// What each record holds, so that none is written again unchanged.
    written: HashMap<PathBuf, blake3::Hash>,
}

/// Something stored about a source file.
#[derive(Serialize, Deserialize)]
struct About<T> {
    version: u64,
    #[serde(with = "any_path")]
    file: PathBuf,
    comments: T,
}

impl Store {
    /// This writes nothing.
    pub fn new(dir: &Path) -> Result<Self> {
        Ok(Self { dir: std::path::absolute(dir).at("find", dir)?, written: HashMap::new() })
    }

    pub fn create(&self) -> Result<()> {
        ["ledger", "locks", "releases"].map(|name| self.dir.join(name)).iter().try_for_each(|dir| {
            DirBuilder::new().recursive(true).mode(0o700).create(dir).at("create", dir)
        })
    }

    /// The ledger of the files below `root`.
    pub fn load(&mut self, root: &Path) -> Result<Ledger> {
        let mut ledger = Ledger::default();
        for (_, About { file, comments, .. }) in read_all(&self.dir.join("ledger"), root)? {
            self.written.insert(file.clone(), blake3::Hash::from_bytes([0; 32]));
            ledger.restore(file, comments);
        }
        Ok(ledger)
    }

    /// Writes the records that have changed. They then survive a kill, though not yet a power cut.
    pub fn save(&mut self, ledger: &mut Ledger) -> Result<()> {
        let mut emptied = Vec::new();
        for file in ledger.take_changed() {
            let kept: Vec<&Entry> =
                ledger.of(&file).iter().filter(|entry| entry.is_worth_keeping()).collect();
            let path = self.record(&file);
            if kept.is_empty() {
                emptied.extend(self.written.remove(&file).map(|_| path));
                continue;
            }
            let json = to_json(&file, kept).at("write", &path)?;
            let hash = blake3::hash(&json);
            if self.written.insert(file, hash) != Some(hash) {
                write(&path, &json)?;
            }
        }
        // Last, so that a kill finds an entry that has moved in at least one record.
        emptied.iter().try_for_each(|path| remove(path))
    }

    /// Makes the record of `file` survive a power cut.
    pub fn flush(&self, file: &Path) {
        for path in [self.record(file), self.dir.join("ledger")] {
            let _ = File::open(path).and_then(|file| file.sync_all());
        }
    }

    /// Where `file` is backed up while it is written in place.
    pub fn journal(&self, file: &Path) -> PathBuf {
        self.record(file).with_extension("undo")
    }

    fn record(&self, file: &Path) -> PathBuf {
        self.dir.join(format!("ledger/{}.json", name_for(file.as_os_str().as_bytes())))
    }

    /// The folder through which releases reach the watcher, be it running or started later.
    pub fn releases(&self) -> PathBuf {
        self.dir.join("releases")
    }

    pub fn release(&self, file: &Path, comment: &Comment) -> Result<()> {
        let json = to_json(file, [comment]).at("write", &self.releases())?;
        write(&self.releases().join(format!("{}.json", name_for(&json))), &json)
    }

    /// The releases below `root`: each one's own path, the source file, and the marker.
    pub fn pending_releases(&self, root: &Path) -> Result<Vec<(PathBuf, PathBuf, Comment)>> {
        let all = read_all::<[Comment; 1]>(&self.releases(), root)?.into_iter();
        Ok(all.map(|(path, About { file, comments: [one], .. })| (path, file, one)).collect())
    }
}

fn name_for(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

fn to_json(file: &Path, comments: impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&About { version: VERSION, file: file.into(), comments })
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_extension("new");
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path)).at("write", path)
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    unless_missing(fs::remove_file(path)).map(drop).at("remove", path)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn read_all<T: DeserializeOwned>(dir: &Path, root: &Path) -> Result<Vec<(PathBuf, About<T>)>> {
    let mut found = Vec::new();
    for entry in unless_missing(dir.read_dir()).at("list", dir)?.into_iter().flatten() {
        let path = entry.at("list", dir)?.path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        // A power cut can leave a new record empty. Nothing that it told of had got far.
        let json = unless_missing(fs::read(&path)).at("read", &path)?;
        let Some(json) = json.filter(|json| !json.is_empty()) else { continue };
        let about: About<T> = parse(&json, &path)?.at("read", &path)?;
        if about.file.starts_with(root) {
            found.push((path, about));
        }
    }
    Ok(found)
}

/// The outer error is for a newer format, and the inner one for damage.
fn parse<T: DeserializeOwned>(json: &[u8], path: &Path) -> Result<serde_json::Result<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_slice(json) {
        Ok(Versioned { version }) if version > VERSION => {
            Err(Error::NewerFormat { path: path.into(), version })
        }
        _ => Ok(serde_json::from_slice(json)),
    }
}

/// A path as text, or as an array of bytes if it is not UTF-8.
mod any_path {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => to.serialize_str(text),
            None => to.serialize_bytes(path.as_os_str().as_bytes()),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Text(String),
            Bytes(Vec<u8>),
        }
        Ok(match Stored::deserialize(from)? {
            Stored::Text(text) => text.into(),
            Stored::Bytes(bytes) => OsString::from_vec(bytes).into(),
        })
    }
}
