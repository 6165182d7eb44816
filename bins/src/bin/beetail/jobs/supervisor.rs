//! This program as a job's supervisor: `beetail __supervise FOLDER`.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use bee::failure::{Failure, Result};
use bee::process::Brood;
use logtail::jobs::{self, Processes};

const VERB: &str = "__supervise";

pub fn command() -> Result<[OsString; 2]> {
    let executable = Brood::executable()
        .map_err(|error| Failure::new(format!("cannot find beetail's own file: {error}")))?;
    Ok([executable, VERB.into()])
}

/// Acts as the supervisor, if this process was started as one.
pub fn intercept() -> Option<Result<ExitCode>> {
    static STOP: AtomicBool = AtomicBool::new(false);
    let mut args = std::env::args_os().skip(1);
    let folder = args.next().filter(|verb| verb == VERB).and(args.next())?;
    // Without a handler the job still runs, and a signal shows as a lost supervisor.
    let _ = bee::signals::on_stop(|_| STOP.store(true, Ordering::Relaxed));
    let outcome = jobs::supervise(folder.as_ref(), &Broods, &STOP);
    Some(outcome.map(|()| ExitCode::SUCCESS).map_err(super::failure))
}

/// Follows a job's processes into other groups and sessions.
pub struct Broods;

impl Processes for Broods {
    fn adopt(&self, tag: &str) -> io::Result<Vec<(OsString, OsString)>> {
        Ok(vec![Brood::new(tag).adopt()?])
    }

    fn end(&self, tag: &str, _command: u32) {
        Brood::new(tag).end();
    }

    fn end_orphans(&self, tag: &str) -> io::Result<usize> {
        Ok(Brood::new(tag).end_orphans())
    }
}
