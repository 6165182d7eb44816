//! Output that other people's text cannot use to control the terminal.

use std::io::{self, Write};
use std::path::Path;

use crate::failure::{Failure, Result};

/// Text without escape sequences, control characters or marks that reorder it.
pub fn safe(text: &str) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Line by line, because an unterminated escape swallows all that follows it.
    let line = |line| anstream::adapter::strip_str(line).to_string().replace(is_unsafe, "");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// Safe text on one line of at most `columns`.
pub fn one_line(text: &str, columns: usize) -> String {
    let text = safe(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match unicode_truncate::UnicodeTruncateStr::unicode_truncate(text.as_str(), columns) {
        (whole, _) if whole.len() == text.len() => text,
        (start, _) => {
            format!("{}…", &start[..start.floor_char_boundary(start.len().saturating_sub(1))])
        }
    }
}

/// Says a line on stderr, made [`safe`]. If nobody listens, so be it.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", safe(text)).as_bytes());
}

/// Writes a result to stdout as it is. A reader that has gone away is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    deliver(bytes).map(drop)
}

/// As [`print()`], and tells whether the reader was still there.
pub fn deliver(bytes: impl AsRef<[u8]>) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        written => Ok(written.is_ok()),
    }
}

/// A value as one line of JSON.
pub fn json_line(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map(|json| json + "\n").map_err(Failure::new)
}

/// A word as a POSIX shell must be given it.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:=@%+,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// [`quote`] for a path.
pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_are_removed() {
        assert_eq!(safe("a\x1b[2Jb\r\x07\u{9b}\u{202e}\nc\x1b]0;title\nd\te"), "ab\nc\nd\te");
    }

    #[test]
    fn a_line_fits_its_columns() {
        assert_eq!(one_line("a\n b", 3), "a b");
        assert_eq!(one_line("日本語の文", 6), "日本…");
    }

    #[test]
    fn words_are_quoted_only_when_needed() {
        assert_eq!(["a/b", "", "it's $x"].map(quote), ["a/b", "''", r"'it'\''s $x'"]);
    }
}
