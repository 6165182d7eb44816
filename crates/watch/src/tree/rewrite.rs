//! Replacing a file's content so that no crash, full disk or other writer leaves it damaged.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use rustix::fs::{
    Access, CWD, RenameFlags, XattrFlags, access, fgetxattr, flistxattr, fsetxattr, renameat_with,
};
use rustix::io::Errno;

use super::read::open;
use super::writers::Lease;
use super::{Source, Stamp, is_absent};

/// One name is enough, since a folder has one watcher. It reads as a backup, so it is not scanned.
const DRAFT: &str = ".beewatch-draft~";
/// Linux's limit on the names of a file's extended attributes, and on each value.
const ATTRIBUTE_LIMIT: usize = 64 << 10;

/// Whether the file now has the new content. If not, someone else's save came first and stands.
pub(crate) type Written = bool;

/// Changes the file from `old` to `new`. `journal` is where it is backed up if it has to be
/// written in place.
pub(crate) fn rewrite(
    path: &Path,
    old: &Source,
    new: &[u8],
    journal: &Path,
) -> io::Result<Written> {
    let attempt = || {
        let original = open(CWD, path)?;
        let meta = original.metadata()?;
        // Root, and anyone by renaming, could get past these. They are the user's word all the same.
        if meta.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        access(path, Access::WRITE_OK)?;
        if meta.nlink() == 1 {
            let draft = path.with_file_name(DRAFT);
            let replaced = replace(path, &draft, &original, old, new);
            let _ = fs::remove_file(draft);
            match replaced {
                // A read-only folder, another's file, or a file that is a mount.
                Err(error) if needs_same_inode(&error) => {}
                replaced => return replaced,
            }
        }
        if Lease::against_writers(&original).is_none() {
            return Ok(false);
        }
        drop(original);
        overwrite(path, &old.content, new, journal)
    };
    attempt().or_else(|error| if is_absent(&error) { Ok(false) } else { Err(error) })
}

fn needs_same_inode(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, PermissionDenied, ResourceBusy, Unsupported};
    matches!(error.kind(), PermissionDenied | ResourceBusy | CrossesDevices | Unsupported)
}

/// Trades the file for a finished copy, and back again if it turns out to have changed.
fn replace(
    path: &Path,
    draft: &Path,
    original: &File,
    old: &Source,
    new: &[u8],
) -> io::Result<Written> {
    let _ = fs::remove_file(draft);
    let mut copy = File::options().write(true).create_new(true).mode(0o600).open(draft)?;
    copy.write_all(new)?;
    copy_attributes(original, &copy)?;
    copy.sync_all()?;
    let copy_inode = Stamp::from(&copy.metadata()?).inode;
    drop(copy);

    let Some(lease) = Lease::against_writers(original) else { return Ok(false) };
    let is_original = |at| holds(at, old.stamp.inode, &old.content) && !lease.is_contested();
    if !is_original(path) {
        return Ok(false);
    }
    let trade = || renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE);
    match trade() {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            return fs::rename(draft, path).map(|()| true);
        }
        traded => traded?,
    }
    // This also gives a writer that had just looked up the name the time to reach the lease.
    let _ = path.parent().map(|folder| File::open(folder)?.sync_all());
    let kept = is_original(draft);
    // If the copy has been saved over as well, that save is the later one.
    if !kept && holds(path, copy_inode, new) {
        trade()?;
    }
    Ok(kept)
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
    let (mut names, mut value) = (vec![0; ATTRIBUTE_LIMIT], vec![0; ATTRIBUTE_LIMIT]);
    let length = flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let length = fgetxattr(from, name, &mut value[..])?;
        fsetxattr(to, name, &value[..length], XattrFlags::empty())?;
    }
    to.set_permissions(meta.permissions())
}

/// Writes into the file itself, which its other names need. The write keeps the length, so it takes
/// no new space, and a kill before the truncation leaves only blank lines at the end.
fn overwrite(path: &Path, old: &[u8], new: &[u8], journal: &Path) -> io::Result<Written> {
    let padded = padded(new, old.len());
    let mut backup = File::options().write(true).create(true).truncate(true).open(journal)?;
    let header = format!("1 {}\n", old.len());
    let parts = [header.as_bytes(), old, &padded];
    let backed_up = parts.iter().try_for_each(|part| backup.write_all(part));
    let attempt = || {
        backed_up.and_then(|()| backup.sync_all())?;
        let file = open_in_place(path)?;
        let _lease = Lease::against_all(&file);
        let mut current = Vec::new();
        io::Read::read_to_end(&mut &file, &mut current)?;
        if current != old {
            return Ok(false);
        }
        let same = old.iter().zip(&padded).take_while(|(old, new)| old == new).count();
        file.write_all_at(&padded[same..], same as u64)?;
        file.set_len(new.len() as u64)?;
        file.sync_all().map(|()| true)
    };
    let written = attempt();
    if written.is_ok() { fs::remove_file(journal) } else { recover(path, journal) }?;
    written
}

fn open_in_place(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW).open(path)
}

fn padded(content: &[u8], length: usize) -> Vec<u8> {
    let mut padded = content.to_vec();
    padded.resize(length.max(content.len()), b'\n');
    padded
}

/// Undoes whatever a rewrite of `path` left when it was cut short.
pub(crate) fn recover(path: &Path, journal: &Path) -> io::Result<()> {
    let _ = fs::remove_file(path.with_file_name(DRAFT));
    let saved = match fs::read(journal) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        saved => saved?,
    };
    let versions = || {
        let (header, rest) = saved.split_at(memchr::memchr(b'\n', &saved)? + 1);
        let length = str::from_utf8(header).ok()?.trim_end().strip_prefix("1 ")?.parse().ok()?;
        rest.split_at_checked(length)
    };
    if let Some((old, new)) = versions()
        && let Ok(Some(now)) = Source::read(path, new.len() as u64)
        && is_torn(&now.content, old, new)
    {
        let file = open_in_place(path)?;
        file.write_all_at(old, 0)?;
        file.set_len(old.len() as u64)?;
        file.sync_all()?;
    }
    fs::remove_file(journal)
}

/// Whether `now` is `old` with some of `new` written over it, and so nobody's later save.
fn is_torn(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let is_either = |(at, byte)| old.get(at) == Some(byte) || new.get(at) == Some(byte);
    now != old && now.len() >= old.len() && now.iter().enumerate().all(is_either)
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    const OLD: &[u8] = b"one # note\ntwo\nthree\n";
    const NEW: &[u8] = b"one\ntwo\nthree\n";

    fn scene(linked: bool) -> (tempfile::TempDir, PathBuf, PathBuf, Source) {
        let dir = tempfile::tempdir().unwrap();
        let (path, journal) = (dir.path().join("a.py"), dir.path().join("journal"));
        fs::write(&path, OLD).unwrap();
        if linked {
            fs::hard_link(&path, dir.path().join("b.py")).unwrap();
        }
        let source = Source::read(&path, 99).unwrap().unwrap();
        (dir, path, journal, source)
    }

    #[test]
    fn a_save_since_the_reading_stands() {
        for linked in [false, true] {
            let (dir, path, journal, source) = scene(linked);
            fs::write(&path, b"ONE # note\ntwo\nthree\n").unwrap();
            assert!(!rewrite(&path, &source, NEW, &journal).unwrap());
            assert_eq!(fs::read(&path).unwrap(), b"ONE # note\ntwo\nthree\n");
            assert_eq!(dir.path().read_dir().unwrap().count(), 1 + usize::from(linked));
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_save_that_has_only_begun_stands() {
        for linked in [false, true] {
            let (_dir, path, journal, source) = scene(linked);
            let mut editor = File::options().append(true).open(&path).unwrap();
            assert!(!rewrite(&path, &source, NEW, &journal).unwrap());
            editor.write_all(b"four\n").unwrap();
            assert_eq!(fs::read(&path).unwrap(), [OLD, b"four\n"].concat());
        }
    }

    #[test]
    fn a_write_that_was_cut_at_any_byte_is_undone_but_a_later_save_is_not() {
        let (_dir, path, journal, _) = scene(true);
        let new = padded(NEW, OLD.len());
        let recovered = |content: &[u8]| {
            fs::write(&journal, [b"1 21\n", OLD, &new].concat()).unwrap();
            fs::write(&path, content).unwrap();
            recover(&path, &journal).unwrap();
            assert!(!journal.exists());
            fs::read(&path).unwrap()
        };
        for cut in 0..=OLD.len() {
            assert_eq!(recovered(&[&new[..cut], &OLD[cut..]].concat()), OLD);
        }
        for later in [NEW, b"one # note\ntwo\nTHREE\n", b""] {
            assert_eq!(recovered(later), later);
        }
    }
}
