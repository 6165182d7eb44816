//! A folder with one JSON file for each record.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::files;

pub const VERSION: u32 = 1;
const LARGEST_RECORD: u64 = 1 << 20;

/// The same error, with the path that it is about.
pub fn at(path: &Path, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// `None` for a file that is not there.
pub fn if_found<T>(path: &Path, result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| at(path, error)),
    }
}

/// The records' files. A folder that is not there has none.
pub fn list(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = if_found(dir, std::fs::read_dir(dir))?.into_iter().flatten();
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    Ok(paths)
}

/// A record in another program's format.
pub fn read_foreign<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let mut bytes = Vec::new();
    let read = files::open(path).and_then(|f| f.take(LARGEST_RECORD).read_to_end(&mut bytes));
    let parse = |_| serde_json::from_slice(&bytes).map_err(|error| at(path, error));
    if_found(path, read)?.map(parse).transpose()
}

/// A record of ours.
pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let Some(record) = read_foreign::<Value>(path)? else { return Ok(None) };
    if record["version"] != VERSION {
        let why = format!("it has version {}, and this one reads {VERSION}", record["version"]);
        return Err(at(path, io::Error::other(why)));
    }
    serde_json::from_value(record).map_err(|error| at(path, error))
}

/// Replaces the record in one step. No other process may be writing it under the same pid.
pub fn write(path: &Path, record: &impl serde::Serialize) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    files::replace_json(path, &draft, record).map_err(|error| at(path, error))
}
