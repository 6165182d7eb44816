//! What stands before and after an opener: the guards of rules.

use super::Lexer;

/// Whether the byte can be part of a name or a number.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whitespace, or the 0 that stands for the end of the source.
pub fn is_gap(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0
}

/// Splits off the longest end of `text` for which `wanted` holds.
pub fn split_end(text: &[u8], wanted: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|&byte| !wanted(byte)).map_or(0, |at| at + 1))
}

/// Whether `word` is one of the space-separated `words`.
pub fn is_one_of(word: &[u8], words: &str) -> bool {
    words.as_bytes().split(|&byte| byte == b' ').any(|known| known == word)
}

/// The closing twin of a bracket, and any other byte itself.
pub fn closer(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        b'<' => b'>',
        other => other,
    }
}

impl<'a> Lexer<'a> {
    /// The word that ends right here.
    pub fn word_before(&self) -> &'a [u8] {
        split_end(self.before(), is_word).1
    }

    /// The source up to here, without the whitespace and comments at its end.
    pub(super) fn code_before(&self) -> &'a [u8] {
        let mut code = self.before().trim_ascii_end();
        for comment in self.comments.iter().rev() {
            if comment.span.end < code.len() {
                break;
            }
            code = self.src[..comment.span.start].trim_ascii_end();
        }
        code
    }

    /// Whether an escaped line break joins this line to the one before.
    pub fn continues_line(&self) -> bool {
        self.escape_end == self.pos - self.line_so_far().len()
    }

    /// Whether the byte before was escaped.
    pub fn after_escape(&self) -> bool {
        self.escape_end == self.pos && self.previous() != b'\n'
    }
}

pub fn first_column(lexer: &Lexer<'_>) -> bool {
    matches!(lexer.previous(), b'\n' | b'\r')
}

/// Only indentation stands before.
pub fn line_start(lexer: &Lexer<'_>) -> bool {
    matches!(split_end(lexer.before(), is_blank).0.last(), None | Some(b'\n' | b'\r'))
}

pub fn after_space(lexer: &Lexer<'_>) -> bool {
    lexer.previous().is_ascii_whitespace() && !lexer.after_escape()
}

pub fn after_word(lexer: &Lexer<'_>) -> bool {
    is_word(lexer.previous())
}

pub fn word_start(lexer: &Lexer<'_>) -> bool {
    !after_word(lexer)
}

/// No operand touches it, so a `'` is no prime, attribute or transposition.
pub fn detached(lexer: &Lexer<'_>) -> bool {
    word_start(lexer) && !b")]}'.".contains(&lexer.previous())
}

/// A shell word starts here. After `(`, a `#` that touches text is a glob flag or part of a pattern.
pub fn shell_word_start(lexer: &Lexer<'_>) -> bool {
    match lexer.previous() {
        b';' | b'&' => !lexer.after_escape(),
        b'(' | b'|' => !lexer.after_escape() && is_gap(lexer.peek(1)),
        _ => after_space(lexer),
    }
}

/// The quote here has a partner on its line, so it is no apostrophe.
pub fn paired(lexer: &Lexer<'_>) -> bool {
    word_start(lexer) && lexer.rest_of_line()[1..].contains(&lexer.peek(0))
}

/// Nothing else stands on the line of this two-byte opener.
pub fn alone_on_line(lexer: &Lexer<'_>) -> bool {
    line_start(lexer) && lexer.rest_of_line().trim_ascii_end().len() == 2
}

/// The word `REM`, with or without `@`, starts the line.
pub fn remark(lexer: &Lexer<'_>) -> bool {
    line_start(lexer) && is_gap(lexer.peek(if lexer.peek(0) == b'@' { 4 } else { 3 }))
}
