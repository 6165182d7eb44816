//! Fitting lines into a budget.

use std::ops::Range;

use crate::Screen;
use crate::chunks::MAX_LINE;
use crate::row::{Line, Row};

/// The most characters shown of one line.
const LINE_CHARS: usize = 2000;
/// Of a line that is cut, this many bytes remain.
const KEPT: usize = 1900;
/// So that a line of the widest characters still fits the default budget.
const LINE_BYTES: usize = 6000;
/// The least that is left for lines, so that one always fits.
const MIN_ROOM: usize = LINE_BYTES + 100;
/// Kept free for a header and the rows that name what is not shown.
const NOTES: usize = 400;
/// What ` [xN]` may take.
const REPEAT_MARK: usize = 16;

/// How lines are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct View {
    /// The bytes as they are. Otherwise lines are [displayed](crate::display), cut to 2,000
    /// characters, and three or more equal ones are folded into one.
    pub raw: bool,
    /// The most bytes of text in one reading. Less than 6,500 counts as that.
    pub budget: usize,
}

impl Default for View {
    fn default() -> Self {
        Self { raw: false, budget: 8000 }
    }
}

impl View {
    /// The bytes that lines may take.
    pub(crate) fn room(self) -> usize {
        self.budget.saturating_sub(NOTES).max(MIN_ROOM)
    }
}

/// Takes lines, oldest or newest first, for as long as they fit.
pub(crate) struct Condenser {
    raw: bool,
    /// The bytes that are left.
    pub room: usize,
    /// What a row costs beside its text.
    overhead: usize,
    runs: Vec<Line>,
    /// The uncut text of the last run.
    last: Option<String>,
    screen: Screen,
}

impl Condenser {
    pub fn new(view: View, overhead: usize) -> Self {
        let (runs, screen) = (Vec::new(), Screen::default());
        Self { raw: view.raw, room: view.room(), overhead, runs, last: None, screen }
    }

    /// Adds a line of `size` bytes in the file, and tells whether it fitted.
    pub fn push(&mut self, number: Option<u64>, bytes: &[u8], size: u64) -> bool {
        let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        if self.raw {
            let line = raw_line(number, bytes, size, self.runs.is_empty().then_some(self.room));
            return spend(&mut self.room, line.text.len() + 1)
                .then(|| self.runs.push(line))
                .is_some();
        }
        let text = self.screen.display(bytes);
        if let Some(run) = self.runs.last_mut().filter(|_| self.last.as_deref() == Some(text)) {
            let second = run.text.len() + self.overhead;
            match run.repeats {
                1 if !spend(&mut self.room, second.max(REPEAT_MARK)) => return false,
                2 => self.room += second.saturating_sub(REPEAT_MARK),
                _ => {}
            }
            run.repeats += 1;
            run.number = run.number.min(number);
            return true;
        }
        let line = shown_line(number, text, size);
        if !spend(&mut self.room, line.text.len() + self.overhead) {
            return false;
        }
        // Of a long line only the ends are known, which proves no equality.
        self.last = (size <= MAX_LINE).then(|| text.to_owned());
        self.runs.push(line);
        true
    }

    /// The rows so far, if the lines came oldest first.
    pub fn take(&mut self) -> Vec<Row> {
        self.last = None;
        let unfold = |run: Line| match run.repeats {
            2 => {
                let second = Line { number: run.number.map(|n| n + 1), repeats: 1, ..run.clone() };
                vec![Line { repeats: 1, ..run }, second]
            }
            _ => vec![run],
        };
        self.runs.drain(..).flat_map(unfold).map(Row::Line).collect()
    }

    /// The rows so far, oldest first, if the lines came newest first.
    pub fn take_reversed(&mut self) -> Vec<Row> {
        self.runs.reverse();
        self.take()
    }
}

/// Takes `cost` from `room`, if there is that much.
pub(crate) fn spend(room: &mut usize, cost: usize) -> bool {
    room.checked_sub(cost).map(|left| *room = left).is_some()
}

fn fits(text: &str) -> bool {
    text.len() <= LINE_CHARS || (text.len() <= LINE_BYTES && text.chars().count() <= LINE_CHARS)
}

fn cut_mark(size: u64) -> String {
    format!("…[cut from a line of {size} bytes]…")
}

/// Both ends of `text`, in `kept` bytes: a verdict is often at the end.
fn ends(text: &str, kept: usize, size: u64) -> String {
    let start = &text[..text.floor_char_boundary(kept / 4 * 3)];
    let end = &text[text.ceil_char_boundary(text.len() - kept / 4)..];
    format!("{start}{}{end}", cut_mark(size))
}

/// A displayed line, cut if it is long.
pub(crate) fn shown_line(number: Option<u64>, text: &str, size: u64) -> Line {
    let (text, cut) =
        if fits(text) { (text.to_owned(), false) } else { (ends(text, KEPT, size), true) };
    Line { number, text, repeats: 1, cut, ..Line::default() }
}

/// A line that matched at `found`, cut around that if it is long. `text` may be a piece of it.
pub(crate) fn matched_line(number: u64, text: &str, found: Range<usize>, size: u64) -> Line {
    let (text, cut) = if fits(text) {
        (text.to_owned(), false)
    } else {
        let margin = (KEPT.saturating_sub(found.len()) / 2).clamp(100, 300);
        let start = text.floor_char_boundary(found.start.saturating_sub(margin));
        let end = text.floor_char_boundary((found.end + margin).min(start + KEPT));
        let before = if start > 0 { "…" } else { "" };
        (format!("{before}{}{}", &text[start..end], cut_mark(size)), true)
    };
    Line { number: Some(number), text, repeats: 1, cut, matched: true, raw: None }
}

/// A line as it is. Only one that alone overflows the `whole` budget is cut.
fn raw_line(number: Option<u64>, bytes: &[u8], size: u64, whole: Option<usize>) -> Line {
    let text = String::from_utf8_lossy(bytes);
    let line = Line { number, repeats: 1, cut: true, ..Line::default() };
    match whole {
        Some(room) if text.len() >= room => {
            Line { text: ends(&text, room.saturating_sub(100), size), ..line }
        }
        _ if size > MAX_LINE => Line { text: ends(&text, text.len() / 2, size), ..line },
        _ => Line { text: text.into_owned(), cut: false, raw: Some(bytes.to_vec()), ..line },
    }
}
