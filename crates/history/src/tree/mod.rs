//! The files of the workspace. A path is walked one folder at a time and no link is followed, so
//! nothing outside can be reached and no path is too long.

mod write;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

pub(crate) use write::Replaced;

use crate::{Blob, Error, FileState, Loss, Result};

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub(crate) struct Tree {
    root: PathBuf,
    /// The root as the caller spelt it, which may pass through links.
    alias: PathBuf,
}

pub(crate) enum Location {
    /// Relative to the root, with plain names only.
    Inside(PathBuf),
    Outside(PathBuf),
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    State(FileState),
    Folder,
    /// The path cannot exist, because one above it is a file or a link.
    Beneath,
}

impl Found {
    pub fn into_state(self) -> FileState {
        match self {
            Self::State(state) => state,
            Self::Folder | Self::Beneath => FileState::Absent,
        }
    }
}

/// How far the folders above a file exist.
enum Parent {
    Open(OwnedFd),
    /// Only so many of them do.
    Missing(usize),
    Blocked(PathBuf),
}

impl Tree {
    pub fn open(root: &Path) -> Result<Self> {
        let alias = std::path::absolute(root).map_err(Error::io("find", root))?;
        Ok(Self { root: root.canonicalize().map_err(Error::io("find", root))?, alias })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Places a file's path, relative to the root or absolute.
    pub fn locate(&self, path: &Path) -> Result<Location> {
        let scope = self.scope(path)?;
        if scope.is_absolute() {
            Ok(Location::Outside(scope))
        } else if scope.as_os_str().is_empty()
            || scope.iter().any(|name| name.eq_ignore_ascii_case(".git"))
        {
            Err(Error::BadPath(path.to_owned()))
        } else {
            Ok(Location::Inside(scope))
        }
    }

    /// A file's or folder's path as the store spells it: empty for the root, absolute outside it.
    pub fn scope(&self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().as_encoded_bytes().contains(&0) {
            return Err(Error::BadPath(path.to_owned()));
        }
        let mut whole = self.root.clone();
        for part in path.strip_prefix(&self.alias).unwrap_or(path).components() {
            match part {
                Component::ParentDir => drop(whole.pop()),
                Component::CurDir => {}
                part => whole.push(part),
            }
        }
        Ok(whole.strip_prefix(&self.root).map(Path::to_owned).unwrap_or(whole))
    }

    /// What is at `path`. `name` is given a regular file to hash, and perhaps to store.
    pub fn look(&self, path: &Path, name: impl FnOnce(&File) -> Result<Blob>) -> Result<Found> {
        let seen = match self.walk(path) {
            Ok(Parent::Open(folder)) => open(&folder, file_name(path)),
            Ok(Parent::Missing(_)) => Err(Errno::NOENT),
            Ok(Parent::Blocked(_)) => return Ok(Found::Beneath),
            Err(error) => Err(error),
        };
        match seen {
            Ok(Entry::File(file)) => {
                let mode = file.metadata().map_err(Error::io("read", path))?.mode() & 0o7777;
                Ok(Found::State(FileState::File { content: name(&file)?, mode }))
            }
            Ok(Entry::Other(found)) => Ok(found),
            Err(Errno::NOENT) => Ok(Found::State(FileState::Absent)),
            Err(Errno::ACCESS | Errno::PERM) => {
                Ok(Found::State(FileState::Unrecoverable(Loss::Unreadable)))
            }
            Err(error) => Err(Error::io("read", path)(error)),
        }
    }

    /// What is at `path`. Nothing is stored.
    pub fn identify(&self, path: &Path) -> Result<Found> {
        self.look(path, |file| Blob::of_reader(file).map_err(Error::io("read", path)))
    }

    /// The bytes of the file at `path`, if they are still `expected`.
    pub fn read(&self, path: &Path, expected: Blob) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let found = self.look(path, |file| {
            file.take(expected.size + 1)
                .read_to_end(&mut bytes)
                .map_err(Error::io("read", path))?;
            Ok(Blob::of(&bytes))
        })?;
        Ok((found.into_state().content() == Some(expected)).then_some(bytes))
    }

    /// Opens the folder that `path` is in.
    fn walk(&self, path: &Path) -> rustix::io::Result<Parent> {
        let mut folder = fs::open(&self.root, FOLDER, Mode::empty())?;
        for (depth, name) in path.parent().into_iter().flatten().enumerate() {
            folder = match fs::openat(&folder, name, FOLDER, Mode::empty()) {
                Ok(next) => next,
                Err(Errno::NOENT) => return Ok(Parent::Missing(depth)),
                Err(Errno::NOTDIR | Errno::LOOP) => {
                    return Ok(Parent::Blocked(path.iter().take(depth + 1).collect()));
                }
                Err(error) => return Err(error),
            };
        }
        Ok(Parent::Open(folder))
    }
}

enum Entry {
    File(File),
    Other(Found),
}

fn open(folder: &OwnedFd, name: &OsStr) -> rustix::io::Result<Entry> {
    let state =
        match FileType::from_raw_mode(fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode)
        {
            FileType::RegularFile => {
                // Without NONBLOCK, a pipe that has just taken the file's place would hang the
                // call.
                let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
                return Ok(Entry::File(fs::openat(folder, name, flags, Mode::empty())?.into()));
            }
            FileType::Directory => return Ok(Entry::Other(Found::Folder)),
            FileType::Symlink => {
                let target = fs::readlinkat(folder, name, Vec::new())?;
                FileState::Symlink { target: OsString::from_vec(target.into_bytes()).into() }
            }
            _ => FileState::Unrecoverable(Loss::Special),
        };
    Ok(Entry::Other(Found::State(state)))
}

fn file_name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}
