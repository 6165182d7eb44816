//! Searching a log, with an answer of bounded size.

mod long;
mod scan;
mod show;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use serde::Serialize;

use self::scan::Scan;
use self::show::Presenter;
use crate::row::{Row, plural};
use crate::{Error, Log, Pattern, Result, View};

/// How long after the timeout the matches that were found may still be fetched.
const GRACE: Duration = Duration::from_secs(1);

/// How much a search shows, and how long it may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GrepOptions {
    /// The lines shown before and after each match. None by default.
    pub context: u64,
    /// The most matches shown, 50 by default. All are counted.
    pub max_matches: usize,
    /// As [`View::budget`].
    pub budget: usize,
    /// When to stop and report how far it came, after 30 seconds by default.
    pub timeout: Duration,
}

impl Default for GrepOptions {
    fn default() -> Self {
        let (budget, timeout) = (View::default().budget, Duration::from_secs(30));
        Self { context: 0, max_matches: 50, budget, timeout }
    }
}

/// Why a search did not reach the end of the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Incomplete {
    /// It ran out of time.
    TimedOut,
    /// The log was truncated meanwhile.
    Truncated,
}

/// What a search found. It displays as the text for an agent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Matches {
    /// How many lines match.
    pub count: u64,
    /// How many of those are in `rows`. They are the first.
    pub shown: u64,
    /// How many lines were searched.
    pub searched_lines: u64,
    /// The lines that the log's cap dropped before they could be searched.
    pub dropped: Option<RangeInclusive<u64>>,
    /// Why the rest of the log was not searched.
    pub incomplete: Option<Incomplete>,
    /// The matches. With context, a row also stands for each gap between them.
    pub rows: Vec<Row>,
}

impl Log {
    /// The lines whose [displayed](crate::display) text matches `pattern`.
    ///
    /// In a line of over 1 MiB, only matches of up to 32 KiB are sure to be found.
    pub fn grep(&self, pattern: &Pattern, options: &GrepOptions) -> Result<Matches> {
        // One more than is shown tells where the last one's context must stop.
        let max_hits = options.max_matches.saturating_add(1);
        let deadline = Instant::now().checked_add(options.timeout);
        let scan = Scan { log: self, pattern, max_hits, deadline };
        let last_call = deadline.and_then(|deadline| deadline.checked_add(GRACE));
        let mut presenter = Presenter::new(self, pattern, options, last_call);
        let mut matches = Matches { dropped: self.dropped(), ..Matches::default() };
        for (part, first_line) in self.parts() {
            let tally = scan.run(&part)?;
            matches.count += tally.matches;
            matches.searched_lines += tally.lines;
            matches.incomplete = match presenter.add(part, first_line, &tally.hits) {
                Err(Error::Truncated { .. }) => Some(Incomplete::Truncated),
                added => added.map(|()| tally.incomplete)?,
            };
            if matches.incomplete.is_some() {
                break;
            }
        }
        (matches.rows, matches.shown) = presenter.finish();
        Ok(matches)
    }
}

fn is_before(deadline: Option<Instant>) -> bool {
    deadline.is_none_or(|deadline| Instant::now() < deadline)
}

impl Display for Matches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} in {}", plural(self.count, "match"), plural(self.searched_lines, "line"))?;
        for row in &self.rows {
            match row {
                // The numbers around it give the range.
                Row::Skipped { count: Some(count), .. } => {
                    writeln!(f, "…[{} skipped]…", plural(*count, "line"))?;
                }
                row => writeln!(f, "{row:#}")?,
            }
        }
        if self.count > self.shown {
            writeln!(f, "…[{} not shown]…", plural(self.count - self.shown, "more match"))?;
        }
        if let Some(lines) = self.dropped.clone() {
            writeln!(f, "not searched: {}", Row::dropped(lines))?;
        }
        match self.incomplete {
            Some(Incomplete::TimedOut) => writeln!(f, "time ran out: the rest was not searched"),
            Some(Incomplete::Truncated) => writeln!(f, "the log was truncated during the search"),
            None => Ok(()),
        }
    }
}
