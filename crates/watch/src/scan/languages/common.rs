//! Rules that many languages share.

pub(super) use crate::scan::lex::context::*;
use crate::scan::lex::literals;
pub(super) use crate::scan::lex::rule::*;

pub const SLASHES: Rule = line("//");
pub const HASH: Rule = line("#");
pub const DASHES: Rule = line("--");
pub const SEMICOLON: Rule = line(";");
pub const PERCENT: Rule = line("%");
pub const STARS: Rule = block("/*", "*/");
pub const NESTED_STARS: Rule = nested("/*", "*/");

pub const DOUBLE: Rule = short("\"", "\"", ESCAPES);
pub const SINGLE: Rule = short("'", "'", ESCAPES);
pub const LONG_DOUBLE: Rule = long("\"", "\"", ESCAPES);
pub const LONG_SINGLE: Rule = long("'", "'", ESCAPES);
/// A doubled quote needs no rule: it closes one string and opens the next.
pub const RAW_DOUBLE: Rule = short("\"", "\"", RAW);
pub const RAW_SINGLE: Rule = short("'", "'", RAW);
pub const TRIPLE_DOUBLE: Rule = long("\"\"\"", "\"\"\"", ESCAPES);
pub const TRIPLE_SINGLE: Rule = long("'''", "'''", ESCAPES);
pub const RAW_TRIPLE: Rule = long("\"\"\"", "\"\"\"", &[literals::EXTRA_QUOTE]);
pub const RAW_BACKTICKS: Rule = long("`", "`", RAW);
pub const QUOTED_NAME: Rule = short("`", "`", RAW);
/// For languages in which a `'` also starts a lifetime, a symbol or a type variable.
pub const CHARACTER: Rule = custom("'", literals::character);
/// For languages in which a `'` also ends a name.
pub const CHARACTER_OR_PRIME: Rule = CHARACTER.when(word_start);
/// For formats in which a quote may be an apostrophe or an inch mark.
pub const PAIRED_DOUBLE: Rule = DOUBLE.when(paired);
pub const PAIRED_SINGLE: Rule = RAW_SINGLE.when(paired);

/// The inside of a string in which `${…}` is code.
pub const DOLLAR_BRACES: &[Rule] = &[BACKSLASH, hole("${", b'}')];
