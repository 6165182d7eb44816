//! What a line turns out to run.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A shell line, read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Every command that may run, in order, whichever way its conditions fall.
    pub commands: Vec<Command>,
    /// How far the list can be trusted.
    pub reading: Reading,
}

/// How much of a line was understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// All of it.
    Whole,
    /// It has a syntax error, or syntax that the parser lacks, and was read word by word.
    Recovered,
    /// It nests deeper than [`MAX_DEPTH`](super::MAX_DEPTH). Commands may be missing.
    TooDeep,
    /// It is longer than [`MAX_BYTES`](super::MAX_BYTES), or takes more work than any real line.
    /// Commands may be missing.
    TooLarge,
}

impl Reading {
    /// Whether the parser stopped early, so that the line may run anything.
    pub fn gave_up(self) -> bool {
        self >= Self::TooDeep
    }
}

/// One command, without the wrappers that start it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The program's name without its folder or `@version`. For `$MAKE` or `${CC:-gcc}` it is the
    /// likely one, and the first word is unknown.
    pub program: String,
    /// The program as written, then its arguments. Never empty.
    pub words: Vec<Word>,
    /// The programs that start it, outermost first: `sudo`, `xargs`, `uv`, `bash`.
    pub wrappers: Vec<String>,
    /// The folder after `cd`, absolute or relative to where the line starts. `None` is unchanged.
    pub dir: Option<Word>,
    /// Whether the line goes on without waiting for it.
    pub background: bool,
    /// The files to which its own `>` and `>>` lead. Those of a group around it are not listed.
    pub writes: Vec<Word>,
    pub(super) environment: Arc<Environment>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Environment {
    pub variables: BTreeMap<String, Variable>,
    pub cleared: bool,
}

impl Command {
    /// The words after the program.
    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// What the line did to a variable. `None` means that the command inherits it.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        let cleared = self.environment.cleared.then_some(&Variable::Unset);
        self.environment.variables.get(name).or(cleared)
    }

    /// The value that the line hands to the command. A value that is not known may also be none.
    pub fn exported(&self, name: &str) -> Option<&Word> {
        match self.variable(name)? {
            Variable::Exported(word) | Variable::Assigned(word @ Word::Unknown(_)) => Some(word),
            Variable::Assigned(_) | Variable::Unset => None,
        }
    }

    /// The variables that the line names, by name.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.environment.variables.iter().map(|(name, variable)| (name.as_str(), variable))
    }

    /// Whether one of `programs` starts it.
    pub fn is_under(&self, programs: &[&str]) -> bool {
        self.wrappers.iter().any(|wrapper| programs.contains(&wrapper.as_str()))
    }
}

/// What a line did to a variable before a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variable {
    /// The command gets this value: by `export`, by `env` or as a prefix.
    Exported(Word),
    /// Assigned without `export`: the command gets it only if the shell inherited the variable.
    Assigned(Word),
    /// Removed.
    Unset,
}

impl Variable {
    /// Its value, unless it was removed.
    pub fn value(&self) -> Option<&Word> {
        match self {
            Self::Exported(word) | Self::Assigned(word) => Some(word),
            Self::Unset => None,
        }
    }
}

/// A word after the shell has removed its quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    /// Exactly this text, except that `~` and file patterns stay as written.
    Known(String),
    /// Decided only when the line runs. The text keeps what is known, as in `--context=$CTX`, or
    /// is one of the possible values.
    Unknown(String),
}

impl Word {
    pub(super) fn new(text: impl Into<String>, known: bool) -> Self {
        if known { Self::Known(text.into()) } else { Self::Unknown(text.into()) }
    }

    /// Its text, if that is certain.
    pub fn known(&self) -> Option<&str> {
        matches!(self, Self::Known(_)).then(|| self.text())
    }

    /// Its text, certain or not.
    pub fn text(&self) -> &str {
        let (Self::Known(text) | Self::Unknown(text)) = self;
        text
    }

    /// Other text that is as certain as this word.
    pub(super) fn with_text(&self, text: impl Into<String>) -> Self {
        Self::new(text, self.known().is_some())
    }

    /// The same text, no longer certain.
    pub(super) fn doubted(&self) -> Self {
        Self::new(self.text(), false)
    }

    /// The words with a space between each two.
    pub(super) fn join(words: &[Self]) -> Self {
        let texts: Vec<_> = words.iter().map(Self::text).collect();
        Self::new(texts.join(" "), words.iter().all(|word| word.known().is_some()))
    }

    /// The name of the program that this word starts.
    pub(crate) fn program(&self) -> String {
        let name = self.text().rsplit('/').next().unwrap_or_default();
        if let (Self::Unknown(_), Some(variable)) = (self, name.strip_prefix('$')) {
            let variable = variable.trim_matches(['{', '}']);
            return match variable.split_once(['-', '=']) {
                Some((_, default)) => default.to_owned(),
                None if variable == "CXX" => "c++".to_owned(),
                None if variable == "SHELL" => "sh".to_owned(),
                None => variable.to_ascii_lowercase(),
            };
        }
        let name = name.split_once('@').map_or(name, |(name, _version)| name);
        name.trim_end_matches('}').trim_end_matches(".exe").to_owned()
    }
}
