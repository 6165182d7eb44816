//! Edits JSON, with or without comments, in the style that the file has.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, Scanner, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::format::{Edited, line_start, newline};

/// No agent reads more than this, and an entry in a file that it rejects would do nothing.
const COMMENTS_ONLY: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn tree(text: &str) -> Edited<Option<Node<'_>>> {
    let parsed = parse_to_ast(text, &Default::default(), &COMMENTS_ONLY);
    Ok(parsed.map_err(|error| error.to_string())?.value)
}

pub(super) fn parse(text: &str) -> Edited<Value> {
    match tree(text)? {
        None => Ok(Value::Null),
        Some(object @ Node::Object(_)) => Ok(object.into()),
        Some(_) => Err("it does not hold a JSON object".into()),
    }
}

/// Of equal keys the last counts, as in JavaScript.
fn index(parent: &Node, key: &str) -> Option<usize> {
    match parent {
        Node::Object(object) => object.properties.iter().rposition(|p| p.name.as_str() == key),
        Node::Array(list) => key.parse().ok().filter(|&index| index < list.elements.len()),
        _ => None,
    }
}

fn find<'a>(text: &'a str, path: &[String]) -> Option<Node<'a>> {
    path.iter().try_fold(tree(text).ok()??, |parent, key| {
        let index = index(&parent, key)?;
        match parent {
            Node::Object(mut object) => Some(object.properties.swap_remove(index).value),
            Node::Array(mut list) => Some(list.elements.swap_remove(index)),
            _ => None,
        }
    })
}

fn members(parent: &Node) -> Vec<Range<usize>> {
    match parent {
        Node::Object(object) => object.properties.iter().map(|p| p.start()..p.end()).collect(),
        Node::Array(list) => list.elements.iter().map(|node| node.start()..node.end()).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn span(text: &str, path: &[String]) -> Option<Range<usize>> {
    find(text, path).map(|node| node.start()..node.end())
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..at];
    &line[..line.len() - line.trim_start().len()]
}

pub(super) fn insert(text: &mut String, path: &[String], value: &Value) -> Option<()> {
    let (key, parent) = path.split_last()?;
    let parent = find(text, parent)?;
    let label = parent.as_object().map(|_| format!("{}: ", Value::from(key.as_str())));
    let (label, last) = (label.unwrap_or_default(), members(&parent).pop());
    let (open, close) = (parent.start(), parent.end() - 1);
    // After any comment that follows the last member, since the comment is about that member.
    let end = text[..close].trim_end().len();

    let first = members(&find(text, &[])?).first().map(|first| indent_at(text, first.start));
    let step = first.filter(|step| !step.is_empty()).unwrap_or("  ");
    let (newline, outer) = (newline(text), indent_at(text, open));
    let mut pretty = Vec::new();
    let formatter = PrettyFormatter::with_indent(step.as_bytes());
    value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter)).ok()?;
    let pretty = format!("\n{label}{}", String::from_utf8_lossy(&pretty));
    let indented = |indent: &str| pretty.replace('\n', &format!("{newline}{indent}"));

    let Some(last) = last else {
        let member = indented(&format!("{outer}{step}")) + newline + outer;
        text.replace_range(end..close, &member);
        return Some(());
    };
    let member = match text[open..close].contains('\n') {
        true => indented(indent_at(text, last.start)),
        false => format!(" {label}{value}"),
    };
    text.insert_str(end, &member);
    text.insert(last.end, ',');
    Some(())
}

pub(super) fn remove(text: &mut String, path: &[String]) -> Option<()> {
    let (key, parent) = path.split_last()?;
    let parent = find(text, parent)?;
    let (members, index) = (members(&parent), index(&parent, key)?);
    let member = members[index].clone();
    let comma = comma_after(text, member.end)
        .or_else(|| comma_after(text, members[index.checked_sub(1)?].end));
    // The line break before it stays if a `//` comment needs it to end before what follows.
    let rest = text[member.end..].trim_start_matches([',', ' ', '\t']);
    let before = text[..member.start].trim_end();
    let ends_comment = before[line_start(before, before.len())..].contains("//")
        && !rest.starts_with(['\r', '\n'])
        && text[before.len()..member.start].contains('\n');
    let start = if ends_comment { member.start } else { before.len() };
    let mut cuts = [start..member.end, comma.map_or(0..0, |at| at..at + 1)];
    cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
    cuts.into_iter().for_each(|cut| text.replace_range(cut, ""));
    Some(())
}

fn comma_after(text: &str, at: usize) -> Option<usize> {
    let mut scanner = Scanner::new(&text[at..], &Default::default());
    loop {
        match scanner.scan().ok()?? {
            Token::Comma => return Some(at + scanner.token_start()),
            Token::CommentLine(_) | Token::CommentBlock(_) => {}
            _ => return None,
        }
    }
}
