//! Asks tree-sitter where the quotes, expansions, tests and comments of a script are.
//!
//! Only those spans are taken from its tree. The way it groups commands is not the shell's: a
//! redirection takes the arguments after it, a here-document the rest of its line, and after an
//! error anything goes.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::budget::Budget;
use super::part::{Part, Parts, decode, unescape};

/// The parser reads this much at a time, so that reading the same text again is paid for.
const CHUNK: usize = 256;

/// The cost of the hundred steps between two of the parser's progress reports.
const STEPS: usize = 1200;

#[derive(Default)]
pub struct Spans {
    /// In order. A comment has no parts.
    pub spans: Vec<(Range<usize>, Parts)>,
    /// Where the grammar thinks that here-documents end.
    pub heredoc_ends: Vec<usize>,
    pub has_error: bool,
}

/// The spans of `source` from `start` on.
pub fn spans(source: &str, start: usize, budget: &Budget) -> Option<Spans> {
    let source = &source[start..];
    budget.spend(STEPS + source.len()).then_some(())?;
    // The grammar's scanner indexes a table of 256 entries with any character that follows `{`.
    let ascii: Vec<u8> =
        source.bytes().map(|b| if b.is_ascii() && b != 0 { b } else { b'%' }).collect();
    let mut read = |at: usize, _| match budget.spend(CHUNK) {
        true => ascii.get(at..ascii.len().min(at + CHUNK)).unwrap_or_default(),
        false => &[],
    };
    let mut progress = |state: &ParseState| {
        // Steps that recover from an error are much slower.
        match budget.spend(if state.has_error() { 8 * STEPS } else { STEPS }) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    budget.spend(0).then_some(())?;

    let mut found = Spans { has_error: tree.root_node().has_error(), ..Spans::default() };
    visit(tree.root_node(), |node| {
        if node.kind() == "heredoc_end" {
            found.heredoc_ends.push(start + node.end_byte());
        }
        let Some(parts) = parts(node, source, false) else { return node.kind() != "heredoc_body" };
        let range = range(node, source);
        found.spans.push((start + range.start..start + range.end, parts));
        false
    });
    Some(found)
}

/// Visits nodes in order, and the children of those for which `enter` is true. A long `&&` list
/// is as deep as it is long, so this must not recurse.
fn visit(root: Node, mut enter: impl FnMut(Node) -> bool) {
    let mut cursor = root.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// A node's bytes, without the blanks that the grammar sometimes puts in front.
fn range(node: Node, source: &str) -> Range<usize> {
    let end = source.ceil_char_boundary(node.end_byte());
    let text = &source[source.floor_char_boundary(node.start_byte())..end];
    end - text.trim_ascii_start().len()..end
}

fn inside<'a>(text: &'a str, open: &str, close: char) -> &'a str {
    let text = text.strip_prefix(open).unwrap_or(text);
    text.strip_suffix(close).unwrap_or(text)
}

fn parts(node: Node, source: &str, quoted: bool) -> Option<Parts> {
    let text = || &source[range(node, source)];
    let opaque = || Part::Opaque { source: text().to_owned(), scripts: scripts(node, source) };
    Some(vec![match node.kind() {
        "comment" => return Some(Vec::new()),
        "string" if !quoted => return Some(string(node, source)),
        "raw_string" => Part::Quoted(inside(text(), "'", '\'').to_owned()),
        "ansi_c_string" => Part::Quoted(decode(inside(text(), "$'", '\''))),
        "command_substitution" => Part::Output { script: script(text()), quoted },
        "expansion" if text().contains(['(', '`']) => opaque(),
        "simple_expansion" | "expansion" => Part::Variable { source: text().to_owned(), quoted },
        "arithmetic_expansion" | "process_substitution" | "array" => opaque(),
        "test_command" if text().starts_with("[[") && !node.has_error() => opaque(),
        "compound_statement" if text().starts_with("((") && !node.has_error() => opaque(),
        _ => return None,
    }])
}

fn string(node: Node, source: &str) -> Parts {
    let whole = range(node, source);
    let literal = |text: &str| Part::Quoted(unescape(text, "$`\"\\"));
    let mut found = Vec::new();
    let mut at = whole.start + usize::from(source[whole.clone()].starts_with('"'));
    for child in node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment") {
        let span = range(child, source);
        if let Some(before) = source.get(at..span.start)
            && let Some(inner) = parts(child, source, true)
        {
            found.extend((!before.is_empty()).then(|| literal(before)).into_iter().chain(inner));
            at = span.end;
        }
    }
    let after = inside(source.get(at..whole.end).unwrap_or_default(), "", '"');
    if found.is_empty() || !after.is_empty() {
        found.push(literal(after));
    }
    found
}

/// The script inside `$(…)`, `<(…)` or backticks.
fn script(text: &str) -> String {
    let text = text.trim_start_matches(['$', '<', '>']);
    match text.starts_with('`') {
        true => unescape(inside(text, "`", '`'), "$`\\"),
        false => inside(text, "(", ')').to_owned(),
    }
}

fn scripts(root: Node, source: &str) -> Vec<String> {
    let mut found = Vec::new();
    visit(root, |node| {
        let runs = matches!(node.kind(), "command_substitution" | "process_substitution");
        found.extend(runs.then(|| script(&source[range(node, source)])));
        !runs
    });
    found
}
