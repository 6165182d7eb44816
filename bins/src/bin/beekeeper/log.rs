//! `beekeeper log`: past runs, each under the command that was typed, or refusals.

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::terminal;
use bee::units::format_duration;
use clap::Args;
use guard::journal::{Entry, Refusal};
use guard::run::Outcome;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::status::amount;

#[derive(Args)]
pub struct Flags {
    /// Show only the newest N
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show only runs in which the cap killed something
    #[arg(long)]
    killed: bool,
    /// Show the calls that a guard refused or put to the person, instead of runs
    #[arg(long, conflicts_with = "killed")]
    refused: bool,
}

pub fn run(flags: &Flags, json: bool) -> Result<ExitCode> {
    let journal = crate::run::journal()?;
    let failure =
        |error| Failure::new(format!("cannot read {}: {error}", journal.path().display()));
    if flags.refused {
        return show(
            &journal.refusals().map_err(failure)?,
            "refusals",
            render_refusal,
            flags,
            json,
        );
    }
    let mut entries = journal.entries().map_err(failure)?;
    entries.retain(|entry| !flags.killed || entry.outcome.as_ref().is_some_and(Outcome::hit_cap));
    show(&entries, "such runs", render, flags, json)
}

fn show<T: Serialize>(
    all: &[T],
    what: &str,
    render: fn(&T) -> String,
    flags: &Flags,
    json: bool,
) -> Result<ExitCode> {
    let last = &all[all.len().saturating_sub(flags.limit)..];
    if last.is_empty() && !json {
        terminal::say(&format!("no {what} yet"));
    }
    let line = |entry| if json { terminal::json_line(entry) } else { Ok(render(entry)) };
    terminal::print(last.iter().map(line).collect::<Result<String>>()?)?;
    Ok(ExitCode::SUCCESS)
}

pub fn local(at: Timestamp) -> String {
    at.to_zoned(TimeZone::system()).strftime("%F %T").to_string()
}

fn render_refusal(Refusal { at, agent, tool, command, asked, reason, .. }: &Refusal) -> String {
    let verdict = if *asked { "asked" } else { "refused" };
    let call = terminal::one_line(command.as_ref().unwrap_or(tool), 200);
    let reason = reason.replace('\n', "\n  ");
    terminal::safe(&format!("{}  {verdict:<7}  {agent}  {call}\n  {reason}\n", local(*at)))
}

fn render(Entry { at, start, outcome, .. }: &Entry) -> String {
    let at = local(*at);
    let (end, took, peak) = match outcome {
        None => ("not ended".to_owned(), String::new(), 0),
        Some(end) => (format!("exit {}", end.code), format_duration(end.duration()), end.peak),
    };
    let peak = if peak == 0 { "-".to_owned() } else { amount(peak) };
    let kills = outcome.as_ref().and_then(|outcome| outcome.cap_kills(start.cap));
    let kills = kills.map(|kills| format!("  {kills}\n")).unwrap_or_default();
    terminal::safe(&format!("{at}  {end:<9} {took:>6} {peak:>9}  {}\n{kills}", start.command))
}
