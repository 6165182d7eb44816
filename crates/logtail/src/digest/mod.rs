//! The few lines of a log that an engineer needs to fix a failed run.
//!
//! One fast pass counts the shapes of all lines and notes the unusual ones (`survey`). The
//! stretches around those are read again (`excerpt`), judged line by line (`signals`) and together
//! (`score`, `context`), and the best lines fill the budget.

mod context;
mod excerpt;
mod lines;
mod place;
mod score;
mod shape;
mod signals;
mod stamp;
mod survey;
mod tone;
mod words;

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use excerpt::Line;
use survey::Survey;

use crate::{Log, Result};

/// Chosen lines of a log. It says nothing about whether the run succeeded: the exit status does.
///
/// Its [`Display`](fmt::Display) form, a heading and the numbered lines, is at most
/// [`Digest::MAX_BYTES`] long.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Digest {
    /// The chosen lines, in the log's order.
    pub lines: Vec<DigestLine>,
    /// How many lines the log has.
    pub total_lines: u64,
    /// The lines that the log's size cap has dropped, which the digest could not see.
    pub dropped: Option<RangeInclusive<u64>>,
}

/// One line of a [`Digest`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DigestLine {
    /// Its number in the log, from 1.
    pub number: u64,
    /// Its text as displayed. `…` stands for what was cut from a long line.
    pub text: String,
}

/// Room for the heading with the largest numbers.
const HEADING_BYTES: usize = 128;

impl Digest {
    /// The most that a digest takes when printed.
    pub const MAX_BYTES: usize = 4000;
}

impl Log {
    /// Picks the lines most likely to explain a failure, in bounded memory.
    ///
    /// ```
    /// # let dir = tempfile::tempdir()?;
    /// # let path = dir.path().join("build.log");
    /// let noise = "compiling a module\n".repeat(5000);
    /// std::fs::write(&path, format!("{noise}a.c:3:1: error: expected ';'\n{noise}"))?;
    /// let digest = logtail::Log::open(&path)?.digest()?;
    /// assert!(digest.to_string().contains("L5001: a.c:3:1: error: expected ';'"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn digest(&self) -> Result<Digest> {
        let survey = Survey::take(self)?;
        let excerpt = excerpt::read(self, &survey)?;
        let scores = score::score(&excerpt);
        Ok(Digest {
            lines: fill(excerpt, &scores),
            total_lines: survey.total_lines,
            dropped: self.dropped(),
        })
    }
}

/// Takes the lines that give most for their length until the budget is spent.
fn fill(excerpt: Vec<Line>, scores: &[f32]) -> Vec<DigestLine> {
    let mut offers: Vec<_> = std::iter::zip(excerpt, scores)
        .filter(|&(_, &score)| score >= score::FLOOR)
        .map(|(Line { number, text, .. }, score)| {
            (score / (1.0 + text.len() as f32 / 600.0), DigestLine { number, text })
        })
        .collect();
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut room = Digest::MAX_BYTES - HEADING_BYTES;
    let mut fits = |line: &DigestLine| {
        room.checked_sub(line.to_string().len() + 1).map(|left| room = left).is_some()
    };
    let mut chosen: Vec<_> =
        offers.into_iter().map(|(_, line)| line).filter(|line| fits(line)).collect();
    chosen.sort_by_key(|line| line.number);
    chosen
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[digest: {} of {} lines", self.lines.len(), self.total_lines)?;
        if let Some(lines) = &self.dropped {
            write!(f, "; {}-{} dropped by the log's size cap", lines.start(), lines.end())?;
        }
        writeln!(f, "]")?;
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl fmt::Display for DigestLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{}: {}", self.number, self.text)
    }
}
