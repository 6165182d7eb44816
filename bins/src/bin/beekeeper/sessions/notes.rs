//! `beekeeper note`: questions that wait for the person.

use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::units::parse_duration;
use bee::{places, terminal};
use guard::sessions::{Note, Notes, Session};
use jiff::Timestamp;

use crate::log::local;
use crate::run::own_session;

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Leave a question for the person
    Add {
        /// The question, the options and your recommendation
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show the notes that wait
    List,
    /// Remove notes that are dealt with, and print them a last time
    Clear {
        /// Their numbers
        #[arg(required_unless_present_any = ["all", "older_than"], value_name = "N")]
        ids: Vec<u64>,
        /// Every note
        #[arg(long, conflicts_with = "ids")]
        all: bool,
        /// Every note that is older than this, such as 7d
        #[arg(long, value_name = "DURATION", value_parser = parse_duration, conflicts_with_all = ["ids", "all"])]
        older_than: Option<Duration>,
        /// Print them, and remove none
        #[arg(long)]
        dry_run: bool,
    },
}

pub fn run(flags: Flags, json: bool) -> Result<ExitCode> {
    let notes = Notes { dir: places::state_dir("beekeeper")?.join("notes") };
    match flags.action {
        Action::Add { text } => add(&notes, text.join(" ").trim(), json),
        Action::List => show(&notes, &[], None, false, json),
        Action::Clear { ids, older_than, dry_run, .. } => {
            show(&notes, &ids, older_than, !dry_run, json)
        }
    }
}

fn add(notes: &Notes, text: &str, json: bool) -> Result<ExitCode> {
    if text.is_empty() {
        return Err(Failure::usage("the note is empty").hint("give the question as an argument"));
    }
    let session = own_session().unwrap_or_default();
    let note = notes.add(text, &session, &super::here(), Timestamp::now());
    let note = note.map_err(|error| match error.kind() {
        ErrorKind::InvalidInput => Failure::usage(error).hint("name a file that has the details"),
        _ => Failure::new(format!("cannot write {error}"))
            .hint("in a sandbox, put the question in your final answer instead"),
    })?;
    terminal::print(match json {
        true => terminal::json_line(&note)?,
        false => format!("note {} waits for the person\n", note.id),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the notes `ids`, or all if there are none. A note is cleared only once it is printed.
fn show(
    notes: &Notes,
    ids: &[u64],
    older_than: Option<Duration>,
    clear: bool,
    json: bool,
) -> Result<ExitCode> {
    let age = |note: &Note| Duration::try_from(Timestamp::now().duration_since(note.at)).ok();
    let unreadable = |error| Failure::new(format!("cannot read {error}"));
    let all = notes.list().map_err(unreadable)?;
    if let Some(id) = ids.iter().find(|id| !all.iter().flatten().any(|note| note.id == **id)) {
        let failure = Failure::new(format!("there is no note {id}, so none was cleared"));
        return Err(failure.hint("`beekeeper note list` shows the numbers"));
    }
    if all.is_empty() && !json {
        terminal::say("no notes");
    }
    let sessions = super::records()?.list().unwrap_or_default();
    let mut code = ExitCode::SUCCESS;
    for note in all {
        match note {
            Ok(note) if age(&note) < older_than => {}
            Ok(note) if ids.is_empty() || ids.contains(&note.id) => {
                let text =
                    if json { terminal::json_line(&note)? } else { render(&note, &sessions) };
                if terminal::deliver(text)? && clear {
                    let failure = |error| Failure::new(format!("cannot remove {error}"));
                    notes.clear(note.id).map_err(failure)?;
                }
            }
            Err(error) if ids.is_empty() => code = unreadable(error).report("beekeeper"),
            _ => {}
        }
    }
    Ok(code)
}

fn render(Note { id, at, session, cwd, text, .. }: &Note, sessions: &[Session]) -> String {
    let mut starts = sessions.iter().rev().filter(|start| start.id.as_ref() == Some(session));
    let by = starts.find_map(|start| start.name.as_ref()).unwrap_or(session);
    let from = terminal::one_line(&format!("{by} in {cwd}"), 300);
    terminal::safe(&format!("{id}  {}  {from}\n  {}\n", local(*at), text.replace('\n', "\n  ")))
}
