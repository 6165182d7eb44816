//! Working with jobs, for the commands and the MCP tools alike.

pub mod commands;
pub mod report;
pub mod supervisor;

use std::ffi::OsString;
use std::time::{Duration, Instant, SystemTime};

use bee::failure::{Failure, Result};
use bee::process::find_on_path;
use bee::units::plural;
use logtail::Pattern;
use logtail::jobs::{Error, Followed, Job, Line, Spec, State, Status};

use self::supervisor::Broods;
use crate::config::Config;

/// The age at which `clean` removes a job, unless told otherwise.
pub const CLEAN_DAYS: f64 = 7.0;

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

pub struct Listing {
    /// Oldest first.
    pub jobs: Vec<(Job, Status)>,
    /// Why any others cannot be read.
    pub errors: Vec<Error>,
}

pub fn list(config: &Config) -> Result<Listing> {
    let (mut jobs, mut errors) = (Vec::new(), Vec::new());
    for job in config.store.list().map_err(failure)? {
        match job.and_then(|job| Ok((job.status()?, job))) {
            Ok((status, job)) => jobs.push((job, status)),
            Err(error) => errors.push(error),
        }
    }
    Ok(Listing { jobs, errors })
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

/// What `clean` did.
#[derive(serde::Serialize)]
pub struct Cleaned {
    pub removed: Vec<String>,
    pub kept: usize,
    pub errors: Vec<String>,
}

/// Removes the jobs `in_scope` that have been over for `days`.
pub fn clean(config: &Config, days: f64, in_scope: impl Fn(&Job) -> bool) -> Result<Cleaned> {
    let age = Duration::try_from_secs_f64(days * 86_400.0).ok();
    let cutoff = age.and_then(|age| SystemTime::now().checked_sub(age));
    let cutoff = cutoff.ok_or_else(|| Failure::usage("days must be a number from 0 up"))?;
    let mut cleaned = Cleaned { removed: Vec::new(), kept: 0, errors: Vec::new() };
    for job in config.store.list().map_err(failure)? {
        match job.and_then(|job| Ok((in_scope(&job) && job.remove_if_older(cutoff)?, job))) {
            Ok((true, job)) => cleaned.removed.push(job.id),
            Ok((false, _)) => cleaned.kept += 1,
            Err(error) => cleaned.errors.push(error.to_string()),
        }
    }
    let pruned = crate::read::bookmarks()?.prune(cutoff);
    cleaned.errors.extend(pruned.err().map(|error| error.to_string()));
    Ok(cleaned)
}

impl std::fmt::Display for Cleaned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.errors.iter().try_for_each(|error| writeln!(f, "{error}"))?;
        write!(f, "removed {}, kept {}", plural(self.removed.len(), "job"), self.kept)
    }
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
