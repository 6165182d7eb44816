//! One thing that a program adds to a file, and how to add it and take it out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::format::{Edited, Format, append_lines, child, get, remove_lines};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Entry {
    /// The value of a key.
    Member { path: Vec<String>, value: Value },
    /// A value at the end of a list. One that `holds_place` leaves a blank behind when it goes,
    /// because Codex trusts hooks by their index and would skip those that moved up.
    Element { path: Vec<String>, value: Value, holds_place: bool },
    /// The whole file.
    File { text: String, executable: bool },
    /// A line at the end of a text file.
    Line { text: String },
}

/// An entry that is in a file because we put it there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Added {
    pub entry: Entry,
    /// The text of the value that it replaced.
    pub displaced: Option<String>,
}

/// A file being edited.
pub(super) struct Editor<'a> {
    pub format: Format,
    pub text: String,
    /// The text of each object or list that was there, empty, before anything went into it.
    pub empties: &'a mut BTreeMap<String, String>,
}

/// What makes a hook or a server the same one after the user has tuned it.
fn identity(value: &Value) -> &Value {
    let handler =
        value["hooks"].as_array().filter(|all| all.len() == 1).map_or(value, |all| &all[0]);
    handler.get("command").unwrap_or(value)
}

fn blank_hook() -> Value {
    json!({"matcher": "uninstalled", "hooks": []})
}

fn is_empty(value: &Value) -> bool {
    *value == json!({}) || *value == json!([])
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Editor<'_> {
    /// Whether the file holds `entry`.
    pub fn holds(&self, entry: &Entry) -> Edited<bool> {
        Ok(match entry {
            Entry::File { text, .. } => self.text == *text,
            Entry::Line { text } => self.text.lines().any(|line| line == text),
            _ => self.locate(entry)?.is_some(),
        })
    }

    /// Adds `entry`, and returns the text that it displaced.
    pub fn add(&mut self, entry: &Entry) -> Edited<Option<String>> {
        match entry {
            Entry::File { text, .. } => self.text.clone_from(text),
            Entry::Line { text } => append_lines(&mut self.text, &[text]),
            Entry::Member { path, value } => match self.get(path)? {
                None => self.insert(path, value)?,
                Some(Value::String(_)) if value.is_string() => {
                    return self.replace(path, &value.to_string()).map(Some);
                }
                Some(_) => return Err(format!("it has a `{}` of its own", path.join("."))),
            },
            Entry::Element { path, value, .. } => match self.get(path)? {
                None => self.insert(path, &json!([value]))?,
                Some(Value::Array(list)) => self.insert(&child(path, list.len()), value)?,
                Some(_) => return Err(format!("`{}` is not a list", path.join("."))),
            },
        }
        match self.holds(entry) {
            Ok(true) => Ok(None),
            _ => Err("it is written in a way that cannot be edited safely".into()),
        }
    }

    /// Takes out `added`, unless the user has removed or replaced it since.
    pub fn undo(&mut self, added: &Added) -> Edited {
        match &added.entry {
            Entry::File { .. } => self.text.clear(),
            Entry::Line { text } => {
                let line = self.text.lines().rfind(|line| line == text);
                if let Some(at) = line.map(|l| l.as_ptr().addr() - self.text.as_ptr().addr()) {
                    remove_lines(&mut self.text, at..at);
                }
            }
            entry => match (self.locate(entry)?, &added.displaced) {
                (None, _) => {}
                (Some(path), Some(displaced)) => drop(self.replace(&path, displaced)?),
                (Some(path), None) => self.vacate(entry, &path)?,
            },
        }
        Ok(())
    }

    fn get(&self, path: &[String]) -> Edited<Option<Value>> {
        Ok(get(&self.format.parse(&self.text)?, path).cloned())
    }

    fn locate(&self, entry: &Entry) -> Edited<Option<Vec<String>>> {
        let (Entry::Member { path, value } | Entry::Element { path, value, .. }) = entry else {
            return Ok(None);
        };
        let is_ours = |found: &Value| identity(found) == identity(value);
        Ok(match (entry, self.get(path)?) {
            (Entry::Member { .. }, Some(found)) => is_ours(&found).then(|| path.clone()),
            (_, Some(Value::Array(list))) => list.iter().enumerate().find_map(|(at, found)| {
                if is_ours(found) {
                    return Some(child(path, at));
                }
                // The user has put hooks of their own into our group.
                let within = found["hooks"].as_array()?.iter().position(is_ours)?;
                Some(child(&child(&child(path, at), "hooks"), within))
            }),
            _ => None,
        })
    }

    fn replace(&mut self, path: &[String], literal: &str) -> Edited<String> {
        let span = self.format.span(&self.text, path)?;
        let old = self.text[span.clone()].to_owned();
        self.text.replace_range(span, literal);
        Ok(old)
    }

    /// Adds `value` at `path`, with whatever parents are missing.
    fn insert(&mut self, path: &[String], value: &Value) -> Edited {
        let parent = &path[..path.len() - 1];
        match self.get(parent)? {
            None => {
                self.empties.remove(&parent.join("."));
                return self.insert(parent, &json!({&path[parent.len()]: value}));
            }
            Some(Value::Null) if parent.is_empty() => {
                self.empties.remove("");
                append_lines(&mut self.text, &["{}"]);
            }
            Some(_) if parent.is_empty() && self.format == Format::Toml => {}
            Some(found) if is_empty(&found) => {
                let span = self.format.span(&self.text, parent)?;
                self.empties.insert(parent.join("."), self.text[span].to_owned());
            }
            Some(Value::Object(_)) => {}
            Some(Value::Array(_)) if path[parent.len()].parse::<usize>().is_ok() => {}
            Some(_) => return Err(format!("`{}` is not a set of keys", parent.join("."))),
        }
        self.format.insert(&mut self.text, path, value)
    }

    fn vacate(&mut self, entry: &Entry, at: &[String]) -> Edited {
        match entry {
            Entry::Element { path, holds_place: true, .. } if at.len() == path.len() + 1 => {
                self.replace(at, &blank_hook().to_string())?;
                while let Some(Value::Array(list)) = self.get(path)?
                    && list.last() == Some(&blank_hook())
                {
                    self.remove(&child(path, list.len() - 1))?;
                }
                Ok(())
            }
            _ => self.remove(at),
        }
    }

    /// Removes the value at `path`, and the parents that were only there to hold it.
    fn remove(&mut self, path: &[String]) -> Edited {
        self.format.remove(&mut self.text, path)?;
        let mut parent = &path[..path.len() - 1];
        // In TOML, a table that nothing mentions any more has gone too.
        while self.get(parent)?.is_none() {
            parent = &parent[..parent.len() - 1];
        }
        if !self.get(parent)?.is_some_and(|found| is_empty(&found))
            || (parent.is_empty() && self.format == Format::Toml)
        {
            return Ok(());
        }
        let span = self.format.span(&self.text, parent)?;
        let now = squeezed(&self.text[span.clone()]);
        let has_comments = self.format == Format::Json && now.len() > 2;
        match self.empties.remove(&parent.join(".")) {
            Some(before) if squeezed(&before) == now => self.text.replace_range(span, &before),
            None if !has_comments && parent.is_empty() => drop(remove_lines(&mut self.text, span)),
            None if !has_comments => self.remove(parent)?,
            _ => {}
        }
        Ok(())
    }
}
