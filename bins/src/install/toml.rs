//! Edits TOML, whether its tables have headers, are inline or are made of dotted keys.

use std::ops::Range;

use serde_json::Value;
use toml::de::DeTable;

use super::format::{Edited, append_lines, child, line_end, line_start, newline, remove_lines};

/// One step of a path, as it is written.
struct Step {
    key: Range<usize>,
    value: Range<usize>,
    kind: Kind,
    children: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Header,
    Inline,
    /// A table that only the keys or headers of its children mention.
    Implied,
    Plain,
}

pub(super) fn parse(text: &str) -> Edited<Value> {
    toml::from_str(text).map_err(|error| error.to_string())
}

/// As much of `path` as exists.
fn walk(text: &str, path: &[String]) -> Option<Vec<Step>> {
    let root = DeTable::parse(text).ok()?;
    let (mut table, mut steps) = (Some(root.get_ref()), Vec::new());
    for name in path {
        let Some((key, value)) = table.and_then(|t| t.get_key_value(name.as_str())) else { break };
        table = value.get_ref().as_table();
        let kind = match text[value.span()].chars().next() {
            _ if table.is_none() => Kind::Plain,
            Some('[') => Kind::Header,
            Some('{') => Kind::Inline,
            _ => Kind::Implied,
        };
        let children = table.iter().flat_map(|t| t.keys()).map(|key| key.get_ref().to_string());
        steps.push(Step {
            key: key.span(),
            value: value.span(),
            kind,
            children: children.collect(),
        });
    }
    Some(steps)
}

pub(super) fn span(text: &str, path: &[String]) -> Option<Range<usize>> {
    Some(walk(text, path)?.get(path.len().checked_sub(1)?)?.value.clone())
}

/// The keys are bare words, and JSON's spelling of the values is also TOML's.
pub(super) fn insert(text: &mut String, path: &[String], value: &Value) -> Option<()> {
    if let Value::Object(members) = value {
        return members.iter().try_for_each(|(key, value)| insert(text, &child(path, key), value));
    }
    let parent = &path[..path.len() - 1];
    let steps = walk(text, parent)?;
    let pair = |depth: usize| format!("{} = {value}", path[depth..].join("."));
    let last = |kind| steps.iter().rposition(|step| step.kind == kind);
    if let Some(depth) = last(Kind::Inline) {
        let end = if steps[depth].children.is_empty() { " " } else { "," };
        text.insert_str(steps[depth].value.start + 1, &format!(" {}{end}", pair(depth + 1)));
        return Some(());
    }
    let mut appended = text.clone();
    append_lines(&mut appended, &["", &format!("[{}]", parent.join(".")), &pair(parent.len())]);
    let newline = newline(text);
    match last(Kind::Header) {
        // It does not parse if the table is already defined, by a header or by dotted keys.
        _ if parse(&appended).is_ok() => *text = appended,
        Some(depth) => {
            let (table, mut end) = (&path[..=depth], steps[depth].value.end);
            for key in &steps[depth].children {
                let sibling = walk(text, &child(table, key))?.pop()?;
                let is_header = text[sibling.value.clone()].starts_with("[[");
                if sibling.kind == Kind::Plain && !is_header {
                    end = end.max(sibling.value.end);
                }
            }
            text.insert_str(line_end(text, end), &format!("{newline}{}", pair(depth + 1)));
        }
        None => text.insert_str(line_start(text, 0), &format!("{}{newline}", pair(0))),
    }
    Some(())
}

pub(super) fn remove(text: &mut String, path: &[String]) -> Option<()> {
    let mut steps = walk(text, path)?;
    if steps.len() < path.len() {
        // An implied table goes with its last child.
        return Some(());
    }
    let step = steps.pop()?;
    if let (Kind::Header | Kind::Implied, Some(key)) = (step.kind, step.children.first()) {
        remove(text, &child(path, key))?;
        return remove(text, path);
    }
    if steps.iter().any(|outer| outer.kind == Kind::Inline) {
        let opener = text[..step.key.start].rfind(['{', ',', '\n'])?;
        let rest = text[step.value.end..].trim_start_matches(' ');
        let cut = match rest.strip_prefix(',') {
            Some(rest) => opener + 1..text.len() - rest.len(),
            None if text[opener..].starts_with(',') => opener..step.value.end,
            None => opener + 1..step.value.end,
        };
        text.replace_range(cut, "");
    } else if step.kind == Kind::Header {
        let at = remove_lines(text, step.value);
        if text[..at].ends_with('\n') {
            remove_lines(text, at..at);
        }
    } else {
        remove_lines(text, step.key.start..step.value.end);
    }
    Some(())
}
