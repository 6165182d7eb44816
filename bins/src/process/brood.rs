//! Processes that may outlive their command, and are ended only on request.

use std::ffi::OsString;
use std::io;

use rustix::process::{WaitId, WaitIdOptions, getpid, getppid, waitid};

use super::family::Family;
use super::marker::{self, Mark};
use super::os;

/// Everything that one dedicated process starts, however it detaches.
#[derive(Clone, Debug)]
pub struct Brood {
    name: String,
}

impl Brood {
    /// `tag` names the brood for good, to its parent and to others.
    pub fn new(tag: &str) -> Self {
        Self { name: marker::name(tag) }
    }

    /// The path by which a child runs this program again, even if it has since been upgraded.
    pub fn executable() -> io::Result<OsString> {
        os::executable().map(Into::into)
    }

    /// Makes this process the parent, which must reap its children. Returns the variable to give
    /// to the commands that it starts.
    pub fn adopt(&self) -> io::Result<(OsString, OsString)> {
        if os::ADOPTS_ORPHANS {
            os::become_keeper(getppid().map_or(0, |parent| parent.as_raw_pid()))?;
        }
        let own = os::process(getpid().as_raw_pid())
            .ok_or_else(|| io::Error::other("cannot read the process table; is /proc mounted?"))?;
        let mark = Mark { owner: own.id, keeper: os::led_session() };
        Ok(((&self.name).into(), mark.to_string().into()))
    }

    /// Ends the brood, from its parent.
    pub fn end(&self) {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let family = Family {
            parent: Some(getpid().as_raw_pid()),
            session: os::led_session(),
            marked: Some((&self.name, &|_| true)),
        };
        family.end(|none_found| none_found && waitid(WaitId::All, peek).is_err());
    }

    /// Ends what still bears the mark once the parent is gone, and counts it.
    pub fn end_orphans(&self) -> usize {
        Family { marked: Some((&self.name, &|_| true)), ..Family::default() }.end(|none| none)
    }
}
