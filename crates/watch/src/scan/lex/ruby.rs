//! The literals of Ruby, Crystal and Elixir that start with an operator's character.

use super::context::{first_column, is_blank, is_gap, is_one_of, is_word, split_end};
use super::literals::delimited;
use super::rule::{BACKSLASH, ESCAPES, Rule, hole};
use super::{Lexer, Setting};

/// The inside of a string in which `#{…}` is code.
pub const INTERPOLATED: &[Rule] = &[BACKSLASH, hole("#{", b'}')];

const KEYWORDS: &str =
    "if unless elsif else when while until and or not return then do in case yield";

fn expects_operand(lexer: &Lexer<'_>) -> bool {
    let (code, space) = split_end(lexer.before(), is_blank);
    let Some(&last) = code.last() else { return true };
    let (before, word) =
        split_end(code.strip_suffix(b"?").or(code.strip_suffix(b"!")).unwrap_or(code), is_word);
    if word.is_empty() {
        let names_method = space.is_empty() && b".:".contains(&last) && !before.ends_with(b"..");
        return !names_method && !b")]}\"'`".contains(&last);
    }
    // `puts /x/` passes an argument, while `total / 2` and `total/2` divide.
    let is_command = !word[0].is_ascii_digit()
        && !before.ends_with(b"@")
        && !before.ends_with(b"$")
        && word != b"def";
    is_one_of(word, KEYWORDS)
        || (is_command && !space.is_empty() && !is_gap(lexer.peek(1)) && lexer.peek(1) != b'=')
}

/// `/…/`. After a name it must end on its line, since `total /2` may be a division.
pub fn regex(lexer: &mut Lexer<'_>) -> bool {
    if !expects_operand(lexer) {
        return false;
    }
    let after_name = lexer.code_before().last().is_some_and(|&last| is_word(last));
    if after_name && lexer.peek(1) != b'\n' && !lexer.rest_of_line()[1..].contains(&b'/') {
        return false;
    }
    delimited(lexer, INTERPOLATED);
    true
}

/// `%w[…]`, `%q(…)`, `%(…)` and their relatives.
pub fn percent(lexer: &mut Lexer<'_>) -> bool {
    let kind = lexer.peek(1);
    let prefix = if b"qQwWiIrsx".contains(&kind) { 2 } else { 1 };
    let open = lexer.peek(prefix);
    if !open.is_ascii_punctuation() || b"=_}".contains(&open) || !expects_operand(lexer) {
        return false;
    }
    lexer.advance(prefix);
    delimited(lexer, if b"qwis".contains(&kind) { ESCAPES } else { INTERPOLATED });
    true
}

/// `?#` and `?"`.
pub fn character(lexer: &mut Lexer<'_>) -> bool {
    let len = if lexer.peek(1) == b'\\' { 3 } else { 2 };
    let applies = !is_word(lexer.previous())
        && !b")]}$".contains(&lexer.previous())
        && lexer.peek(len - 1).is_ascii_punctuation()
        && !is_word(lexer.peek(len));
    if applies {
        lexer.advance(len);
    }
    applies
}

/// `=begin` … `=end`, each at the start of a line.
pub fn block_comment(lexer: &mut Lexer<'_>) -> bool {
    if !first_column(lexer) || !is_gap(lexer.peek("=begin".len())) {
        return false;
    }
    let start = lexer.pos;
    if lexer.pass(b"\n=end") {
        let tail = lexer.rest_of_line().len();
        lexer.advance(tail);
        lexer.comment(start, "=begin".len(), "=end".len() + tail, Setting::Code);
    }
    true
}

/// Elixir's `~r/…/` and `~S"""…"""`, in which brackets do not nest.
pub fn sigil(lexer: &mut Lexer<'_>) -> bool {
    let name = lexer.run_of(1, |byte| byte.is_ascii_alphanumeric());
    let open = lexer.peek(1 + name.len());
    if name.is_empty() || !b"/|\"'([{<".contains(&open) {
        return false;
    }
    lexer.advance(1 + name.len());
    let close = [super::context::closer(open); 3];
    let close = if lexer.at("\"\"\"") || lexer.at("'''") { &close[..] } else { &close[..1] };
    lexer.advance(close.len());
    lexer.literal(close, if name[0].is_ascii_lowercase() { INTERPOLATED } else { ESCAPES }, false);
    true
}
