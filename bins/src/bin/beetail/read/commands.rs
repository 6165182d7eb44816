//! `tail`, `grep`, `lines` and `digest`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use bee::failure::Result;
use bee::terminal;
use clap::Args;
use logtail::{GrepOptions, Span, Syntax, View};
use serde::Serialize;

use super::{Source, TAIL_LINES};

/// A person or a script that asks for raw lines wants them whole.
const RAW_BUDGET: usize = 1 << 20;

#[derive(Args)]
pub struct Target {
    /// A job's id, id prefix or name, or the path of a log file
    target: PathBuf,
    #[command(flatten)]
    place: crate::config::Place,
}

#[derive(Args)]
pub struct Tail {
    #[command(flatten)]
    target: Target,
    /// Show only the newest N lines, and name the rest as skipped
    #[arg(short = 'n', long, value_name = "N", default_value_t = TAIL_LINES)]
    limit: u64,
    /// Show the last lines byte for byte, whether read before or not
    #[arg(long)]
    raw: bool,
    /// Whose bookmark to use; give each agent its own
    #[arg(long, value_name = "NAME", env = "BEETAIL_READER", default_value = "default")]
    reader: String,
}

#[derive(Args)]
pub struct Grep {
    #[command(flatten)]
    target: Target,
    /// A regular expression; without one, common signs of failure
    pattern: Option<String>,
    /// Show N lines around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: u64,
    /// Match letters in either case
    #[arg(short, long)]
    ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Stop after this long, and say how far the search came [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = bee::units::parse_duration)]
    timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Lines {
    #[command(flatten)]
    target: Target,
    /// 10-20, 10, 10- for the rest, or bytes as `tail` names them in a large log: @1000-1999
    range: Span,
    /// Show the lines byte for byte, without numbers
    #[arg(long)]
    raw: bool,
}

impl Target {
    fn source(&self) -> Result<Source> {
        Ok(crate::target::Target::any(&self.place.config()?, &self.target)?.source)
    }
}

pub fn tail(flags: &Tail, json: bool) -> Result<ExitCode> {
    let deliver = |tail: &logtail::Tail| terminal::deliver(output(tail, tail.to_bytes(), json)?);
    flags.target.source()?.tail(&flags.reader, flags.limit, view(flags.raw), deliver)?;
    Ok(ExitCode::SUCCESS)
}

pub fn grep(flags: &Grep, json: bool) -> Result<ExitCode> {
    let syntax = Syntax { ignore_case: flags.ignore_case, literal: flags.fixed_strings };
    let mut options = GrepOptions { context: flags.context, ..GrepOptions::default() };
    options.timeout = flags.timeout.unwrap_or(options.timeout);
    let matches = flags.target.source()?.grep(flags.pattern.as_deref(), syntax, &options)?;
    print(&matches, matches.to_string().into(), json)?;
    Ok(ExitCode::from(if matches.incomplete.is_some() { 2 } else { u8::from(matches.count == 0) }))
}

pub fn lines(flags: &Lines, json: bool) -> Result<ExitCode> {
    let lines = flags.target.source()?.lines(flags.range, view(flags.raw))?;
    print(&lines, if flags.raw { lines.to_bytes() } else { lines.to_string().into() }, json)
}

pub fn digest(target: &Target, json: bool) -> Result<ExitCode> {
    let digest = target.source()?.digest()?;
    print(&digest, digest.to_string().into(), json)
}

fn view(raw: bool) -> View {
    if raw { View { raw, budget: RAW_BUDGET } } else { View::default() }
}

fn print(value: &impl Serialize, text: Vec<u8>, json: bool) -> Result<ExitCode> {
    terminal::print(output(value, text, json)?)?;
    Ok(ExitCode::SUCCESS)
}

fn output(value: &impl Serialize, text: Vec<u8>, json: bool) -> Result<Vec<u8>> {
    let output = if json { terminal::json_line(value)?.into() } else { text };
    Ok(match std::io::stdout().is_terminal() {
        true => terminal::safe(&String::from_utf8_lossy(&output)).into(),
        false => output,
    })
}
