//! Events, markers and records as text and as JSON.

use std::path::{Path, PathBuf};

use bee::agent::Agent;
use bee::terminal::{one_line, quote, safe, say};
use bee::units::{format_count, format_duration};
use serde_json::{Value, json};
use watch::{Cost, Event, Marker, Mode, Options, Outcome, Record, Warning};

const COLUMNS: usize = 200;

pub struct View {
    json: bool,
    root: PathBuf,
    greeting: Option<String>,
}

impl View {
    pub fn new(options: &Options, agent: &Agent, json: bool) -> Self {
        let name = match agent {
            Agent::Cli { kind, .. } => kind.to_string(),
            Agent::Shell(_) => "your command".to_owned(),
        };
        let (root, token) = (options.root.clone(), options.scanner.token());
        let greeting = (options.mode != Mode::Once).then(|| {
            format!("watching {} for {token}! and {token}? comments, for {name}", root.display())
        });
        Self { json, root, greeting }
    }

    /// Says what belongs on stderr, and returns what belongs on stdout.
    pub fn show(&self, event: &Event) -> String {
        match event {
            Event::Warning(warning) => warn(warning),
            Event::Polling(why) => say(&format!("beewatch: polling from now on: {why}")),
            _ if self.json => {}
            Event::Ready => self.greeting.iter().for_each(|greeting| say(greeting)),
            Event::Started(marker) => say(&marker_line(marker)),
            Event::Held(marker, why) => {
                let place = format!("{}:{}", self.root.join(&marker.file).display(), marker.line);
                let release = format!("to run it: beewatch release {}", quote(&place));
                say(&format!("{}\n  held: {why}; {release}", marker_line(marker)));
            }
            Event::Finished(record) => return record_text(record),
            _ => {}
        }
        let line = self.json.then(|| event_json(event)).flatten();
        line.map(|line| format!("{line}\n")).unwrap_or_default()
    }
}

pub fn warn(warning: &Warning) {
    let is_large = matches!(warning.trouble, watch::Trouble::TooLarge(_));
    say(&format!("beewatch: {warning}{}", if is_large { " (--max-file-size)" } else { "" }));
}

fn event_json(event: &Event) -> Option<Value> {
    let (name, fields) = match event {
        Event::Ready => ("ready", json!({})),
        Event::Polling(why) => ("polling", json!({"reason": why})),
        Event::Started(marker) => ("started", marker_json(marker)),
        Event::Finished(record) => ("finished", record_json(record)),
        Event::Held(marker, why) => {
            ("held", joined(marker_json(marker), json!({"reason": why.to_string()})))
        }
        Event::Warning(Warning { path, trouble }) => {
            ("warning", json!({"file": text(path), "message": trouble.to_string()}))
        }
        _ => return None,
    };
    Some(joined(json!({"event": name}), fields))
}

pub fn joined(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn marker_json(marker: &Marker) -> Value {
    let Marker { file, line, kind, code, .. } = marker;
    json!({"file": text(file), "line": line, "kind": kind, "text": marker.text, "code": code})
}

pub fn marker_line(marker: &Marker) -> String {
    one_line(&format!("{} {}", marker.provenance(), marker.text), COLUMNS)
}

pub fn record_json(record: &Record) -> Value {
    let Record { file, line, kind, started_at, ended_at, reply, .. } = record;
    json!({
        "file": text(file), "line": line, "kind": kind, "text": record.text,
        "provenance": record.provenance(), "started_at": started_at, "ended_at": ended_at,
        "outcome": reply.outcome, "answer": reply.answer, "cost": reply.cost,
    })
}

/// A heading, and below it the answer.
pub fn record_text(record: &Record) -> String {
    let mut outcome = match record.reply.outcome {
        Outcome::Done => "done",
        Outcome::Failed => "failed",
        Outcome::Interrupted => "interrupted",
        Outcome::Unfinished => "unfinished",
    }
    .to_owned();
    if let Some(ended_at) = record.ended_at {
        let took = ended_at.duration_since(record.started_at).unsigned_abs();
        outcome += &format!(", {}", format_duration(took));
    }
    if let Some(Cost { input, output, usd }) = record.reply.cost {
        outcome += &format!(", {} in / {} out", format_count(input), format_count(output));
        outcome.extend(usd.map(|usd| format!(", ${usd:.2}")));
    }
    let request = one_line(&format!("{} {}", record.provenance(), record.text), COLUMNS);
    let answer: String =
        safe(&record.reply.answer).lines().map(|line| format!("  {line}\n")).collect();
    format!("{request} [{outcome}]\n{answer}")
}
