//! A script as words and operators, with its redirections resolved.

use std::iter::Peekable;
use std::ops::Range;
use std::vec::IntoIter;

use super::budget::Budget;
use super::part::{Part, Parts, bare, interpolate, name_length};
use super::{Reading, grammar, listed};

#[derive(Debug, PartialEq)]
pub enum Token {
    Word(Parts),
    /// A file that is read, or a descriptor that is copied.
    File(Parts),
    /// A file that is written.
    Output(Parts),
    /// A here-document or here-string.
    Input(Parts),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    /// `;` or a line end.
    End,
    Background,
    And,
    Or,
    Pipe,
    Open,
    Close,
    EndCase,
}

struct Heredoc {
    token: usize,
    delimiter: String,
    literal: bool,
    strip_tabs: bool,
}

struct Tokenizer<'a> {
    source: &'a str,
    budget: &'a Budget,
    at: usize,
    spans: Peekable<IntoIter<(Range<usize>, Parts)>>,
    /// Where here-documents may end without the spans after them being wrong.
    trusted_ends: Vec<usize>,
    tokens: Vec<Token>,
    word: Parts,
    /// What the next word is.
    role: fn(Parts) -> Token,
    heredocs: Vec<Heredoc>,
}

pub fn tokenize(source: &str, budget: &Budget) -> Vec<Token> {
    let mut tokenizer = Tokenizer {
        source,
        budget,
        at: 0,
        spans: Vec::new().into_iter().peekable(),
        trusted_ends: Vec::new(),
        tokens: Vec::new(),
        word: Vec::new(),
        role: Token::Word,
        heredocs: Vec::new(),
    };
    tokenizer.find_spans();
    while tokenizer.at < source.len() && budget.spend(0) {
        tokenizer.step();
    }
    tokenizer.end_word();
    tokenizer.tokens
}

impl<'a> Tokenizer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn find_spans(&mut self) {
        let found = grammar::spans(self.source, self.at, self.budget).unwrap_or_default();
        self.spans = found.spans.into_iter().peekable();
        self.trusted_ends = found.heredoc_ends;
        if found.has_error {
            self.budget.note(Reading::Recovered);
            self.trusted_ends.clear();
        }
    }

    fn step(&mut self) {
        while self.spans.next_if(|(span, _)| span.start < self.at || span.is_empty()).is_some() {}
        if let Some((span, parts)) = self.spans.next_if(|(span, _)| span.start == self.at) {
            // Within a word, `#` starts no comment.
            if !parts.is_empty() || self.word.is_empty() {
                self.word.extend(parts);
                self.at = span.end;
                return;
            }
        }
        let (length, operator) = match self.rest().as_bytes() {
            [b'\\', b'\n', ..] => return self.at += 2,
            [b'\\', b'\r', b'\n', ..] => return self.at += 3,
            [b'$', b'"', ..] => return self.at += 1,
            [b'$', next, ..] if next.is_ascii_alphanumeric() || b"_@*".contains(next) => {
                return self.variable();
            }
            [b' ' | b'\t' | b'\r', ..] => (1, None),
            [b'&', b'>', ..] | [b'<' | b'>', ..] => return self.redirection(),
            [b'\n', ..] => return self.end_line(),
            [b'(', next, ..] if *next != b')' && self.is_in_pattern() => return self.pattern(),
            [b'&', b'&', ..] => (2, Some(Operator::And)),
            [b'|', b'|', ..] => (2, Some(Operator::Or)),
            [b'|', b'&', ..] => (2, Some(Operator::Pipe)),
            [b';', b';', b'&', ..] => (3, Some(Operator::EndCase)),
            [b';', b';' | b'&', ..] => (2, Some(Operator::EndCase)),
            [b'&', b'!' | b'|', ..] => (2, Some(Operator::Background)),
            [b'&', ..] => (1, Some(Operator::Background)),
            [b'|', ..] => (1, Some(Operator::Pipe)),
            [b';', ..] => (1, Some(Operator::End)),
            [b'(', ..] => (1, Some(Operator::Open)),
            [b')', ..] => (1, Some(Operator::Close)),
            _ => return self.character(),
        };
        self.end_word();
        self.at += length;
        if let Some(operator) = operator {
            self.role = Token::Word;
            self.tokens.push(Token::Operator(operator));
        }
    }

    /// The grammar takes the `$` of `"a"/$NAME.b` for plain text.
    fn variable(&mut self) {
        let source = &self.rest()[..1 + name_length(&self.rest()[1..]).max(1)];
        self.word.push(Part::Variable { source: source.to_owned(), quoted: false });
        self.at += source.len();
    }

    fn character(&mut self) {
        let escaped = self.rest().len() > 1 && self.rest().starts_with('\\');
        self.at += usize::from(escaped);
        let Some(c) = self.rest().chars().next() else { return };
        self.at += c.len_utf8();
        match self.word.last_mut() {
            _ if escaped => self.word.push(Part::Quoted(c.into())),
            // The grammar has missed an expansion or a quote.
            _ if "$`'\"".contains(c) => {
                self.word.push(Part::Opaque { source: c.into(), scripts: Vec::new() });
            }
            Some(Part::Bare(text)) => text.push(c),
            _ => self.word.push(Part::Bare(c.into())),
        }
    }

    /// Whether a `(` here belongs to a file pattern, as in `!(*.o)` or zsh's `*(.)`.
    fn is_in_pattern(&self) -> bool {
        let keywords = "if then elif else do while until for in time {";
        matches!(self.word.last(), Some(Part::Bare(_)))
            && !bare(&self.word).is_some_and(|word| listed(keywords, word))
    }

    fn pattern(&mut self) {
        let rest = self.rest();
        let length = rest.find([')', '\n']).map_or(rest.len(), |end| end + 1);
        let pattern = rest[..length].trim_end_matches('\n');
        self.word.push(Part::Quoted(pattern.to_owned()));
        self.at += pattern.len();
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            let role = std::mem::replace(&mut self.role, Token::Word);
            self.tokens.push(role(std::mem::take(&mut self.word)));
        }
    }

    fn redirection(&mut self) {
        if bare(&self.word).is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_digit())) {
            self.word.clear();
        }
        self.end_word();
        let (length, role): (_, fn(Parts) -> Token) = match self.rest().as_bytes() {
            [b'<', b'<', b'<', ..] => (3, Token::Input),
            [b'<', b'<', ..] => return self.heredoc(),
            [b'&', b'>', b'>', ..] => (3, Token::Output),
            [b'>', b'>' | b'|', ..] | [b'&', b'>', ..] => (2, Token::Output),
            [b'<' | b'>' | b'&', b'>' | b'&' | b'|', ..] => (2, Token::File),
            [b'>', ..] => (1, Token::Output),
            _ => (1, Token::File),
        };
        self.at += length;
        self.role = role;
    }

    fn heredoc(&mut self) {
        let strip_tabs = self.rest().starts_with("<<-");
        let rest = self.rest()[2 + usize::from(strip_tabs)..].trim_start_matches([' ', '\t']);
        let mut quote = None;
        let end = rest.find(|c: char| {
            match quote {
                Some(open) if open == c => quote = None,
                None if matches!(c, '\'' | '"') => quote = Some(c),
                _ => {}
            }
            c == '\n' || (quote.is_none() && " \t\r;&|<>()".contains(c))
        });
        let (written, after) = rest.split_at(end.unwrap_or(rest.len()));
        self.at = self.source.len() - after.len();
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let literal = delimiter != written;
        self.heredocs.push(Heredoc { token: self.tokens.len(), delimiter, literal, strip_tabs });
        self.tokens.push(Token::Input(Vec::new()));
    }

    /// Reads the bodies that follow the line. The grammar fails on `cat <<A; b` and on two in one
    /// line, and ends a body at any line that starts like its delimiter; then it starts afresh.
    fn end_line(&mut self) {
        self.end_word();
        self.role = Token::Word;
        self.tokens.push(Token::Operator(Operator::End));
        self.at += 1;
        if self.heredocs.is_empty() {
            return;
        }
        for heredoc in std::mem::take(&mut self.heredocs) {
            let mut body = String::new();
            for line in self.rest().split_inclusive('\n') {
                self.at += line.len();
                let line = if heredoc.strip_tabs { line.trim_start_matches('\t') } else { line };
                if line.trim_end_matches(['\r', '\n']) == heredoc.delimiter {
                    break;
                }
                body.push_str(line);
            }
            let parts = if heredoc.literal { vec![Part::Quoted(body)] } else { interpolate(&body) };
            self.tokens[heredoc.token] = Token::Input(parts);
        }
        let end = self.source[..self.at].trim_end_matches(['\r', '\n']).len();
        if self.trusted_ends.binary_search(&end).is_err() && !self.rest().is_empty() {
            self.find_spans();
        }
    }
}
