//! From a log's bytes to the text that a person would see.

use crate::{bulk, colour};

const ESC: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;
const BELL: u8 = 0x07;

/// The text of one raw line as it is displayed, without its line ending.
///
/// Escape sequences and control characters other than tab are gone, a line redrawn with `\r` is
/// its last frame that is not blank, and invalid UTF-8 is `�`. For many lines use a [`Screen`].
///
/// ```
/// assert_eq!(logtail::display(b"10%\r\x1b[32m100%\x1b[0m\r\n"), "100%");
/// ```
pub fn display(raw: &[u8]) -> String {
    Screen::default().display(raw.strip_suffix(b"\n").unwrap_or(raw)).to_owned()
}

/// Does what [`display`] does to any number of lines at once, reusing its buffers.
#[derive(Debug, Default)]
pub struct Screen {
    drawn: Vec<u8>,
    repaired: String,
}

impl Screen {
    /// The displayed text of `raw`. Every `\n` is kept, so lines correspond one to one. Text that
    /// needs no change is not copied.
    pub fn display<'a>(&'a mut self, raw: &'a [u8]) -> &'a str {
        // Always UTF-8, which this confirms at little cost.
        simdutf8::basic::from_utf8(self.display_and_count(raw).0).unwrap_or_default()
    }

    /// The bytes of the displayed text, and the number of its line ends.
    pub(crate) fn display_and_count<'a>(&'a mut self, raw: &'a [u8]) -> (&'a [u8], u64) {
        let contents = bulk::contents(raw);
        let drawn = if contents.has_controls { draw(raw, &mut self.drawn) } else { raw };
        let is_sound = contents.is_ascii
            || simdutf8::basic::from_utf8(drawn).is_ok_and(|text| !has_hidden(text));
        let text = if is_sound { drawn } else { repair(drawn, &mut self.repaired).as_bytes() };
        (text, contents.line_ends)
    }
}

/// The number of line ends in `bytes`.
pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Characters that show nothing but steer a terminal or reorder text, and the byte order mark.
fn is_hidden(c: char) -> bool {
    matches!(c, '\u{80}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn has_hidden(text: &str) -> bool {
    let may_start_one = |first: u8, second: u8| {
        ((first == 0xc2) & (second < 0xa0))
            | ((first == 0xe2) & (second < 0x82))
            | ((first == 0xef) & (second == 0xbb))
    };
    let mut starts = memchr::memchr3_iter(0xc2, 0xe2, 0xef, text.as_bytes());
    bulk::any_pair(text.as_bytes(), may_start_one)
        && starts.any(|at| text[at..].starts_with(is_hidden))
}

fn repair<'a>(bytes: &[u8], repaired: &'a mut String) -> &'a str {
    repaired.clear();
    for chunk in bytes.utf8_chunks() {
        if has_hidden(chunk.valid()) {
            repaired.extend(chunk.valid().split(is_hidden));
        } else {
            repaired.push_str(chunk.valid());
        }
        if !chunk.invalid().is_empty() {
            repaired.push(char::REPLACEMENT_CHARACTER);
        }
    }
    repaired
}

/// Carries out the control characters of `raw`.
fn draw<'a>(raw: &[u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if buffer.len() < raw.len() + colour::SLACK {
        buffer.resize(raw.len() + colour::SLACK, 0);
    }
    let end = colour::strip(raw, buffer).unwrap_or_else(|| draw_each(raw, buffer));
    &buffer[..end]
}

/// Takes one control character at a time, and returns the length of the text.
fn draw_each(raw: &[u8], buffer: &mut [u8]) -> usize {
    let mut canvas = Canvas { bytes: buffer, line: 0, frame: 0, end: 0 };
    let mut from = 0;
    for (index, row) in raw.chunks(bulk::LANES).enumerate() {
        let mut controls = bulk::controls(row);
        while controls != 0 {
            let at = index * bulk::LANES + controls.trailing_zeros() as usize;
            controls &= controls - 1;
            // Part of an escape sequence.
            let Some(printable) = at.checked_sub(from) else { continue };
            canvas.copy(&raw[from..], printable);
            from = at + 1;
            match raw[at] {
                ESC if let Some(len) = short_colour_len(&raw[from..]) => from += len,
                ESC => {
                    let sequence = &raw[from..][..escape_len(&raw[from..])];
                    from += sequence.len();
                    if matches!(sequence, b"[G" | b"[0G" | b"[1G") {
                        canvas.end_frame();
                    }
                }
                b'\n' => canvas.end_line(),
                b'\r' => canvas.end_frame(),
                BACKSPACE => canvas.erase_char(),
                _ => {}
            }
        }
    }
    canvas.copy(&raw[from..], raw.len() - from);
    canvas.end_frame();
    canvas.end
}

/// Output so far. `line..frame` is the line's last frame, and `frame..end` the one being drawn.
struct Canvas<'a> {
    bytes: &'a mut [u8],
    line: usize,
    frame: usize,
    end: usize,
}

impl Canvas<'_> {
    /// Draws the first `len` bytes of `raw`.
    #[inline(always)]
    fn copy(&mut self, raw: &[u8], len: usize) {
        // A copy of a fixed size is no call, and the surplus is overwritten later.
        match raw.first_chunk::<64>().zip(self.bytes[self.end..].first_chunk_mut()) {
            Some((source, target)) if len <= source.len() => *target = *source,
            _ => self.bytes[self.end..][..len].copy_from_slice(&raw[..len]),
        }
        self.end += len;
    }

    #[inline(always)]
    fn end_frame(&mut self) {
        if self.frame > self.line {
            if self.bytes[self.frame..self.end].trim_ascii_start().is_empty() {
                self.end = self.frame;
            } else {
                self.bytes.copy_within(self.frame..self.end, self.line);
                self.end -= self.frame - self.line;
            }
        }
        self.frame = self.end;
    }

    fn end_line(&mut self) {
        self.end_frame();
        self.bytes[self.end] = b'\n';
        self.end += 1;
        (self.line, self.frame) = (self.end, self.end);
    }

    fn erase_char(&mut self) {
        while self.end > self.frame {
            self.end -= 1;
            if !is_continuation(self.bytes[self.end]) {
                break;
            }
        }
    }
}

/// Whether a byte of UTF-8 is not the first of its character.
pub(crate) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// [`escape_len`] for nearly every sequence of a real log, without a loop.
fn short_colour_len(rest: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let [b'[', eight @ ..] = rest.first_chunk::<9>()? else { return None };
    let not_parameters = (u64::from_le_bytes(*eight) & (ONES * 0xe0)) ^ (ONES * 0x20);
    let parameters = not_parameters.trailing_zeros() as usize / 8;
    (eight.get(parameters) == Some(&b'm')).then_some(parameters + 2)
}

/// How many of the bytes after an ESC belong to its sequence. One that is never terminated hides
/// no text, and none reaches past its line.
#[inline]
fn escape_len(rest: &[u8]) -> usize {
    let through_final = |from: usize, last_parameter: u8| {
        let parameters = rest[from..].iter().take_while(|b| (0x20..=last_parameter).contains(b));
        let end = from + parameters.count();
        end + usize::from(matches!(rest.get(end), Some(0x30..0x7f)))
    };
    match rest.first() {
        Some(b'[') => through_final(1, 0x3f),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => match memchr::memchr3(BELL, ESC, b'\n', rest) {
            Some(at) if rest[at] == BELL => at + 1,
            Some(at) if rest[at..].starts_with(b"\x1b\\") => at + 2,
            _ => 1,
        },
        _ => through_final(0, 0x2f),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_read_as_on_a_terminal() {
        let cases: &[(&[u8], &str)] = &[
            (b"plain\ttext\r\n", "plain\ttext"),
            (b"\x1b[1;31merror\x1b(B\x1b[m: x", "error: x"),
            (b"10%\r50%\r100%\r", "100%"),
            (b"a long first frame\rshort", "short"),
            (b"50%\r   \r\x1b[K", "50%"),
            (b"50%\r\x1b[Kerror: disk full", "error: disk full"),
            (b"/\x1b[1G\x1b[0Kdone", "done"),
            (b"wait \xc3\xa9\x08|\x08ok", "wait ok"),
            (b"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07!", "link!"),
            (b"\x1b]0;never ended error", "0;never ended error"),
            (b"cut \x1b[3", "cut "),
            (b"cut \x1b", "cut "),
            (b"\xef\xbb\xbfmarked", "marked"),
            (b"caf\xe9 \0\0ok\x7f", "caf\u{fffd} ok"),
            ("a\u{9b}b\u{202e}c ✓ £".as_bytes(), "abc ✓ £"),
        ];
        for (raw, shown) in cases {
            assert_eq!(display(raw), *shown, "{}", raw.escape_ascii());
        }
    }

    #[test]
    fn the_shortcut_for_colours_changes_nothing() {
        let usual = [
            "\x1b[m",
            "\x1b[0m",
            "\x1b[38;5;196m",
            "\x1b[K",
            "\r\n",
            "\n",
            "\t",
            "[",
            "1;",
            "m",
            " ",
            "é",
        ];
        let unusual = ["\x1b", "\x1b[", "\x1b[1", "\x1b[1G", "\x1b]0m", "\r", "\x08", "\x7f", "\0"];
        let long = format!("\x1b[{}m", "1;".repeat(70));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let count = rng.usize(..90);
            let pick = |_| match rng.u8(..100) {
                0 => &long,
                1 => unusual[rng.usize(..unusual.len())],
                _ => usual[rng.usize(..usual.len())],
            };
            let raw: String = (0..count).map(pick).collect();
            let mut expected = vec![0; raw.len()];
            let len = draw_each(raw.as_bytes(), &mut expected);
            assert_eq!(draw(raw.as_bytes(), &mut Vec::new()), &expected[..len], "{raw:?}");
        }
    }

    #[test]
    fn any_bytes_give_safe_text_and_no_line_affects_another() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = b"\x1b\x1b[]\\\x07\x08\r\n\t\0\x7f 1;mGabcdefgh\xc2\x9b\xe2\x80\xae\xff";
        let mut screen = Screen::default();
        for _ in 0..1000 {
            let pick = |_| alphabet[rng.usize(..alphabet.len())];
            let raw: Vec<u8> = (0..150).map(pick).collect();
            let apart: Vec<_> = raw.split(|&byte| byte == b'\n').map(display).collect();
            assert_eq!(screen.display(&raw), apart.join("\n"));
            assert!(!apart.concat().contains(|c: char| c.is_control() && c != '\t'));
        }
    }
}
