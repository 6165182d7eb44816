//! Claude Code's flags for a session's id, name and mode.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use bee::failure::{Failure, Result};

use super::Start;

const BYPASS: &str = "bypassPermissions";

/// The command with the flags that it lacked, and what they make of the session.
pub struct Completed {
    pub argv: Vec<OsString>,
    pub id: Option<String>,
    pub name: Option<String>,
}

pub fn complete(start: &Start) -> Result<Completed> {
    // Behind `env` or `npx`, the flags still follow `claude`. A script of another name gets them.
    let is_claude = |word: &OsString| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        let is_value = word.to_string_lossy().contains('=');
        !is_value && matches!(name.split('@').next(), Some("claude" | "claude-code"))
    };
    let (program, rest) =
        start.argv.split_at(start.argv.iter().position(is_claude).unwrap_or_default() + 1);
    if let Some(other @ ("codex" | "gemini" | "opencode" | "pi")) = start.argv[0].to_str() {
        let failure = Failure::usage("only the sessions of Claude Code have roles");
        return Err(failure.hint(format!("start {other} by itself")));
    }
    let words = rest.iter().map(|word| word.to_string_lossy().into_owned());
    let given = Given(words.take_while(|word| word != "--").collect());
    let mut added = Vec::new();

    let resumed = given.value(&["--resume", "-r"]);
    let goes_on = resumed.or(given.value(&["--continue", "-c", "--from-pr", "--teleport"]));
    let id = match given.value(&["--session-id"]) {
        Some(id) => Some(id.to_owned()),
        None if goes_on.is_some() && given.value(&["--fork-session"]).is_none() => {
            resumed.filter(|id| is_uuid(id)).map(str::to_owned)
        }
        None => {
            let id = new_uuid().map_err(|why| Failure::new(format!("cannot make an id: {why}")))?;
            added.extend(["--session-id".to_owned(), id.clone()]);
            Some(id)
        }
    };

    let mut ensure = |names: &[&str], ours: &str| match given.value(names) {
        Some(theirs) if theirs == ours => Ok(()),
        Some(theirs) => {
            let clash = format!("the command has {} {theirs:?}, but this needs {ours:?}", names[0]);
            Err(Failure::usage(clash).hint("leave one of them out"))
        }
        None => {
            added.extend([names[0].to_owned(), ours.to_owned()]);
            Ok(())
        }
    };
    if let Some(name) = &start.name {
        ensure(&["--name", "-n"], name)?;
    }
    if start.bypass {
        ensure(&["--permission-mode"], BYPASS)?;
        if id.is_none() {
            let failure = Failure::usage("--bypass needs to know which session this is");
            return Err(failure.hint("give its id to --resume, or add --fork-session"));
        }
    }

    let name = start.name.clone().or_else(|| given.value(&["--name", "-n"]).map(str::to_owned));
    let argv = program.iter().cloned().chain(added.into_iter().map(OsString::from));
    Ok(Completed { argv: argv.chain(rest.iter().cloned()).collect(), id, name })
}

/// The user's own arguments.
struct Given(Vec<String>);

impl Given {
    /// What follows the last of the flags `names`, which is empty at the end of the line.
    fn value(&self, names: &[&str]) -> Option<&str> {
        self.0.iter().enumerate().rev().find_map(|(at, word)| match word.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None if names.contains(&word.as_str()) => Some(self.0.get(at + 1).map_or("", |v| v)),
            None => None,
        })
    }
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Of version 4.
fn new_uuid() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    Ok([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
