//! Which commands build, test or lint, and so need a slot.
//!
//! ```
//! use guard::{heavy::Tools, shell::parse};
//!
//! let tools = Tools::default();
//! assert!(tools.is_heavy(&parse("cd web && timeout 600 npx jest 2>&1 | tail")));
//! assert!(!tools.is_heavy(&parse("git commit -m 'make cargo test pass'")));
//! assert!(!tools.is_heavy(&parse("npm run dev")));
//! ```

mod table;
mod tasks;

use std::str::FromStr;

use crate::shell::{Command, Line, Word, listed};

/// The built-in table of tools, with the user's changes.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// Commands that are heavy, whatever the table says.
    pub heavy: Vec<Pattern>,
    /// Commands that are not. These win.
    pub light: Vec<Pattern>,
}

/// What a command needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// No slot.
    Light,
    /// A slot and a cap.
    Heavy,
    /// It takes its own, as it is run by `beekeeper run` or memcap.
    Capped,
}

impl Tools {
    /// Whether the line needs a slot. One that is too large or deep to read does.
    pub fn is_heavy(&self, line: &Line) -> bool {
        line.reading.gave_up() || line.commands.iter().any(|c| self.weigh(c) == Weight::Heavy)
    }

    /// Whether the line may end while a heavy command of it goes on, as in `make &`.
    pub fn leaves_build(&self, line: &Line) -> bool {
        line.commands.iter().any(|c| c.background && self.weigh(c) == Weight::Heavy)
    }

    /// What one command needs.
    pub fn weigh(&self, command: &Command) -> Weight {
        let is_in = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.fits(command));
        if command.is_under(&["beekeeper", "memcap"]) {
            Weight::Capped
        } else if is_in(&self.light) || command.is_under(&["watch", "watchexec", "entr"]) {
            Weight::Light
        } else if is_in(&self.heavy) || is_built_in(command) {
            Weight::Heavy
        } else {
            Weight::Light
        }
    }
}

fn is_built_in(command: &Command) -> bool {
    let (program, arguments) = (command.program.as_str(), command.arguments());
    let path = command.words.first().map_or("", Word::text);
    let has_folder = path.contains('/') && !listed("/bin/test /usr/bin/test", path);
    // `pdm run test` names a task, where `sudo test` names a program.
    let is_task = command
        .wrappers
        .last()
        .is_some_and(|runner| listed("pdm hatch pixi rye pipenv devbox", runner));
    let is_script = has_folder || program.contains('.') || is_task;
    table::is_heavy(program, is_script, arguments)
}

/// A program and words that must be among its arguments, in order: `cargo check`, `./ci.sh` or
/// `npm run e2e:*`. The program's folder does not count, and `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    program: String,
    arguments: Vec<String>,
}

/// Text that is no [`Pattern`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not one command, such as \"cargo check\" or \"./ci.sh\"")]
pub struct BadPattern(String);

impl FromStr for Pattern {
    type Err = BadPattern;

    /// The text is read like any line, so `uv run pytest` means `pytest`.
    fn from_str(text: &str) -> Result<Self, BadPattern> {
        match crate::shell::parse(text).commands.as_slice() {
            [command] if !command.program.is_empty() => Ok(Self {
                program: command.program.clone(),
                arguments: command.arguments().iter().map(|word| word.text().to_owned()).collect(),
            }),
            _ => Err(BadPattern(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = BadPattern;

    fn try_from(text: String) -> Result<Self, BadPattern> {
        text.parse()
    }
}

impl Pattern {
    fn fits(&self, command: &Command) -> bool {
        let mut arguments = command.arguments().iter().map(Word::text);
        matches(&self.program, &command.program)
            && self.arguments.iter().all(|wanted| arguments.any(|text| matches(wanted, text)))
    }
}

/// Whether `text` is `pattern`, in which `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let found = inside.and_then(|inside| {
        middle.split('*').try_fold(inside, |rest, piece| Some(rest.split_once(piece)?.1))
    });
    found.is_some()
}
