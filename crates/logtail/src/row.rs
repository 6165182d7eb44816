//! What a reading consists of, and how it is written for a reader.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::Span;

/// A line, or the stand-in for lines that are not shown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Row {
    /// A line of the log.
    Line(Line),
    /// Lines that were left out, which [`Log::lines`](crate::Log::lines) can fetch.
    Skipped {
        /// How many, unless the log was too large to count.
        count: Option<u64>,
        /// Which.
        span: Span,
    },
    /// Lines that the log's cap has dropped for good.
    Dropped {
        /// Which. There are none if only parts of very long lines were dropped.
        lines: Option<RangeInclusive<u64>>,
    },
}

/// A line of the log, or a run of equal ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Line {
    /// Its number, from 1, unless the log was too large to count.
    pub number: Option<u64>,
    /// The text as displayed. In a raw reading, escape sequences and control characters remain.
    pub text: String,
    /// How many lines it stands for: 1, or 3 and more.
    pub repeats: u64,
    /// Whether part of the text was left out, at a mark that says so.
    pub cut: bool,
    /// Whether it matched a search, rather than being context.
    pub matched: bool,
    /// In a raw reading, the bytes without the final `\n`.
    #[serde(skip)]
    pub raw: Option<Vec<u8>>,
}

impl Row {
    pub(crate) fn skipped(first: u64, last: u64) -> Self {
        Self::Skipped { count: Some(last - first + 1), span: Span::Lines { first, last } }
    }

    pub(crate) fn dropped(lines: RangeInclusive<u64>) -> Self {
        Self::Dropped { lines: Some(lines).filter(|lines| !lines.is_empty()) }
    }
}

/// One row without a line end. The alternate form, `{:#}`, puts `L<n>: ` before a line.
impl Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => {
                if let Some(number) = line.number.filter(|_| f.alternate()) {
                    write!(f, "L{number}: ")?;
                }
                f.write_str(&line.text)?;
                if line.repeats > 1 { write!(f, " [x{}]", line.repeats) } else { Ok(()) }
            }
            Self::Skipped { count: Some(count), span } => {
                write!(f, "…[{} skipped: {span}]…", plural(*count, "line"))
            }
            Self::Skipped { count: None, span } => write!(f, "…[earlier lines skipped: {span}]…"),
            Self::Dropped { lines: Some(lines) } => {
                let (first, last) = (lines.start(), lines.end());
                let count = plural(last - first + 1, "line");
                write!(f, "…[{count} dropped by the log's size cap: {first}-{last}]…")
            }
            Self::Dropped { lines: None } => {
                f.write_str("…[part of a line dropped by the log's size cap]…")
            }
        }
    }
}

/// Appends rows without their numbers, a raw line as its own bytes.
pub(crate) fn write_plain(rows: &[Row], out: &mut Vec<u8>) {
    for row in rows {
        match row {
            Row::Line(Line { raw: Some(bytes), .. }) => out.extend(bytes),
            _ => out.extend(row.to_string().bytes()),
        }
        out.push(b'\n');
    }
}

pub(crate) fn plural(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
