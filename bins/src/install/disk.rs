//! Reading and replacing files that belong to the user.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::failure::{Failure, Result};

const MAX_LINKS: usize = 40;

pub(super) fn refusal(path: &Path, why: &dyn std::fmt::Display) -> Failure {
    Failure::new(format!("cannot use {}: {why}", path.display()))
        .hint("nothing was changed; correct that and try again")
}

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err(refusal(path, &"it is not a regular file")),
        _ => fs::read_to_string(path).map(Some).map_err(|error| refusal(path, &error)),
    }
}

/// The file that `path` leads to, even if that does not exist yet.
pub(super) fn target(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

/// Refuses a file that is read-only, or in a folder that is.
pub(super) fn check_writable(path: &Path) -> Result<()> {
    let target = target(path);
    let mut existing = target.ancestors().filter(|path| path.exists());
    let mut needed = existing.by_ref().take(if target.exists() { 2 } else { 1 });
    needed.try_for_each(|path| access(path, Access::WRITE_OK).map_err(|e| refusal(path, &e)))
}

/// Replaces the file in one step, keeping its mode and owner. `None` deletes it.
pub(super) fn write(path: &Path, text: Option<&String>, executable: bool) -> Result<()> {
    let target = target(path);
    let done = match text {
        Some(text) => replace(&target, text, if executable { 0o755 } else { 0o600 }),
        None if target.exists() => fs::remove_file(&target),
        None => Ok(()),
    };
    done.map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}

fn replace(path: &Path, text: &str, new_mode: u32) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    let old = fs::metadata(path).ok();
    if let Some(old) = &old {
        // Only root can give a file away, and only root needs to.
        let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
    }
    let mode = old.map_or(Permissions::from_mode(new_mode), |old| old.permissions());
    file.as_file().set_permissions(mode)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
