//! `gc`, `clear` and `verify`.

use std::process::ExitCode;
use std::time::Duration;

use bee::units::plural;
use history::{Gap, Store};
use serde_json::{Value, json};

use crate::cli::{Common, print_json};
use crate::config::{Config, Retention, parse_age};
use crate::error::{Result, with_causes};
use crate::page::{Page, Tone, json_name, local_time, name};
use crate::show::ago;

#[derive(clap::Args)]
pub struct Gc {
    #[command(flatten)]
    retention: Retention,
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Clear {
    /// Only those with no change in the last DURATION, such as 12h or 7d
    #[arg(long, value_name = "DURATION", value_parser = parse_age)]
    older_than: Option<Duration>,
    /// Say what would be deleted, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Compacts if it is time to. Gives a warning if that fails, since the recording has not.
pub fn tidy(store: &Store, config: &Config) -> Option<String> {
    let error = store.compact_if_due(&config.policy).err()?;
    Some(format!("cannot compact the history: {}", with_causes(&error)))
}

pub fn gc(Gc { retention, dry_run }: Gc, common: Common) -> Result<ExitCode> {
    let mut policy = Config::load(retention.into())?.policy;
    // The archive has none of its own, so `--archived` could not read what went there.
    policy.archive &= !common.archived;
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let done = if dry_run { store.preview_compact(&policy) } else { store.compact(&policy) }?;
    let dropped = plural(done.dropped + done.aged + done.over_bytes, "revision");
    let changes = plural(done.changes_dropped + done.changes_over_cap, "change");
    let archived = if done.archived > 0 { ", to the archive" } else { "" };
    let (freed, size) = (megabytes(done.bytes_reclaimed), megabytes(done.bytes));
    let [drop, free, keep] = match dry_run {
        true => ["Would drop", "would free", "Would keep"],
        false => ["Dropped", "freed", "Kept"],
    };
    let lines = [
        format!("{drop} {dropped} and {changes}{archived}, which {free} {freed}."),
        format!("{keep} {} hot and {} warm, in {size}.", done.hot, done.warm),
    ];
    answer(common, json!(done), &Page::of(lines))
}

pub fn clear(flags: &Clear, common: Common) -> Result<ExitCode> {
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let before = flags.older_than.map(ago);
    let (verb, cleared) = match flags.dry_run {
        true => ("Would clear", store.preview_clear(before)?),
        false => ("Cleared", store.clear(before)?),
    };
    let (revisions, changes) =
        (plural(cleared.revisions, "revision"), plural(cleared.changes, "change"));
    answer(common, json!(cleared), &Page::of([format!("{verb} {revisions} and {changes}.")]))
}

pub fn verify(common: Common) -> Result<ExitCode> {
    let Some(store) = common.existing_store()? else { return nothing_to_do(common) };
    let found = store.verify()?;
    let mut page = Page::default();
    found.faults.iter().for_each(|fault| page.add(Tone::Warning, format!("database: {fault}")));
    found.gaps.iter().for_each(|gap| page.add(Tone::Warning, describe_gap(gap)));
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
        "gaps": found.gaps,
    });
    answer(common, object, &page)
        .map(|code| if found.is_sound() { code } else { ExitCode::FAILURE })
}

pub fn describe_gap(gap: &Gap) -> String {
    let (changes, time) = (plural(gap.changes as usize, "change"), local_time(gap.noticed));
    format!(
        "lost: the last {changes} recorded before {time}, through damage to the store or a power cut"
    )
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
