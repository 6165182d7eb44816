//! What a scan finds.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a marker wants. It is shown and stored as `ai!` or `ai?`, whatever the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// `ai!`: change the code.
    #[serde(rename = "ai!")]
    Act,
    /// `ai?`: answer a question about it.
    #[serde(rename = "ai?")]
    Ask,
}

impl Kind {
    /// `ai!` or `ai?`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Act => "ai!",
            Self::Ask => "ai?",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Where the token stands in its comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    /// It is the first word, so the user may still be typing.
    Opening,
    /// It is the last word, so the request is complete.
    Closing,
    /// It is the only word, which is a request only while [`Note`]s are waiting.
    Bare,
}

/// A comment that asks for something.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marker {
    /// Whether to act or to answer.
    pub kind: Kind,
    /// The path that was given to the scan.
    pub file: PathBuf,
    /// The token's line, counted from 1.
    pub line: usize,
    /// The comment without its delimiters and its token, on one line.
    pub text: String,
    /// What else stands on the comment's line, trimmed.
    pub code: String,
    /// Where the token stands.
    pub placement: Placement,
}

impl Marker {
    /// Where the request came from, as in `src/hive.rs:42 (ai!)`.
    pub fn provenance(&self) -> String {
        format!("{}:{} ({})", self.file.display(), self.line, self.kind)
    }
}

/// A comment that begins with `AI:` or `AI`: context for the next request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Note {
    /// The path that was given to the scan.
    pub file: PathBuf,
    /// The line of its first word, counted from 1.
    pub line: usize,
    /// The comment without its delimiters and its first word, on one line.
    pub text: String,
    /// What else stands on the comment's line, trimmed.
    pub code: String,
}
