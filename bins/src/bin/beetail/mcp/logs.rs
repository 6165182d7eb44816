//! The tools that read logs.

use std::sync::Arc;

use bee::failure::Result;
use bee::mcp::{Cancel, Tool};
use logtail::{Change, GrepOptions, Syntax, View};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Session, Which, flag, lock, number, text};
use crate::jobs::{self, report};
use crate::read::{self, Source, TAIL_LINES};
use crate::target::Target;

const TAIL: &str = "Read what is new in a log since your last bgtail of it; the first call gives \
    its last lines. Colour codes are stripped, repeats folded, and the answer is at most 8 KB. \
    Lines left out are named by a range, which bglines fetches. The job's state comes last.";
const GREP: &str = "Search a whole log, and get the count and the first 50 matching lines with \
    their numbers, in at most 8 KB. Without a pattern it seeks common signs of failure; finding \
    none proves nothing.";
const LINES: &str = "Read lines of a log by number: those that bgtail skipped, or those around a \
    line from bggrep or bgdigest. At most 8 KB.";
const DIGEST: &str = "Start here when a job has failed. Gives, in at most 4 KB of numbered lines, \
    the first real error, failing tests, stack frames and the closing summary. It is a guess at \
    what matters: only the exit code tells success.";

pub(super) fn tools(session: &Arc<Session>) -> Vec<Tool> {
    vec![
        reading(session, "bgtail", tail, TAIL)
            .optional("lines", number("integer", 1, "The most lines to show (default 40)"))
            .optional("raw", flag("The last lines verbatim, whether read before or not"))
            .optional("reader", text("A name of your own, if other agents share this server")),
        reading(session, "bggrep", grep, GREP)
            .optional("pattern", text("A regular expression, without lookaround or backreferences"))
            .optional("context", number("integer", 0, "Lines to show around each match"))
            .optional("ignoreCase", flag("Match letters in either case"))
            .optional("literal", flag("Take the pattern as plain text")),
        reading(session, "bglines", lines, LINES)
            .required("range", text("Such as 120-180, or a range exactly as bgtail named it")),
        reading(session, "bgdigest", digest, DIGEST),
    ]
}

/// A tool that reads the log named by `id`.
fn reading<A: DeserializeOwned + 'static>(
    session: &Arc<Session>,
    name: &'static str,
    handler: fn(&Session, A, &Cancel) -> Result<String>,
    description: &str,
) -> Tool {
    let id = text("A job's id or name, or the path of a log in a folder that the user opened");
    session.tool(name, handler, description).required("id", id).read_only()
}

#[derive(Deserialize)]
struct Tail {
    id: String,
    lines: Option<f64>,
    #[serde(default)]
    raw: bool,
    reader: Option<String>,
}

fn tail(session: &Session, arguments: Tail, _: &Cancel) -> Result<String> {
    let target = find(session, &arguments.id)?;
    // Before the reading, so that a job said to have ended has no lines still to come.
    let state = state(&target)?;
    let lines = arguments.lines.map_or(TAIL_LINES, count);
    let view = View { raw: arguments.raw, ..View::default() };
    let view = View { budget: view.budget - state.len(), ..view };
    let reader = arguments.reader.as_ref().filter(|name| !name.is_empty());
    let tail = match reader.or(session.reader.as_ref()) {
        Some(reader) => target.source.tail(reader, lines, view, |_| Ok(true))?,
        None => {
            let (Source::Job(path) | Source::File(path)) = &target.source;
            let mut bookmarks = lock(&session.bookmarks);
            let bookmark = bookmarks.entry(path.clone()).or_default();
            target.source.read(|log| log.tail(bookmark, lines, view))?
        }
    };
    Ok(match tail.change == Change::Unchanged && tail.rows.is_empty() {
        true => format!("{} {state}", tail.to_string().trim_end()),
        false => format!("{tail}{state}"),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grep {
    id: String,
    pattern: Option<String>,
    #[serde(default)]
    context: f64,
    #[serde(default)]
    ignore_case: bool,
    #[serde(default)]
    literal: bool,
}

fn grep(session: &Session, arguments: Grep, _: &Cancel) -> Result<String> {
    let Grep { id, pattern, context, ignore_case, literal } = arguments;
    let pattern = pattern.as_deref().filter(|pattern| !pattern.is_empty());
    let options = GrepOptions { context: count(context), ..GrepOptions::default() };
    let source = find(session, &id)?.source;
    Ok(source.grep(pattern, Syntax { ignore_case, literal }, &options)?.to_string())
}

#[derive(Deserialize)]
struct Lines {
    id: String,
    range: String,
}

fn lines(session: &Session, Lines { id, range }: Lines, _: &Cancel) -> Result<String> {
    let span = range.parse().map_err(read::failure)?;
    Ok(find(session, &id)?.source.lines(span, View::default())?.to_string())
}

fn digest(session: &Session, Which { id }: Which, _: &Cancel) -> Result<String> {
    let target = find(session, &id)?;
    let state = state(&target)?;
    Ok(format!("{}{state}", target.source.digest()?))
}

/// As in `bgrun`, a count that a model got wrong is clamped rather than refused.
fn count(number: f64) -> u64 {
    number as u64
}

fn find(session: &Session, id: &str) -> Result<Target> {
    Target::confined(&session.config, &session.resolve(id))
}

/// `[job exited 3]`, which saves the agent a call. A file has none.
fn state(target: &Target) -> Result<String> {
    let status = target.job.as_ref().map(|job| job.status()).transpose().map_err(jobs::failure)?;
    Ok(status.map(|status| format!("[job {}]", report::state(&status))).unwrap_or_default())
}
