//! `gc`, `clear` and `verify`.

use std::process::ExitCode;
use std::time::Duration;

use bee::units::plural;
use history::Store;
use serde_json::{Value, json};

use crate::cli::{Common, print_json};
use crate::config::{Config, Retention, parse_age};
use crate::error::{Result, with_causes};
use crate::page::{Page, Tone, json_name, name};
use crate::show::ago;

#[derive(clap::Args)]
pub struct Clear {
    /// Only those with no change in the last TIME, such as 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = parse_age)]
    older_than: Option<Duration>,
}

/// Compacts if it is time to. Gives a warning if that fails, since the recording has not.
pub fn tidy(store: &Store, config: &Config) -> Option<String> {
    let error = store.compact_if_due(&config.policy).err()?;
    Some(format!("cannot compact the history: {}", with_causes(&error)))
}

pub fn gc(retention: Retention, common: Common) -> Result<ExitCode> {
    let mut policy = Config::load(retention.into())?.policy;
    // The archive has none of its own, so `--archived` could not read what went there.
    policy.archive &= !common.archived;
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let done = store.compact(&policy)?;
    let dropped = plural(done.dropped + done.aged + done.over_bytes, "revision");
    let changes = plural(done.changes_dropped + done.changes_over_cap, "change");
    let archived = if done.archived > 0 { ", to the archive" } else { "" };
    let (freed, size) = (megabytes(done.bytes_reclaimed), megabytes(done.bytes));
    let lines = [
        format!("Dropped {dropped} and {changes}{archived}, which freed {freed}."),
        format!("Kept {} hot and {} warm, in {size}.", done.hot, done.warm),
    ];
    answer(common, json!(done), &Page::of(lines))
}

pub fn clear(flags: &Clear, common: Common) -> Result<ExitCode> {
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let cleared = store.clear(flags.older_than.map(ago))?;
    let (revisions, changes) =
        (plural(cleared.revisions, "revision"), plural(cleared.changes, "change"));
    answer(common, json!(cleared), &Page::of([format!("Cleared {revisions} and {changes}.")]))
}

pub fn verify(common: Common) -> Result<ExitCode> {
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let found = store.verify()?;
    let mut page = Page::default();
    found.faults.iter().for_each(|fault| page.add(Tone::Warning, format!("database: {fault}")));
    let mut damaged = Vec::new();
    for damage in &found.damaged {
        let (revision, path) = (damage.revision, &damage.path);
        page.add(Tone::Warning, format!("damaged: {} in revision {revision}", name(path)));
        damaged.push(json!({"revision": revision, "path": json_name(path)}));
    }
    let (changes, verdict) =
        (plural(found.changes, "change"), if found.is_sound() { "sound" } else { "damaged" });
    page.add(Tone::Plain, format!("Checked {changes} in {}: {verdict}.", name(store.folder())));
    let object = json!({
        "sound": found.is_sound(),
        "store": json_name(store.folder()),
        "changes": found.changes,
        "contents": found.contents,
        "bytes": found.bytes,
        "damaged": damaged,
        "faults": found.faults,
    });
    answer(common, object, &page)
        .map(|code| if found.is_sound() { code } else { ExitCode::FAILURE })
}

fn nothing_to_do(common: Common) -> Result<ExitCode> {
    answer(common, json!({}), &Page::of(["Nothing is recorded in this folder.".to_owned()]))
}

fn answer(common: Common, object: Value, page: &Page) -> Result<ExitCode> {
    match common.json {
        true => print_json([object])?,
        false => page.print()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}
