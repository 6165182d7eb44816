//! What to search for.

use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{self, Class, Hir, HirKind, Look};

use crate::{Error, Result};

const MAX_SOURCE: usize = 64 << 10;
const MAX_COMPILED: usize = 4 << 20;
/// The work for each byte of a log grows with this, in the worst case.
const MAX_WIDTH: u64 = 4096;
/// Width times bytes that take a fraction of a second, in the worst case.
const STRIDE_WORK: u64 = 1 << 25;
const TOO_LARGE: &str = "it is too large; shorten it, or use smaller repetition counts";

/// How a pattern is read.
#[derive(Debug, Clone, Copy, Default)]
pub struct Syntax {
    /// Letters match in either case.
    pub ignore_case: bool,
    /// The pattern is plain text, not a regular expression.
    pub literal: bool,
}

/// A regular expression, in the syntax of the `regex` crate, that matches within one line in
/// linear time.
#[derive(Debug, Clone)]
pub struct Pattern {
    source: String,
    exact: Regex,
    /// The same without Unicode word boundaries, which are slow on any text that is not ASCII.
    loose: Option<Regex>,
    width: u64,
}

impl Pattern {
    /// Common signs of failure. It is a convenience: finding none proves nothing.
    pub const FAILURES: &str = r"(?:[Ee]rror|[Ff]atal|panic|Exception)(?:\[\w+\]| [A-Z]+[0-9]+)?:(?:[^:]|$)|ERROR|ERR!|FAIL|FATAL|panicked at|Traceback \(|AssertionError|Segmentation fault|\*\*\* |^not ok |[✗✖✕✘]";

    /// Compiles `source`.
    pub fn new(source: &str, syntax: Syntax) -> Result<Self> {
        if source.len() > MAX_SOURCE {
            return Err(Error::Pattern(format!("it is longer than {MAX_SOURCE} bytes")));
        }
        let regex = if syntax.literal { &regex_syntax::escape(source) } else { source };
        let parsed = ParserBuilder::new().case_insensitive(syntax.ignore_case).build().parse(regex);
        let parsed = parsed.map_err(|error| Error::Pattern(error.to_string()))?;
        let width = width(&parsed);
        if width > MAX_WIDTH {
            return Err(Error::Pattern(TOO_LARGE.to_owned()));
        }
        let exact = compile(&within_line(&parsed, true)?)?;
        let has_boundaries = parsed.properties().look_set().contains_word_unicode();
        let loose = has_boundaries.then(|| compile(&within_line(&parsed, false)?)).transpose()?;
        Ok(Self { source: source.to_owned(), exact, loose, width })
    }

    /// The text that it was made from.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether it matches a displayed line.
    pub fn is_match(&self, line: &str) -> bool {
        self.exact.is_match(line)
    }

    /// How many bytes may be searched between two looks at the clock.
    pub(crate) fn stride(&self) -> usize {
        (STRIDE_WORK / self.width.max(1)) as usize
    }

    /// The first match within `span` of one line. Anchors see the text around the span.
    pub(crate) fn find(&self, line: &str, span: Range<usize>) -> Option<Range<usize>> {
        let input = Input::new(line).span(span);
        if self.loose.as_ref().is_some_and(|loose| !loose.is_match(input.clone())) {
            return None;
        }
        self.exact.find(input).map(|found| found.range())
    }

    /// Where the first matching line of `text` ends, from the line that starts at `from`.
    pub(crate) fn next_line(&self, text: &[u8], mut from: usize) -> Option<usize> {
        while from <= text.len() {
            let input = Input::new(text).span(from..text.len()).earliest(true);
            let at = self.loose.as_ref().unwrap_or(&self.exact).search_half(&input)?.offset();
            let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |found| at + found);
            let start = || memchr::memrchr(b'\n', &text[..at]).map_or(0, |found| found + 1);
            if self.loose.is_none() || self.exact.is_match(&text[start()..end]) {
                return Some(end);
            }
            from = end + 1;
        }
        None
    }
}

fn compile(hir: &Hir) -> Result<Regex> {
    let config =
        Regex::config().nfa_size_limit(Some(MAX_COMPILED)).which_captures(WhichCaptures::Implicit);
    Regex::builder().configure(config).build_from_hir(hir).map_err(|error| {
        Error::Pattern(match error.size_limit() {
            Some(_) => TOO_LARGE.to_owned(),
            None => error.to_string(),
        })
    })
}

/// The length of an expression with its repetitions written out.
fn width(hir: &Hir) -> u64 {
    let copies = match hir.kind() {
        HirKind::Literal(text) => return text.0.len() as u64,
        // Many more threads of a match survive a class than a literal byte.
        HirKind::Class(_) => return 4,
        HirKind::Repetition(repetition) => repetition.max.unwrap_or(repetition.min),
        _ => 1,
    };
    let inside = hir.kind().subs().iter().map(width).fold(0, u64::saturating_add);
    inside.max(1).saturating_mul(copies.max(1).into())
}

/// Rewrites an expression so that searching many lines at once equals searching each alone.
fn within_line(hir: &Hir, word_boundaries: bool) -> Result<Hir> {
    let rewrite = |sub| within_line(sub, word_boundaries);
    Ok(match hir.kind() {
        HirKind::Literal(text) if text.0.contains(&b'\n') => {
            return Err(Error::Pattern("a match cannot span lines".to_owned()));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.difference(&hir::ClassUnicode::new([hir::ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(class)) => {
            let mut class = class.clone();
            class.difference(&hir::ClassBytes::new([hir::ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(_)
            if !word_boundaries && hir.properties().look_set().contains_word_unicode() =>
        {
            Hir::empty()
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(rewrite(&repetition.sub)?))
        }
        HirKind::Capture(capture) => rewrite(&capture.sub)?,
        HirKind::Concat(subs) => Hir::concat(subs.iter().map(rewrite).collect::<Result<_>>()?),
        HirKind::Alternation(subs) => {
            Hir::alternation(subs.iter().map(rewrite).collect::<Result<_>>()?)
        }
        HirKind::Empty | HirKind::Literal(_) | HirKind::Look(_) => hir.clone(),
    })
}
