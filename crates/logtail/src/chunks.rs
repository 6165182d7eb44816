//! Walking a log's lines in either direction, in bounded memory.

use std::ops::Range;

use crate::text::count_lines;
use crate::{Log, Result};

/// Small enough to stay in the processor's cache from reading to searching.
pub(crate) const CHUNK: u64 = 128 << 10;
/// A longer line is never held whole.
pub(crate) const MAX_LINE: u64 = 1 << 20;
/// How much of each end of a longer line stands for it.
const LONG_LINE_END: u64 = 32 << 10;

pub(crate) enum Chunk<'a> {
    /// Whole lines. Only the last of a range may lack its line end.
    Lines(&'a [u8]),
    /// Where one line of more than [`MAX_LINE`] is, with its line end.
    Long(Range<u64>),
}

/// Reads a range that begins at the start of a line.
pub(crate) struct Chunks<'a> {
    log: &'a Log,
    /// What is left. If that is something after the last chunk, the file has shrunk.
    pub rest: Range<u64>,
    buffer: Vec<u8>,
}

impl<'a> Chunks<'a> {
    pub fn new(log: &'a Log, range: Range<u64>) -> Self {
        Self { log, rest: range, buffer: Vec::new() }
    }

    /// The next chunk and its offset.
    pub fn next(&mut self) -> Result<Option<(u64, Chunk<'_>)>> {
        let Range { start, end } = self.rest;
        for size in [CHUNK, MAX_LINE] {
            let wanted = size.min(end.saturating_sub(start)) as usize;
            if self.buffer.len() < wanted {
                self.buffer = vec![0; wanted];
            }
            let bytes = self.log.fill(&mut self.buffer[..wanted], start)?;
            let len = match memchr::memrchr(b'\n', bytes) {
                _ if bytes.is_empty() => return Ok(None),
                Some(at) => at + 1,
                None if (bytes.len() as u64) < size => bytes.len(),
                None => continue,
            };
            self.rest.start += len as u64;
            return Ok(Some((start, Chunk::Lines(&self.buffer[..len]))));
        }
        self.rest.start = self.log.line_end(start + MAX_LINE..end)?;
        Ok(Some((start, Chunk::Long(start..self.rest.start))))
    }
}

impl Log {
    /// Calls `visit` with each block of whole raw lines, in order, and the number of its first.
    ///
    /// Only the log's last line may lack its `\n`. A line over 1 MiB comes without its middle, and
    /// the numbers jump over [dropped](Self::dropped) lines. [`Screen`](crate::Screen) turns a
    /// block into text.
    pub fn for_each_block(&self, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        for (range, mut line) in self.parts() {
            let mut chunks = Chunks::new(self, range);
            while let Some((_, chunk)) = chunks.next()? {
                let block = match chunk {
                    Chunk::Lines(block) => block,
                    Chunk::Long(range) => &self.read_line(range)?,
                };
                visit(line, block);
                line += count_lines(block);
            }
        }
        Ok(())
    }

    /// The bytes of one line, or both ends of a long one.
    pub(crate) fn read_line(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.end - range.start <= MAX_LINE {
            return self.read_exact(range);
        }
        let mut bytes = self.read_exact(range.start..range.start + LONG_LINE_END)?;
        bytes.extend("…".bytes());
        bytes.extend(self.read_exact(range.end - LONG_LINE_END..range.end)?);
        Ok(bytes)
    }

    /// The offset after the first line end in `range`, or else the range's end.
    pub(crate) fn line_end(&self, range: Range<u64>) -> Result<u64> {
        let (mut at, mut buffer) = (range.start, Vec::new());
        while at < range.end {
            buffer.resize(next_size(&buffer, range.end - at), 0);
            if let Some(found) = memchr::memchr(b'\n', self.fill(&mut buffer, at)?) {
                return Ok(at + found as u64 + 1);
            }
            at += buffer.len() as u64;
        }
        Ok(range.end)
    }
}

/// Most lines are short, so a search for a line end starts with small reads.
fn next_size(buffer: &[u8], left: u64) -> usize {
    (buffer.len() as u64 * 4).clamp(1024, CHUNK).min(left) as usize
}
