//! Fetching lines by their numbers.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Serialize;

use crate::condense::Condenser;
use crate::row::{Row, plural, write_plain};
use crate::walk::Walker;
use crate::{Error, Log, Result, View};

/// A stretch of a log. As text it is `10-20`, `10`, `10-` (to the end) or `@1000-1999` (bytes).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "unit", rename_all = "snake_case")]
pub enum Span {
    /// Lines, counted from 1.
    Lines {
        /// The first.
        first: u64,
        /// The last, which is included.
        last: u64,
    },
    /// The lines that hold these bytes, counted from 0 over all that was ever written. It names
    /// lines of a log that was too large to count.
    Bytes {
        /// The first.
        first: u64,
        /// The last, which is included.
        last: u64,
    },
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = text.trim().strip_prefix('@');
        let range = bytes.unwrap_or(text);
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let number = |text: &str| text.trim().trim_start_matches(['L', 'l']).parse::<u64>().ok();
        let last = if last.trim().is_empty() { Some(u64::MAX) } else { number(last) };
        let why = match number(first).zip(last) {
            None => "write it as 10-20, 10 or 10-",
            Some((first, last)) if first > last => "it ends before it starts",
            Some((first, last)) if bytes.is_some() => return Ok(Self::Bytes { first, last }),
            Some((0, _)) => "lines are counted from 1",
            Some((first, last)) => return Ok(Self::Lines { first, last }),
        };
        Err(Error::Span(why))
    }
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines { first, last } => write!(f, "{first}-{last}"),
            Self::Bytes { first, last } => write!(f, "@{first}-{last}"),
        }
    }
}

/// What [`Log::lines`] found. It displays as numbered rows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Lines {
    /// The lines, and after them any that did not fit the budget.
    pub rows: Vec<Row>,
    /// The number of lines in the log, if the span reached past them.
    pub total_lines: Option<u64>,
}

impl Lines {
    /// The rows without numbers, and the lines of a raw reading byte for byte.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_plain(&self.rows, &mut bytes);
        bytes
    }
}

impl Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.iter().try_for_each(|row| writeln!(f, "{row:#}"))?;
        match self.total_lines {
            Some(total) if self.rows.is_empty() => {
                writeln!(f, "no such lines — log at {}", plural(total, "line"))
            }
            _ => Ok(()),
        }
    }
}

impl Log {
    /// The lines of `span`, from its start for as long as they fit. No bookmark moves.
    pub fn lines(&self, span: Span, view: View) -> Result<Lines> {
        let (first, last) = match span {
            Span::Lines { first, last } => (first.max(1), last),
            Span::Bytes { first, last } => {
                let start = self.number_at(first, (0, 1))?;
                (start.1, self.number_at(last, start)?.1)
            }
        };
        let overhead = format!("L{}: \n", last.min(self.to_written(self.end))).len();
        let (mut condenser, mut walker) = (Condenser::new(view, overhead), Walker::new(self));
        let mut lines = Lines::default();
        for (mut rest, mut number) in self.parts() {
            if let Some(gap) = self.gap.as_ref().filter(|_| rest.start > 0) {
                let dropped = first.max(*gap.lines().start())..=last.min(*gap.lines().end());
                if !dropped.is_empty()
                    || (first..=last).contains(&gap.next_line) && gap.lines().is_empty()
                {
                    lines.rows.push(Row::dropped(dropped));
                }
            }
            let unfinished = u64::from(self.is_unfinished(&rest)?);
            let (passed, start) =
                self.pass_line_ends(rest.clone(), first.saturating_sub(number))?;
            (rest.start, number) = (start, number + passed);
            if number < first {
                number += unfinished;
            }
            while !rest.is_empty() && number <= last {
                let line = walker.first_line(rest.clone())?;
                if !condenser.push(
                    Some(number),
                    &walker.bytes(line.clone())?,
                    line.end - line.start,
                ) {
                    break;
                }
                (rest.start, number) = (line.end, number + 1);
            }
            lines.rows.extend(condenser.take());
            if !rest.is_empty() && number <= last {
                let wanted = last - number + 1;
                let left = wanted.min(self.pass_line_ends(rest, wanted)?.0 + unfinished).max(1);
                lines.rows.push(Row::skipped(number, number + left - 1));
                number += left;
            }
            lines.total_lines = (number <= last).then(|| number - 1);
        }
        Ok(lines)
    }

    /// Where a written byte is in the file and its line's number, given those of an earlier one.
    fn number_at(&self, written: u64, earlier: (u64, u64)) -> Result<(u64, u64)> {
        let offset = self.to_file(written.min(self.to_written(self.end)));
        let (from, number) = match &self.gap {
            Some(gap) if offset >= gap.notice.end => earlier.max((gap.notice.end, gap.next_line)),
            _ => earlier,
        };
        Ok((offset, number + self.count_line_ends(from..offset)?))
    }
}
