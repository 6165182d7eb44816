//! What a comment says: its text without decoration, and the request or context in it.

use std::ops::Range;

use super::lex::Comment;
use super::marker::{Kind, Placement};
use super::token::Token;

/// One line of a comment that holds text.
struct Line {
    /// Its part of the comment's body, with any decoration.
    range: Range<usize>,
    text: String,
    /// Whether a blank line or an `@tag` sets it apart from the line before.
    starts_paragraph: bool,
}

/// The words of a comment that are meant for the agent.
pub struct Saying {
    pub text: String,
    /// A position on the token's line.
    pub at: usize,
    /// The lines that hold them, if the rest of the comment is documentation that must stay.
    pub part: Option<Range<usize>>,
}

/// The text of one comment.
pub struct Wording {
    lines: Vec<Line>,
    is_documentation: bool,
}

impl Wording {
    pub fn of(src: &[u8], comment: &Comment) -> Self {
        let opener = &src[comment.span.start..comment.body.start];
        let closer = &src[comment.body.end..comment.span.end];
        let mut lines = Vec::new();
        let (mut start, mut after_blank) = (comment.body.start, false);
        for raw in src[comment.body.clone()].split(|&byte| byte == b'\n') {
            let range = start..start + raw.strip_suffix(b"\r").unwrap_or(raw).len();
            let decoded = String::from_utf8_lossy(raw);
            let mut text = if start == comment.body.start {
                strip_leader(&decoded, opener)
            } else {
                strip_margin(&decoded)
            };
            start += raw.len() + 1;
            if let Some(&first) =
                closer.first().filter(|first| start > comment.body.end && b"*-".contains(first))
            {
                text = text.trim_end_matches(char::from(first));
            }
            let text = text.trim();
            if !text.is_empty() {
                lines.push(Line {
                    range,
                    text: text.into(),
                    starts_paragraph: after_blank || text.starts_with('@'),
                });
            }
            after_blank = text.is_empty();
        }
        let is_documentation =
            matches!(&src[comment.span.clone()], [b'/' | b'(', b'*', b'*' | b'!', ..]);
        Self { lines, is_documentation }
    }

    /// The request, if the first or last word is a token. An opening token decides the kind.
    pub fn request(&self, token: &Token) -> Option<(Kind, Placement, Saying)> {
        let kind_of = |word: Option<&str>| token.kind(word?);
        let opening = kind_of(self.lines.first()?.text.split_whitespace().next());
        let kind = opening.or(kind_of(self.lines.last()?.text.split_whitespace().next_back()))?;
        let mut saying = if opening.is_some() { self.opening_part() } else { self.closing_part() };

        let len = token.as_str().len() + 1;
        let mut text = &saying.text[if opening.is_some() { len } else { 0 }..];
        let closes = kind_of(text.split_whitespace().next_back()) == Some(kind);
        if closes {
            text = &text[..text.len() - len];
        }
        saying.text = text.trim().into();
        let placement = match (saying.text.is_empty(), closes) {
            (true, _) => Placement::Bare,
            (false, true) => Placement::Closing,
            (false, false) => Placement::Opening,
        };
        Some((kind, placement, saying))
    }

    /// The context, if the comment begins with the token's word and is no request.
    pub fn note(&self, token: &Token) -> Option<Saying> {
        let rest = token.strip(&self.lines.first()?.text)?;
        if rest.starts_with(|next: char| next != ':' && !next.is_whitespace())
            || self.request(token).is_some()
        {
            return None;
        }
        let mut saying = self.opening_part();
        let rest = &saying.text[token.as_str().len()..];
        saying.text = rest.strip_prefix(':').unwrap_or(rest).trim().into();
        Some(saying)
    }

    /// The whole comment, or the first paragraph of documentation.
    fn opening_part(&self) -> Saying {
        let next = self
            .lines
            .iter()
            .skip(1)
            .position(|line| self.is_documentation && line.starts_paragraph);
        self.saying(0..next.map_or(self.lines.len(), |index| index + 1), 0)
    }

    /// The whole comment, or the last line of documentation.
    fn closing_part(&self) -> Saying {
        let last = self.lines.len() - 1;
        self.saying(if self.is_documentation { last } else { 0 }..last + 1, last)
    }

    fn saying(&self, chosen: Range<usize>, token_line: usize) -> Saying {
        let part = self.lines[chosen.start].range.start..self.lines[chosen.end - 1].range.end;
        let part = (chosen.len() < self.lines.len()).then_some(part);
        let texts: Vec<_> = self.lines[chosen].iter().map(|line| line.text.as_str()).collect();
        Saying { text: texts.join(" "), at: self.lines[token_line].range.start, part }
    }
}

/// Drops what lengthens a comment's opener, as in `///`, `//!`, `;;`, `#'`, `/**<` and `-- |`.
fn strip_leader<'a>(text: &'a str, opener: &[u8]) -> &'a str {
    let Some(&last) = opener.last().filter(|last| last.is_ascii_punctuation()) else { return text };
    let text = text.trim_start_matches(char::from(last));
    match text.strip_prefix(" |").or(text.strip_prefix(" ^")) {
        Some(rest) if last == b'-' => rest,
        _ => {
            let rest = text.trim_start_matches(['!', '<', '>', '|', '\'', ':']);
            if rest.starts_with(char::is_whitespace) || (text.starts_with('!') && last != b'#') {
                rest
            } else {
                text
            }
        }
    }
}

/// Drops the stars down the side of a block comment.
fn strip_margin(text: &str) -> &str {
    let rest = text.trim_start().trim_start_matches('*');
    if rest.starts_with(|next: char| !next.is_whitespace()) { text } else { rest }
}
