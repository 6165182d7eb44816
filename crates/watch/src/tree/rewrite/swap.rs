//! Trading a file for a finished copy, and back again if it turns out to have changed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{
    CWD, RenameFlags, XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr, renameat_with,
};
use rustix::io::Errno;

use super::{Written, content_of, keep_beside};
use crate::store::{Journal, Plan, name_for};
use crate::tree::writers::Lease;
use crate::tree::{Source, Stamp};

/// The mode of a copy until all its content is there. It tells it from any save of the user's.
pub(super) const UNFINISHED: u32 = 0o200;
/// Linux's limit on the names of a file's extended attributes, and on each value.
const ATTRIBUTE_LIMIT: usize = 64 << 10;

/// Where the copy is made, and the original goes. It reads as a backup, so it is not scanned.
pub(super) fn draft_of(path: &Path) -> PathBuf {
    let name = name_for(path.file_name().unwrap_or_default().as_bytes());
    path.with_file_name(format!(".beewatch-{}~", &name[..8]))
}

pub(super) fn replace(
    journal: &Journal,
    original: &File,
    old: &Source,
    new: &[u8],
) -> io::Result<Written> {
    let (path, draft) = (&journal.file, draft_of(&journal.file));
    let _ = fs::remove_file(&draft);
    journal.write(Plan::Swap { old: name_for(&old.content), new: name_for(new) }, &[])?;
    let mut copy = File::options().write(true).create_new(true).mode(UNFINISHED).open(&draft)?;
    copy.write_all(new)?;
    copy_attributes(original, &copy)?;
    copy.sync_all()?;
    let copy_inode = Stamp::from(&copy.metadata()?).inode;
    drop(copy);

    let trade_if_unchanged = || {
        let Some(lease) = Lease::against_writers(original) else { return Ok(false) };
        let is_original = |at| holds(at, old.stamp.inode, &old.content) && !lease.is_contested();
        if !is_original(path) {
            return Ok(false);
        }
        match trade(path, &draft) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                return fs::rename(&draft, path).map(|()| true);
            }
            traded => traded?,
        }
        // This also gives a writer that had just looked up the name the time to reach the lease.
        let _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        let kept = is_original(&draft);
        // If the copy has been saved over as well, that save is the later one.
        if !kept && holds(path, copy_inode, new) {
            trade(path, &draft)?;
        }
        Ok(kept)
    };
    let written = trade_if_unchanged()?;
    let _ = fs::remove_file(&draft);
    journal.discard().map(|()| written)
}

/// Removes the draft, unless it is a save that the trade caught. `old` and `new` are hashes.
pub(super) fn recover(path: &Path, old: &str, new: &str) -> io::Result<Option<PathBuf>> {
    let draft = draft_of(path);
    let Ok(meta) = draft.symlink_metadata() else { return Ok(None) };
    let content = if meta.mode() & 0o777 == UNFINISHED { None } else { content_of(&draft)? };
    let kept = match content.filter(|content| ![old, new].contains(&&*name_for(content))) {
        None => None,
        Some(_) if content_of(path)?.is_some_and(|now| name_for(&now) == new) => {
            return fs::rename(draft, path).map(|()| None);
        }
        Some(save) => Some(keep_beside(path, &save)?),
    };
    fs::remove_file(draft).map(|()| kept)
}

fn trade(path: &Path, draft: &Path) -> rustix::io::Result<()> {
    renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE)
}

fn holds(path: &Path, inode: (u64, u64), content: &[u8]) -> bool {
    let found = Source::read(path, content.len() as u64);
    matches!(found, Ok(Some(found)) if found.stamp.inode == inode && found.content == content)
}

/// The owner, the mode, and the extended attributes, among which are ACLs and security labels.
fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    let (meta, own) = (from.metadata()?, to.metadata()?);
    if (meta.uid(), meta.gid()) != (own.uid(), own.gid()) {
        fchown(to, Some(meta.uid()), Some(meta.gid()))?;
    }
    // A folder's default ACL would let others into the copy who have no access to the file.
    let _ = fremovexattr(to, "system.posix_acl_access");
    let (mut names, mut value) = (vec![0; ATTRIBUTE_LIMIT], vec![0; ATTRIBUTE_LIMIT]);
    let length = flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let length = fgetxattr(from, name, &mut value[..])?;
        fsetxattr(to, name, &value[..length], XattrFlags::empty())?;
    }
    to.set_permissions(meta.permissions())
}
