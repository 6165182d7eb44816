//! The edits that JSON and TOML settings both take. Each changes one stretch of the text.
//!
//! A path is a list of keys; in a JSON list, the key is an index in decimal.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::{json, toml};

pub(super) const BOM: char = '\u{feff}';

/// Why a text cannot be read or edited.
pub(super) type Edited<T = ()> = Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    Toml,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        if path.extension().is_some_and(|end| end == "toml") { Self::Toml } else { Self::Json }
    }

    /// The content, which is an object, or `Null` for a JSON file that holds no value.
    pub fn parse(self, text: &str) -> Edited<Value> {
        match self {
            Self::Json => json::parse(text),
            Self::Toml => toml::parse(text),
        }
    }

    /// Where the value at `path` is written. For a TOML table, that is its header.
    pub fn span(self, text: &str, path: &[String]) -> Edited<Range<usize>> {
        let span = match self {
            Self::Json => json::span(text, path),
            Self::Toml => toml::span(text, path),
        };
        span.ok_or_else(|| lost(path))
    }

    /// Adds `value` at `path`, whose parent exists in JSON and need not in TOML.
    pub fn insert(self, text: &mut String, path: &[String], value: &Value) -> Edited {
        let done = match self {
            Self::Json => json::insert(text, path, value),
            Self::Toml => toml::insert(text, path, value),
        };
        done.ok_or_else(|| lost(path))
    }

    /// Undoes [`Format::insert`].
    pub fn remove(self, text: &mut String, path: &[String]) -> Edited {
        let done = match self {
            Self::Json => json::remove(text, path),
            Self::Toml => toml::remove(text, path),
        };
        done.ok_or_else(|| lost(path))
    }

    /// The string that `literal` spells.
    pub fn string(self, literal: &str) -> Option<String> {
        match self {
            Self::Json => serde_json::from_str(literal).ok(),
            Self::Toml => literal.parse::<::toml::Value>().ok()?.as_str().map(str::to_owned),
        }
    }
}

fn lost(path: &[String]) -> String {
    format!("`{}` is written in a way that cannot be edited safely", path.join("."))
}

pub(super) fn keys(path: &[&str]) -> Vec<String> {
    path.iter().map(|&key| key.to_owned()).collect()
}

pub(super) fn child(path: &[String], key: impl ToString) -> Vec<String> {
    [path, &[key.to_string()]].concat()
}

pub(super) fn get<'a>(root: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, key| match value {
        Value::Array(list) => list.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

/// The line ending that `text` uses.
pub(super) fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    let first = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
    text[..at].rfind('\n').map_or(first, |newline| newline + 1)
}

/// The end of the line that holds `at`, before its line ending.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |n| without_newline(&text[..=at + n]).len())
}

fn without_newline(text: &str) -> &str {
    text.strip_suffix('\n').map_or(text, |rest| rest.strip_suffix('\r').unwrap_or(rest))
}

/// Adds lines at the end, and leaves the last ended or not, as it was.
pub(super) fn append_lines(text: &mut String, lines: &[&str]) {
    let newline = newline(text);
    if text.trim_start_matches(BOM).is_empty() {
        let lines = lines.iter().skip_while(|line| line.is_empty());
        text.extend(lines.flat_map(|line| [line, newline]));
    } else {
        text.insert_str(without_newline(text).len(), &format!("{newline}{}", lines.join(newline)));
    }
}

/// Removes the lines that `span` touches, and returns where they were.
pub(super) fn remove_lines(text: &mut String, span: Range<usize>) -> usize {
    let (start, end) = (line_start(text, span.start), line_end(text, span.end));
    let before = without_newline(&text[..start]).len();
    let next_line = text[end..].find('\n').map_or(end, |n| end + n + 1);
    text.replace_range(if before < start { before..end } else { start..next_line }, "");
    before
}
