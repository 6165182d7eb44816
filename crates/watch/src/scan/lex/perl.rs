//! Perl's quote-like operators, patterns and documentation.

use super::Lexer;
use super::context::{closer, first_column, is_gap, is_one_of, is_word, split_end};
use super::literals::delimited;
use super::rule::ESCAPES;

const KEYWORDS: &str = "if unless elsif while until and or not xor return split grep map join push unshift print \
                        when for foreach x eq ne cmp scalar";

/// `q{…}`, `m#…#`, `s/…/…/` and their relatives.
pub fn quote_like(lexer: &mut Lexer<'_>) -> bool {
    let before = lexer.before();
    if is_word(lexer.previous())
        || matches!(
            before,
            [.., b'$' | b'@' | b'%' | b'*' | b'#'] | [.., b'-', b'>'] | [.., b':', b':']
        )
    {
        return false;
    }
    let name = lexer.run_of(0, is_word);
    let parts = match name {
        b"q" | b"qq" | b"qw" | b"qr" | b"qx" | b"m" => 1,
        b"s" | b"tr" | b"y" => 2,
        _ => return false,
    };
    let space = lexer.run_of(name.len(), is_gap).len();
    let open = lexer.peek(name.len() + space);
    let is_plain_name = match open {
        b'=' => lexer.peek(name.len() + space + 1) == b'>',
        b'#' => space > 0,
        b':' => {
            lexer.peek(name.len() + space + 1) == b':'
                && parts == 2
                && is_word(lexer.peek(name.len() + 2))
        }
        _ => !open.is_ascii_punctuation() || b")}_".contains(&open),
    };
    let is_call = (lexer.previous() == b'&' && !before.ends_with(b"&&"))
        || (lexer.previous() == b'-' && name == b"s");
    if is_plain_name || is_call || split_end(lexer.code_before(), is_word).1 == b"sub" {
        return false;
    }
    lexer.advance(name.len() + space);
    delimited(lexer, ESCAPES);
    if parts == 2 && !lexer.done() {
        if closer(open) == open {
            lexer.pos -= 1;
        } else {
            between_parts(lexer);
        }
        delimited(lexer, ESCAPES);
    }
    modifiers(lexer);
    true
}

fn between_parts(lexer: &mut Lexer<'_>) {
    loop {
        let space = lexer.run_of(0, is_gap).len();
        lexer.advance(space);
        if space == 0 || lexer.peek(0) != b'#' {
            return;
        }
        lexer.line_comment(1, None);
    }
}

/// The `s` of `/…/s` starts no substitution.
fn modifiers(lexer: &mut Lexer<'_>) {
    lexer.advance(lexer.run_of(0, |byte| byte.is_ascii_lowercase()).len());
}

/// `/…/` where an operand is expected, and otherwise the operators `/` and `//`.
pub fn slash(lexer: &mut Lexer<'_>) -> bool {
    let code = lexer.code_before();
    let (before, word) = split_end(code, is_word);
    let is_pattern = match (before, word) {
        ([.., b'+', b'+'] | [.., b'-', b'-'] | [.., b')' | b']' | b'"' | b'\''], []) => false,
        ([.., b'}'], []) => {
            super::context::line_start(lexer) && !is_gap(lexer.peek(1)) && lexer.peek(1) != b'/'
        }
        (_, []) => true,
        ([.., b'$' | b'@' | b'%' | b'#'] | [.., b'-', b'>'], _) => false,
        (_, [b'0'..=b'9', ..]) => false,
        _ => {
            is_one_of(word, KEYWORDS)
                || (is_gap(lexer.previous()) && !is_gap(lexer.peek(1)) && lexer.peek(1) != b'/')
        }
    };
    if is_pattern && lexer.escape_end != code.len() {
        delimited(lexer, ESCAPES);
        modifiers(lexer);
    } else {
        lexer.advance(if lexer.at("//") { 2 } else { 1 });
    }
    true
}

/// POD, from `=word` through `=cut`: documentation, not a comment.
pub fn pod(lexer: &mut Lexer<'_>) -> bool {
    let applies = first_column(lexer) && lexer.peek(1).is_ascii_alphabetic();
    if applies {
        if !lexer.at("=cut") {
            lexer.pass(b"\n=cut");
        }
        lexer.pos = lexer.line_end();
    }
    applies
}

/// `format NAME =`, whose picture lines end at a lone `.`.
pub fn format(lexer: &mut Lexer<'_>) -> bool {
    let applies =
        super::context::line_start(lexer) && lexer.rest_of_line().trim_ascii_end().ends_with(b"=");
    while applies && !lexer.done() && lexer.rest_of_line() != b"." {
        lexer.next_line();
    }
    applies
}
