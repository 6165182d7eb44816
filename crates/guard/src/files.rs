//! The small private files of slots and the journal. Opening one never blocks, even on a FIFO.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

const LARGEST_RECORD: u64 = 64 << 10;

pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

pub fn writing() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).create(true).mode(0o600).custom_flags(libc::O_NONBLOCK);
    options
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let mut bytes = Vec::new();
    open(path).ok()?.take(LARGEST_RECORD).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    write_line(&writing().truncate(true).open(path)?, value)
}

/// Replaces a record in one step, and returns once it is on disk. A kill may leave `draft` behind.
pub fn replace_json(path: &Path, draft: &Path, value: &impl Serialize) -> io::Result<()> {
    let replace = || {
        let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        create_dir(dir)?;
        let file = writing().truncate(true).open(draft)?;
        write_line(&file, value)?;
        file.sync_data()?;
        std::fs::rename(draft, path)?;
        // Not every file system can sync a folder, and the record is in place by now.
        let _ = open(dir).and_then(|dir| dir.sync_all());
        Ok(())
    };
    replace().inspect_err(|_| drop(std::fs::remove_file(draft)))
}

/// In one write, so that the lines of several processes do not mix.
pub fn write_line(mut file: &File, value: &impl Serialize) -> io::Result<()> {
    file.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}
