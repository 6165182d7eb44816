//! The vocabulary in which a language's syntax is written down.

use super::Lexer;

/// How the comments of a language are found.
#[derive(Clone, Copy, Debug)]
pub enum Syntax<'a> {
    /// At each byte, the first rule that applies is taken.
    Rules(&'a [Rule<'a>]),
    /// Structure that delimiters cannot express, such as indentation.
    Custom(fn(&mut Lexer<'_>)),
}

/// What to do where the source continues with `open`.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    pub(super) open: &'a str,
    pub(super) any_case: bool,
    pub(super) guard: Option<fn(&Lexer<'_>) -> bool>,
    pub(super) action: Action<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action<'a> {
    /// A comment up to the end of the line, or to `until`.
    Line { until: Option<&'a str> },
    /// A comment up to `close`.
    Block { close: &'a str, nests: bool },
    /// A literal up to `close`, inside which only the rules `inner` apply.
    Literal { close: &'a str, inner: &'a [Rule<'a>], one_line: bool },
    /// Code inside a literal, up to the unmatched `close`.
    Hole { close: u8 },
    /// Nothing special: the opener and `extra` more characters.
    Skip { extra: bool },
    /// Called at the opener. It moves on and returns true, or leaves the position alone.
    Custom(fn(&mut Lexer<'_>) -> bool),
}

impl<'a> Rule<'a> {
    const fn new(open: &'a str, action: Action<'a>) -> Self {
        Self { open, any_case: false, guard: None, action }
    }

    /// Applies only where `guard`, called at the opener, agrees.
    pub const fn when(mut self, guard: fn(&Lexer<'_>) -> bool) -> Self {
        self.guard = Some(guard);
        self
    }

    /// Matches the opener in any letter case.
    pub const fn any_case(mut self) -> Self {
        self.any_case = true;
        self
    }

    /// The length of the opener: where one begins with another, the longer must come first.
    pub fn opener_len(&self) -> usize {
        self.open.len()
    }
}

/// A comment to the end of the line.
pub const fn line(open: &str) -> Rule<'_> {
    Rule::new(open, Action::Line { until: None })
}

/// A comment to the end of the line or to `until`, whichever comes first.
pub const fn line_until<'a>(open: &'a str, until: &'a str) -> Rule<'a> {
    Rule::new(open, Action::Line { until: Some(until) })
}

/// A block comment that ends at the first `close`.
pub const fn block<'a>(open: &'a str, close: &'a str) -> Rule<'a> {
    Rule::new(open, Action::Block { close, nests: false })
}

/// A block comment that may hold others.
pub const fn nested<'a>(open: &'a str, close: &'a str) -> Rule<'a> {
    Rule::new(open, Action::Block { close, nests: true })
}

/// A literal that may span lines.
pub const fn long<'a>(open: &'a str, close: &'a str, inner: &'a [Rule<'a>]) -> Rule<'a> {
    Rule::new(open, Action::Literal { close, inner, one_line: false })
}

/// A literal that ends with its line at the latest, so a stray quote hides nothing below it.
pub const fn short<'a>(open: &'a str, close: &'a str, inner: &'a [Rule<'a>]) -> Rule<'a> {
    Rule::new(open, Action::Literal { close, inner, one_line: true })
}

/// Interpolated code.
pub const fn hole(open: &str, close: u8) -> Rule<'_> {
    Rule::new(open, Action::Hole { close })
}

/// Text that would otherwise be taken for a delimiter.
pub const fn skip(text: &str) -> Rule<'_> {
    Rule::new(text, Action::Skip { extra: false })
}

/// A prefix that makes the next character plain.
pub const fn escape(prefix: &str) -> Rule<'_> {
    Rule::new(prefix, Action::Skip { extra: true })
}

/// A construct that needs code of its own.
pub const fn custom(open: &str, lex: fn(&mut Lexer<'_>) -> bool) -> Rule<'_> {
    Rule::new(open, Action::Custom(lex))
}

pub const BACKSLASH: Rule = escape("\\");
/// The inside of an ordinary string.
pub const ESCAPES: &[Rule] = &[BACKSLASH];
/// The inside of a raw string.
pub const RAW: &[Rule] = &[];
