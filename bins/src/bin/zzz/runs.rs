//! The commands that work on stored runs.

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::terminal::{self, json_line, one_line, safe};
use jiff::tz::TimeZone;
use serde_json::json;
use zzz_core::{AttemptId, Run, Status, Store};

use crate::{failure, summary};

#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    run: &'a Run,
    live: bool,
}

pub fn list(store: &Store, json: bool) -> Result<ExitCode> {
    let listing = store.list().map_err(failure)?;
    let mut text = String::new();
    if !json && !listing.runs.is_empty() {
        text += &row(["ID", "STARTED", "STATUS", "ITERS", "COMMITS", "OBJECTIVE"]);
    }
    for run in &listing.runs {
        let live = run.status == Status::Running && store.is_live(&run.id);
        text += &if json { json_line(&Listed { run, live })? } else { describe(run, live) };
    }
    terminal::print(text)?;
    for error in &listing.unreadable {
        terminal::say(&format!("zzz: {error}"));
    }
    if listing.runs.is_empty() && listing.unreadable.is_empty() {
        terminal::say("zzz: no runs yet");
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(run: &Run, live: bool) -> String {
    let status = if run.status == Status::Running && !live {
        "crashed"
    } else {
        summary::status_word(run.status)
    };
    let started =
        run.started_at.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
    let objective = one_line(&run.objective.chars().take(200).collect::<String>(), 50);
    row([
        &safe(&run.id),
        &started,
        status,
        &run.iter_count.to_string(),
        &run.commits.len().to_string(),
        &objective,
    ])
}

fn row([id, started, status, iters, commits, objective]: [&str; 6]) -> String {
    format!("{id:<17}  {started:<16}  {status:<9}  {iters:>5}  {commits:>7}  {objective}\n")
}

pub fn restore(store: &Store, id: &str, which: AttemptId, json: bool) -> Result<ExitCode> {
    let restored = store.load(id).and_then(|run| store.restore(&run, which)).map_err(failure)?;
    let root = restored.root.to_string_lossy();
    let conflicts: Vec<_> = restored.conflicts.iter().map(|path| path.to_string_lossy()).collect();
    terminal::print(match json {
        true => json_line(
            &json!({ "root": root, "attempts": restored.attempts, "conflicts": conflicts }),
        )?,
        false => safe(&format!(
            "restored {} in {root}, as uncommitted changes\n",
            restored.attempts.join(", ")
        )),
    })?;
    if conflicts.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let failure =
        Failure::new(format!("these files conflict with later commits: {}", conflicts.join(", ")));
    Err(failure.hint("resolve the conflict markers in them; the attempt itself stays saved"))
}
