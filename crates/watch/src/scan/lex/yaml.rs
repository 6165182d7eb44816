//! YAML, where a quote counts only at the start of a scalar, and indentation ends a block scalar.

use super::Lexer;
use super::context::{is_blank, is_gap};
use super::rule::{ESCAPES, RAW};

#[derive(Default)]
struct State {
    /// The column of the key or dash that owns the current value.
    owner: Option<usize>,
    /// Open `[` and `{`.
    flow: usize,
    /// Whether an unquoted scalar is under way.
    plain: bool,
}

pub fn document(lexer: &mut Lexer<'_>) {
    let mut state = State::default();
    while !lexer.done() {
        let block_scalar = line(lexer, &mut state);
        lexer.next_line();
        if let Some(indent) = block_scalar {
            pass_block_scalar(lexer, state.owner, indent);
        }
    }
}

/// Lexes one line. If it opens a block scalar, returns the indentation that it states, or 0.
fn line(lexer: &mut Lexer<'_>, state: &mut State) -> Option<usize> {
    let start = lexer.pos;
    if is_document_mark(lexer) {
        *state = State::default();
        lexer.advance(3);
    }
    let indent = lexer.run_of(0, is_blank).len();
    let is_empty = is_gap(lexer.peek(indent));
    state.plain &= is_empty || state.flow > 0 || Some(indent) > state.owner;
    let (mut node, mut block_scalar) = (None, None);
    while !lexer.done() && !b"\r\n".contains(&lexer.peek(0)) {
        let (byte, column) = (lexer.peek(0), lexer.pos - start);
        let stands_alone = is_gap(lexer.peek(1));
        match byte {
            b' ' | b'\t' => {}
            b'#' if is_gap(lexer.previous()) => {
                lexer.line_comment(1, None);
                state.plain = false;
                break;
            }
            b':' if stands_alone || (state.flow > 0 && !state.plain) => {
                if state.flow == 0 {
                    state.owner = node.take().or(Some(column));
                }
                state.plain = false;
            }
            b',' | b']' | b'}' if state.flow > 0 => {
                state.flow -= usize::from(byte != b',');
                state.plain = false;
            }
            b'[' | b'{' if state.flow > 0 || !state.plain => {
                state.flow += 1;
                state.plain = false;
            }
            _ if state.plain => _ = node.get_or_insert(column),
            b'-' | b'?' if stands_alone => state.owner = Some(column),
            b'"' | b'\'' => {
                node.get_or_insert(column);
                lexer.advance(1);
                lexer.literal(&[byte], if byte == b'"' { ESCAPES } else { RAW }, false);
                continue;
            }
            b'|' | b'>' | b'&' | b'!' => {
                let word = lexer.run_of(0, |next| {
                    !is_gap(next) && (state.flow == 0 || !b",]}".contains(&next))
                });
                if b"|>".contains(&byte) && state.flow == 0 {
                    let digit = word.iter().find(|byte| byte.is_ascii_digit());
                    block_scalar = Some(digit.map_or(0, |digit| usize::from(digit - b'0')));
                }
                node.get_or_insert(column);
                lexer.advance(word.len());
                continue;
            }
            _ => {
                node.get_or_insert(column);
                state.plain = true;
            }
        }
        lexer.pos += 1;
    }
    block_scalar
}

fn is_document_mark(lexer: &Lexer<'_>) -> bool {
    (lexer.at("---") || lexer.at("...")) && is_gap(lexer.peek(3))
}

fn pass_block_scalar(lexer: &mut Lexer<'_>, owner: Option<usize>, stated: usize) {
    let mut content = (stated > 0).then(|| owner.unwrap_or(0) + stated);
    while !lexer.done() && !is_document_mark(lexer) {
        if !lexer.rest_of_line().trim_ascii().is_empty() {
            let indent = lexer.run_of(0, |byte| byte == b' ').len();
            if Some(indent) <= owner || indent < *content.get_or_insert(indent) {
                return;
            }
        }
        lexer.next_line();
    }
}
