//! `zzz show`: a run, to be reviewed in a minute.

mod html;
mod plot;
mod text;

use std::process::ExitCode;
use std::time::Duration;

use bee::failure::Result;
use bee::terminal::{self, one_line, safe};
use bee::units::format_duration;
use serde::Serialize;
use zzz_core::{Iteration, Outcome, Run, Store};

use crate::{failure, pick, summary};

pub enum Format {
    Text,
    Markdown,
    Html,
    Json,
}

/// Also what `--notify` is given.
#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    run: &'a Run,
    live: bool,
    iterations: Vec<Iteration>,
}

pub fn show(store: &Store, id: Option<&str>, format: Format) -> Result<ExitCode> {
    let run = pick::shown(store, id)?;
    let report = Report::of(&run, store)?;
    terminal::print(match format {
        Format::Json => terminal::json_line(&report)?,
        Format::Text => safe(&text::terminal(&report, store)),
        Format::Markdown => safe(&text::markdown(&report)),
        Format::Html => html::page(&report),
    })?;
    Ok(ExitCode::SUCCESS)
}

const COLUMNS: [&str; 8] =
    ["Iter", "Outcome", "Changes", "Check", "Score", "Cost", "Time", "Subject"];

impl<'a> Report<'a> {
    pub fn of(run: &'a Run, store: &Store) -> Result<Self> {
        Ok(Self {
            run,
            live: store.is_live(&run.id),
            iterations: store.iterations(&run.id).map_err(failure)?,
        })
    }

    /// The table of iterations, headings first, without the columns that are empty throughout.
    fn table(&self) -> Vec<Vec<String>> {
        let rows: Vec<_> = self.iterations.iter().map(cells).collect();
        let used: Vec<_> =
            (0..COLUMNS.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        let headings = (!rows.is_empty()).then(|| COLUMNS.map(str::to_owned));
        headings
            .iter()
            .chain(&rows)
            .map(|row| used.iter().map(|&at| row[at].clone()).collect())
            .collect()
    }

    /// Each iteration that was rolled back: a heading, and the reason.
    fn failures(&self) -> impl Iterator<Item = (String, &str)> {
        self.iterations.iter().filter_map(|iteration| {
            let saved = match iteration.attempts.is_empty() {
                true => "it had changed nothing".to_owned(),
                false => format!("zzz restore {} {}", self.run.id, iteration.iter),
            };
            Some((format!("Iteration {} ({saved})", iteration.iter), iteration.err.as_deref()?))
        })
    }

    fn headline(&self) -> String {
        summary::headline(self.run, self.live)
    }
}

fn cells(iteration: &Iteration) -> [String; 8] {
    let usd = iteration.tokens.usd;
    [
        iteration.iter.to_string(),
        outcome_word(iteration.outcome).to_owned(),
        iteration.diff_stat.as_deref().map(brief_stat).unwrap_or_default(),
        iteration
            .check_passed
            .map(|passed| if passed { "passed" } else { "failed" })
            .unwrap_or_default()
            .to_owned(),
        iteration.score.map(|score| score.to_string()).unwrap_or_default(),
        if usd > 0.0 { summary::dollars(usd) } else { String::new() },
        format_duration(Duration::from_millis(iteration.duration_ms)),
        one_line(&iteration.subject, 100),
    ]
}

fn outcome_word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Committed => "committed",
        Outcome::Reset => "refused",
        Outcome::Failed => "failed",
        Outcome::Noop => "no change",
    }
}

/// `2 files changed, 5 insertions(+), 1 deletion(-)` as `2 files +5 -1`.
fn brief_stat(stat: &str) -> String {
    let brief = |part: &str| match part.trim().split_once(' ') {
        Some((count, rest)) if rest.ends_with("(+)") => format!("+{count}"),
        Some((count, rest)) if rest.ends_with("(-)") => format!("-{count}"),
        _ => part.trim().trim_end_matches(" changed").to_owned(),
    };
    stat.split(',').map(brief).collect::<Vec<_>>().join(" ")
}
