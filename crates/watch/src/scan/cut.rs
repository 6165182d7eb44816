//! Which bytes go when a comment is cleared, and what must take their place.

use std::ops::Range;

use super::lex::context::{is_blank, is_word, split_end};
use super::lex::{Comment, Setting};

/// How much of a line is kept as a marker's code, on each side of the comment.
const CODE_REACH: usize = 400;

/// A replacement of some bytes, usually by nothing.
pub struct Cut {
    range: Range<usize>,
    pub filler: &'static [u8],
    whole_lines: bool,
    /// Whether it takes only a part of its comment.
    pub leaves_comment: bool,
}

fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl Cut {
    /// The cut that takes out `comments[index]`.
    pub fn comment(src: &[u8], comments: &[Comment], index: usize) -> Self {
        let Comment { span, setting, .. } = &comments[index];
        let (before, space) = split_end(&src[..span.start], is_blank);
        let code_after =
            span.end + src[span.end..].iter().take_while(|&&byte| is_blank(byte)).count();
        let starts_line = before.last().is_none_or(|&byte| is_break(byte));
        let ends_line = src.get(code_after).is_none_or(|&byte| is_break(byte));
        let cut = |range, filler| Self { range, filler, whole_lines: false, leaves_comment: false };

        if starts_line && ends_line {
            // After a continued line, this line's break is what ends the statement.
            let previous =
                before.strip_suffix(b"\r\n").or(before.strip_suffix(b"\n")).unwrap_or(before);
            let in_comment = index > 0 && comments[index - 1].span.end >= previous.len();
            let keeps_break = *setting == Setting::Code && ends_in_escape(previous) && !in_comment;
            let end = if keeps_break { code_after } else { past_break(src, code_after) };
            Self { range: before.len()..end, filler: b"", whole_lines: true, leaves_comment: false }
        } else if starts_line {
            cut(span.start..code_after, b"")
        } else if ends_line {
            // The space may be escaped, and a backslash left last would join the next line.
            let start = before.len() + usize::from(!space.is_empty() && ends_in_escape(before));
            cut(start..span.end, b"")
        } else {
            let filler =
                joint(before, !space.is_empty(), &src[span.clone()], &src[span.end..], *setting);
            cut(before.len()..span.end, filler)
        }
    }

    /// The cut that takes some lines out of a longer comment, and leaves its delimiters.
    pub fn part(src: &[u8], comment: &Comment, part: Range<usize>) -> Self {
        let whole_lines = part.start > comment.body.start && part.end < comment.body.end;
        let range = if whole_lines {
            part.start..past_break(src, part.end)
        } else if part.start == comment.body.start {
            // The second star of `/**` stays.
            part.start + 1..part.end
        } else {
            part.start + src[part.clone()].iter().take_while(|&&byte| is_blank(byte)).count()
                ..part.end
        };
        Self { range, filler: b"", whole_lines: true, leaves_comment: true }
    }

    pub fn apply(&self, src: &[u8]) -> Vec<u8> {
        [&src[..self.range.start], self.filler, &src[self.range.end..]].concat()
    }

    /// What is left of the line, trimmed.
    pub fn code(&self, src: &[u8]) -> String {
        if self.whole_lines {
            return String::new();
        }
        let before = &src[self.range.start.saturating_sub(CODE_REACH)..self.range.start];
        let after =
            src[self.range.end..].iter().take(CODE_REACH).take_while(|&&byte| !is_break(byte));
        let mut line = split_end(before, |byte| !is_break(byte)).1.to_vec();
        line.extend(self.filler.first().map(|_| b' '));
        line.extend(after);
        String::from_utf8_lossy(&line).trim().into()
    }
}

fn past_break(src: &[u8], at: usize) -> usize {
    if src[at..].starts_with(b"\r\n") { at + 2 } else { src.len().min(at + 1) }
}

fn ends_in_escape(text: &[u8]) -> bool {
    split_end(text, |byte| byte == b'\\').1.len() % 2 == 1
}

/// What must stand between the code before a comment and the code after it.
fn joint(
    before: &[u8],
    spaced: bool,
    comment: &[u8],
    after: &[u8],
    setting: Setting,
) -> &'static [u8] {
    let (Some(&last), Some(&next)) = (before.last(), after.first()) else { return b"" };
    if setting == Setting::Text {
        return if spaced && !is_blank(next) && !after.starts_with(b"</") { b" " } else { b"" };
    }
    let is_closer = |byte: &u8| b")]},;".contains(byte);
    let is_operand = |byte: u8| is_word(byte) || b"$@\"'`".contains(&byte);
    // In Go, JavaScript and others a comment of several lines ends a statement.
    if (is_operand(last) || b")]}".contains(&last))
        && after.trim_ascii_start().first().is_some_and(|next| !is_closer(next))
        && let Some(newline) = memchr::memchr(b'\n', comment)
    {
        return if comment[..newline].ends_with(b"\r") { b"\r\n" } else { b"\n" };
    }
    if is_blank(next) || is_closer(&next) || after.starts_with(b"</") || b"([{,;".contains(&last) {
        return b"";
    }
    let is_operator = |byte: u8| b"+-*/%&|^<>=!?:.~#\\".contains(&byte);
    let glues = (is_operand(last) && is_operand(next))
        || (is_operator(last) && is_operator(next))
        || (last.is_ascii_digit() && next == b'.')
        || (last == b'.' && next.is_ascii_digit())
        || (next == b'(' && split_end(before, is_word).0.trim_ascii_end().ends_with(b"define"));
    if spaced || glues { b" " } else { b"" }
}
