//! HTML and XML, and the component formats that put scripts and styles into them.

use super::context::{is_gap, is_one_of, is_word};
use super::rule::Rule;
use super::{Lexer, Setting, javascript};
use crate::scan::languages::{CSS, JAVASCRIPT, SCSS, TYPESCRIPT};

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Xml,
    Html,
    /// HTML with `{{ code }}`.
    Vue,
    /// HTML with `{code}`, as in Svelte and Astro.
    Braces,
}

pub fn xml(lexer: &mut Lexer<'_>) {
    document(lexer, Dialect::Xml);
}

pub fn html(lexer: &mut Lexer<'_>) {
    document(lexer, Dialect::Html);
}

pub fn vue(lexer: &mut Lexer<'_>) {
    document(lexer, Dialect::Vue);
}

pub fn svelte(lexer: &mut Lexer<'_>) {
    lexer.rules = TYPESCRIPT;
    document(lexer, Dialect::Braces);
}

pub fn astro(lexer: &mut Lexer<'_>) {
    if let Some(end) = front_matter(lexer) {
        lexer.embedded(end, TYPESCRIPT);
    }
    lexer.rules = JAVASCRIPT;
    document(lexer, Dialect::Braces);
}

/// If the file opens with `---` or `+++`, where the line that closes this starts.
pub(super) fn front_matter(lexer: &Lexer<'_>) -> Option<usize> {
    let fence = lexer.rest_of_line();
    matches!(fence, b"---" | b"+++")
        .then(|| lexer.find(&[b"\n", fence].concat()))?
        .map(|newline| newline + 1)
}

/// Lexes the `<!--` here. `<!-->` is already closed.
pub(super) fn comment(lexer: &mut Lexer<'_>) {
    if lexer.at("<!-->") || lexer.at("<!--->") {
        lexer.pass(b">");
    } else {
        lexer.block_comment(4, b"-->", Setting::Text);
    }
}

fn document(lexer: &mut Lexer<'_>, dialect: Dialect) {
    while !lexer.done() {
        match lexer.peek(0) {
            b'<' if lexer.at("<!--") => comment(lexer),
            b'<' if lexer.at("<![CDATA[") => _ = lexer.pass(b"]]>"),
            b'<' if lexer.at("<?") && dialect == Dialect::Xml => _ = lexer.pass(b"?>"),
            b'<' if lexer.peek(1).is_ascii_alphabetic() => element(lexer, dialect),
            b'<' if dialect == Dialect::Xml && lexer.peek(1) != b'/' => element(lexer, dialect),
            b'{' if dialect == Dialect::Vue && lexer.at("{{") => {
                lexer.advance(2);
                if let Some(end) = lexer.find(b"}}") {
                    lexer.embedded(end, TYPESCRIPT);
                }
            }
            b'{' if dialect == Dialect::Braces && !closes_block(lexer) => {
                javascript::child_expression(lexer)
            }
            _ => lexer.pos += 1,
        }
    }
}

/// Svelte's `{/if}`.
fn closes_block(lexer: &Lexer<'_>) -> bool {
    lexer.peek(1) == b'/' && lexer.peek(2).is_ascii_alphabetic()
}

/// Lexes an opening tag and, where the element holds no markup, its content.
fn element(lexer: &mut Lexer<'_>, dialect: Dialect) {
    let name = lexer.run_of(1, |byte| is_word(byte) || b"-:.".contains(&byte));
    lexer.advance(1 + name.len());
    let language = attributes(lexer, dialect).to_ascii_lowercase();
    if dialect == Dialect::Xml || lexer.before().ends_with(b"/>") {
        return;
    }
    // In components, a capital letter names another component.
    let name = if dialect == Dialect::Html { name.to_ascii_lowercase() } else { name.to_vec() };
    let rules: &[Rule] = match &name[..] {
        b"script" => script_rules(&language),
        b"style" if is_one_of(&language, "scss sass less stylus") => SCSS,
        b"style" => CSS,
        b"textarea" | b"title" | b"xmp" => &[],
        _ => return,
    };
    let (start, close) = (lexer.pos, format!("</{}", name.escape_ascii()));
    while !lexer.done() && !lexer.at_any_case(&close) {
        lexer.advance(1 + lexer.run_of(1, |byte| byte != b'<').len());
    }
    let end = std::mem::replace(&mut lexer.pos, start);
    lexer.embedded(end, rules);
}

/// Scripts of other types, such as JSON and templates, are data.
fn script_rules(language: &[u8]) -> &'static [Rule<'static>] {
    match language.rsplit(|&byte| byte == b'/').next().unwrap_or_default() {
        b"ts" | b"typescript" => TYPESCRIPT,
        b"" | b"js" | b"jsx" | b"tsx" | b"module" | b"javascript" | b"ecmascript" | b"babel" => {
            JAVASCRIPT
        }
        _ => &[],
    }
}

/// Passes over the rest of a tag, and returns the value of its `lang` or `type`.
fn attributes<'a>(lexer: &mut Lexer<'a>, dialect: Dialect) -> &'a [u8] {
    let mut language: &[u8] = b"";
    while !lexer.done() {
        let (byte, before) = (lexer.peek(0), lexer.before());
        lexer.pos += 1;
        match byte {
            b'>' => break,
            // A DOCTYPE's internal subset holds comments.
            b'[' if dialect == Dialect::Xml => break,
            b'{' if dialect == Dialect::Braces => lexer.hole(b'}'),
            b'"' | b'\'' if dialect == Dialect::Xml || before.trim_ascii_end().ends_with(b"=") => {
                _ = lexer.pass(&[byte])
            }
            b'=' if matches!(
                super::context::split_end(before, |byte| !is_gap(byte) && byte != b'=').1,
                b"lang" | b"type"
            ) =>
            {
                let quote = usize::from(b"\"'".contains(&lexer.peek(0)));
                language = lexer.run_of(quote, |byte| is_word(byte) || b"/+-".contains(&byte));
            }
            _ => {}
        }
    }
    language
}
