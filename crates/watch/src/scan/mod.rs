//! Text in, markers and cleared text out.

mod config;
mod marker;

use std::path::Path;

pub use config::{LanguageConfig, ScanConfig, ScanConfigError};
pub use marker::{Kind, Marker, Note, Placement};

/// Finds and clears markers in whole-line and trailing `//` and `#` comments.
#[derive(Clone, Debug)]
pub struct Scanner {
    token: String,
}

impl Default for Scanner {
    fn default() -> Self {
        Self { token: "ai".into() }
    }
}

impl Scanner {
    /// A scanner with the user's token.
    pub fn new(config: &ScanConfig) -> Result<Self, ScanConfigError> {
        Ok(Self { token: config.token.as_deref().unwrap_or("ai").to_lowercase() })
    }

    /// The word before `!` and `?`.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Whether a file of this name is worth reading.
    pub fn may_scan(&self, path: &Path) -> bool {
        self.language(path, b"").is_some()
    }

    /// The name of the file's language.
    pub fn language(&self, path: &Path, _content: &[u8]) -> Option<&str> {
        match path.extension()?.to_str()? {
            "rs" => Some("rust"),
            "c" => Some("c"),
            "js" => Some("javascript"),
            "py" => Some("python"),
            "sh" => Some("shell"),
            _ => None,
        }
    }

    /// Whether the bytes hold a token at all.
    pub fn has_token(&self, content: &[u8]) -> bool {
        memchr::memchr2_iter(b'!', b'?', content).any(|at| {
            content[at.saturating_sub(self.token.len())..at]
                .eq_ignore_ascii_case(self.token.as_bytes())
        })
    }

    fn comments(&self, path: &Path, content: &[u8]) -> Vec<(usize, String, String)> {
        let leader = match self.language(path, content) {
            None => return Vec::new(),
            Some("python" | "shell") => "#",
            Some(_) => "//",
        };
        let text = String::from_utf8_lossy(content);
        let split = |(index, line): (usize, &str)| {
            let (code, comment) = line.rsplit_once(leader)?;
            Some((index + 1, code.trim().to_owned(), comment.trim().to_owned()))
        };
        text.lines().enumerate().filter_map(split).collect()
    }

    /// The file's markers, without the bare ones.
    pub fn scan(&self, path: &Path, content: &[u8]) -> Vec<Marker> {
        let mut markers = self.scan_with_bare(path, content);
        markers.retain(|marker| marker.placement != Placement::Bare);
        markers
    }

    /// The file's markers, bare ones included.
    pub fn scan_with_bare(&self, path: &Path, content: &[u8]) -> Vec<Marker> {
        let kind = |word: &str| match word.to_lowercase().strip_prefix(&self.token)? {
            "!" => Some(Kind::Act),
            "?" => Some(Kind::Ask),
            _ => None,
        };
        let marker = |(line, code, comment): (usize, String, String)| {
            let words: Vec<_> = comment.split_whitespace().collect();
            let (kind, placement, text) = match words[..] {
                [only] => (kind(only)?, Placement::Bare, String::new()),
                [ref text @ .., last] if kind(last).is_some() => {
                    (kind(last)?, Placement::Closing, text.join(" "))
                }
                [first, ref text @ ..] => (kind(first)?, Placement::Opening, text.join(" ")),
                [] => return None,
            };
            Some(Marker { kind, file: path.into(), line, text, code, placement })
        };
        self.comments(path, content).into_iter().filter_map(marker).collect()
    }

    /// The file's context comments.
    pub fn notes(&self, path: &Path, content: &[u8]) -> Vec<Note> {
        let note = |(line, code, comment): (usize, String, String)| {
            let (first, text) = comment.split_once(' ')?;
            let is_note = first.trim_end_matches(':').eq_ignore_ascii_case(&self.token);
            is_note.then(|| Note { file: path.into(), line, text: text.into(), code })
        };
        self.comments(path, content).into_iter().filter_map(note).collect()
    }

    /// The content without this marker, or `None` if it is no longer there.
    pub fn clear(&self, content: &[u8], marker: &Marker) -> Option<Vec<u8>> {
        let found = self.scan_with_bare(&marker.file, content).into_iter();
        let found = found.filter(|m| m.kind == marker.kind && m.text == marker.text);
        let found = found.min_by_key(|m| m.line.abs_diff(marker.line))?;
        Some(clear_line(content, found.line, &found.code))
    }

    /// The content without this note, or `None` if it is no longer there.
    pub fn clear_note(&self, content: &[u8], note: &Note) -> Option<Vec<u8>> {
        let found = self.notes(&note.file, content).into_iter().find(|n| n.text == note.text)?;
        Some(clear_line(content, found.line, &found.code))
    }
}

fn clear_line(content: &[u8], number: usize, code: &str) -> Vec<u8> {
    let mut cleared = Vec::new();
    for (index, line) in content.split_inclusive(|&byte| byte == b'\n').enumerate() {
        if index + 1 != number {
            cleared.extend(line);
        } else if !code.is_empty() {
            let indent = line.len() - line.trim_ascii_start().len();
            cleared.extend(&line[..line.len().min(indent + code.len())]);
            cleared.extend(&line[line.trim_ascii_end().len()..]);
        }
    }
    cleared
}
