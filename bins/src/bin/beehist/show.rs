//! `log` and `show`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use bee::terminal::{json_line, one_line, print, say};
use bee::units::{parse_duration, plural};
use history::{Change, FileState, Filter, Revision, RevisionId, Status, Store, Transcript};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cli::{Common, Target, nothing_recorded, print_json};
use crate::error::Result;
use crate::page::{Page, Tone, json_name, local_time, name};
use crate::project;

const LISTED: usize = 100;
const COLUMNS: usize = 100;
const UNCERTAIN: &str = "A call was not seen to end, so some of these changes may be your own. \
    Only `undo` with this number takes them back.";

#[derive(clap::Args, Default)]
pub struct Log {
    /// Only revisions that changed this file or folder
    path: Option<PathBuf>,
    /// List the newest N, or all with 0 [default: 100, and all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only the last DURATION, such as 2h or 7d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    since: Option<Duration>,
    /// List the files that were changed, instead of the revisions
    #[arg(long, conflicts_with = "limit")]
    files: bool,
}

pub fn log(flags: &Log, common: Common) -> Result<ExitCode> {
    let Some(store) = common.existing_store()? else {
        say(&nothing_recorded().to_string());
        return Ok(ExitCode::SUCCESS);
    };
    let path = flags.path.as_ref().map(|path| project::locate(&store, path)).transpose()?;
    let since = flags.since.map(ago);
    if flags.files {
        let mut files = store.files_changed_since(since.unwrap_or(Timestamp::MIN))?;
        files.retain(|file| path.as_ref().is_none_or(|path| file.starts_with(path)));
        match common.json {
            true => print_json(files.iter().map(|file| json!({"path": json_name(file)})))?,
            false => Page::of(files.iter().map(|file| name(file))).print()?,
        }
        return Ok(ExitCode::SUCCESS);
    }

    let limit = flags.limit.or((!common.json).then_some(LISTED)).filter(|&limit| limit > 0);
    let revisions =
        store.revisions_with_files(&Filter { limit, since, path, ..Filter::default() })?;
    let (mut page, mut objects) = (Page::default(), String::new());
    for (revision, files) in &revisions {
        if common.json {
            objects += &json_line(&Summary::of(revision, files))?;
        } else {
            page.add(tone(revision), headline(revision, COLUMNS));
            page.add(Tone::Faint, format!("       {}", some_files(files)));
        }
    }
    print(objects)?;
    page.print()?;
    if flags.limit.is_none() && limit == Some(revisions.len()) {
        say(&format!("These are the newest {LISTED}; `beehist log -n 0` lists all."));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn show(target: &Target, common: Common) -> Result<ExitCode> {
    let store = common.store()?;
    let (revision, changes) = target.view(&store)?;
    let transcript = store.transcript(revision.id)?;
    if common.json {
        let mut object = json!(Summary::of(&revision, &files(&changes)));
        object["response"] = transcript.response.into();
        object["conversation"] = json!(transcript.conversation);
        object["changes"] = changes.iter().map(change_json).collect();
        print_json([object])?;
    } else {
        let mut page = Page::default();
        describe(&mut page, &revision, &transcript, &changes);
        page.print()?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A revision's changes at or below `paths`, for someone to look at, which counts as using it.
pub fn view(store: &Store, id: RevisionId, paths: &[PathBuf]) -> Result<Vec<Change>> {
    let mut changes = store.changes(id)?;
    let is_changed = |path| changes.iter().any(|change| change.path.starts_with(path));
    if let Some(path) = paths.iter().find(|path| !is_changed(*path)) {
        return Err(history::Error::NotRecorded(path.clone()).into());
    }
    changes.retain(|it| paths.is_empty() || paths.iter().any(|path| it.path.starts_with(path)));
    // Looking must work on a full disk too.
    let _ = store.touch(id);
    Ok(changes)
}

pub fn ago(span: Duration) -> Timestamp {
    Timestamp::now().checked_sub(span).unwrap_or(Timestamp::MIN)
}

pub fn headline(revision: &Revision, columns: usize) -> String {
    let agent = one_line(revision.agent.as_deref().unwrap_or("run"), 7);
    let (id, time) = (revision.id.0, local_time(revision.time));
    let start = format!("{id:>5}  {time}  {:<11} {agent:<7} ", standing(revision));
    let gist: String = revision.instructions.trim_start().chars().take(4 * columns).collect();
    let room = columns.saturating_sub(start.len());
    start + &one_line(&gist, room)
}

pub fn tone(revision: &Revision) -> Tone {
    match revision.counts.in_effect() {
        0 => Tone::Faint,
        _ if revision.uncertain => Tone::Warning,
        _ => Tone::Plain,
    }
}

fn standing(revision: &Revision) -> String {
    let counts = revision.counts;
    match counts.status() {
        Status::Active if revision.uncertain => "uncertain".to_owned(),
        _ if counts.in_effect() > 0 && counts.reverted > 0 => "part undone".to_owned(),
        status => status.to_string(),
    }
}

/// The first few files, and how many more there are.
pub fn some_files(files: &[PathBuf]) -> String {
    let named = files.iter().take(4).map(|path| name(path)).collect::<Vec<_>>().join(", ");
    match files.len().saturating_sub(4) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub fn files(changes: &[Change]) -> Vec<PathBuf> {
    BTreeSet::from_iter(changes.iter().map(|change| &change.path)).into_iter().cloned().collect()
}

pub fn describe(page: &mut Page, revision: &Revision, said: &Transcript, changes: &[Change]) {
    let facts = [Some(standing(revision)), Some(local_time(revision.time))];
    let facts = facts.into_iter().chain([revision.agent.clone(), revision.model.clone()]);
    let facts = facts.flatten().collect::<Vec<_>>().join(", ");
    page.add(Tone::Heading, format!("Revision {}: {facts}", revision.id));
    if revision.uncertain {
        UNCERTAIN.split_inclusive(". ").for_each(|line| page.add(Tone::Warning, line.trim_end()));
    }
    if let dropped @ 1.. = revision.counts.dropped {
        let changes = plural(dropped as usize, "change");
        page.add(Tone::Warning, format!("The setting max-changes has dropped {changes}."));
    }
    page.section("Asked", &revision.instructions);
    page.section("Answered", &said.response);
    for call in changes.chunk_by(|one, next| one.description == next.description) {
        page.add(Tone::Plain, "");
        page.add(Tone::Heading, format!("By {}", one_line(&call[0].description, COLUMNS)));
        for change in call {
            let mut line = format!("  {:<8} {}", kind(change), name(&change.path));
            if change.status != Status::Active {
                line += &format!(" ({})", change.status);
            }
            match change.loss() {
                Some(loss) => page.add(Tone::Warning, format!("{line} (not recoverable: {loss})")),
                None => page.add(Tone::Plain, line),
            }
        }
    }
}

pub fn kind(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (FileState::Absent, _) => "created",
        (_, FileState::Absent) => "deleted",
        _ => "changed",
    }
}

/// A revision in JSON.
#[derive(serde::Serialize)]
struct Summary<'a> {
    id: RevisionId,
    time: Timestamp,
    status: Status,
    uncertain: bool,
    agent: Option<&'a str>,
    session: Option<&'a str>,
    model: Option<&'a str>,
    instructions: &'a str,
    tier: history::Tier,
    counts: history::Counts,
    files: Vec<String>,
}

impl<'a> Summary<'a> {
    fn of(revision: &'a Revision, files: &[PathBuf]) -> Self {
        Self {
            id: revision.id,
            time: revision.time,
            status: revision.counts.status(),
            uncertain: revision.uncertain,
            agent: revision.agent.as_deref(),
            session: revision.session.as_deref(),
            model: revision.model.as_deref(),
            instructions: &revision.instructions,
            tier: revision.tier,
            counts: revision.counts,
            files: files.iter().map(|path| json_name(path)).collect(),
        }
    }
}

fn change_json(change: &Change) -> Value {
    json!({
        "path": json_name(&change.path),
        "kind": kind(change),
        "status": change.status,
        "time": change.time,
        "description": change.description,
        "private": change.private,
        "not_recoverable": change.loss().map(|loss| loss.to_string()),
    })
}
