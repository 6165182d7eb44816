//! Build files and configuration formats.

use super::common::*;
use crate::scan::lex::literals::{self, EXTRA_APOSTROPHE, EXTRA_QUOTE};
use crate::scan::lex::{Lexer, heredoc};

pub const TOML: &[Rule] = &[
    HASH,
    long("\"\"\"", "\"\"\"", &[BACKSLASH, EXTRA_QUOTE]),
    long("'''", "'''", &[EXTRA_APOSTROPHE]),
    DOUBLE,
    RAW_SINGLE,
];

pub const INI: &[Rule] =
    &[SEMICOLON.when(is_ini_comment), HASH.when(is_ini_comment), PAIRED_DOUBLE, PAIRED_SINGLE];

/// After a value it must stand apart, unlike the `#` of `colour = #fff`.
fn is_ini_comment(lexer: &Lexer<'_>) -> bool {
    line_start(lexer) || (after_space(lexer) && is_gap(lexer.peek(1)))
}

/// Formats in which all that follows a key is its value.
pub const KEY_FILE: &[Rule] = &[HASH.when(line_start), SEMICOLON.when(line_start)];

pub const PROPERTIES: &[Rule] = &[HASH.when(starts_entry), line("!").when(starts_entry), BACKSLASH];

fn starts_entry(lexer: &Lexer<'_>) -> bool {
    line_start(lexer) && !lexer.continues_line()
}

pub const PATTERNS: &[Rule] = &[HASH.when(first_column)];

pub const DOTENV: &[Rule] = &[
    HASH.when(after_space),
    LONG_DOUBLE.when(|lexer| lexer.previous() == b'='),
    long("'", "'", RAW).when(|lexer| lexer.previous() == b'='),
];

/// Words, quotes, and `#` at the start of a word.
pub const WORDS: &[Rule] = &[HASH.when(shell_word_start), BACKSLASH, PAIRED_DOUBLE, PAIRED_SINGLE];

pub const MAKE: &[Rule] = &[
    // A recipe's comments are the shell's.
    HASH.when(|lexer| {
        shell_word_start(lexer)
            || !(lexer.line_so_far().starts_with(b"\t") || lexer.continues_line())
    }),
    BACKSLASH,
    custom("define", literals::make_define),
    skip("$$"),
    custom("$(", literals::bracketed),
    custom("${", literals::bracketed),
    PAIRED_DOUBLE,
    PAIRED_SINGLE,
];

pub const JUST: &[Rule] = &[
    HASH.when(after_space),
    BACKSLASH,
    TRIPLE_DOUBLE,
    long("'''", "'''", RAW),
    PAIRED_DOUBLE,
    PAIRED_SINGLE,
];

pub const DOCKERFILE: &[Rule] = &[
    custom("#", literals::own_line_comment).when(line_start),
    skip("<<<"),
    custom("<<", heredoc::shell)
        .when(|lexer| !is_gap(lexer.peek(2)) && !lexer.peek(2).is_ascii_digit()),
    PAIRED_DOUBLE,
    PAIRED_SINGLE,
];

pub const CMAKE: &[Rule] = &[
    custom("#[", literals::long_bracket_comment),
    HASH,
    BACKSLASH,
    custom("[", literals::long_bracket).when(word_start),
    LONG_DOUBLE,
];

pub const HCL: &[Rule] = &[
    HASH,
    SLASHES,
    STARS,
    custom("<<", heredoc::hcl),
    short("\"", "\"", &[BACKSLASH, skip("$${"), skip("%%{"), hole("${", b'}'), hole("%{", b'}')]),
];

pub const NIX: &[Rule] = &[
    HASH,
    STARS,
    long("\"", "\"", &[BACKSLASH, skip("$$"), hole("${", b'}')]),
    long("''", "''", &[skip("'''"), skip("''$"), escape("''\\"), skip("$$"), hole("${", b'}')])
        .when(word_start),
];

pub const JSONNET: &[Rule] = &[
    SLASHES,
    HASH,
    STARS,
    long("|||", "|||", RAW),
    long("@\"", "\"", &[skip("\"\"")]),
    long("@'", "'", &[skip("''")]),
    LONG_DOUBLE,
    LONG_SINGLE,
];

pub const CUE: &[Rule] =
    &[SLASHES, custom("#", literals::hash_quoted), TRIPLE_DOUBLE, TRIPLE_SINGLE, DOUBLE, SINGLE];

pub const BICEP: &[Rule] =
    &[SLASHES, STARS, long("'''", "'''", &[EXTRA_APOSTROPHE]), short("'", "'", DOLLAR_BRACES)];

pub const THRIFT: &[Rule] = &[SLASHES, HASH, STARS, DOUBLE, SINGLE];

pub const GRAPHVIZ: &[Rule] = &[SLASHES, STARS, LONG_DOUBLE];
