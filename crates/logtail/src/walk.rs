//! Stepping through a few lines in either direction, and counting many.

use std::borrow::Cow;
use std::ops::Range;

use crate::chunks::CHUNK;
use crate::text::count_lines;
use crate::{Log, Result};

const WINDOW: u64 = 32 << 10;

/// Finds lines through a small window on the file.
pub(crate) struct Walker<'a> {
    log: &'a Log,
    at: Range<u64>,
    window: Vec<u8>,
}

impl<'a> Walker<'a> {
    pub fn new(log: &'a Log) -> Self {
        Self { log, at: 0..0, window: Vec::new() }
    }

    /// The first line of `range`, which is not empty.
    pub fn first_line(&mut self, range: Range<u64>) -> Result<Range<u64>> {
        let mut from = range.start;
        while from < range.end {
            if !self.at.contains(&from) {
                self.load(from..range.end.min(from + WINDOW))?;
            }
            let to = range.end.min(self.at.end);
            if let Some(found) = memchr::memchr(b'\n', self.slice(from..to)) {
                return Ok(range.start..from + found as u64 + 1);
            }
            from = to;
        }
        Ok(range)
    }

    /// The last line of `range`, which is not empty.
    pub fn last_line(&mut self, range: Range<u64>) -> Result<Range<u64>> {
        let start = self.after_last(b'\n', range.start..range.end - 1)?;
        Ok(start.unwrap_or(range.start)..range.end)
    }

    /// The offset after the last `byte` in `range`.
    pub fn after_last(&mut self, byte: u8, range: Range<u64>) -> Result<Option<u64>> {
        let mut to = range.end;
        while to > range.start {
            if !self.at.contains(&(to - 1)) {
                self.load(to.saturating_sub(WINDOW).max(range.start)..to)?;
            }
            let from = range.start.max(self.at.start);
            if let Some(found) = memchr::memrchr(byte, self.slice(from..to)) {
                return Ok(Some(from + found as u64 + 1));
            }
            to = from;
        }
        Ok(None)
    }

    /// The bytes of one line, or both ends of a long one.
    pub fn bytes(&self, line: Range<u64>) -> Result<Cow<'_, [u8]>> {
        if self.at.start <= line.start && line.end <= self.at.end {
            return Ok(Cow::Borrowed(self.slice(line)));
        }
        self.log.read_line(line).map(Cow::Owned)
    }

    fn load(&mut self, range: Range<u64>) -> Result<()> {
        self.window = self.log.read_exact(range.clone())?;
        self.at = range;
        Ok(())
    }

    fn slice(&self, range: Range<u64>) -> &[u8] {
        &self.window[(range.start - self.at.start) as usize..(range.end - self.at.start) as usize]
    }
}

impl Log {
    /// The number of line ends in `range`.
    pub(crate) fn count_line_ends(&self, range: Range<u64>) -> Result<u64> {
        Ok(self.pass_line_ends(range, u64::MAX)?.0)
    }

    /// Passes at most `limit` line ends in `range`. Returns how many, and where it stopped.
    pub(crate) fn pass_line_ends(&self, range: Range<u64>, limit: u64) -> Result<(u64, u64)> {
        let (mut passed, mut at) = (0, range.start);
        let mut buffer = vec![0; CHUNK.min(range.end.saturating_sub(at)) as usize];
        while at < range.end && passed < limit {
            let piece = &mut buffer[..CHUNK.min(range.end - at) as usize];
            self.fill_exact(piece, at)?;
            let count = count_lines(piece);
            if count >= limit - passed {
                let last = memchr::memchr_iter(b'\n', piece).nth((limit - passed - 1) as usize);
                return Ok((limit, at + last.map_or(0, |last| last as u64 + 1)));
            }
            passed += count;
            at += piece.len() as u64;
        }
        Ok((passed, at))
    }

    /// Whether `range` ends within a line.
    pub(crate) fn is_unfinished(&self, range: &Range<u64>) -> Result<bool> {
        Ok(!range.is_empty() && self.read_exact(range.end - 1..range.end)? != b"\n")
    }
}
