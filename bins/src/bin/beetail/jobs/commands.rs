//! `run`, `status`, `wait`, `kill`, `clean` and `follow`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::process::ExitCode;
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::terminal;
use clap::Args;
use logtail::jobs::{Followed, Job, Leftovers, Listing};
use logtail::{Entry, Pattern, Row, Syntax};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::json;

use super::{Waited, failure, report};
use crate::config::{Place, Starting};

/// As `timeout(1)` exits.
const TIMED_OUT: u8 = 124;
const OUTCOME_UNKNOWN: u8 = 125;

#[derive(Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Run {
    /// A name to find the job by
    #[arg(long)]
    name: Option<String>,
    /// Run a shell line, in place of COMMAND
    #[arg(short = 'c', value_name = "CMD", group = "what")]
    line: Option<OsString>,
    #[command(flatten)]
    settings: Starting,
    /// A program and its arguments
    #[arg(trailing_var_arg = true, group = "what")]
    command: Vec<OsString>,
}

#[derive(Args)]
pub struct Which {
    /// A job's id, id prefix or name
    id: String,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct Status {
    /// A job's id, id prefix or name; without one, every job
    id: Option<String>,
    /// List only the newest N jobs
    #[arg(short = 'n', long, value_name = "N", conflicts_with = "id")]
    limit: Option<usize>,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct Wait {
    #[command(flatten)]
    job: Which,
    /// Give up after this long, with exit 124; the job goes on
    #[arg(long, value_name = "DURATION", value_parser = bee::units::parse_duration)]
    timeout: Option<Duration>,
    /// Exit 0 as soon as a line of the log matches this regular expression
    #[arg(long = "for", value_name = "PATTERN", allow_hyphen_values = true)]
    pattern: Option<String>,
}

#[derive(Args)]
pub struct Clean {
    /// Delete only the jobs that have been over for this long [default: 7d]
    #[arg(long, value_name = "DURATION", value_parser = bee::units::parse_duration)]
    older_than: Option<Duration>,
    /// The same, in days
    #[arg(long, value_name = "N", conflicts_with = "older_than")]
    days: Option<f64>,
    /// Only say what would be deleted
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    place: Place,
}

impl Which {
    fn find(&self) -> Result<Job> {
        super::find(&self.place.config()?, &self.id)
    }
}

pub fn run(flags: Run, json: bool) -> Result<ExitCode> {
    let config = flags.settings.config()?;
    let line = flags.line.map(|line| super::shell_command(&config, line));
    let job = super::start(&config, flags.name, line.unwrap_or(Ok(flags.command))?)?;
    print(json, report::json(&job, &job.status().map_err(failure)?), &job.id)
}

pub fn status(flags: &Status, json: bool) -> Result<ExitCode> {
    let config = flags.place.config()?;
    if let Some(id) = &flags.id {
        let job = super::find(&config, id)?;
        let status = job.status().map_err(failure)?;
        return print(json, report::json(&job, &status), &report::details(&job, &status));
    }
    let Listing { jobs, errors } = config.store.list().map_err(failure)?;
    let newest = &jobs[flags.limit.map_or(0, |limit| jobs.len().saturating_sub(limit))..];
    let rows = newest.iter().map(|(job, status)| match json {
        true => terminal::json_line(&report::json(job, status)),
        false => Ok(report::row(job, status) + "\n"),
    });
    terminal::print(rows.collect::<Result<String>>()?)?;
    errors.iter().for_each(|error| terminal::say(&format!("beetail: {error}")));
    if jobs.is_empty() && errors.is_empty() && !json {
        terminal::say("there are no jobs");
    }
    Ok(u8::from(!errors.is_empty()).into())
}

pub fn wait(flags: &Wait, json: bool) -> Result<ExitCode> {
    let job = flags.job.find()?;
    let pattern = flags.pattern.as_deref().map(|it| Pattern::new(it, Syntax::default()));
    let pattern = pattern.transpose().map_err(crate::read::failure)?;
    let (waited, status) = super::wait(&job, pattern.as_ref(), flags.timeout, || false)?;
    let mut value = report::json(&job, &status);
    value["timed_out"] = matches!(waited, Waited::TimedOut).into();
    if let Waited::Matched(line) = &waited {
        value["match"] = json!({"number": line.number, "text": line.text});
    }
    print(json, value, &report::waited(&job, &status, &waited))?;
    Ok(ExitCode::from(match waited {
        Waited::Ended => exit_code(&status),
        Waited::Matched(_) => 0,
        Waited::NoMatch => exit_code(&status).max(1),
        Waited::TimedOut => TIMED_OUT,
    }))
}

pub fn kill(which: &Which, json: bool) -> Result<ExitCode> {
    let job = which.find()?;
    let text = super::kill(&job)?;
    print(json, report::json(&job, &job.status().map_err(failure)?), &text)
}

pub fn clean(flags: &Clean, json: bool) -> Result<ExitCode> {
    let age = flags.older_than.map_or_else(|| super::days(flags.days), Ok)?;
    let cleaned = super::clean(&flags.place.config()?, age, flags.dry_run, |_| true)?;
    let removed: Vec<_> = cleaned.removed.iter().map(|job| &job.id).collect();
    let errors: Vec<_> = cleaned.errors.iter().map(ToString::to_string).collect();
    let value = json!({"removed": removed, "kept": cleaned.kept, "errors": errors});
    print(json, value, &report::cleaned(&cleaned, flags.dry_run))?;
    Ok(u8::from(!cleaned.errors.is_empty()).into())
}

pub fn follow(which: &Which, json: bool) -> Result<ExitCode> {
    let job = which.find()?;
    let out = RefCell::new(BufWriter::new(io::stdout().lock()));
    let mut told_of_leftovers = false;
    let caught_up = |status: &logtail::jobs::Status| {
        let stop = out.borrow_mut().flush().is_err() || has_reader_gone();
        if status.leftovers == Leftovers::Writing && !told_of_leftovers {
            terminal::say(&report::summary(&job, status));
            told_of_leftovers = true;
        }
        stop
    };
    let show = |entry: Entry<'_>| {
        write_entry(&mut *out.borrow_mut(), entry, json).map_or_else(Break, Continue)
    };
    let followed = job.follow(caught_up, show).map_err(failure)?;
    let written = match followed {
        Followed::Found(error) => Err(error),
        Followed::GaveUp => out.borrow_mut().flush().and(Err(ErrorKind::BrokenPipe.into())),
        Followed::Ended => out.borrow_mut().flush(),
    };
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
        Err(error) => Err(Failure::new(format!("cannot write the output: {error}"))),
        Ok(()) => {
            let status = job.status().map_err(failure)?;
            terminal::say(&report::summary(&job, &status));
            Ok(exit_code(&status).into())
        }
    }
}

fn write_entry(out: &mut impl Write, entry: Entry<'_>, json: bool) -> io::Result<()> {
    match (entry, json) {
        (Entry::Line { text, .. }, false) => writeln!(out, "{text}"),
        (Entry::Line { number, text }, true) => {
            writeln!(out, "{}", json!({"kind": "line", "number": number, "text": text}))
        }
        (Entry::Dropped(lines), false) => writeln!(out, "{}", Row::Dropped { lines: Some(lines) }),
        (Entry::Dropped(lines), true) => {
            writeln!(out, "{}", json!(Row::Dropped { lines: Some(lines) }))
        }
    }
}

/// So that `follow | head` ends even while the job is silent.
fn has_reader_gone() -> bool {
    let stdout = io::stdout();
    let mut fds = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut fds, Some(&Timespec::default())).is_ok()
        && fds[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

fn exit_code(status: &logtail::jobs::Status) -> u8 {
    status.state.exit_code().map_or(OUTCOME_UNKNOWN, |code| code.try_into().unwrap_or(u8::MAX))
}

fn print(json: bool, value: serde_json::Value, text: &str) -> Result<ExitCode> {
    terminal::print(if json { terminal::json_line(&value)? } else { format!("{text}\n") })?;
    Ok(ExitCode::SUCCESS)
}
