//! Finds the comments in a file's bytes, by its language's [`Syntax`].
//!
//! Where the source is broken or absurd the lexer reports no comment, because a missed marker costs
//! less than a damaged file: an unclosed construct hides what follows it, and lexing stops when
//! nesting or looking ahead passes its limit. That also keeps time linear and the stack small.

pub mod context;
pub mod heredoc;
pub mod javascript;
pub mod literals;
pub mod markdown;
pub mod markup;
pub mod perl;
pub mod ruby;
pub mod rule;
pub mod template;
pub mod yaml;

use std::cell::Cell;
use std::ops::Range;

use memchr::memmem;

use heredoc::Heredoc;
use rule::{Action, Rule, Syntax};

/// How deep literals and interpolations may nest.
const MAX_DEPTH: usize = 200;
/// How often, on average, a byte may be looked at without being consumed.
const LOOKS_PER_BYTE: usize = 32;

/// A closed comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// All of it, with whatever cannot stay without it, such as JSX's braces.
    pub span: Range<usize>,
    /// What stands between its delimiters.
    pub body: Range<usize>,
    pub setting: Setting,
}

/// What a comment means to the text around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// It separates tokens, as a space does.
    Code,
    /// It is absent from running text, in which spaces count.
    Text,
    /// Its line is dropped before continued lines are joined.
    OwnLine,
}

/// The comments of `src`, in order.
pub fn comments(src: &[u8], syntax: Syntax<'_>) -> Vec<Comment> {
    let mut lexer = Lexer::new(src);
    if src.starts_with(b"#!") && !src.starts_with(b"#![") {
        lexer.pos = lexer.line_end();
    }
    match syntax {
        Syntax::Rules(rules) => lexer.embedded(src.len(), rules),
        Syntax::Custom(lex) => lex(&mut lexer),
    }
    lexer.comments
}

/// A position in the source, and the comments before it.
#[derive(Debug)]
pub struct Lexer<'a> {
    src: &'a [u8],
    pos: usize,
    /// The rules for code, which come back into force in an interpolation.
    rules: &'a [Rule<'a>],
    comments: Vec<Comment>,
    /// Heredocs whose bodies start on the next line.
    heredocs: Vec<Heredoc<'a>>,
    /// Where the last escape or skipped text ended.
    escape_end: usize,
    /// The shell's open `case` statements, in which a `)` closes nothing.
    open_cases: usize,
    depth: usize,
    /// What is left of the allowance for looking ahead and back. At zero, lexing stops.
    allowance: Cell<usize>,
}

impl<'a> Lexer<'a> {
    fn new(src: &'a [u8]) -> Self {
        Self {
            src,
            pos: 0,
            rules: &[],
            comments: Vec::new(),
            heredocs: Vec::new(),
            escape_end: usize::MAX,
            open_cases: 0,
            depth: 0,
            allowance: Cell::new((src.len() + (64 << 10)).saturating_mul(LOOKS_PER_BYTE)),
        }
    }

    fn done(&self) -> bool {
        self.pos >= self.src.len() || self.allowance.get() == 0
    }

    fn charge(&self, bytes: usize) {
        self.allowance.set(self.allowance.get().saturating_sub(bytes));
    }

    /// The source from here on.
    pub fn rest(&self) -> &'a [u8] {
        &self.src[self.pos..]
    }

    /// The source up to here.
    pub fn before(&self) -> &'a [u8] {
        &self.src[..self.pos]
    }

    /// The byte `offset` ahead, or 0 at the end.
    pub fn peek(&self, offset: usize) -> u8 {
        self.src.get(self.pos + offset).copied().unwrap_or(0)
    }

    /// The byte before, or a newline at the start.
    pub fn previous(&self) -> u8 {
        self.before().last().copied().unwrap_or(b'\n')
    }

    fn at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    fn at_any_case(&self, text: &str) -> bool {
        self.rest().get(..text.len()).is_some_and(|next| next.eq_ignore_ascii_case(text.as_bytes()))
    }

    fn advance(&mut self, bytes: usize) {
        self.pos = (self.pos + bytes).min(self.src.len());
    }

    /// The bytes from `offset` ahead for which `wanted` holds.
    pub fn run_of(&self, offset: usize, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest().get(offset..).unwrap_or_default();
        let run = &rest[..rest.iter().take_while(|&&byte| wanted(byte)).count()];
        self.charge(run.len());
        run
    }

    /// The source from here to the line's terminator.
    pub fn rest_of_line(&self) -> &'a [u8] {
        let rest = self.rest();
        let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.charge(len);
        &rest[..len]
    }

    /// The source from the line's start to here.
    pub fn line_so_far(&self) -> &'a [u8] {
        let before = self.before();
        let line = &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1)..];
        self.charge(line.len());
        line
    }

    fn line_end(&self) -> usize {
        self.pos + self.rest_of_line().len()
    }

    fn next_line(&mut self) {
        self.pos = self.line_end();
        self.advance(if self.at("\r\n") { 2 } else { 1 });
    }

    /// Where `needle` next starts.
    fn find(&self, needle: &[u8]) -> Option<usize> {
        let found = memmem::find(self.rest(), needle);
        self.charge(found.unwrap_or(self.rest().len()));
        found.map(|offset| self.pos + offset)
    }

    /// Moves past the next `close`, or to the end if there is none.
    fn pass(&mut self, close: &[u8]) -> bool {
        let found = self.find(close);
        self.pos = found.map_or(self.src.len(), |at| at + close.len());
        found.is_some()
    }

    /// Records that the source from `start` to here is a comment with delimiters of these lengths.
    fn comment(&mut self, start: usize, open: usize, close: usize, setting: Setting) {
        if self.allowance.get() > 0 {
            let end = self.pos - close;
            self.comments.push(Comment {
                span: start..self.pos,
                body: end.min(start + open)..end,
                setting,
            });
        }
    }

    /// Lexes a comment that opens here and ends at the first `close`.
    fn block_comment(&mut self, open: usize, close: &[u8], setting: Setting) {
        let start = self.pos;
        self.advance(open);
        if self.pass(close) {
            self.comment(start, open, close.len(), setting);
        }
    }

    /// Lexes a comment that opens here and may hold others, and text that `hidden` measures.
    fn nested_comment(&mut self, open: &str, close: &str, hidden: fn(&Self) -> usize) -> bool {
        let start = self.pos;
        let mut depth = 1_usize;
        self.advance(open.len());
        while !self.done() {
            if self.at(close) {
                self.advance(close.len());
                depth -= 1;
                if depth == 0 {
                    self.comment(start, open.len(), close.len(), Setting::Code);
                    return true;
                }
            } else if self.at(open) {
                self.advance(open.len());
                depth += 1;
            } else {
                self.advance(hidden(self).max(1));
            }
        }
        false
    }

    fn line_comment(&mut self, open: usize, until: Option<&str>) {
        let (start, mut line) = (self.pos, self.rest_of_line());
        if let Some(len) = until.and_then(|until| memmem::find(line, until.as_bytes())) {
            line = line[..len].trim_ascii_end();
        }
        self.advance(line.len().max(1));
        self.comment(start, open, 0, Setting::Code);
    }

    /// Lexes from here to `end` as code of another language.
    fn embedded(&mut self, end: usize, rules: &'a [Rule<'a>]) {
        let outer = (self.src, self.rules);
        (self.src, self.rules) = (&self.src[..end], rules);
        self.code(|_| false);
        (self.src, self.rules) = outer;
        self.pos = end;
    }

    /// Lexes code until `stop` holds outside all brackets.
    fn code(&mut self, stop: impl Fn(&Self) -> bool) {
        let rules = self.rules;
        let mut may_open = [false; 256];
        for rule in rules {
            let first = rule.open.as_bytes()[0];
            may_open[usize::from(first.to_ascii_lowercase())] = true;
            may_open[usize::from(first.to_ascii_uppercase())] = true;
        }
        let mut brackets = 0_usize;
        while !self.done() {
            let byte = self.src[self.pos];
            if brackets == 0 && stop(self) {
                return;
            }
            if byte == b'\n' && !self.heredocs.is_empty() {
                heredoc::bodies(self);
            } else if !(may_open[usize::from(byte)] && self.apply_first(rules)) {
                match byte {
                    b'(' | b'[' | b'{' => brackets += 1,
                    b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                    _ => {}
                }
                self.pos += 1;
            }
        }
    }

    /// Lexes interpolated code and its `close`.
    fn hole(&mut self, close: u8) {
        let cases = self.open_cases;
        self.deeper(|lexer| {
            lexer.code(|lexer| lexer.peek(0) == close && lexer.open_cases <= cases)
        });
        self.advance(1);
    }

    /// Lexes the inside of a literal and its `close`.
    fn literal(&mut self, close: &[u8], inner: &[Rule<'_>], one_line: bool) {
        self.deeper(|lexer| {
            while !lexer.done() && (!one_line || lexer.peek(0) != b'\n') {
                if lexer.apply_first(inner) {
                    continue;
                }
                if lexer.peek(0) == close[0] && lexer.rest().starts_with(close) {
                    return lexer.advance(close.len());
                }
                lexer.pos += 1;
            }
        });
    }

    fn deeper(&mut self, lex: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            return self.allowance.set(0);
        }
        self.depth += 1;
        lex(self);
        self.depth -= 1;
    }

    fn apply_first(&mut self, rules: &[Rule<'_>]) -> bool {
        let byte = self.peek(0);
        rules
            .iter()
            .any(|rule| rule.open.as_bytes()[0].eq_ignore_ascii_case(&byte) && self.apply(rule))
    }

    fn apply(&mut self, rule: &Rule<'_>) -> bool {
        let opens = if rule.any_case { self.at_any_case(rule.open) } else { self.at(rule.open) };
        if !opens || rule.guard.is_some_and(|guard| !guard(self)) {
            return false;
        }
        let open = rule.open.len();
        match rule.action {
            Action::Line { until } => self.line_comment(open, until),
            Action::Block { close, nests: false } => {
                self.block_comment(open, close.as_bytes(), Setting::Code)
            }
            Action::Block { close, nests: true } => {
                _ = self.nested_comment(rule.open, close, |_| 0)
            }
            Action::Literal { close, inner, one_line } => {
                self.advance(open);
                self.literal(close.as_bytes(), inner, one_line);
            }
            Action::Hole { close } => {
                self.advance(open);
                self.hole(close);
            }
            Action::Skip { extra } => {
                self.advance(open);
                if extra {
                    self.advance(if self.at("\r\n") { 2 } else { 1 });
                }
                self.escape_end = self.pos;
            }
            Action::Custom(lex) => return lex(self),
        }
        true
    }
}
