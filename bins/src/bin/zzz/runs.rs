//! The commands that work on stored runs.

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::terminal::{self, json_line, one_line, safe};
use bee::units::plural;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use zzz_core::{AttemptId, Error, Landing, PruneOptions, Run, Status, Store};

use crate::cli::Prune;
use crate::{failure, night, pick, summary};

#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    run: &'a Run,
    live: bool,
}

pub fn list(store: &Store, limit: Option<usize>, json: bool) -> Result<ExitCode> {
    let listing = store.list().map_err(failure)?;
    let mut text = String::new();
    if !json && !listing.runs.is_empty() {
        text += &row(["ID", "STARTED", "STATUS", "ITERS", "COMMITS", "OBJECTIVE"]);
    }
    for run in listing.runs.iter().take(limit.unwrap_or(usize::MAX)) {
        let live = run.status == Status::Running && store.is_live(&run.id);
        text += &if json { json_line(&Listed { run, live })? } else { describe(run, live) };
    }
    terminal::print(text)?;
    for unreadable in &listing.unreadable {
        terminal::say(&format!("zzz: {}", unreadable.error));
    }
    if listing.runs.is_empty() && listing.unreadable.is_empty() {
        terminal::say("zzz: no runs yet");
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(run: &Run, live: bool) -> String {
    let status = summary::status_word(run.status, live);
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

pub fn land(store: &Store, id: Option<&str>, landing: &Landing, json: bool) -> Result<ExitCode> {
    let run = pick::newest(store, id)?;
    let control = landing.control.clone();
    bee::signals::on_stop(move |_| control.abort()).map_err(Failure::new)?;
    let landed = night::host(store).land(&run.id, landing).map_err(failure)?;
    landed.notices.iter().for_each(|notice| terminal::say(&format!("zzz: {notice}")));
    let (commits, tip) = (plural(landed.commits, "commit"), summary::short(&landed.commit));
    terminal::print(match json {
        true => json_line(&landed)?,
        false => safe(&format!("landed {commits} on {}, which is now at {tip}\n", landed.base)),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn prune(store: &Store, args: &Prune, json: bool) -> Result<ExitCode> {
    let usual = PruneOptions::default();
    let options = PruneOptions {
        max_age: args.older_than.or(usual.max_age),
        keep_newest: args.keep.or(usual.keep_newest),
        stale_running_age: args.crashed_older_than.or(usual.stale_running_age),
        dry_run: args.dry_run,
        ..usual
    };
    let pruned = store.prune(&options, Timestamp::now()).map_err(failure)?;
    let verb = if args.dry_run { "would remove" } else { "removed" };
    let line = |id: &String| match json {
        true => json_line(&json!({ "id": id, "removed": !args.dry_run })),
        false => Ok(safe(&format!("{verb} {id}\n"))),
    };
    terminal::print(
        pruned.removed.iter().chain(&pruned.reaped).map(line).collect::<Result<String>>()?,
    )?;
    if pruned.removed.is_empty() && pruned.reaped.is_empty() && pruned.errors.is_empty() {
        terminal::say("zzz: nothing to prune");
    }
    pruned.errors.iter().for_each(|error| terminal::say(&format!("zzz: kept a run: {error}")));
    let has_failed = |error: &Error| matches!(error, Error::Io { .. } | Error::Command { .. });
    Ok(ExitCode::from(u8::from(pruned.errors.iter().any(has_failed))))
}
