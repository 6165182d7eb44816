//! The word that makes a comment a request.

use super::config::ScanConfigError;
use super::marker::Kind;

/// The token without its `!`, `?` or `:`, in lower case.
#[derive(Clone, Debug)]
pub struct Token(String);

impl Default for Token {
    fn default() -> Self {
        Self("ai".into())
    }
}

impl Token {
    pub fn new(word: &str) -> Result<Self, ScanConfigError> {
        let is_word =
            word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@_-".contains(&byte));
        if is_word
            && word.ends_with(|last: char| last.is_ascii_alphanumeric())
            && !word.starts_with('-')
        {
            Ok(Self(word.to_ascii_lowercase()))
        } else {
            Err(ScanConfigError::Token(word.into()))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the token occurs with its `!` or `?`. Those two are far rarer than any letter.
    pub fn occurs_in(&self, bytes: &[u8]) -> bool {
        let word = self.0.as_bytes();
        memchr::memchr2_iter(b'!', b'?', bytes)
            .any(|at| bytes[at.saturating_sub(word.len())..at].eq_ignore_ascii_case(word))
    }

    /// Whether the token occurs at all, as it must in a context comment.
    pub fn word_occurs_in(&self, bytes: &[u8]) -> bool {
        let word = self.0.as_bytes();
        memchr::memchr2_iter(word[0], word[0].to_ascii_uppercase(), bytes).any(|at| {
            bytes.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word))
        })
    }

    /// What follows the token, if `text` starts with it.
    pub fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (start, rest) = text.split_at_checked(self.0.len())?;
        start.eq_ignore_ascii_case(&self.0).then_some(rest)
    }

    /// The kind of request that this whole word makes.
    pub fn kind(&self, word: &str) -> Option<Kind> {
        match self.strip(word)? {
            "!" => Some(Kind::Act),
            "?" => Some(Kind::Ask),
            _ => None,
        }
    }
}
