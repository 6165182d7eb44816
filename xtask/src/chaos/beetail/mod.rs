//! Faults under beetail: a job's status is true, and each line is delivered or named as missing.

mod disks;
mod kills;

use std::ops::RangeInclusive;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Chaos, Trial};
use crate::process::Checked;

pub const TRIALS: &[Trial] = &[
    Trial { name: "beetail/kill", rounds: (24, 200), run: kills::run },
    Trial { name: "beetail/full-disk", rounds: (2, 20), run: disks::full },
    Trial { name: "beetail/read-only", rounds: (1, 10), run: disks::read_only },
];

fn beetail(chaos: &Chaos, words: &str) -> Command {
    let mut command = chaos.command(&chaos.dir, "beetail");
    command.args(words.split(' '));
    command
}

/// Starts a shell line as a job, and returns its id.
fn start(chaos: &Chaos, cap: &str, line: &str) -> Result<String> {
    beetail(chaos, &format!("run --max-log {cap} -c")).arg(line).read()
}

/// Runs a command that must exit with `code`, and returns its stdout and its stderr.
fn exits(chaos: &Chaos, words: &str, code: i32) -> Result<(String, String)> {
    let output = beetail(chaos, words).output()?;
    let [out, err] = [output.stdout, output.stderr].map(String::from_utf8);
    let (out, err) = (out?, err?);
    ensure!(output.status.code() == Some(code), "`{words}`: {}\n{out:.500}{err}", output.status);
    Ok((out, err))
}

fn objects(json_lines: &str) -> Result<Vec<Value>> {
    json_lines.lines().map(|line| Ok(line.parse()?)).collect()
}

fn jobs(chaos: &Chaos) -> Result<Vec<Value>> {
    objects(&exits(chaos, "status --json", 0)?.0)
}

/// Waits for a job that must end with `code`, and returns its status.
fn wait(chaos: &Chaos, id: &str, code: i32) -> Result<Value> {
    Ok(exits(chaos, &format!("wait {id} --json --timeout 60"), code)?.0.parse()?)
}

/// Lines that say their own numbers, as `seq` prints them.
fn numbered(numbers: RangeInclusive<u64>) -> String {
    numbers.map(|number| format!("{number}\n")).collect()
}

/// How far a reader of numbered lines has come without a hole.
#[derive(Default)]
struct Progress {
    lines: u64,
}

impl Progress {
    /// Takes rows of JSON output. A repeat is an error unless `may_repeat`.
    fn take(&mut self, rows: &[Value], may_repeat: bool) -> Result<()> {
        for (index, row) in rows.iter().enumerate() {
            let (first, last) = match row["kind"].as_str() {
                Some("line") => (&row["number"], &row["number"]),
                Some("skipped") => (&row["span"]["first"], &row["span"]["last"]),
                _ => (&row["lines"]["start"], &row["lines"]["end"]),
            };
            let (first, last) = first.as_u64().zip(last.as_u64()).context("a row has no number")?;
            let is_next = first == self.lines + 1 || may_repeat && first <= self.lines;
            ensure!(is_next, "after line {} came {row}", self.lines);
            if let Some(text) = row["text"].as_str() {
                let whole = first.to_string();
                // The writer may have died within its last line.
                let is_cut = index + 1 == rows.len() && whole.starts_with(text);
                ensure!(text == whole || is_cut, "a line has the wrong text: {row}");
            }
            self.lines = self.lines.max(last);
        }
        Ok(())
    }

    /// Takes what a `tail --json` printed.
    fn take_tail(&mut self, output: &str, may_repeat: bool) -> Result<()> {
        let tail: Value = output.parse()?;
        self.take(tail["rows"].as_array().context("a tail has no rows")?, may_repeat)
    }
}

/// How many numbered lines the log of a job that ended with `code` accounts for.
fn follow(chaos: &Chaos, id: &str, code: i32) -> Result<u64> {
    let mut progress = Progress::default();
    progress.take(&objects(&exits(chaos, &format!("follow {id} --json"), code)?.0)?, false)?;
    Ok(progress.lines)
}
