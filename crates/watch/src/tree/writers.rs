//! Knowing whether another program is in the middle of a save.
//!
//! Linux says so through leases. Elsewhere, and for another user's file, nothing is known.

use std::fs::File;
use std::path::Path;

use rustix::fs::CWD;

use super::read::open;

/// While it lasts, a program that opens the file for writing waits.
pub(super) struct Lease<'a>(Option<&'a File>);

/// Whether some program has the file open for writing.
pub(crate) fn has_writer(path: &Path) -> bool {
    open(CWD, path).is_ok_and(|file| Lease::against_writers(&file).is_none())
}

#[cfg(target_os = "linux")]
impl<'a> Lease<'a> {
    /// For a file that is open for reading. `None` if it has a writer.
    pub fn against_writers(file: &'a File) -> Option<Self> {
        Self::take(file, libc::F_RDLCK)
    }

    /// For a file that is open for writing. `None` if it is open anywhere else.
    pub fn against_all(file: &'a File) -> Option<Self> {
        Self::take(file, libc::F_WRLCK)
    }

    /// Whether a writer is waiting.
    pub fn is_contested(&self) -> bool {
        self.0.is_some_and(|file| fcntl(file, libc::F_GETLEASE, 0) == Ok(libc::F_UNLCK))
    }

    fn take(file: &'a File, kind: i32) -> Option<Self> {
        const F_SETSIG: i32 = 10;
        // The holder is told of a waiter by a signal. SIGIO would kill it; SIGURG is ignored.
        let quiet = fcntl(file, F_SETSIG, libc::SIGURG);
        match quiet.and_then(|_| fcntl(file, libc::F_SETLEASE, kind)) {
            Ok(_) => Some(Self(Some(file))),
            // NFS refuses every lease in the same words.
            Err(libc::EAGAIN) if !is_remote(file) => None,
            Err(_) => Some(Self(None)),
        }
    }
}

#[cfg(target_os = "linux")]
impl Drop for Lease<'_> {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child is between fork and exec.
        let _ = self.0.map(|file| fcntl(file, libc::F_SETLEASE, libc::F_UNLCK));
    }
}

#[cfg(target_os = "linux")]
fn is_remote(file: &File) -> bool {
    const NFS_CIFS_SMB2: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];
    rustix::fs::fstatfs(file).is_ok_and(|system| NFS_CIFS_SMB2.contains(&(system.f_type as u32)))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix has no leases")]
fn fcntl(file: &File, command: i32, argument: i32) -> Result<i32, i32> {
    // SAFETY: the descriptor is open, and these commands take an integer, not a pointer.
    match unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, argument) } {
        -1 => Err(std::io::Error::last_os_error().raw_os_error().unwrap_or_default()),
        answer => Ok(answer),
    }
}

#[cfg(not(target_os = "linux"))]
impl<'a> Lease<'a> {
    pub fn against_writers(_: &'a File) -> Option<Self> {
        Some(Self(None))
    }

    pub fn against_all(_: &'a File) -> Option<Self> {
        Some(Self(None))
    }

    pub fn is_contested(&self) -> bool {
        self.0.is_some()
    }
}

impl Lease<'_> {
    /// If not, the system has no leases for this file, and nothing is known of its writers.
    pub fn is_granted(&self) -> bool {
        self.0.is_some()
    }
}
