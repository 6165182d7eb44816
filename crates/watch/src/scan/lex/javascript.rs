//! Regular expressions and JSX, which start only where an operand is expected.

use memchr::memmem;

use super::context::{is_one_of, is_word, split_end};
use super::{Lexer, Setting};

const KEYWORDS: &str =
    "return typeof instanceof in of new delete void throw case do else yield await default print";
/// How far to look for a matching parenthesis or a closing tag.
const NEARBY: usize = 4096;

fn is_name(byte: u8) -> bool {
    is_word(byte) || byte == b'$'
}

fn expects_operand(lexer: &Lexer<'_>) -> bool {
    let code = lexer.code_before();
    match code {
        [.., b'+', b'+'] | [.., b'-', b'-'] | [.., b']' | b'"' | b'\'' | b'`'] => false,
        // TypeScript's `value!`.
        [start @ .., last, b'!'] if is_name(*last) || b")]".contains(last) => {
            ends_in_keyword(&code[..=start.len()])
        }
        [.., b')'] => ends_condition(lexer, code),
        [.., last] if is_name(*last) => ends_in_keyword(code),
        [.., digit, b'.'] => !digit.is_ascii_digit(),
        _ => true,
    }
}

fn ends_in_keyword(code: &[u8]) -> bool {
    let (before, word) = split_end(code, is_name);
    is_one_of(word, KEYWORDS) && !before.ends_with(b".")
}

/// Whether the `)` that ends `code` closes `if (…)` or its like, so that a statement follows.
fn ends_condition(lexer: &Lexer<'_>, code: &[u8]) -> bool {
    let mut depth = 0_usize;
    let open = code.iter().rev().take(NEARBY).position(|&byte| {
        depth = depth + usize::from(byte == b')') - usize::from(byte == b'(');
        depth == 0
    });
    lexer.charge(open.unwrap_or(NEARBY));
    open.is_some_and(|distance| {
        let (before, word) = split_end(code[..code.len() - 1 - distance].trim_ascii_end(), is_name);
        is_one_of(word, "if while for") && !before.ends_with(b".")
    })
}

/// `/…/` on one line, in which `[/]` closes nothing.
pub fn regex(lexer: &mut Lexer<'_>) -> bool {
    if !expects_operand(lexer) {
        return false;
    }
    let (mut len, mut in_class) = (1, false);
    loop {
        match lexer.peek(len) {
            0 | b'\n' => {
                lexer.charge(len);
                return false;
            }
            b'/' if !in_class => break,
            b'\\' => len += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            _ => {}
        }
        len += 1;
    }
    lexer.advance(len + 1);
    true
}

fn is_tag_name(byte: u8) -> bool {
    is_name(byte) || b".-:".contains(&byte)
}

/// Whether the `<` here starts an element, and not a comparison or type parameters.
fn starts_element(lexer: &Lexer<'_>) -> bool {
    let name = lexer.run_of(1, is_tag_name);
    let named = name.first().is_some_and(|&first| is_name(first) && !first.is_ascii_digit());
    if !(named || lexer.peek(1) == b'>') || lexer.previous() == b'<' || !expects_operand(lexer) {
        return false;
    }
    let after = lexer.rest()[1 + name.len()..].trim_ascii_start();
    match after {
        [b',' | b'=', ..] => false,
        _ if after.starts_with(b"extends ") || name == b"const" => false,
        // `<T>(value: T) => …`, unless it is closed.
        [b'>', b'(', ..] if name.first().is_some_and(u8::is_ascii_uppercase) => {
            let nearby = &after[..after.len().min(NEARBY)];
            lexer.charge(nearby.len() / 16);
            memmem::find(nearby, &[b"</", name, b">"].concat()).is_some()
        }
        _ => true,
    }
}

/// A JSX element with all its children.
pub fn element(lexer: &mut Lexer<'_>) -> bool {
    if !starts_element(lexer) {
        return false;
    }
    let mut open = 0_usize;
    while !lexer.done() {
        match lexer.peek(0) {
            b'<' if lexer.peek(1) == b'/' => {
                lexer.pass(b">");
                open -= 1;
            }
            b'<' => open += usize::from(opening_tag(lexer)),
            b'{' => child_expression(lexer),
            _ => lexer.pos += 1,
        }
        if open == 0 {
            break;
        }
    }
    true
}

/// Lexes `<name attributes>`, and tells whether children follow.
fn opening_tag(lexer: &mut Lexer<'_>) -> bool {
    lexer.advance(1);
    let mut type_arguments = 0_usize;
    while !lexer.done() {
        let byte = lexer.peek(0);
        if lexer.at("//") {
            lexer.line_comment(2, None);
        } else if lexer.at("/*") {
            lexer.block_comment(2, b"*/", Setting::Code);
        } else {
            let previous = lexer.previous();
            lexer.pos += 1;
            match byte {
                b'"' | b'\'' => _ = lexer.pass(&[byte]),
                b'{' => lexer.hole(b'}'),
                b'<' => type_arguments += 1,
                b'>' if previous == b'=' => {}
                b'>' if type_arguments > 0 => type_arguments -= 1,
                b'>' => return previous != b'/',
                _ => {}
            }
        }
    }
    false
}

/// `{…}` in running text. Braces around nothing but a comment belong to that comment.
pub(super) fn child_expression(lexer: &mut Lexer<'_>) {
    let (start, known) = (lexer.pos, lexer.comments.len());
    lexer.advance(1);
    lexer.hole(b'}');
    if let [comment] = &mut lexer.comments[known..]
        && lexer.src[start..comment.span.start].trim_ascii_end() == b"{"
        && lexer.src[comment.span.end..lexer.pos].trim_ascii_start() == b"}"
    {
        comment.span = start..lexer.pos;
        comment.setting = Setting::Text;
    }
}
