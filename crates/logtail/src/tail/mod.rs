//! Delta tailing: each reading brings what is new since the last.

mod mark;
mod store;
mod window;

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use self::mark::Mark;
pub use self::store::{Bookmarks, HeldBookmark};
use self::window::Reader;
use crate::condense::Condenser;
use crate::row::{Row, plural, write_plain};
use crate::{Log, Result, View};

/// What the notes about one rotated file may take, beside its name.
const ROTATION_NOTES: usize = 160;
/// How many files that were rotated away unread are named in the text.
const NAMED: usize = 3;

/// How far one reader has read one log. The default has read nothing.
///
/// Keep it in memory, or let [`Bookmarks`] keep it on disk.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    current: Option<Mark>,
    /// The file before the last rotation, to which a writer may still be adding.
    rotated: Option<(OsString, Mark)>,
}

/// What became of a log since a reader's last reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// There was no last reading.
    First,
    /// It has no new line.
    Unchanged,
    /// It has new lines.
    Grew,
    /// It was truncated, and is read afresh.
    Shrank,
    /// It has other contents, and is read afresh.
    Replaced,
    /// It was renamed, and the new file is read afresh.
    Rotated,
}

/// The unread lines of a file that the log used to be.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Rotated {
    /// Its name, in the log's folder.
    pub name: String,
    /// Its lines, with its own numbers.
    pub rows: Vec<Row>,
}

/// One reading. It displays as the text for an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Tail {
    /// What became of the log.
    pub change: Change,
    /// What was unread in files that were rotated away, oldest first.
    pub rotated: Vec<Rotated>,
    /// The names of files that came and were rotated away between two readings, all unread.
    pub unread_files: Vec<String>,
    /// How many lines are new, shown or not, unless the log was too large to count.
    pub new_lines: Option<u64>,
    /// How many lines the log has, unless it was too large to count.
    pub total_lines: Option<u64>,
    /// The newest lines, after the names of any that are not shown.
    pub rows: Vec<Row>,
}

impl Log {
    /// At most the last `lines` lines after `bookmark`, which moves to the end.
    ///
    /// Each line is shown once or named as skipped. The exception is a last line without a line
    /// end: it is shown at once, and again whenever its text has changed. A raw view shows the last
    /// `lines` lines, read before or not. After an error the bookmark has not moved.
    pub fn tail(&self, bookmark: &mut Bookmark, lines: u64, view: View) -> Result<Tail> {
        let mut change = match &bookmark.current {
            Some(mark) => mark.change(self)?.unwrap_or(Change::Grew),
            None => Change::First,
        };
        let (mut older, mut unread_files) = (Vec::new(), Vec::new());
        if let Some((name, mark)) = &bookmark.rotated {
            let old = mark.open_as(self, name).or_else(|| mark.find_rotated(self).0);
            older.extend(old.map(|old| (old, mark)));
        }
        if let Some(mark) = bookmark.current.as_ref().filter(|_| change != Change::Grew) {
            let (old, mut others) = mark.find_rotated(self);
            others.retain(|name| older.iter().all(|(old, _)| !old.path().ends_with(name)));
            unread_files = others.iter().map(|name| shown_name(name)).collect();
            if old.as_ref().is_some_and(|old| matches!(mark.change(old), Ok(None))) {
                change = Change::Rotated;
            }
            older.extend(old.map(|old| (old, mark)));
        }

        let mut condenser = Condenser::new(view, 1);
        let names = older.iter().map(|(old, _)| name_of(old).len());
        let names = names.chain(unread_files.iter().take(NAMED).map(String::len));
        let notes: usize = names.map(|name| name + ROTATION_NOTES).sum();
        condenser.room = condenser.room.saturating_sub(notes);
        let current = bookmark.current.as_ref().filter(|_| change == Change::Grew);
        let reader = Reader::new(self, &mut condenser, lines.max(1));
        let (window, mark) =
            Mark::after(self, || reader.read(current.map(|m| m.cursor), view.raw))?;

        let mut next = Bookmark { current: Some(mark), rotated: None };
        let mut rotated = Vec::new();
        for (old, mark) in older.iter().rev() {
            let reader = Reader::new(old, &mut condenser, lines.max(1));
            let (window, mark) = Mark::after(old, || reader.read(Some(mark.cursor), false))?;
            next.rotated.get_or_insert((name_of(old).to_owned(), mark));
            if !window.rows.is_empty() {
                rotated.insert(0, Rotated { name: shown_name(name_of(old)), rows: window.rows });
            }
        }
        if change == Change::Grew && window.new_lines == Some(0) {
            change = Change::Unchanged;
        }
        *bookmark = next;
        let (new_lines, total_lines) = (window.new_lines, window.total_lines);
        Ok(Tail { change, rotated, unread_files, new_lines, total_lines, rows: window.rows })
    }
}

fn name_of(log: &Log) -> &OsStr {
    log.path().file_name().unwrap_or_default()
}

fn shown_name(name: &OsStr) -> String {
    crate::display(name.as_bytes()).replace('\n', " ")
}

impl Tail {
    /// The displayed form, with the lines of a raw reading byte for byte.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for Rotated { name, rows } in &self.rotated {
            out.extend(format!("unread lines of the old log, now {name}:\n").bytes());
            write_plain(rows, &mut out);
        }
        if !self.unread_files.is_empty() {
            let (named, more) = self.unread_files.split_at(self.unread_files.len().min(NAMED));
            let more =
                if more.is_empty() { "".into() } else { format!(" and {} more", more.len()) };
            out.extend(
                format!("…[skipped whole, rotated since: {}{more}]…\n", named.join(", ")).bytes(),
            );
        }
        out.extend(self.header().map(|header| header + "\n").unwrap_or_default().bytes());
        write_plain(&self.rows, &mut out);
        out
    }

    fn header(&self) -> Option<String> {
        let what = match self.change {
            Change::First if self.rows.is_empty() => return Some("the log is empty".to_owned()),
            Change::First => return None,
            Change::Unchanged => "no new lines",
            Change::Grew => &format!("+{}", plural(self.new_lines.unwrap_or(0), "new line")),
            Change::Shrank => "log shrank",
            Change::Replaced => "log was replaced",
            Change::Rotated => "log was rotated",
        };
        let is_reset = !matches!(self.change, Change::Unchanged | Change::Grew);
        let reset = if is_reset { ", starting over" } else { "" };
        let total = self.total_lines.map(|total| format!(" — log at {}", plural(total, "line")));
        Some(format!("{what} since last read{reset}{}", total.unwrap_or_default()))
    }
}

impl Display for Tail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_bytes()))
    }
}
