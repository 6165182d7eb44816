//! What a user can change about scanning.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The token and the user's own languages, as read from a settings file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanConfig {
    /// The word before `!`, `?` or `:`, in any letter case. The default is `ai`.
    pub token: Option<String>,
    /// Languages by name. These win over the built-in ones.
    pub languages: BTreeMap<String, LanguageConfig>,
}

/// A new language, or under a built-in language's name, additions to that one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageConfig {
    /// A built-in language whose syntax it starts from.
    pub like: Option<String>,
    /// How its files' names end, such as `rs`.
    pub extensions: Vec<String>,
    /// Whole file names, such as `Makefile`. One `*` may stand for any text.
    pub filenames: Vec<String>,
    /// Programs that a `#!` line may name.
    pub shebangs: Vec<String>,
    /// What starts a comment that runs to the end of the line.
    pub line_comments: Vec<String>,
    /// What opens and what closes a block comment.
    pub block_comments: Vec<[String; 2]>,
    /// Whether those block comments nest.
    pub nested_comments: bool,
    /// What opens and what closes a string in which a backslash escapes.
    pub strings: Vec<[String; 2]>,
    /// What opens and what closes a string without escapes.
    pub raw_strings: Vec<[String; 2]>,
}

/// Why a [`ScanConfig`] cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScanConfigError {
    /// The token is not one word.
    #[error(
        "the token {0:?} must be one word of ASCII letters and digits, without the `!`, `?` or `:` that follows it"
    )]
    Token(String),
    /// `like` names no built-in language.
    #[error("language {language:?} is `like` {like:?}, which is not a built-in language")]
    UnknownLanguage {
        /// The user's language.
        language: String,
        /// The name that was not found.
        like: String,
    },
    /// A language lacks something, or has a delimiter that cannot work.
    #[error("language {language:?} {problem}")]
    Language {
        /// The user's language.
        language: String,
        /// What is wrong with it.
        problem: &'static str,
    },
}
