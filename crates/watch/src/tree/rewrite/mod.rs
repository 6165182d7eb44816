//! Replacing a file's content so that no crash, full disk or other writer leaves it damaged.
//!
//! Each rewrite is announced in a [`Journal`], from which [`recover`] ends one that was cut short.

mod in_place;
mod replaced;
mod swap;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) use replaced::Replaced;
use rustix::fs::{Access, CWD, access};

use super::read::open;
use super::writers::Lease;
use super::{Source, is_absent};
use crate::store::{Journal, Plan};

/// Whether the file now has the new content. If not, someone else's save came first and stands.
pub(crate) type Written = bool;

/// Changes the journal's file from `old` to `new`, which is no longer. An earlier rewrite must have
/// been recovered. After an error, so must this one.
pub(crate) fn rewrite(
    journal: &Journal,
    old: &Source,
    new: &[u8],
    replaced: &mut Replaced,
) -> io::Result<Written> {
    let mut attempt = || {
        let original = open(CWD, &journal.file)?;
        let meta = original.metadata()?;
        // Root, and anyone by renaming, could get past these. They are the user's word all the same.
        if meta.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        access(&journal.file, Access::WRITE_OK)?;
        if meta.nlink() == 1 {
            match swap::replace(journal, &original, old, new) {
                // A read-only folder, another's file, or a file that is a mount.
                Err(error) if needs_same_inode(&error) => drop(recover(journal)?),
                Ok(true) => {
                    replaced.add(journal.file.clone(), original, meta);
                    return Ok(true);
                }
                unwritten => return unwritten,
            }
        }
        if Lease::against_writers(&original).is_none() {
            return Ok(false);
        }
        drop(original);
        in_place::overwrite(journal, &old.content, new)
    };
    attempt().or_else(|error| if is_absent(&error) { Ok(false) } else { Err(error) })
}

fn needs_same_inode(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, PermissionDenied, ResourceBusy, Unsupported};
    matches!(error.kind(), PermissionDenied | ResourceBusy | CrossesDevices | Unsupported)
}

/// Ends a rewrite that was cut short, if there is one. If the file has been saved since, that save
/// stands, and what it may lack is kept beside it, under the name that is returned.
pub(crate) fn recover(journal: &Journal) -> io::Result<Option<PathBuf>> {
    let kept = match journal.read()? {
        None => None,
        Some((Plan::Swap { old, new }, _)) => swap::recover(&journal.file, &old, &new)?,
        Some((Plan::InPlace { old, new }, versions)) => match versions.split_at_checked(old) {
            Some((old, rest)) if rest.len() == new => in_place::recover(journal, old, rest)?,
            // The file is not touched until the journal is whole.
            _ => None,
        },
    };
    journal.discard().map(|()| kept)
}

/// Writes `content` under a new name beside `path`, which reads as a backup and is not scanned.
fn keep_beside(path: &Path, content: &[u8]) -> io::Result<PathBuf> {
    let mut prefix = path.file_name().unwrap_or_default().to_owned();
    prefix.push(".");
    let folder = path.parent().unwrap_or(path);
    let mut copy = tempfile::Builder::new().prefix(&prefix).suffix(".bak").tempfile_in(folder)?;
    copy.write_all(content)?;
    copy.as_file().sync_all()?;
    Ok(copy.keep()?.1)
}

/// The content of the regular file at `path`, if there is one.
fn content_of(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let source = Source::read(path, u64::MAX).map_err(io::Error::other)?;
    Ok(source.map(|source| source.content))
}
