//! File operations that must not lose data.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Limits, Runs, Stdout};

/// Below this, git could not store even a small change.
const LEAST_FREE_BYTES: u64 = 64 * 1024;

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at("create", path)
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Replaces a file whole, also across a power cut.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(parent(path))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    write().at("write", path)
}

pub(crate) fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(bytes)).at("write", path)
}

pub(crate) fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    unless_missing(fs::read(path)).at("read", path)
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    unless_missing(fs::remove_file(path)).at("remove", path)
}

/// Removes a file, or a folder with all that is in it.
pub(crate) fn remove_all(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path).at("remove", path),
        _ => remove(path),
    }
}

/// Treats a file that does not exist as an empty one.
pub(crate) fn unless_missing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(T::default()),
        other => other,
    }
}

/// The names in a folder that may not exist.
pub(crate) fn names_in(dir: &Path) -> Result<Vec<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let names = fs::read_dir(dir).and_then(|entries| entries.map(|e| e.map(name)).collect());
    unless_missing(names).at("list", dir)
}

/// Moves a file or folder of any kind, across file systems too.
pub(crate) fn move_to(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(parent(to)).at("create", parent(to))?;
    tool("mv", &[from.as_ref(), to.as_ref()])
}

/// Copies a file or folder of any kind, keeping links and modes.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    tool("cp", &["-RPp".as_ref(), from.as_ref(), to.as_ref()])
}

/// Copies what one folder has and the other lacks, and overwrites nothing.
pub(crate) fn copy_missing(from: &Path, to: &Path) -> Result<()> {
    for item in unless_missing(fs::read_dir(from).map(Some)).at("list", from)?.into_iter().flatten()
    {
        let item = item.at("list", from)?;
        let (source, target) = (item.path(), to.join(item.file_name()));
        match target.symlink_metadata() {
            Err(_) => copy(&source, &target)?,
            Ok(meta) if meta.is_dir() && !source.is_symlink() => copy_missing(&source, &target)?,
            Ok(_) => {}
        }
    }
    Ok(())
}

fn tool(program: &str, args: &[&OsStr]) -> Result<()> {
    let dir = Path::new("/");
    let mut command = exec::command(program, dir, Runs::Itself);
    command.args(args);
    let output =
        exec::run(command, b"", Stdout::Log, Limits::default()).at("run", program.as_ref())?;
    if output.succeeded() {
        return Ok(());
    }
    Err(Error::Command { command: program.into(), dir: dir.into(), message: output.complaint() })
}

pub(crate) fn ensure_space(path: &Path) -> Result<()> {
    let disk = rustix::fs::statvfs(path).at("inspect", path)?;
    // Some network and virtual file systems report no size at all.
    if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
        return Err(Error::DiskFull(path.to_owned()));
    }
    Ok(())
}
