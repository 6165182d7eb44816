//! Shells and scripting languages.

use super::common::*;
use crate::scan::lex::ruby::INTERPOLATED;
use crate::scan::lex::{Lexer, heredoc, javascript, literals, perl, ruby};

pub const PYTHON: &[Rule] = &[
    HASH,
    custom("\"", literals::python_formatted),
    custom("'", literals::python_formatted),
    TRIPLE_DOUBLE,
    TRIPLE_SINGLE,
    DOUBLE,
    SINGLE,
];

const SHELL_HASH: Rule = HASH.when(shell_word_start);
const LONG_RAW_SINGLE: Rule = long("'", "'", RAW);
const ARITHMETIC: Rule = custom("$((", literals::bracketed);
const SUBSTITUTION: Rule = hole("$(", b')');
const BACKTICKS: Rule = long("`", "`", ESCAPES);
const QUOTED_PARAMETER: Rule = long(
    "${",
    "}",
    &[
        BACKSLASH,
        ARITHMETIC,
        SUBSTITUTION,
        custom("${", literals::bracketed),
        LONG_DOUBLE,
        PAIRED_SINGLE,
    ],
);
const SHELL_DOUBLE: Rule = long(
    "\"",
    "\"",
    &[BACKSLASH, skip("$$"), ARITHMETIC, SUBSTITUTION, QUOTED_PARAMETER, BACKTICKS],
);
pub const SHELL: &[Rule] = &[
    SHELL_HASH,
    BACKSLASH,
    skip("$$"),
    long("$'", "'", ESCAPES),
    LONG_RAW_SINGLE,
    SHELL_DOUBLE,
    BACKTICKS,
    long(
        "${",
        "}",
        &[BACKSLASH, ARITHMETIC, SUBSTITUTION, QUOTED_PARAMETER, SHELL_DOUBLE, LONG_RAW_SINGLE],
    ),
    custom("((", literals::bracketed),
    custom("$[", literals::bracketed),
    skip("<<<"),
    custom("<<", heredoc::shell),
    custom("case", literals::shell_case),
    custom("esac", literals::shell_case),
];

pub const FISH: &[Rule] = &[SHELL_HASH, BACKSLASH, LONG_SINGLE, LONG_DOUBLE];

pub const NUSHELL: &[Rule] =
    &[SHELL_HASH, custom("r", literals::rust_raw), LONG_RAW_SINGLE, LONG_DOUBLE, RAW_BACKTICKS];

pub const POWERSHELL: &[Rule] = &[
    block("<#", "#>"),
    HASH.when(|lexer| after_space(lexer) || b";(){},|'\"".contains(&lexer.previous())),
    escape("`"),
    long("@\"", "\n\"@", RAW),
    long("@'", "\n'@", RAW),
    long("\"", "\"", &[escape("`"), SUBSTITUTION]),
    LONG_RAW_SINGLE,
    short("${", "}", RAW),
];

const REM: Rule = line("rem").any_case().when(remark);
pub const BATCH: &[Rule] =
    &[line("::").when(line_start), REM, line("@rem").any_case().when(remark)];

pub const VISUAL_BASIC: &[Rule] = &[line("'"), REM, long("\"", "\"", RAW)];

pub const RUBY: &[Rule] = &[
    HASH,
    custom("=begin", ruby::block_comment),
    custom("__END__", literals::rest_of_file),
    escape("$").when(|lexer| b"'\"`/\\?".contains(&lexer.peek(1))),
    long("\"", "\"", INTERPOLATED),
    LONG_SINGLE,
    long("`", "`", INTERPOLATED)
        .when(|lexer| !b".:".contains(&lexer.previous()) && !lexer.before().ends_with(b"def ")),
    custom("<<", heredoc::beside_shift),
    custom("/", ruby::regex),
    custom("%", ruby::percent),
    custom("?", ruby::character),
];

pub const ELIXIR: &[Rule] = &[
    HASH,
    long("\"\"\"", "\"\"\"", INTERPOLATED),
    long("'''", "'''", INTERPOLATED),
    long("\"", "\"", INTERPOLATED),
    long("'", "'", INTERPOLATED),
    custom("~", ruby::sigil),
    custom("?", ruby::character),
];

pub const COFFEESCRIPT: &[Rule] = &[
    block("###", "###").when(|lexer| lexer.peek(3) != b'#'),
    HASH,
    long("\"\"\"", "\"\"\"", INTERPOLATED),
    TRIPLE_SINGLE,
    long("\"", "\"", INTERPOLATED),
    LONG_SINGLE,
    RAW_BACKTICKS,
    long("///", "///", ESCAPES),
    skip("//"),
    custom("/", ruby::regex),
];

pub const PERL: &[Rule] = &[
    HASH,
    escape("$").when(|lexer| b"#'\"`/\\$".contains(&lexer.peek(1))),
    escape("*").when(|lexer| {
        b"'\"`/".contains(&lexer.peek(1)) && is_gap(lexer.previous()) && !is_word(lexer.peek(2))
    }),
    LONG_DOUBLE,
    // `Old'Style` names a package.
    LONG_SINGLE
        .when(|lexer| word_start(lexer) || lexer.word_before().iter().all(u8::is_ascii_lowercase)),
    BACKTICKS,
    custom("<<", heredoc::perl),
    custom("/", perl::slash),
    custom("q", perl::quote_like),
    custom("m", perl::quote_like),
    custom("s", perl::quote_like),
    custom("tr", perl::quote_like),
    custom("y", perl::quote_like),
    custom("=", perl::pod),
    custom("format ", perl::format),
    custom("__END__", literals::rest_of_file),
    custom("__DATA__", literals::rest_of_file),
];

pub const LUA: &[Rule] = &[
    custom("--[", literals::long_bracket_comment),
    DASHES,
    custom("[", literals::long_bracket),
    short("\"", "\"", LUA_TEXT),
    short("'", "'", LUA_TEXT),
    short("`", "`", ESCAPES),
];
const LUA_TEXT: &[Rule] = &[skip("\\z\n"), skip("\\z\r\n"), BACKSLASH];

pub const R: &[Rule] = &[
    HASH,
    custom("r", literals::bracket_raw).any_case(),
    LONG_DOUBLE,
    LONG_SINGLE,
    QUOTED_NAME,
    short("%", "%", RAW),
];

const JULIA_TEXT: &[Rule] = &[BACKSLASH, SUBSTITUTION];
pub const JULIA: &[Rule] = &[
    nested("#=", "=#"),
    HASH,
    // After a name, as in `r"…"`, nothing is interpolated.
    TRIPLE_DOUBLE.when(after_word),
    LONG_DOUBLE.when(after_word),
    long("\"\"\"", "\"\"\"", JULIA_TEXT),
    long("\"", "\"", JULIA_TEXT),
    BACKTICKS,
    CHARACTER.when(detached),
];

pub const MATLAB: &[Rule] = &[
    nested("%{", "%}").when(alone_on_line),
    PERCENT,
    HASH.when(after_space),
    RAW_DOUBLE,
    short("'", "'", &[skip("''")]).when(detached),
];

pub const NIM: &[Rule] = &[
    nested("##[", "]##"),
    nested("#[", "]#"),
    HASH,
    RAW_TRIPLE,
    short("\"", "\"", &[skip("\"\"")]).when(after_word),
    DOUBLE,
    CHARACTER_OR_PRIME,
];

pub const TCL: &[Rule] = &[
    HASH.when(|lexer| line_start(lexer) || lexer.before().trim_ascii_end().ends_with(b";")),
    BACKSLASH,
    LONG_DOUBLE.when(|lexer| after_space(lexer) || lexer.previous() == b'['),
];

pub const AWK: &[Rule] = &[HASH, DOUBLE, custom("/", javascript::regex)];

pub const VIM: &[Rule] = &[
    line("\"").when(|lexer| line_start(lexer) || is_vim_trailing_comment(lexer)),
    HASH.when(line_start),
    custom("=<<", heredoc::vim),
    DOUBLE,
    PAIRED_SINGLE,
];

/// An unclosed `"` after a command, unless that command takes the rest of its line as keys.
fn is_vim_trailing_comment(lexer: &Lexer<'_>) -> bool {
    let takes_keys = |word: &[u8]| {
        word.ends_with(b"map") || word.ends_with(b"abbrev") || word.starts_with(b"norm")
    };
    after_space(lexer)
        && !paired(lexer)
        && !lexer.line_so_far().split(|&byte| is_blank(byte)).any(takes_keys)
}
