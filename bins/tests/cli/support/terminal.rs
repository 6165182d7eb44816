//! A pseudo-terminal, for what a program does only in front of a person.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{Program, Sandbox};

/// The person's side of a terminal. Dropping it hangs up.
pub struct Terminal {
    master: File,
    device: OwnedFd,
    shown: Vec<u8>,
}

impl Terminal {
    pub fn new() -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let size = Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&device, size).unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        Self { master: master.into(), device, shown: Vec::new() }
    }

    /// A command with this as its controlling terminal; `None` on a machine without `setsid`.
    pub fn program(&self, sandbox: &Sandbox, program: impl AsRef<OsStr>) -> Option<Program> {
        sandbox.admit("setsid").then(|| {
            let command = sandbox.program("setsid").words("--wait --ctty").arg(program);
            command.env("TERM", "xterm").attach(|| self.device.try_clone().unwrap())
        })
    }

    pub fn press(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Everything written to the terminal so far, control sequences included.
    pub fn shown(&mut self) -> String {
        // The read ends with an error once nothing more is waiting.
        self.master.read_to_end(&mut self.shown).ok();
        String::from_utf8_lossy(&self.shown).into_owned()
    }
}
