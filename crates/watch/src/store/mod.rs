//! What is kept on disk: the ledger, releases, locks and the log.
//!
//! Each source file has a record of its own, named after its full path. So it does not matter which
//! folder above it is watched, and watchers of different trees share no record.

mod journal;
mod lock;
mod log;

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub(crate) use journal::{Journal, Plan};
pub use log::{Record, history};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::IoContext;
use crate::ledger::{Comment, Entry, Ledger, State};
use crate::{Error, Result};

const VERSION: u64 = 1;
/// What a record may grow by during a request, and still be written on a full disk.
const HEADROOM: usize = 2048;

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

    /// Writes the records that have changed, as many as it can. They then survive a kill, though not
    /// yet a power cut.
    pub fn save(&mut self, ledger: &mut Ledger) -> Result<()> {
        let (mut emptied, mut saved) = (Vec::new(), Ok(()));
        for file in ledger.take_changed() {
            let kept: Vec<&Entry> =
                ledger.of(&file).iter().filter(|entry| entry.is_worth_keeping()).collect();
            if kept.is_empty() {
                emptied.push(file);
            } else {
                saved = saved.and(self.write_record(file, &kept));
            }
        }
        saved?;
        // Last, so that a kill finds an entry that has moved in at least one record.
        emptied.retain(|file| self.written.remove(file).is_some());
        let records = emptied.iter().map(|file| self.record(file));
        records.flat_map(|path| [draft_of(&path), path]).try_for_each(|path| remove(&path))
    }

    fn write_record(&mut self, file: PathBuf, entries: &[&Entry]) -> Result<()> {
        let path = self.record(&file);
        let json = to_json(&file, entries).at("write", &path)?;
        let hash = blake3::hash(&json);
        if self.written.get(&file) == Some(&hash) {
            return Ok(());
        }
        write(&path, &json)?;
        self.written.insert(file, hash);
        // The room for saying how the request ended, should the disk fill up meanwhile.
        if entries.iter().any(|entry| matches!(entry.state, State::Running(_))) {
            let _ = fs::write(draft_of(&path), vec![b' '; json.len() + HEADROOM]);
        }
        Ok(())
    }

    /// Makes the record of `file` survive a power cut.
    pub fn flush(&self, file: &Path) {
        for path in [self.record(file), self.dir.join("ledger")] {
            let _ = File::open(path).and_then(|file| file.sync_all());
        }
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

pub(crate) fn name_for(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

fn to_json(file: &Path, comments: impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&About { version: VERSION, file: file.into(), comments })
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_extension("new")
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = draft_of(path);
    let replace = || {
        // Truncating first would give up the room that the draft may be holding.
        let mut file = File::options().write(true).create(true).truncate(false).open(&draft)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        fs::rename(&draft, path)
    };
    replace().inspect_err(|_| drop(fs::remove_file(&draft))).at("write", path)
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

fn list(dir: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = unless_missing(dir.read_dir()).at("list", dir)?.into_iter().flatten();
    let paths = entries.map(|entry| entry.map(|entry| entry.path()).at("list", dir));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|end| end == extension));
    Ok(paths)
}

fn read_all<T: DeserializeOwned>(dir: &Path, root: &Path) -> Result<Vec<(PathBuf, About<T>)>> {
    let mut found = Vec::new();
    for path in list(dir, "json")? {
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
    // As we write it. That spares a long log a second parsing.
    if json.starts_with(format!(r#"{{"version":{VERSION},"#).as_bytes()) {
        return Ok(serde_json::from_slice(json));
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
