//! Reading the objective, and telling it from a mistyped command.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bee::failure::{Failure, Result};
use bee::terminal::quote;
use clap::CommandFactory;
use zzz_core::Task;

use crate::cli::Cli;

const LARGEST_BYTES: u64 = 1 << 20;

/// What people try as commands of a tool like this.
const LIKELY_COMMANDS: &[&str] = &[
    "cancel", "clean", "config", "continue", "diff", "doctor", "help", "info", "init", "install",
    "kill", "log", "logs", "ls", "notes", "ps", "restart", "run", "runs", "start", "status",
    "undo", "update", "version",
];

pub fn read(words: &[String], file: Option<&Path>) -> Result<String> {
    let text = match (words, file) {
        (_, Some(path)) => read_text(File::open(path), &path.display())?,
        ([], None) => {
            return Err(Failure::usage("no objective was given")
                .hint("for example: zzz \"raise test coverage\""));
        }
        ([dash], None) if dash == "-" => read_text(Ok(io::stdin()), &"stdin")?,
        ([first, rest @ ..], None) => {
            if !std::env::args_os().any(|arg| arg == "--") {
                ensure_not_a_command(first)?;
            }
            if !rest.is_empty() {
                let failure = Failure::usage("the objective must be one argument");
                return Err(
                    failure.hint(format!("put it in quotes: zzz {}", quote(&words.join(" "))))
                );
            }
            first.clone()
        }
    };
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .trim()
        .to_owned())
}

pub fn read_tasks(path: &Path) -> Result<Vec<Task>> {
    let tasks = Task::from_checklist(&read_text(File::open(path), &path.display())?);
    if tasks.is_empty() {
        let failure = Failure::usage(format!("{} has no unchecked item", path.display()));
        return Err(failure.hint("write each as `- [ ] what to do`, outside code blocks"));
    }
    Ok(tasks)
}

fn read_text(source: io::Result<impl Read>, name: &dyn std::fmt::Display) -> Result<String> {
    let refuse = |why: &dyn std::fmt::Display| Failure::usage(format!("cannot read {name}: {why}"));
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(LARGEST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > LARGEST_BYTES {
        return Err(refuse(&"it is over the limit of 1 MiB"));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| refuse(&"it is not UTF-8 text").hint("save it as UTF-8"))
}

fn ensure_not_a_command(word: &str) -> Result<()> {
    let lower = word.to_lowercase();
    let is_near = |name: &&str| {
        let typos = if name.len() > 5 { 2 } else { 1 };
        strsim::damerau_levenshtein(&lower, name) <= typos
            || (lower.len() >= 2 && name.starts_with(&lower))
    };
    if lower.contains(char::is_whitespace) || lower.len() > 16 {
        return Ok(());
    }
    let cli = Cli::command();
    let advice =
        match cli.get_subcommands().map(clap::Command::get_name).chain(["help"]).find(is_near) {
            Some(name) => format!("did you mean `zzz {name}`?"),
            None if LIKELY_COMMANDS.contains(&lower.as_str()) => {
                "`zzz --help` lists the commands.".to_owned()
            }
            None => return Ok(()),
        };
    let failure = Failure::usage(format!("`{word}` is not a command"));
    Err(failure.hint(format!("{advice} To use it as the objective: zzz -- {}", quote(word))))
}
