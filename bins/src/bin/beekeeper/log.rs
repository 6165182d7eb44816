//! `beekeeper log`: past runs, each under the command that was typed.

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::terminal;
use bee::units::format_duration;
use clap::Args;
use guard::journal::Entry;
use guard::run::Outcome;
use jiff::tz::TimeZone;

use crate::status::amount;

#[derive(Args)]
pub struct Flags {
    /// Show the last N runs
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show only runs in which the cap killed something
    #[arg(long)]
    killed: bool,
}

pub fn run(flags: &Flags, json: bool) -> Result<ExitCode> {
    let journal = crate::run::journal()?;
    let mut entries = journal.entries().map_err(|error| {
        Failure::new(format!("cannot read {}: {error}", journal.path().display()))
    })?;
    entries.retain(|entry| !flags.killed || entry.outcome.as_ref().is_some_and(Outcome::hit_cap));
    let entries = &entries[entries.len().saturating_sub(flags.limit)..];
    if entries.is_empty() && !json {
        terminal::say("no such runs yet");
    }
    let line = |entry| if json { terminal::json_line(entry) } else { Ok(render(entry)) };
    terminal::print(entries.iter().map(line).collect::<Result<String>>()?)?;
    Ok(ExitCode::SUCCESS)
}

fn render(Entry { at, start, outcome, .. }: &Entry) -> String {
    let at = at.to_zoned(TimeZone::system()).strftime("%F %T").to_string();
    let (end, took, peak) = match outcome {
        None => ("not ended".to_owned(), String::new(), 0),
        Some(end) => (format!("exit {}", end.code), format_duration(end.duration()), end.peak),
    };
    let peak = if peak == 0 { "-".to_owned() } else { amount(peak) };
    let kills = outcome.as_ref().and_then(|outcome| outcome.cap_kills(start.cap));
    let kills = kills.map(|kills| format!("  {kills}\n")).unwrap_or_default();
    terminal::safe(&format!("{at}  {end:<9} {took:>6} {peak:>9}  {}\n{kills}", start.command))
}
