//! Templates: islands of one language, anywhere in a text of another.

use std::ops::Range;

use super::rule::{RAW, Rule, block, custom, long};
use super::{Lexer, markup};
use crate::scan::languages::PHP;

pub fn php(lexer: &mut Lexer<'_>) {
    lexer.rules = PHP;
    in_html(lexer, &[block("{{--", "--}}"), long("<?xml", "?>", RAW), custom("<?", php_island)]);
}

fn php_island(lexer: &mut Lexer<'_>) -> bool {
    // Brackets may stay open from one island to the next, so `?>` is looked for at any depth.
    lexer.advance(2);
    while !lexer.done() && !lexer.at("?>") {
        if !lexer.apply_first(PHP) {
            lexer.pos += 1;
        }
    }
    lexer.advance(2);
    true
}

/// ERB, EJS, EEx and JSP.
pub fn percent_tags(lexer: &mut Lexer<'_>) {
    in_html(
        lexer,
        &[block("<%--", "--%>"), block("<%!--", "--%>"), block("<%#", "%>"), long("<%", "%>", RAW)],
    );
}

pub fn handlebars(lexer: &mut Lexer<'_>) {
    in_html(lexer, &[block("{{!--", "--}}"), block("{{!", "}}"), long("{{", "}}", RAW)]);
}

pub fn razor(lexer: &mut Lexer<'_>) {
    in_html(lexer, &[block("@*", "*@"), custom("@{", super::literals::bracketed)]);
}

/// Jinja and Twig.
pub fn jinja(lexer: &mut Lexer<'_>) {
    const ISLANDS: &[Rule] = &[
        block("{#-", "#}"),
        block("{#", "#}").when(|lexer| lexer.previous() != b'$'),
        long("{% raw %}", "endraw", RAW),
        long("{% verbatim %}", "endverbatim", RAW),
        long("{%", "%}", RAW),
        long("{{", "}}", RAW),
    ];
    in_html(lexer, ISLANDS);
}

/// Lexes the islands, then the page with the islands blotted out.
fn in_html(lexer: &mut Lexer<'_>, islands: &[Rule<'_>]) {
    let mut page = lexer.src.to_vec();
    let mut blots: Vec<Range<usize>> = Vec::new();
    while !lexer.done() {
        let (start, known) = (lexer.pos, lexer.comments.len());
        if !lexer.apply_first(islands) {
            lexer.pos += 1;
            continue;
        }
        page[start..lexer.pos].fill(b'_');
        blots.push(start..lexer.pos);
        if let [comment] = &mut lexer.comments[known..]
            && comment.span.start == start
        {
            comment.setting = super::Setting::Text;
        }
    }
    if lexer.allowance.get() == 0 {
        return;
    }
    let mut outer = Lexer::new(&page);
    markup::html(&mut outer);
    // A comment of the page that holds an island holds live code, and must not be cleared.
    outer.comments.retain(|comment| {
        let next = blots.partition_point(|blot| blot.end <= comment.span.start);
        blots.get(next).is_none_or(|blot| blot.start >= comment.span.end)
    });
    lexer.comments.append(&mut outer.comments);
    lexer.comments.sort_by_key(|comment| comment.span.start);
}
