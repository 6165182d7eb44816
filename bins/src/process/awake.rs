//! Keeping the machine from sleeping.

use std::process::Stdio;

use super::os::INHIBITOR;
use super::{Keeper, Kept, find_on_path};

/// Keeps the machine awake until it is dropped or this program dies.
#[derive(Debug)]
#[must_use = "the machine may sleep as soon as this is dropped"]
pub struct StayAwake {
    _inhibitor: Option<Kept>,
}

impl StayAwake {
    /// Returns at once, and does nothing where `systemd-inhibit` or `caffeinate` is missing or
    /// refuses. The system may show `why` to the user.
    pub fn start(why: &str) -> Self {
        Self { _inhibitor: inhibit(why) }
    }
}

fn inhibit(why: &str) -> Option<Kept> {
    let program = find_on_path(INHIBITOR.program)?;
    let inhibitor = Keeper::new("stay awake").ok()?.spawn(|command| {
        command.args(["/bin/sh", "-c", INHIBITOR.script]);
        command.arg(program).arg(why).stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::null());
    });
    inhibitor.ok()
}
