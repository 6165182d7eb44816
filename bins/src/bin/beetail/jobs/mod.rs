//! Working with jobs, for the commands and the MCP tools alike.

pub mod commands;
pub mod report;
pub mod supervisor;

use std::ffi::OsString;
use std::time::{Duration, Instant, SystemTime};

use bee::failure::{Failure, Result};
use bee::process::find_on_path;
use logtail::Pattern;
use logtail::jobs::{CleanOptions, Cleaned, Error, Followed, Job, Line, Spec, State, Status};

use self::supervisor::Broods;
use crate::config::Config;

/// The age at which `clean` removes a job, unless told otherwise.
const CLEAN_DAYS: f64 = 7.0;

pub fn start(config: &Config, name: Option<String>, command: Vec<OsString>) -> Result<Job> {
    let spec = Spec { name, cap: config.cap, ..Spec::new(command, &config.here) };
    config.store.start(&spec, &supervisor::command()?).map_err(failure)
}

/// The command that runs a shell line. Agents write for bash.
pub fn shell_command(config: &Config, line: OsString) -> Result<Vec<OsString>> {
    if line.as_encoded_bytes().trim_ascii().is_empty() {
        return Err(Failure::usage("there is no command to run"));
    }
    let usual = || if find_on_path("bash").is_some() { "bash" } else { "/bin/sh" }.into();
    Ok(vec![config.shell.clone().unwrap_or_else(usual).into(), "-c".into(), line])
}

pub fn find(config: &Config, query: &str) -> Result<Job> {
    config.store.find(query, &config.here).map_err(failure)?.ok_or_else(|| {
        Failure::usage(format!("there is no job `{query}`")).hint("the status lists the jobs")
    })
}

/// Why a wait ended.
pub enum Waited {
    Ended,
    Matched(Line),
    /// The log is complete, and no line matches.
    NoMatch,
    TimedOut,
}

/// Waits for the job's end, or for a line that matches `pattern`.
pub fn wait(
    job: &Job,
    pattern: Option<&Pattern>,
    timeout: Option<Duration>,
    is_cancelled: impl Fn() -> bool,
) -> Result<(Waited, Status)> {
    let since = Instant::now();
    let give_up = || is_cancelled() || timeout.is_some_and(|timeout| since.elapsed() >= timeout);
    let Some(pattern) = pattern else {
        let status = job.wait(give_up).map_err(failure)?;
        let waited = if status.state == State::Running { Waited::TimedOut } else { Waited::Ended };
        return Ok((waited, status));
    };
    let waited = match job.wait_for(pattern, give_up).map_err(failure)? {
        Followed::Found(line) => Waited::Matched(line),
        Followed::Ended => Waited::NoMatch,
        Followed::GaveUp => Waited::TimedOut,
    };
    Ok((waited, job.status().map_err(failure)?))
}

/// Ends the job, and says what came of it.
pub fn kill(job: &Job) -> Result<String> {
    let before = job.status().map_err(failure)?.state;
    let what = match (job.kill(&Broods).map_err(failure)?, before) {
        (true, State::Running) => "",
        (true, _) => "ended what was left of it; ",
        (false, _) => "found nothing to end; ",
    };
    let status = job.status().map_err(failure)?;
    Ok(format!("{}: {what}{}", report::title(job), report::state(&status)))
}

/// Removes the jobs `in_scope` that have been over for `age`, and bookmarks of logs that are gone.
pub fn clean(
    config: &Config,
    age: Duration,
    dry_run: bool,
    in_scope: impl Fn(&Job) -> bool,
) -> Result<Cleaned> {
    let cutoff = SystemTime::now().checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH);
    let cleaned = config.store.clean(CleanOptions { cutoff, dry_run }, in_scope);
    let mut cleaned = cleaned.map_err(failure)?;
    if !dry_run {
        cleaned.errors.extend(crate::read::bookmarks()?.prune(cutoff).err().map(Error::from));
    }
    Ok(cleaned)
}

/// An age in days, which is how `bgrun` gives it.
pub fn days(days: Option<f64>) -> Result<Duration> {
    Duration::try_from_secs_f64(days.unwrap_or(CLEAN_DAYS) * 86_400.0)
        .map_err(|_| Failure::usage("days must be a number from 0 up"))
}

pub fn failure(error: impl Into<Error>) -> Failure {
    match error.into() {
        error @ Error::Invalid(_) => Failure::usage(error),
        error @ Error::Ambiguous { .. } => Failure::usage(error).hint("give the whole id"),
        error @ Error::Foreign(_) => Failure::new(error).hint("its pid is the id's last number"),
        error @ Error::File(logtail::Error::Io { action: "make" | "write to", .. }) => {
            Failure::new(error).hint("choose another folder with --jobs-dir or BEETAIL_JOBS_DIR")
        }
        error => Failure::new(error),
    }
}
