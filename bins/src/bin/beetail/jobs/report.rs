//! Jobs in words, and as JSON.

use std::time::SystemTime;

use bee::terminal::{one_line, quote, safe};
use bee::units::{format_duration, plural};
use logtail::jobs::{Cleaned, Job, Leftovers, State, Status};
use serde_json::{Value, json};

use super::Waited;

/// The most columns of a matching line that a wait shows.
const MATCH_COLUMNS: usize = 500;

/// `a1b2c3d4 (tests)`
pub fn title(job: &Job) -> String {
    match job.name.as_ref().filter(|_| !job.is_bgrun()) {
        Some(name) => format!("{} ({})", job.id, safe(name)),
        None => job.id.clone(),
    }
}

/// The state, and whatever makes it less than the whole truth.
pub fn state(status: &Status) -> String {
    with_notes(bare_state(status.state), status)
}

/// `a1b2c3d4 (tests): exited 3 after 42s`
pub fn summary(job: &Job, status: &Status) -> String {
    let state = bare_state(status.state);
    let time =
        |until: SystemTime| format_duration(until.duration_since(job.started).unwrap_or_default());
    let timed = match status.ended {
        Some(ended) => format!("{state} after {}", time(ended)),
        None if status.state == State::Running => {
            format!("{state} for {}", time(SystemTime::now()))
        }
        None => state,
    };
    format!("{}: {}", title(job), with_notes(timed, status))
}

/// One line of a list.
pub fn row(job: &Job, status: &Status) -> String {
    match command(job) {
        unknown if unknown.is_empty() => summary(job, status),
        command => format!("{}  $ {}", summary(job, status), one_line(&command, 60)),
    }
}

pub fn details(job: &Job, status: &Status) -> String {
    let fields = [
        ("command", one_line(&command(job), 2000)),
        ("dir", job.dir.as_ref().map(|dir| dir.display().to_string()).unwrap_or_default()),
        ("started", timestamp(job.started)),
        ("log", job.log.display().to_string()),
    ];
    let known = fields.iter().filter(|(_, value)| !value.is_empty());
    let lines: String = known.map(|(key, value)| format!("\n  {key}: {value}")).collect();
    safe(&(summary(job, status) + &lines))
}

pub fn waited(job: &Job, status: &Status, waited: &Waited) -> String {
    let summary = summary(job, status);
    match waited {
        Waited::Ended => summary,
        Waited::Matched(line) => {
            format!("L{}: {}\n{summary}", line.number, one_line(&line.text, MATCH_COLUMNS))
        }
        Waited::NoMatch => format!("no line matched; {summary}"),
        Waited::TimedOut => format!("timed out; {summary}"),
    }
}

pub fn cleaned(cleaned: &Cleaned, dry_run: bool) -> String {
    let (count, kept) = (plural(cleaned.removed.len(), "job"), cleaned.kept);
    let mut lines: Vec<_> = cleaned.errors.iter().map(|error| safe(&error.to_string())).collect();
    if dry_run {
        lines.extend(cleaned.removed.iter().map(title));
        lines.push(format!("would remove {count}, and keep {kept}"));
    } else {
        lines.push(format!("removed {count}, kept {kept}"));
    }
    lines.join("\n")
}

pub fn json(job: &Job, status: &Status) -> Value {
    let (state, signal) = match status.state {
        State::Running => ("running", None),
        State::Exited(_) => ("exited", None),
        State::Signalled(signal) => ("signalled", Some(signal)),
        State::Killed => ("killed", None),
        State::Lost => ("lost", None),
    };
    let leftovers = match status.leftovers {
        Leftovers::None => None,
        Leftovers::Writing | Leftovers::Quiet => Some("running"),
        Leftovers::Unwatched => Some("unwatched"),
    };
    json!({
        "id": job.id,
        "name": job.name,
        "state": state,
        "exit_code": status.state.exit_code(),
        "signal": signal,
        "leftovers": leftovers,
        "command": job.command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>(),
        "dir": job.dir.as_ref().map(|dir| dir.to_string_lossy()),
        "log": job.log.to_string_lossy(),
        "started": timestamp(job.started),
        "ended": status.ended.map(timestamp),
        "dropped_bytes": status.dropped,
        "loss": status.loss,
    })
}

fn bare_state(state: State) -> String {
    match state {
        State::Running => "running".to_owned(),
        State::Exited(code) => format!("exited {code}"),
        State::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
            Some(name) => format!("ended by {name}"),
            None => format!("ended by signal {signal}"),
        },
        State::Killed => "killed".to_owned(),
        State::Lost => {
            "lost, outcome unknown: its supervisor was killed or the machine restarted".to_owned()
        }
    }
}

fn with_notes(mut text: String, status: &Status) -> String {
    text += match status.leftovers {
        Leftovers::None => "",
        Leftovers::Writing | Leftovers::Quiet => "; its background processes still run",
        Leftovers::Unwatched => "; it left background processes, whose later output is not logged",
    };
    if status.dropped > 0 {
        text += &format!("; the cap dropped {} bytes from the log's middle", status.dropped);
    }
    if let Some(loss) = &status.loss {
        text += &format!("; the log lacks {} bytes: {}", loss.bytes, safe(&loss.cause));
    }
    text
}

/// As the user would type it.
fn command(job: &Job) -> String {
    let words: Vec<_> = job.command.iter().map(|word| word.to_string_lossy()).collect();
    match &words[..] {
        [shell, flag, line]
            if flag == "-c" && (shell.ends_with("sh") || shell.ends_with("beekeeper")) =>
        {
            line.to_string()
        }
        _ => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
    }
}

fn timestamp(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).map(|time| format!("{time:.0}")).unwrap_or_default()
}
