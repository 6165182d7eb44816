//! The environment variable that tells whose a process is once its parents are gone.

use std::fmt;

use super::os::Identity;

/// The variable's name. Each tag has its own, so a nested program's processes carry the outer
/// program's marker as well as their own.
pub(super) fn name(tag: &str) -> String {
    format!("BEE_KEEP_{}", &blake3::hash(tag.as_bytes()).to_hex()[..16])
}

/// The variable's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    /// The program that started the command.
    pub owner: Identity,
    /// The keeper's pid, when it leads a session. Every session below it is then the command's.
    pub keeper: Option<i32>,
}

impl Mark {
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.strip_prefix("1:")?.split(':');
        let pid = fields.next()?.parse().ok()?;
        let started = fields.next()?.parse().ok()?;
        Some(Self {
            owner: Identity { pid, started },
            keeper: fields.next().and_then(|pid| pid.parse().ok()),
        })
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1:{}:{}", self.owner.pid, self.owner.started)?;
        self.keeper.map_or(Ok(()), |pid| write!(f, ":{pid}"))
    }
}
