//! Cutting text down to a size that fits a prompt, a note or a message.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io;

/// Keeps the start of a stream, where the first error is, and its end, where the summary is.
pub(crate) struct Excerpt {
    limits: (usize, usize),
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl io::Write for Excerpt {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (head, rest) = bytes.split_at(bytes.len().min(self.limits.0 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.limits.1);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Default for Excerpt {
    /// Sized for a prompt.
    fn default() -> Self {
        Self::new(2000, 4000)
    }
}

impl Excerpt {
    pub fn new(head: usize, tail: usize) -> Self {
        Self { limits: (head, tail), head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.dropped > 0 && !self.head.is_empty() {
            self.head.extend(gap(self.dropped).bytes());
        }
        self.head.extend(self.tail);
        self.head
    }

    pub fn finish(self) -> String {
        plain(&String::from_utf8_lossy(&self.into_bytes())).trim_end().to_owned()
    }
}

fn gap(bytes: impl Display) -> String {
    format!("\n[{bytes} bytes left out]\n")
}

/// Keeps about `limit` bytes, from both ends.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}{}{}", &text[..head], gap(tail - head), &text[tail..])
}

/// Removes escape sequences and control characters, which `git log` or `cat` would pass on.
pub(crate) fn plain(text: &str) -> String {
    // Line by line, because an unterminated escape swallows all that follows it.
    let lines = text.trim_start_matches('\u{feff}').lines().map(|line| {
        let shown = anstream::adapter::strip_str(line).to_string();
        shown.replace(|c: char| c.is_control() && c != '\t', "")
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub(crate) fn first_line(text: &str) -> &str {
    text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}

/// Names the first few items and counts the rest.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(8).map(|item| item.to_string()).collect();
    let named = plain(&named.join(", ")).replace('\n', " ");
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends() {
        let mut excerpt = Excerpt::default();
        for n in 0..10_000 {
            writeln!(excerpt, "line {n}").unwrap();
        }
        let text = excerpt.finish();
        assert!(text.starts_with("line 0\n") && text.ends_with("line 9999"));
        assert!(text.contains("bytes left out") && text.len() < 6100);
    }

    #[test]
    fn shortening_respects_characters() {
        assert_eq!(shorten("ééééé", 6), "é\n[6 bytes left out]\né");
    }

    #[test]
    fn an_open_escape_costs_only_its_line() {
        assert_eq!(plain("\u{feff}a\x1b[31mb\0\r\nc\x1b]0;title\nd"), "ab\nc\nd");
    }
}
