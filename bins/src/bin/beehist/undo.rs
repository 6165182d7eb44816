//! `undo`, `redo`, `recover`, and their record in `audit`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bee::failure::Failure;
use bee::terminal::{quote_path, say};
use bee::units::plural;
use history::{Action, Outcome, Reason, Recovery, Report, Request, RevisionId, Store};
use serde_json::{Value, json};

use crate::cli::{Common, Target, print_json};
use crate::error::Result;
use crate::page::{Page, Tone, json_name, local_time, name};
use crate::project;

#[derive(clap::Args)]
pub struct Reverse {
    #[command(flatten)]
    target: Target,
    /// In a file edited since, change only the revision's lines, unless they conflict
    #[arg(long)]
    merge: bool,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Recover {
    /// The file or folder
    path: PathBuf,
    /// Take it from this revision
    #[arg(long, value_name = "REV")]
    from: Option<RevisionId>,
    /// Also replace a file edited or committed since; `undo` takes that back
    #[arg(long)]
    force: bool,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Audit {
    /// List the newest N files, or all with 0 [default: all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Show the source line of each call, and its stack if an embedding program kept that
    #[arg(long)]
    backtrace: bool,
}

pub fn reverse(action: Action, flags: &Reverse, common: Common) -> Result<ExitCode> {
    let store = common.store()?;
    let (revision, paths) = flags.target.resolve(&store)?;
    if revision.is_none() && store.new_gap().is_some() {
        let failure = Failure::new("the revision that you mean may be among what was lost");
        return Err(failure.hint("see `beehist log`, and give a revision's number").into());
    }
    let (merge, dry_run, caller) = (flags.merge, flags.dry_run, format!("beehist {action}"));
    let report = carry_out(&store, action, &Request { revision, paths, merge, dry_run, caller })?;
    let code = tell(&report, dry_run, common)?;
    if !merge && is_skipped(&report, |reason| *reason == Reason::Edited) {
        say("hint: with --merge, only the revision's own lines are changed in such a file");
    }
    Ok(code)
}

pub fn carry_out(store: &Store, action: Action, request: &Request) -> Result<Report> {
    Ok(if action == Action::Redo { store.redo(request) } else { store.undo(request) }?)
}

pub fn recover(flags: &Recover, common: Common) -> Result<ExitCode> {
    let store = common.store()?;
    let request = Recovery {
        path: project::locate(&store, &flags.path)?,
        revision: flags.from,
        force: flags.force,
        dry_run: flags.dry_run,
        caller: "beehist recover".to_owned(),
    };
    let report = store.recover(&request).or_else(|error| match error {
        // The command that destroyed it may still be running.
        history::Error::NotRecorded(_) => {
            project::settle(&store, Duration::ZERO);
            store.recover(&request)
        }
        error => Err(error),
    })?;
    let code = tell(&report, flags.dry_run, common)?;
    let yields = |it: &Reason| matches!(it, Reason::Edited | Reason::Recreated | Reason::Committed);
    if is_skipped(&report, yields) {
        let path = quote_path(&flags.path);
        say(&format!(
            "hint: `beehist recover --force {path}` saves what is there, and replaces it"
        ));
    }
    Ok(code)
}

fn is_skipped(report: &Report, because: impl Fn(&Reason) -> bool) -> bool {
    report.files.iter().filter_map(|file| file.outcome.reason()).any(because)
}

fn tell(report: &Report, dry_run: bool, common: Common) -> Result<ExitCode> {
    if common.json {
        let files = report.files.iter().map(|file| file_json(&file.path, &file.outcome));
        print_json([json!({
            "action": report.action,
            "revision": report.revision,
            "dry_run": dry_run,
            "complete": report.is_complete(),
            "dropped": report.dropped,
            "recorded": report.recorded,
            "files": files.collect::<Vec<_>>(),
        })])?;
    } else {
        describe(report, dry_run).print()?;
    }
    Ok(if report.is_complete() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// What was skipped comes last, where a long list leaves it in view.
pub fn describe(report: &Report, dry_run: bool) -> Page {
    let mut page = Page::default();
    let title = match report.action {
        Action::Undo => "Undo of",
        Action::Redo => "Redo of",
        Action::Recover => "Recovery from",
    };
    let tense = if dry_run { " would give" } else { "" };
    page.add(Tone::Heading, format!("{title} revision {}{tense}:", report.revision));
    let mut files: Vec<_> = report.files.iter().collect();
    files.sort_by_key(|file| file.outcome.reason().is_some());
    files.into_iter().for_each(|file| add_file(&mut page, &file.path, &file.outcome));
    if report.dropped > 0 {
        let changes = plural(report.dropped as usize, "change");
        page.add(Tone::Warning, format!("  skipped   {changes} that max-changes had dropped"));
    }
    if let Some(recorded) = report.recorded {
        page.add(Tone::Plain, format!("`beehist undo {recorded}` takes it back."));
    }
    page
}

fn add_file(page: &mut Page, path: &Path, outcome: &Outcome) {
    let path = name(path);
    match outcome {
        Outcome::Done(effect) => page.add(Tone::Plain, format!("  {effect:<9} {path}")),
        Outcome::Partly(effect, reason) => {
            page.add(
                Tone::Warning,
                format!("  {effect:<9} {path} in part, the rest skipped: {reason}"),
            );
        }
        Outcome::Skipped(reason) => {
            page.add(Tone::Warning, format!("  skipped   {path}: {reason}"))
        }
    }
}

fn file_json(path: &Path, outcome: &Outcome) -> Value {
    json!({
        "path": json_name(path),
        "outcome": outcome.effect().map_or(json!("skipped"), |effect| json!(effect)),
        "reason": outcome.reason().map(Reason::name),
        "message": outcome.reason().map(Reason::to_string),
    })
}

pub fn audit(flags: &Audit, common: Common) -> Result<ExitCode> {
    let entries = common.store()?.audit(flags.limit.filter(|&limit| limit > 0))?;
    let (mut page, mut objects) = (Page::default(), Vec::new());
    for files in entries.chunk_by(|one, next| one.time == next.time) {
        let call = &files[0];
        if common.json {
            objects.push(json!({
                "time": call.time,
                "action": call.action,
                "revision": call.revision,
                "caller": call.caller,
                "backtrace": *call.backtrace,
                "files": files.iter().map(|it| file_json(&it.path, &it.outcome)).collect::<Value>(),
            }));
            continue;
        }
        let (time, action, revision) = (local_time(call.time), call.action, call.revision);
        page.add(Tone::Heading, format!("{time}  {action} {revision}, by {}", call.caller));
        files.iter().for_each(|file| add_file(&mut page, &file.path, &file.outcome));
        if flags.backtrace {
            call.backtrace.lines().for_each(|line| page.add(Tone::Faint, format!("    {line}")));
        }
    }
    print_json(objects)?;
    page.print()?;
    Ok(ExitCode::SUCCESS)
}
