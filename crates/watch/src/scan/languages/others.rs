//! Functional, scientific, query and typesetting languages, and assembly.

use super::common::*;
use crate::scan::lex::{Lexer, literals};

/// Dashes that are part of a longer operator, as in `-->`, start no comment.
fn is_haskell_comment(lexer: &Lexer<'_>) -> bool {
    let is_symbol = |byte: u8| b"!#$%&*+./<=>?@\\^|~:-".contains(&byte);
    !is_symbol(lexer.previous())
        && !is_symbol(lexer.peek(lexer.run_of(0, |byte| byte == b'-').len()))
}

const CURLY_DASH: Rule = nested("{-", "-}");
/// A backslash at the end of a line opens a gap, which the next backslash closes.
const HASKELL_TEXT: &[Rule] =
    &[long("\\", "\\", RAW).when(|lexer| is_gap(lexer.peek(1))), BACKSLASH];
pub const HASKELL: &[Rule] = &[
    DASHES.when(is_haskell_comment),
    long("{-#", "#-}", RAW),
    CURLY_DASH,
    TRIPLE_DOUBLE,
    short("\"", "\"", HASKELL_TEXT),
    CHARACTER_OR_PRIME,
    custom("[", literals::quasi_quote),
];

pub const PURESCRIPT: &[Rule] =
    &[DASHES.when(is_haskell_comment), CURLY_DASH, RAW_TRIPLE, DOUBLE, CHARACTER_OR_PRIME];

pub const ELM: &[Rule] =
    &[DASHES, CURLY_DASH, TRIPLE_DOUBLE, DOUBLE, CHARACTER, long("[glsl|", "|]", RAW)];

pub const LEAN: &[Rule] =
    &[DASHES, nested("/-", "-/"), custom("r", literals::rust_raw), LONG_DOUBLE, CHARACTER_OR_PRIME];

const ML_COMMENT: Rule = custom("(*", literals::ml_comment);
pub const OCAML: &[Rule] =
    &[ML_COMMENT, LONG_DOUBLE, CHARACTER_OR_PRIME, custom("{", literals::ocaml_quoted)];

pub const STANDARD_ML: &[Rule] = &[nested("(*", "*)"), short("\"", "\"", HASKELL_TEXT)];

pub const FSHARP: &[Rule] = &[
    SLASHES,
    skip("(*)"),
    ML_COMMENT,
    long("@\"", "\"", &[skip("\"\"")]),
    RAW_TRIPLE,
    LONG_DOUBLE,
    CHARACTER_OR_PRIME,
    short("``", "``", RAW),
];

pub const LISP: &[Rule] = &[
    SEMICOLON,
    nested("#|", "|#"),
    skip("#;"),
    BACKSLASH,
    LONG_DOUBLE,
    short("|", "|", ESCAPES).when(paired),
];

pub const EMACS_LISP: &[Rule] = &[
    SEMICOLON,
    BACKSLASH,
    escape("?").when(|lexer| {
        b";\"".contains(&lexer.peek(1)) && (after_space(lexer) || lexer.previous() == b'(')
    }),
    LONG_DOUBLE,
];

pub const CLOJURE: &[Rule] = &[SEMICOLON, BACKSLASH, LONG_DOUBLE];

pub const ERLANG: &[Rule] = &[
    PERCENT,
    escape("$\\"),
    escape("$"),
    custom("\"\"\"", literals::quote_run),
    LONG_DOUBLE,
    SINGLE,
];

pub const PROLOG: &[Rule] = &[
    PERCENT,
    STARS,
    escape("0'\\").when(word_start),
    escape("0'").when(word_start),
    DOUBLE,
    SINGLE,
];

pub const PASCAL: &[Rule] =
    &[SLASHES, long("{$", "}", RAW), block("{", "}"), block("(*", "*)"), RAW_SINGLE];

pub const ADA: &[Rule] = &[DASHES, RAW_DOUBLE, ADA_CHARACTER];
pub const VHDL: &[Rule] = &[DASHES, STARS, RAW_DOUBLE, ADA_CHARACTER];
const ADA_CHARACTER: Rule = escape("'").when(|lexer| word_start(lexer) && lexer.peek(2) == b'\'');

/// An `&` continues a string on the next line.
const FORTRAN_TEXT: &[Rule] = &[skip("&\n"), skip("&\r\n")];
pub const FORTRAN: &[Rule] =
    &[line("!"), short("\"", "\"", FORTRAN_TEXT), short("'", "'", FORTRAN_TEXT)];

pub const FIXED_FORTRAN: &[Rule] = &[
    line("c").any_case().when(|lexer| first_column(lexer) && !is_word(lexer.peek(1))),
    line("*").when(first_column),
    line("!").when(|lexer| lexer.line_so_far() != b"     "),
    RAW_DOUBLE,
    RAW_SINGLE,
];

pub const COBOL: &[Rule] = &[
    line("*>"),
    line("*").when(|lexer| {
        lexer.line_so_far().len() == 6 && (line_start(lexer) || lexer.previous().is_ascii_digit())
    }),
    RAW_DOUBLE,
    RAW_SINGLE,
];

/// Whether a backslash escapes depends on the dialect: `'it\'s'` says yes, and `'C:\'` no.
const SQL_TEXT: &[Rule] = &[
    skip("\\\\"),
    skip("\\'").when(|lexer| {
        is_word(lexer.peek(2))
            || matches!(lexer.rest(), [_, _, b'\'', next, ..] if !is_word(*next) && *next != b'\'')
    }),
];
pub const SQL: &[Rule] = &[
    DASHES,
    line("# ").when(line_start),
    long("/*!", "*/", RAW),
    custom("/*", literals::sql_comment),
    long("e'", "'", &[BACKSLASH, skip("''")]).any_case().when(word_start),
    custom("q'", literals::oracle_quoted).any_case(),
    long("'", "'", SQL_TEXT),
    long("\"", "\"", RAW),
    QUOTED_NAME,
    short("[", "]", RAW).when(|lexer| detached(lexer) && lexer.peek(1).is_ascii_alphabetic()),
    custom("$", literals::dollar_quoted),
];

pub const GRAPHQL: &[Rule] = &[HASH, long("\"\"\"", "\"\"\"", &[skip("\\\"\"\"")]), DOUBLE];

pub const TEX: &[Rule] = &[
    PERCENT,
    custom("\\begin{", literals::tex_environment),
    custom("\\", literals::tex_inline),
    BACKSLASH,
];

pub const TYPST: &[Rule] = &[
    SLASHES.when(|lexer| lexer.previous() != b':'),
    NESTED_STARS,
    BACKSLASH,
    long("```", "```", RAW),
    RAW_BACKTICKS,
    PAIRED_DOUBLE,
];

pub const NASM: &[Rule] = &[SEMICOLON, RAW_DOUBLE, PAIRED_SINGLE, short("`", "`", ESCAPES)];

/// Each processor has its own comment character, which is an operator or a separator on another.
fn is_gas_comment(lexer: &Lexer<'_>) -> bool {
    let is_last = || {
        !lexer
            .rest_of_line()
            .windows(2)
            .skip(1)
            .any(|pair| matches!(pair, b"# " | b"//" | b"/*" | b"@ "))
    };
    after_space(lexer)
        && (is_gap(lexer.peek(1)) || lexer.peek(1) == lexer.peek(0))
        && (line_start(lexer) || is_last())
}

pub const GAS: &[Rule] = &[
    SLASHES,
    STARS,
    HASH.when(is_gas_comment),
    SEMICOLON.when(is_gas_comment),
    line("@").when(is_gas_comment),
    DOUBLE,
    CHARACTER,
];

pub const LLVM: &[Rule] = &[SEMICOLON.when(after_space), RAW_DOUBLE];

pub const WEBASSEMBLY: &[Rule] = &[line(";;"), nested("(;", ";)"), DOUBLE];
