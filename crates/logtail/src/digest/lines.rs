//! A log's raw lines, each with its position and of bounded length.

use std::ops::ControlFlow;

use crate::chunks::{Chunk, Chunks};
use crate::{Log, Result};

/// Of a longer line, only this many bytes at each end are looked at.
const END_BYTES: usize = 2048;

/// Where a line starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Start {
    pub number: u64,
    pub offset: u64,
}

impl Start {
    pub const FIRST: Self = Self { number: 1, offset: 0 };
}

/// Visits each line from `from` on, without its line end or a byte order mark.
pub(super) fn for_each(
    log: &Log,
    from: Start,
    mut visit: impl FnMut(Start, &[u8]) -> ControlFlow<()>,
) -> Result<()> {
    let mut shortened;
    for (range, first) in log.parts().into_iter().filter(|(range, _)| range.end > from.offset) {
        let mut at = from.max(Start { number: first, offset: range.start });
        let mut chunks = Chunks::new(log, at.offset..range.end);
        while let Some((offset, chunk)) = chunks.next()? {
            let block = match chunk {
                Chunk::Lines(block) => block,
                Chunk::Long(range) => &log.read_line(range)?,
            };
            let mut start = 0;
            while start < block.len() {
                let end = start + line_length(&block[start..]);
                let mut line = &block[start..end];
                line = line.strip_suffix(b"\r").unwrap_or(line);
                if at.number == 1 {
                    line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
                }
                if line.len() > 2 * END_BYTES {
                    let (head, tail) = (&line[..END_BYTES], &line[line.len() - END_BYTES..]);
                    shortened = [head, " … ".as_bytes(), tail].concat();
                    line = &shortened;
                }
                at.offset = offset + start as u64;
                if visit(at, line).is_break() {
                    return Ok(());
                }
                at.number += 1;
                start = end + 1;
            }
        }
    }
    Ok(())
}

/// Looks at the first eight bytes as one number, since `memchr` is slow to start on short lines.
#[inline]
fn line_length(rest: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    if rest.starts_with(b"\n") {
        return 0;
    }
    if let Some(&eight) = rest.first_chunk() {
        let zeroed = u64::from_le_bytes(eight) ^ (ONES * u64::from(b'\n'));
        let ends = zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7);
        if ends != 0 {
            return ends.trailing_zeros() as usize / 8;
        }
    }
    memchr::memchr(b'\n', rest).unwrap_or(rest.len())
}
