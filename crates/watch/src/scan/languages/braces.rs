//! Languages whose comments come from C.

use super::common::*;
use crate::scan::lex::literals::{self, EXTRA_QUOTE};
use crate::scan::lex::{heredoc, javascript};

/// Comments and quotes as in C, and nothing more.
pub const C_LIKE: &[Rule] = &[SLASHES, STARS, DOUBLE, SINGLE];

pub const C: &[Rule] = &[
    custom("//", literals::spliced_comment),
    STARS,
    custom("R\"", literals::cpp_raw),
    DOUBLE,
    // After any other word it separates digits, or is an apostrophe in `#error`.
    SINGLE
        .when(|lexer| word_start(lexer) || is_one_of(lexer.word_before(), "L u U u8 case return")),
    short("<", ">", RAW).when(|lexer| {
        matches!(
            lexer.before().trim_ascii_end(),
            [.., b'#', b'i', b'n', b'c', b'l', b'u', b'd', b'e']
        )
    }),
];

pub const RUST: &[Rule] =
    &[SLASHES, NESTED_STARS, custom("r", literals::rust_raw), LONG_DOUBLE, CHARACTER];

pub const GO: &[Rule] = &[SLASHES, STARS, DOUBLE, SINGLE, RAW_BACKTICKS];

pub const ODIN: &[Rule] = &[SLASHES, NESTED_STARS, DOUBLE, SINGLE, RAW_BACKTICKS];

pub const JAVA: &[Rule] = &[SLASHES, STARS, TRIPLE_DOUBLE, DOUBLE, SINGLE];

pub const KOTLIN: &[Rule] = &[
    SLASHES,
    NESTED_STARS,
    long("\"\"\"", "\"\"\"", &[EXTRA_QUOTE, hole("${", b'}')]),
    short("\"", "\"", DOLLAR_BRACES),
    SINGLE,
    QUOTED_NAME,
];

pub const SCALA: &[Rule] = &[
    SLASHES,
    NESTED_STARS,
    long("\"\"\"", "\"\"\"", &[EXTRA_QUOTE, skip("$$"), hole("${", b'}')]).when(after_word),
    RAW_TRIPLE,
    short("\"", "\"", &[BACKSLASH, skip("$$"), skip("$\""), hole("${", b'}')]).when(after_word),
    DOUBLE,
    CHARACTER,
    QUOTED_NAME,
];

pub const GROOVY: &[Rule] = &[
    SLASHES,
    STARS,
    long("\"\"\"", "\"\"\"", DOLLAR_BRACES),
    TRIPLE_SINGLE,
    short("\"", "\"", DOLLAR_BRACES),
    SINGLE,
    long("$/", "/$", &[skip("$$"), skip("$/")]).when(word_start),
    REGEX,
];

const CSHARP_FIELD: Rule = custom("{", literals::python_field);
const CSHARP_VERBATIM_FIELDS: &[Rule] = &[skip("\"\""), skip("{{"), CSHARP_FIELD];
pub const CSHARP: &[Rule] = &[
    SLASHES,
    STARS,
    long("$@\"", "\"", CSHARP_VERBATIM_FIELDS),
    long("@$\"", "\"", CSHARP_VERBATIM_FIELDS),
    long("@\"", "\"", &[skip("\"\"")]),
    custom("\"\"\"", literals::quote_run),
    short("\"", "\"", &[BACKSLASH, skip("{{"), CSHARP_FIELD])
        .when(|lexer| lexer.previous() == b'$'),
    DOUBLE,
    CHARACTER,
];

const SWIFT_TEXT: &[Rule] = &[hole("\\(", b')'), BACKSLASH];
pub const SWIFT: &[Rule] = &[
    SLASHES,
    NESTED_STARS,
    custom("#", literals::hash_quoted),
    long("\"\"\"", "\"\"\"", SWIFT_TEXT),
    short("\"", "\"", SWIFT_TEXT),
    REGEX.when(|lexer| !b" ),".contains(&lexer.peek(1))),
];

pub const DART: &[Rule] = &[
    SLASHES,
    NESTED_STARS,
    long("r\"\"\"", "\"\"\"", RAW).when(word_start),
    long("r'''", "'''", RAW).when(word_start),
    short("r\"", "\"", RAW).when(word_start),
    short("r'", "'", RAW).when(word_start),
    long("\"\"\"", "\"\"\"", DOLLAR_BRACES),
    long("'''", "'''", DOLLAR_BRACES),
    short("\"", "\"", DOLLAR_BRACES),
    short("'", "'", DOLLAR_BRACES),
];

pub const ZIG: &[Rule] = &[SLASHES, custom("\\\\", literals::rest_of_line), DOUBLE, SINGLE];

pub const D: &[Rule] = &[
    SLASHES,
    STARS,
    nested("/+", "+/"),
    long("r\"", "\"", RAW).when(word_start),
    custom("q\"", literals::bracket_raw),
    custom("q{", literals::bracketed).when(word_start),
    LONG_DOUBLE,
    SINGLE,
    RAW_BACKTICKS,
];

pub const HAXE: &[Rule] = &[SLASHES, STARS, short("~/", "/", ESCAPES), LONG_DOUBLE, LONG_SINGLE];

/// V shares the extension, and has strings in single quotes.
pub const VERILOG: &[Rule] = &[SLASHES, STARS, DOUBLE, SINGLE.when(paired)];

pub const GLEAM: &[Rule] = &[SLASHES, LONG_DOUBLE];

pub const RESCRIPT: &[Rule] = &[SLASHES, NESTED_STARS, LONG_DOUBLE, CHARACTER_OR_PRIME, TEMPLATE];

const SCRIPT_SLASHES: Rule = line_until("//", "\u{2028}");
const TEMPLATE: Rule = long("`", "`", DOLLAR_BRACES);
const REGEX: Rule = custom("/", javascript::regex);
pub const TYPESCRIPT: &[Rule] = &[SCRIPT_SLASHES, STARS, DOUBLE, SINGLE, TEMPLATE, REGEX];
/// With JSX, as TSX is too.
pub const JAVASCRIPT: &[Rule] =
    &[SCRIPT_SLASHES, STARS, DOUBLE, SINGLE, TEMPLATE, REGEX, custom("<", javascript::element)];

pub const PHP: &[Rule] = &[
    line_until("//", "?>"),
    skip("#["),
    line_until("#", "?>"),
    STARS,
    custom("<<<", heredoc::php),
    long("\"", "\"", &[BACKSLASH, hole("{$", b'}')]),
    LONG_SINGLE,
    long("`", "`", ESCAPES),
];

const URL: Rule = short("url(", ")", &[BACKSLASH, DOUBLE, SINGLE]).any_case();
pub const CSS: &[Rule] = &[STARS, URL, BACKSLASH, DOUBLE, SINGLE];
pub const SCSS: &[Rule] = &[SLASHES, STARS, URL, BACKSLASH, DOUBLE, SINGLE];
