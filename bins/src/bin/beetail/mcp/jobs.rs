//! The tools that start, watch and end jobs.

use std::sync::Arc;
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::mcp::{Cancel, Tool};
use bee::units::plural;
use logtail::jobs::{Job, Listing, State};
use logtail::{Pattern, Syntax};
use serde::Deserialize;

use super::{Session, Which, flag, lock, number, text};
use crate::jobs::{self, Waited, report};

/// Under the minute after which some clients abandon a call.
const WAIT_SECONDS: f64 = 50.0;
const MAX_LISTED: usize = 30;

pub(super) fn tools(session: &Arc<Session>) -> Vec<Tool> {
    let id = || text("The job's id or name");
    vec![
        session
            .tool(
                "bgrun",
                run,
                "Start a shell command in the background, in the project's folder, and get its job \
                 id at once. Use it for anything slow or noisy: builds, tests, servers. Stdout and \
                 stderr go to a log, so add no `&`, redirection or `| tail`. It has no input, and \
                 outlives this session. Nothing tells you when it ends: call bgwait.",
            )
            .required("command", text("The shell line"))
            .optional("name", text("A short label, such as unit-tests, that works as its id")),
        session
            .tool(
                "bgstatus",
                status,
                "Get a job's state and true exit code, or list the running jobs. To await a job, \
                 use bgwait instead.",
            )
            .optional("id", id())
            .optional("includeDone", flag("List finished jobs too"))
            .read_only(),
        session
            .tool(
                "bgwait",
                wait,
                "Block until a job ends and get its exit code, or until a line of its log matches \
                 a pattern, such as a server's ready message. After a timeout the job runs on: \
                 call again.",
            )
            .required("id", id())
            .optional("timeout", number("number", 0, "Seconds to wait at most (default 50)"))
            .optional("pattern", text("A regular expression, sought from the log's first line"))
            .read_only(),
        session
            .tool("bgkill", kill, "End a job and every process that it started. Its log stays.")
            .required("id", id()),
        session
            .tool("bgclean", clean, "Delete old finished jobs of this project, with their logs.")
            .optional("days", number("number", 0, "Keep those of the last N days (default 7)"))
            .optional("all", flag("Those of other projects too")),
    ]
}

#[derive(Deserialize)]
struct Run {
    command: String,
    name: Option<String>,
}

fn run(session: &Session, Run { command, name }: Run, _: &Cancel) -> Result<String> {
    let command = jobs::shell_command(&session.config, command.into())?;
    let job = jobs::start(&session.config, name.filter(|name| !name.is_empty()), command)?;
    lock(&session.started).push((job.name.clone(), job.id.clone()));
    Ok(format!("started: {}", job.id))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    id: Option<String>,
    #[serde(default)]
    include_done: bool,
}

fn status(session: &Session, arguments: Status, _: &Cancel) -> Result<String> {
    if let Some(id) = arguments.id.filter(|id| !id.is_empty()) {
        let job = find(session, &id)?;
        return Ok(report::details(&job, &job.status().map_err(jobs::failure)?));
    }
    let Listing { jobs, errors } = session.config.store.list().map_err(jobs::failure)?;
    let (active, mut done): (Vec<_>, Vec<_>) =
        jobs.iter().rev().partition(|(_, status)| status.is_active());
    let hidden = if arguments.include_done { 0 } else { done.drain(..).count() };
    let mut lines: Vec<_> =
        active.iter().chain(&done).map(|it| report::row(&it.0, &it.1)).collect();
    lines.extend(errors.iter().map(ToString::to_string));
    if lines.len() > MAX_LISTED {
        let more = lines.drain(MAX_LISTED..).count();
        lines.push(format!("…[{more} more not shown]…"));
    }
    if lines.is_empty() {
        lines.push("no job is running".to_owned());
    }
    if hidden > 0 {
        lines.push(format!("{} not shown; includeDone lists them", plural(hidden, "finished job")));
    }
    Ok(lines.join("\n"))
}

#[derive(Deserialize)]
struct Wait {
    id: String,
    timeout: Option<f64>,
    pattern: Option<String>,
}

fn wait(session: &Session, arguments: Wait, cancel: &Cancel) -> Result<String> {
    let job = find(session, &arguments.id)?;
    let timeout = Duration::try_from_secs_f64(arguments.timeout.unwrap_or(WAIT_SECONDS))
        .map_err(|_| Failure::usage("timeout must be a number of seconds from 0 up"))?;
    let pattern = arguments.pattern.filter(|pattern| !pattern.is_empty());
    let pattern = pattern.map(|it| Pattern::new(&it, Syntax::default())).transpose();
    let pattern = pattern.map_err(crate::read::failure)?;
    let (waited, status) =
        jobs::wait(&job, pattern.as_ref(), Some(timeout), || cancel.is_cancelled())?;
    let advice = match (&waited, status.state) {
        (Waited::Matched(_), _) | (_, State::Running | State::Exited(0) | State::Killed) => "",
        _ => "\nbgdigest shows the lines most likely to explain it",
    };
    Ok(report::waited(&job, &status, &waited) + advice)
}

fn kill(session: &Session, Which { id }: Which, _: &Cancel) -> Result<String> {
    jobs::kill(&find(session, &id)?)
}

#[derive(Deserialize)]
struct Clean {
    days: Option<f64>,
    #[serde(default)]
    all: bool,
}

fn clean(session: &Session, Clean { days, all }: Clean, _: &Cancel) -> Result<String> {
    let config = &session.config;
    let in_scope = |job: &Job| all || job.dir.iter().any(|dir| dir.starts_with(&config.project));
    Ok(report::cleaned(&jobs::clean(config, jobs::days(days)?, false, in_scope)?, false))
}

fn find(session: &Session, id: &str) -> Result<Job> {
    jobs::find(&session.config, &session.resolve(id))
}
