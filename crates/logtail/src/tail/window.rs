//! The newest of one file's unread lines, and the names of the rest.

use std::ops::Range;

use super::mark::Cursor;
use crate::condense::Condenser;
use crate::row::Row;
use crate::walk::Walker;
use crate::{Log, Result, Span};

/// A first reading counts the lines of a log up to this size, in about a millisecond.
const COUNTED: u64 = 8 << 20;

#[derive(Default)]
pub(super) struct Window {
    pub rows: Vec<Row>,
    pub new_lines: Option<u64>,
    pub total_lines: Option<u64>,
}

/// Reads backwards from the end of a log.
pub(super) struct Reader<'a> {
    log: &'a Log,
    walker: Walker<'a>,
    condenser: &'a mut Condenser,
    /// How many more lines may be shown.
    wanted: u64,
}

/// What is unread in one part of a log.
struct Unread {
    bytes: Range<u64>,
    /// From the start to here, `bytes` is known to hold no line end.
    clear: u64,
    first: Option<u64>,
    count: Option<u64>,
}

impl<'a> Reader<'a> {
    pub fn new(log: &'a Log, condenser: &'a mut Condenser, wanted: u64) -> Self {
        Self { log, walker: Walker::new(log), condenser, wanted }
    }

    /// What follows `cursor`, or the log's end if there is none. With `look_back`, lines that were
    /// read before fill up the window.
    pub fn read(mut self, cursor: Option<Cursor>, look_back: bool) -> Result<(Window, Cursor)> {
        let log = self.log;
        let from = cursor.unwrap_or_default();
        let (start, seen) = (log.to_file(from.start), log.to_file(from.seen));
        let mut parts = log.parts();
        let (part, first_line) = parts.pop().unwrap_or_default();

        let mut unread = Unread {
            bytes: start.max(part.start)..part.end,
            clear: seen.max(part.start),
            first: if start <= part.start { Some(first_line) } else { from.line },
            count: None,
        };
        let fresh = part.end - unread.clear;
        if unread.first.is_none() && start - part.start <= fresh.max(COUNTED) {
            unread.first = Some(first_line + log.count_line_ends(part.start..start)?);
        }
        let unfinished = log.is_unfinished(&unread.bytes)?;
        if cursor.is_some() || fresh <= COUNTED {
            unread.count =
                Some(log.count_line_ends(unread.clear..part.end)? + u64::from(unfinished));
        }
        let after = unread.first.zip(unread.count).map(|(first, count)| first + count);
        let next = Cursor {
            start: log.to_written(if unfinished {
                self.last_line(&unread, part.end)?.start
            } else {
                part.end
            }),
            line: after.map(|after| after - u64::from(unfinished)),
            seen: log.to_written(part.end),
        };
        if start >= part.start {
            self.pass_unchanged_line(&mut unread)?;
        }

        let floor = if look_back { part.start } else { unread.bytes.start };
        let mut rows = self.show(&unread, floor)?;
        let mut new_lines = unread.count;
        if let Some(gap) = log.gap.as_ref().filter(|_| start < part.start) {
            let first = from.line.unwrap_or(1);
            let dropped = first.max(*gap.lines().start())..=*gap.lines().end();
            rows.insert(0, Row::dropped(dropped));
            let bytes = start..gap.notice.start;
            let count = Some(log.count_line_ends(bytes.clone())?);
            let mut head = Unread { bytes, clear: start, first: Some(first), count };
            head.clear = if seen < gap.seal.head { seen } else { start };
            self.pass_unchanged_line(&mut head)?;
            rows.splice(..0, self.show(&head, head.bytes.start)?);
            let before = gap.next_line.saturating_sub(head.first.unwrap_or(first));
            new_lines = new_lines.map(|count| count + before);
        }
        Ok((Window { rows, new_lines, total_lines: after.map(|after| after - 1) }, next))
    }

    /// A line that was shown unfinished is not news again if it has gained nothing to see.
    fn pass_unchanged_line(&mut self, unread: &mut Unread) -> Result<()> {
        if unread.clear == unread.bytes.start {
            return Ok(());
        }
        let rest = self.walker.first_line(unread.clear..unread.bytes.end)?;
        if !rest.is_empty() {
            let before = crate::display(&self.walker.bytes(unread.bytes.start..rest.start)?);
            if before != crate::display(&self.walker.bytes(unread.bytes.start..rest.end)?) {
                return Ok(());
            }
        }
        (unread.bytes.start, unread.clear) = (rest.end, rest.end);
        unread.first = unread.first.map(|first| first + 1);
        unread.count = unread.count.map(|count| count.saturating_sub(1));
        Ok(())
    }

    /// The unread line that ends at `end`.
    fn last_line(&mut self, unread: &Unread, end: u64) -> Result<Range<u64>> {
        let start = self.walker.after_last(b'\n', unread.clear..end - 1)?;
        Ok(start.unwrap_or(unread.bytes.start)..end)
    }

    /// The newest lines down to `floor` that fit, after a row for the unread ones that do not.
    fn show(&mut self, unread: &Unread, floor: u64) -> Result<Vec<Row>> {
        let after = unread.first.zip(unread.count).map(|(first, count)| first + count);
        let (mut end, mut shown) = (unread.bytes.end, 0);
        while end > floor && self.wanted > 0 {
            let line = if end > unread.bytes.start {
                self.last_line(unread, end)?
            } else {
                self.walker.last_line(floor..end)?
            };
            let number = after.map(|after| after.saturating_sub(shown + 1));
            if !self.condenser.push(number, &self.walker.bytes(line.clone())?, end - line.start) {
                self.wanted = 0;
                break;
            }
            (end, shown, self.wanted) = (line.start, shown + 1, self.wanted - 1);
        }
        let mut rows = self.condenser.take_reversed();
        if end > unread.bytes.start {
            let count = unread.count.map(|count| count.saturating_sub(shown).max(1));
            let span = match unread.first.zip(count) {
                Some((first, count)) => Span::Lines { first, last: first + count - 1 },
                None => Span::Bytes {
                    first: self.log.to_written(unread.bytes.start),
                    last: self.log.to_written(end) - 1,
                },
            };
            rows.insert(0, Row::Skipped { count, span });
        }
        Ok(rows)
    }
}
