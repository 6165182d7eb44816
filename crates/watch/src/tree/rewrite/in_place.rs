//! Writing into the file itself, which its other names need.
//!
//! No system call does that all at once: a kill stops a write between two pages. So a child in a
//! session of its own writes, and finishes whatever becomes of the watcher.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, setsid, waitpid};

use super::{Written, content_of, keep_beside};
use crate::store::{Journal, Plan};
use crate::tree::writers::{Lease, has_writer};

/// How often, and how far apart, the file is asked for while another program reads it.
const TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(5);

pub(super) fn overwrite(journal: &Journal, old: &[u8], new: &[u8]) -> io::Result<Written> {
    journal.write(Plan::InPlace { old: old.len(), new: new.len() }, &[old, new])?;
    journal.flush()?;
    write(journal, old, new)
}

/// Finishes a write that was cut short.
pub(super) fn recover(journal: &Journal, old: &[u8], new: &[u8]) -> io::Result<Option<PathBuf>> {
    match content_of(&journal.file)? {
        None => Ok(None),
        Some(now) if now == old || now == new => Ok(None),
        Some(now) if is_torn(&now, old, new) && write(journal, &now, new)? => Ok(None),
        Some(_) => keep_beside(&journal.file, old).map(Some),
    }
}

/// Writes `new` if the file holds `old`, and then discards the journal. The write keeps the length,
/// so it takes no new space.
fn write(journal: &Journal, old: &[u8], new: &[u8]) -> io::Result<Written> {
    let open = || {
        File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW).open(&journal.file)
    };
    for _ in 0..TRIES {
        let file = open()?;
        if let Some(_lease) = Lease::against_all(&file) {
            return write_into(&file, journal, old, new);
        }
        drop(file);
        if has_writer(&journal.file) {
            return journal.discard().map(|()| false);
        }
        std::thread::sleep(PAUSE);
    }
    // A pager may have it open for hours, and no lease keeps out writers alone while we write.
    write_into(&open()?, journal, old, new)
}

fn write_into(mut file: &File, journal: &Journal, old: &[u8], new: &[u8]) -> io::Result<Written> {
    let mut current = Vec::new();
    file.read_to_end(&mut current)?;
    if current != old {
        return journal.discard().map(|()| false);
    }
    let padded = padded(new, old.len());
    let same = old.iter().zip(&padded).take_while(|(old, new)| old == new).count();
    let journal = CString::new(journal.path.as_os_str().as_bytes())?;
    detached(|| {
        file.write_all_at(&padded[same..], same as u64)?;
        file.set_len(new.len() as u64)?;
        file.sync_all()?;
        Ok(rustix::fs::unlink(&*journal)?)
    })
}

/// Runs `work` in a child, and tells whether it is known to have finished. `work` may only make
/// system calls. The child shares the tree's lock, so no next watcher starts before it ends.
#[expect(unsafe_code, reason = "a library has no program to start for this")]
fn detached(work: impl FnOnce() -> io::Result<()>) -> io::Result<bool> {
    // SAFETY: the child neither allocates nor locks, and leaves by `_exit`.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        child => Pid::from_raw(child),
    };
    if child.is_none() {
        let _ = setsid();
        let code = work().map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0);
        // SAFETY: it has no requirements.
        unsafe { libc::_exit(code) }
    }
    // The wait fails if the embedding program reaps all its children.
    let ended = retry_on_intr(|| waitpid(child, WaitOptions::empty())).ok().flatten();
    match ended.and_then(|(_, status)| status.exit_status()) {
        None => Ok(false),
        Some(0) => Ok(true),
        Some(code) => Err(io::Error::from_raw_os_error(code)),
    }
}

pub(super) fn padded(content: &[u8], length: usize) -> Vec<u8> {
    let mut padded = content.to_vec();
    padded.resize(length.max(content.len()), b'\n');
    padded
}

/// Whether `now` is `old` with some of `new` written over it, and so nobody's later save.
fn is_torn(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let either = old.iter().zip(padded(new, old.len()));
    now.len() == old.len()
        && now.iter().zip(either).all(|(&it, (&old, new))| it == old || it == new)
}
