//! Changing the files of the workspace. Nothing else in the crate does.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Dir, Mode, OFlags, Stat};
use rustix::io::Errno;

use super::{FOLDER, Found, Parent, Tree, file_name};
use crate::{Blob, Error, FileState, Result};

pub(crate) enum Replaced {
    /// The file is as wanted, by this call or before it.
    Yes,
    /// It was not as expected, but like this.
    Stale(FileState),
    Obstructed,
}

impl Tree {
    /// Puts `wanted` at `path` in one step, provided that `expected` is still there. `fill` writes
    /// a file's content, which waits under the name `scratch` until it is whole.
    pub fn replace(
        &self,
        path: &Path,
        expected: &FileState,
        wanted: &FileState,
        scratch: &str,
        fill: impl FnOnce(Blob, &mut dyn Write) -> Result<()>,
    ) -> Result<Replaced> {
        let name = file_name(path);
        let folder = match self.walk(path).map_err(Error::io("reach", path))? {
            Parent::Open(folder) => folder,
            _ if *wanted == FileState::Absent => return Ok(Replaced::Yes),
            Parent::Missing(_) => return Ok(Replaced::Stale(FileState::Absent)),
            Parent::Blocked(_) => return Ok(Replaced::Obstructed),
        };
        let status = || fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();

        let seen = status();
        let found = self.identify(path)?;
        let is_folder = found == Found::Folder;
        match found.into_state() {
            current if current == *wanted => return Ok(Replaced::Yes),
            current if current != *expected => return Ok(Replaced::Stale(current)),
            _ if is_folder && remove_empty_folders(&folder, name).is_err() => {
                return Ok(Replaced::Obstructed);
            }
            _ => {}
        }
        let seen = seen.filter(|_| !is_folder);

        let replaced = stage(&folder, scratch, path, wanted, seen.as_ref(), fill).and_then(|()| {
            // Hashing and staging take time, in which the user's editor may have saved.
            if status().as_ref().map(stamp) != seen.as_ref().map(stamp) {
                return Ok(Replaced::Stale(self.identify(path)?.into_state()));
            }
            let done = match wanted {
                FileState::Absent => fs::unlinkat(&folder, name, AtFlags::empty()),
                _ => fs::renameat(&folder, scratch, &folder, name),
            };
            done.map(|()| Replaced::Yes).map_err(Error::io("replace", path))
        });
        if !matches!(replaced, Ok(Replaced::Yes)) {
            self.discard(path, scratch);
        }
        replaced
    }

    /// Removes what a call of [`replace`](Self::replace) left behind, if it can.
    pub fn discard(&self, path: &Path, scratch: &str) {
        if let Ok(Parent::Open(folder)) = self.walk(path) {
            let _ = fs::unlinkat(folder, scratch, AtFlags::empty());
        }
    }

    /// Makes the missing folders above `path`. One that is in `closed` is no more open to others
    /// than its mode there.
    pub fn make_folders(&self, path: &Path, closed: &HashMap<PathBuf, u32>) -> Result<()> {
        let missing: Vec<_> =
            path.ancestors().skip(1).take(self.missing_folders(path) as usize).collect();
        for folder in missing.into_iter().rev() {
            let Parent::Open(above) = self.walk(folder).map_err(Error::io("reach", folder))? else {
                break;
            };
            let mode = closed.get(folder).map_or(0o777, |mode| mode | 0o700);
            match fs::mkdirat(above, file_name(folder), Mode::from_raw_mode(mode as fs::RawMode)) {
                Err(Errno::EXIST) => {}
                made => made.map_err(Error::io("create", folder))?,
            }
        }
        Ok(())
    }

    /// The permission bits of a folder, if it is one.
    pub fn folder_mode(&self, folder: &Path) -> Option<u32> {
        let Ok(Parent::Open(inside)) = self.walk(&folder.join("_")) else { return None };
        Some(File::from(inside).metadata().ok()?.mode())
    }

    pub fn remove_if_empty(&self, folder: &Path) {
        if let Ok(Parent::Open(above)) = self.walk(folder) {
            let _ = fs::unlinkat(above, file_name(folder), AtFlags::REMOVEDIR);
        }
    }

    /// How many of the folders above `path` would have to be made.
    pub fn missing_folders(&self, path: &Path) -> u32 {
        let present = match self.walk(path) {
            Ok(Parent::Missing(present)) => present,
            Ok(Parent::Blocked(above)) => above.iter().count() - 1,
            _ => return 0,
        };
        (path.iter().count() - 1 - present) as u32
    }

    /// Whether a file can be made at `path` once the files in `removed` are gone.
    pub fn is_free_without(&self, path: &Path, removed: &HashSet<PathBuf>) -> bool {
        fn empties(above: &OwnedFd, path: &Path, removed: &HashSet<PathBuf>) -> bool {
            match list(above, file_name(path)) {
                Ok((folder, names)) => {
                    names.iter().all(|name| empties(&folder, &path.join(name), removed))
                }
                Err(error) => error == Errno::NOENT || removed.contains(path),
            }
        }
        match self.walk(path) {
            Ok(Parent::Open(above)) => empties(&above, path, removed),
            Ok(Parent::Blocked(above)) => removed.contains(&above),
            Ok(Parent::Missing(_)) | Err(_) => true,
        }
    }
}

fn stage(
    folder: &OwnedFd,
    scratch: &str,
    path: &Path,
    wanted: &FileState,
    replaces: Option<&Stat>,
    fill: impl FnOnce(Blob, &mut dyn Write) -> Result<()>,
) -> Result<()> {
    match wanted {
        FileState::File { content, mode } => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let created = fs::openat(folder, scratch, flags, Mode::RUSR | Mode::WUSR);
            let mut file = File::from(created.map_err(Error::io("write", path))?);
            fill(*content, &mut file).map_err(|error| match error {
                Error::Stream(cause) => Error::io("write", path)(cause),
                other => other,
            })?;
            if let Some(old) = replaces {
                // Only root can give a file away, and only root's undo would otherwise take it from
                // its owner.
                let _ = std::os::unix::fs::fchown(&file, Some(old.st_uid), Some(old.st_gid));
            }
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(*mode);
            file.set_permissions(permissions).map_err(Error::io("set the mode of", path))
        }
        FileState::Symlink { target } => {
            fs::symlinkat(target, folder, scratch).map_err(Error::io("link", path))
        }
        FileState::Absent | FileState::Unrecoverable(_) => Ok(()),
    }
}

/// Differs after any write, rename or change of mode.
fn stamp(status: &Stat) -> impl PartialEq + use<> {
    (status.st_ino, status.st_size, status.st_mode, status.st_ctime, status.st_ctime_nsec)
}

/// Fails at the first thing that is not a folder.
fn remove_empty_folders(above: &OwnedFd, name: &OsStr) -> rustix::io::Result<()> {
    let (folder, names) = list(above, name)?;
    names.iter().try_for_each(|name| remove_empty_folders(&folder, name.as_os_str()))?;
    fs::unlinkat(above, name, AtFlags::REMOVEDIR)
}

fn list(above: &OwnedFd, name: &OsStr) -> rustix::io::Result<(OwnedFd, Vec<PathBuf>)> {
    let folder = fs::openat(above, name, FOLDER, Mode::empty())?;
    let mut names = Vec::new();
    for entry in Dir::read_from(&folder)? {
        match entry?.file_name().to_bytes() {
            b"." | b".." => {}
            name => names.push(OsStr::from_bytes(name).into()),
        }
    }
    Ok((folder, names))
}
