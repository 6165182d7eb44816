//! Every line as it is written, for a reader that stays.

use std::ops::{ControlFlow, RangeInclusive};

use crate::chunks::{Chunk, Chunks};
use crate::{Log, Result, Screen};

/// How far a growing log has been read. It stays true when a capped log drops its middle. The
/// default is the log's start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    written: u64,
    lines: u64,
}

/// What [`Log::read_since`] finds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry<'a> {
    /// A line as displayed. One over 1 MiB comes without its middle.
    Line {
        /// Its number, from 1.
        number: u64,
        /// Its text, with no line end.
        text: &'a str,
    },
    /// Unread lines that the log's cap has dropped.
    Dropped(RangeInclusive<u64>),
}

impl Log {
    /// Gives `visit` the whole lines after `position`, which moves past each one that is given.
    /// Returns what `visit` broke off with, if it did.
    pub fn read_since<T>(
        &self,
        position: &mut Position,
        mut visit: impl FnMut(Entry<'_>) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        let mut screen = Screen::default();
        for (part, first_line) in self.parts() {
            if self.to_file(position.written) < part.start {
                let unread = position.lines + 1..=first_line - 1;
                *position =
                    Position { written: self.to_written(part.start), lines: first_line - 1 };
                if !unread.is_empty()
                    && let ControlFlow::Break(value) = visit(Entry::Dropped(unread))
                {
                    return Ok(Some(value));
                }
            }
            let mut chunks = Chunks::new(self, self.to_file(position.written)..part.end);
            while let Some((mut offset, chunk)) = chunks.next()? {
                let (block, long_end) = match chunk {
                    Chunk::Lines(block) => (block, None),
                    Chunk::Long(range) => (&self.read_line(range.clone())?[..], Some(range.end)),
                };
                let texts = screen.display(block).split('\n');
                let start = offset;
                for (end, text) in memchr::memchr_iter(b'\n', block).zip(texts) {
                    offset = long_end.unwrap_or(start + end as u64 + 1);
                    *position =
                        Position { written: self.to_written(offset), lines: position.lines + 1 };
                    let line = Entry::Line { number: position.lines, text };
                    if let ControlFlow::Break(value) = visit(line) {
                        return Ok(Some(value));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The displayed text of a last line that has no line end yet, given the `position` that
    /// [`read_since`](Self::read_since) reached.
    pub fn unfinished_line(&self, position: Position) -> Result<Option<String>> {
        let start = self.to_file(position.written);
        if start >= self.end {
            return Ok(None);
        }
        Ok(Some(crate::display(&self.read_line(start..self.end)?)))
    }
}
