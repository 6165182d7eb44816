//! Jobs of the `bgrun` extension: one file `<slug>-<seconds>-<pid>.log`, which ends in a marker.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Pid, getsid};

use super::error::{Result, failed};
use super::status::{State, Status};
use crate::Log;

/// What an id tells.
pub(super) struct Id<'a> {
    pub slug: &'a str,
    pub started_ms: u64,
    pub pid: Pid,
}

impl<'a> Id<'a> {
    pub fn parse(id: &'a str) -> Option<Self> {
        let mut parts = id.rsplitn(3, '-');
        let (pid, seconds, slug) = (parts.next()?, parts.next()?, parts.next()?);
        let is_slug = slug.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let started_ms = seconds.parse::<u64>().ok().filter(|_| seconds.len() == 10)? * 1000;
        is_slug.then_some(Self { slug, started_ms, pid: Pid::from_raw(pid.parse().ok()?)? })
    }
}

pub(super) fn status(path: &Path, pid: Pid) -> Result<Status> {
    let metadata = fs::metadata(path).map_err(failed("open", path))?;
    if writes_to(pid, &metadata) {
        return Ok(Status::new(State::Running, None));
    }
    // All that `open` leaves out of the content is the marker.
    let log = Log::open(path)?;
    let marker = log.read(log.end..log.end + 64)?;
    let code = String::from_utf8_lossy(&marker).rsplit_once('=').map(|it| it.1.trim().parse());
    Ok(match code {
        Some(Ok(code)) => Status::new(State::Exited(code), metadata.modified().ok()),
        _ => Status::new(State::Lost, None),
    })
}

/// Whether `pid` is still the job's shell, which leads a session and has the log open.
fn writes_to(pid: Pid, log: &fs::Metadata) -> bool {
    if !cfg!(target_os = "linux") {
        #[expect(clippy::disallowed_methods, reason = "only Linux has pid namespaces")]
        return getsid(Some(pid)) == Ok(pid);
    }
    let files = fs::read_dir(format!("/proc/{}/fd", pid.as_raw_pid()));
    let mut files = files.into_iter().flatten().flatten().flat_map(|fd| fs::metadata(fd.path()));
    files.any(|file| (file.dev(), file.ino()) == (log.dev(), log.ino()))
}
