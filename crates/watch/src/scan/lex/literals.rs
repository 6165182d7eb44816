//! Literals and comments whose ends are not fixed text.

use super::context::{closer, first_column, is_blank, is_gap, is_one_of, is_word, word_start};
use super::rule::{BACKSLASH, Rule, custom, escape, hole, skip};
use super::{Lexer, Setting};

/// Passes over an opener of `open` bytes and all that follows, through `close`.
fn opaque(lexer: &mut Lexer<'_>, open: usize, close: &[&[u8]]) -> bool {
    lexer.advance(open);
    lexer.pass(&close.concat());
    true
}

/// Passes over text from the delimiter here through its twin. Brackets nest.
pub(super) fn delimited(lexer: &mut Lexer<'_>, inner: &[Rule<'_>]) {
    let (open, close) = (lexer.peek(0), closer(lexer.peek(0)));
    let mut depth = 1_usize;
    lexer.advance(1);
    lexer.deeper(|lexer| {
        while depth > 0 && !lexer.done() {
            let byte = lexer.peek(0);
            if byte == close {
                depth -= 1;
            } else if byte == open {
                depth += 1;
            } else if lexer.apply_first(inner) {
                continue;
            }
            lexer.pos += 1;
        }
    });
}

/// Brackets that hold no comments, such as the shell's arithmetic, after an optional prefix.
pub fn bracketed(lexer: &mut Lexer<'_>) -> bool {
    lexer.advance(lexer.run_of(0, |byte| !b"([{".contains(&byte)).len());
    delimited(lexer, &[BACKSLASH]);
    true
}

/// Text to the end of the line.
pub fn rest_of_line(lexer: &mut Lexer<'_>) -> bool {
    lexer.pos = lexer.line_end();
    true
}

/// Data to the end of the file, after a word such as `__END__` on a line of its own.
pub fn rest_of_file(lexer: &mut Lexer<'_>) -> bool {
    let applies = first_column(lexer)
        && lexer.rest_of_line().trim_ascii_end().iter().all(|&byte| is_word(byte));
    if applies {
        lexer.pos = lexer.src.len();
    }
    applies
}

/// The length of the character literal here, or 0 for a lifetime, a label or a type variable.
fn character_len(lexer: &Lexer<'_>) -> usize {
    let end = match lexer.peek(1) {
        b'\\' => 3 + lexer.run_of(3, |byte| is_word(byte) || b"{}^".contains(&byte)).len(),
        b'\n' => return 0,
        0x80.. => 2 + lexer.run_of(2, |byte| byte & 0xC0 == 0x80).len(),
        _ => 2,
    };
    if lexer.peek(end) == b'\'' { end + 1 } else { 0 }
}

/// `'x'` or `'\n'`, where a `'` may also stand alone.
pub fn character(lexer: &mut Lexer<'_>) -> bool {
    let len = character_len(lexer);
    lexer.advance(len);
    len > 0
}

/// `'''` or `"""` and longer runs, which end at a run at least as long.
pub fn quote_run(lexer: &mut Lexer<'_>) -> bool {
    let quote = lexer.peek(0);
    let run = lexer.run_of(0, |byte| byte == quote);
    opaque(lexer, run.len(), &[run])
}

/// Inside a triple-quoted string: a quote just before the closing three is still text.
pub const EXTRA_QUOTE: Rule = skip("\"").when(|lexer| lexer.at("\"\"\"\""));
pub const EXTRA_APOSTROPHE: Rule = skip("'").when(|lexer| lexer.at("''''"));

/// Rust's `r#"…"#`.
pub fn rust_raw(lexer: &mut Lexer<'_>) -> bool {
    if !b"#\"".contains(&lexer.peek(1)) || !matches!(lexer.word_before(), b"" | b"b" | b"c") {
        return false;
    }
    let hashes = lexer.run_of(1, |byte| byte == b'#');
    lexer.peek(1 + hashes.len()) == b'"' && opaque(lexer, hashes.len() + 2, &[b"\"", hashes])
}

/// Swift's `#"…"#`, `#"""…"""#` and `#/…/#`.
pub fn hash_quoted(lexer: &mut Lexer<'_>) -> bool {
    let hashes = lexer.run_of(0, |byte| byte == b'#');
    let quote: &[u8] = match &lexer.rest()[hashes.len()..] {
        [b'"', b'"', b'"', b'\n' | b'\r', ..] => b"\"\"\"",
        [b'"', ..] => b"\"",
        [b'/', ..] => b"/",
        _ => return false,
    };
    opaque(lexer, hashes.len() + quote.len(), &[quote, hashes])
}

/// C++'s `R"tag(…)tag"`.
pub fn cpp_raw(lexer: &mut Lexer<'_>) -> bool {
    let tag = lexer.run_of(2, |byte| !is_gap(byte) && !b"()\\".contains(&byte));
    matches!(lexer.word_before(), b"" | b"L" | b"u" | b"U" | b"u8")
        && lexer.peek(2 + tag.len()) == b'('
        && opaque(lexer, tag.len() + 3, &[b")", tag, b"\""])
}

/// R's `r"(…)"` and `r"--[…]--"`, and D's `q"(…)"`.
pub fn bracket_raw(lexer: &mut Lexer<'_>) -> bool {
    let (quote, dashes) = (lexer.peek(1), lexer.run_of(2, |byte| byte == b'-'));
    let open = lexer.peek(2 + dashes.len());
    word_start(lexer)
        && b"\"'".contains(&quote)
        && closer(open) != open
        && opaque(lexer, dashes.len() + 3, &[&[closer(open)], dashes, &[quote]])
}

/// The closer of the `[==[` that stands `offset` ahead, which is as long as it.
fn long_bracket_closer(lexer: &Lexer<'_>, offset: usize) -> Option<Vec<u8>> {
    let level = lexer.run_of(offset + 1, |byte| byte == b'=');
    (lexer.peek(offset + 1 + level.len()) == b'[').then(|| [b"]", level, b"]"].concat())
}

/// Lua's and CMake's `[==[…]==]`.
pub fn long_bracket(lexer: &mut Lexer<'_>) -> bool {
    long_bracket_closer(lexer, 0).is_some_and(|close| opaque(lexer, close.len(), &[&close]))
}

/// The same after `--` or `#`.
pub fn long_bracket_comment(lexer: &mut Lexer<'_>) -> bool {
    let leader = lexer.run_of(0, |byte| byte != b'[').len();
    let Some(close) = long_bracket_closer(lexer, leader) else { return false };
    lexer.block_comment(leader + close.len(), &close, Setting::Code);
    true
}

/// C's `//`, which a backslash continues on the next line.
pub fn spliced_comment(lexer: &mut Lexer<'_>) -> bool {
    let start = lexer.pos;
    while !lexer.done() && lexer.rest_of_line().ends_with(b"\\") {
        lexer.next_line();
    }
    lexer.pos = lexer.line_end();
    lexer.comment(start, 2, 0, Setting::Code);
    true
}

/// A Dockerfile's comment, which may stand among continued lines.
pub fn own_line_comment(lexer: &mut Lexer<'_>) -> bool {
    let start = lexer.pos;
    lexer.pos = lexer.line_end();
    lexer.comment(start, 1, 0, Setting::OwnLine);
    true
}

/// ML's `(* … *)`, in which strings are still strings.
pub fn ml_comment(lexer: &mut Lexer<'_>) -> bool {
    lexer.nested_comment("(*", "*)", |lexer| match lexer.peek(0) {
        b'\'' => character_len(lexer),
        b'"' => memchr::memchr(b'"', &lexer.rest_of_line()[1..]).map_or(0, |len| len + 2),
        _ => 0,
    });
    true
}

/// OCaml's `{tag|…|tag}`.
pub fn ocaml_quoted(lexer: &mut Lexer<'_>) -> bool {
    let tag = lexer.run_of(1, |byte| byte.is_ascii_lowercase() || byte == b'_');
    lexer.peek(1 + tag.len()) == b'|' && opaque(lexer, tag.len() + 2, &[b"|", tag, b"}"])
}

/// Haskell's `[name|…|]`. A list comprehension may start the same way, but never ends so.
pub fn quasi_quote(lexer: &mut Lexer<'_>) -> bool {
    let name = lexer.run_of(1, |byte| is_word(byte) || byte == b'.');
    !name.is_empty()
        && lexer.peek(1 + name.len()) == b'|'
        && lexer.find(b"|]").is_some()
        && opaque(lexer, name.len() + 2, &[b"|]"])
}

/// SQL's `/* … */`, which nests in some dialects: it does here if it can.
pub fn sql_comment(lexer: &mut Lexer<'_>) -> bool {
    let start = lexer.pos;
    if !lexer.nested_comment("/*", "*/", |_| 0) {
        lexer.charge(lexer.pos - start);
        lexer.pos = start;
        lexer.block_comment(2, b"*/", Setting::Code);
    }
    true
}

/// PostgreSQL's `$tag$…$tag$`. MySQL's `DELIMITER $$` and `END$$` only look like it.
pub fn dollar_quoted(lexer: &mut Lexer<'_>) -> bool {
    let tag = lexer.run_of(1, is_word);
    let before = lexer.code_before();
    let follows =
        |word: &[u8]| before[before.len().saturating_sub(word.len())..].eq_ignore_ascii_case(word);
    word_start(lexer)
        && lexer.peek(1 + tag.len()) == b'$'
        && !(follows(b"delimiter") || follows(b"end") || follows(b";"))
        && opaque(lexer, tag.len() + 2, &[b"$", tag, b"$"])
}

/// Oracle's `q'[…]'`.
pub fn oracle_quoted(lexer: &mut Lexer<'_>) -> bool {
    word_start(lexer) && opaque(lexer, 3, &[&[closer(lexer.peek(2)), b'\'']])
}

/// A Python string with the prefix `f` or `t`, whose fields may hold quotes of its own kind.
pub fn python_formatted(lexer: &mut Lexer<'_>) -> bool {
    const FIELDS: &[Rule] = &[
        skip("\\").when(|lexer| lexer.peek(1) == b'{'),
        escape("\\"),
        skip("{{"),
        custom("{", python_field),
    ];
    let prefix = lexer.word_before();
    if prefix.len() > 2 || !is_one_of(&prefix.to_ascii_lowercase(), "f fr rf t tr rt") {
        return false;
    }
    let triple = [lexer.peek(0); 3];
    let close = if lexer.rest().starts_with(&triple) { &triple[..] } else { &triple[..1] };
    lexer.advance(close.len());
    lexer.literal(close, FIELDS, close.len() == 1);
    true
}

/// `{code:format}`: the format may hold `#` and quotes.
pub fn python_field(lexer: &mut Lexer<'_>) -> bool {
    lexer.advance(1);
    lexer.code(|lexer| b":}".contains(&lexer.peek(0)));
    lexer.literal(b"}", &[hole("{", b'}')], true);
    true
}

/// The shell's `case WORD in` and `esac`.
pub fn shell_case(lexer: &mut Lexer<'_>) -> bool {
    if !(is_gap(lexer.previous()) || b"(;".contains(&lexer.previous())) || is_word(lexer.peek(4)) {
        return false;
    }
    if lexer.at("esac") {
        lexer.open_cases = lexer.open_cases.saturating_sub(1);
    } else if lexer.rest_of_line().split(|&byte| is_blank(byte)).any(|word| word == b"in") {
        lexer.open_cases += 1;
    }
    lexer.advance(4);
    true
}

/// Make's `define` … `endef`, whose lines are a value.
pub fn make_define(lexer: &mut Lexer<'_>) -> bool {
    if !is_blank(lexer.peek(6)) || !matches!(lexer.line_so_far(), b"" | b"override " | b"export ") {
        return false;
    }
    while !lexer.done() && !lexer.at("endef") {
        lexer.next_line();
        lexer.advance(lexer.run_of(0, is_blank).len());
    }
    true
}

/// TeX's `\begin{verbatim}` and its relatives.
pub fn tex_environment(lexer: &mut Lexer<'_>) -> bool {
    const VERBATIM: &str = "verbatim verbatim* Verbatim Verbatim* BVerbatim LVerbatim lstlisting minted alltt \
                            comment filecontents filecontents* luacode luacode* pycode";
    let name = lexer.run_of("\\begin{".len(), |byte| is_word(byte) || byte == b'*');
    is_one_of(name, VERBATIM) && opaque(lexer, 1, &[b"\\end{", name, b"}"])
}

/// TeX's `\verb|…|`, `\url{…}` and their relatives.
pub fn tex_inline(lexer: &mut Lexer<'_>) -> bool {
    let name = lexer.run_of(1, |byte| byte.is_ascii_alphabetic() || byte == b'*');
    if !is_one_of(name, "verb verb* Verb lstinline mintinline url href nolinkurl") {
        return false;
    }
    lexer.advance(1 + name.len());
    if name.ends_with(b"inline") && lexer.peek(0) == b'[' {
        delimited(lexer, &[]);
    }
    if name == b"mintinline" {
        delimited(lexer, &[]);
    }
    let open = lexer.peek(0);
    if open == b'{' || !(is_gap(open) || is_word(open) || b"}\\".contains(&open)) {
        lexer.advance(1);
        lexer.literal(&[if open == b'{' { b'}' } else { open }], &[], true);
    }
    true
}
