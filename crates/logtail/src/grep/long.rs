//! Searching a line that is too long to hold.

use std::ops::Range;

use crate::chunks::CHUNK;
use crate::text::is_continuation;
use crate::walk::Walker;
use crate::{Log, Pattern, Result, Screen};

/// Each piece is searched with this much of the one before, so a match this long is always found.
const OVERLAP: usize = 32 << 10;
/// A match is taken only with this much text after it, to show.
const MARGIN: usize = 512;
/// An escape sequence of this length is never split between pieces.
const ESCAPE: usize = 256;
/// No progress bar ends in more blank frames, or in a wider one.
const BLANK_FRAMES: u64 = 4096;

/// A piece of a line's displayed text, and a match in it.
pub(super) type Found = (String, Range<usize>);

/// The first match in `line`. It gives up when `go_on` says so.
pub(super) fn find(
    log: &Log,
    line: Range<u64>,
    pattern: &Pattern,
    go_on: impl Fn() -> bool,
) -> Result<Option<Found>> {
    let mut rest = last_frame(log, line)?;
    let (mut screen, mut text, mut from) = (Screen::default(), String::new(), 0);
    let mut buffer = vec![0; CHUNK as usize];
    while go_on() {
        let piece = &mut buffer[..CHUNK.min(rest.end - rest.start) as usize];
        log.fill_exact(piece, rest.start)?;
        let is_last = rest.start + piece.len() as u64 == rest.end;
        let piece = if is_last { piece.strip_suffix(b"\n").unwrap_or(piece) } else { whole(piece) };
        rest.start += piece.len() as u64;
        text.push_str(screen.display(piece));

        let to = if is_last { text.len() } else { text.len().saturating_sub(MARGIN) };
        if (is_last || to > from)
            && let Some(found) = pattern.find(&text, from..to)
        {
            return Ok(Some((text, found)));
        }
        if is_last {
            break;
        }
        if let Some(surplus) = text.len().checked_sub(OVERLAP + 2 * MARGIN) {
            text.drain(..text.floor_char_boundary(surplus));
            from = MARGIN;
        }
    }
    Ok(None)
}

/// `piece` without a character or an escape sequence that may go on after it.
fn whole(piece: &[u8]) -> &[u8] {
    let near_end = piece.len() - ESCAPE;
    let escape = memchr::memrchr(0x1b, &piece[near_end..]);
    let character = || piece[near_end..].iter().rposition(|&byte| !is_continuation(byte));
    &piece[..near_end + escape.or_else(character).unwrap_or(0)]
}

/// The part of a line that is displayed, if it was redrawn with `\r`.
fn last_frame(log: &Log, mut line: Range<u64>) -> Result<Range<u64>> {
    let mut walker = Walker::new(log);
    for _ in 0..BLANK_FRAMES {
        let Some(start) = walker.after_last(b'\r', line.clone())? else { break };
        let frame = start..line.end;
        if frame.end - frame.start > BLANK_FRAMES
            || !crate::display(&walker.bytes(frame.clone())?).trim_ascii().is_empty()
        {
            return Ok(frame);
        }
        line.end = start - 1;
    }
    Ok(line)
}
