//! What a program asks of an agent, in terms that fit all three.

use std::path::PathBuf;
use std::time::Duration;

use crate::failure::{Failure, Result};
use crate::hooks::Moment;
use crate::process::find_on_path;

/// All that one program adds to one agent.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The program's name, which also names its MCP server.
    pub program: &'static str,
    /// Its hooks.
    pub hooks: Vec<Hook>,
    /// Variables for the commands that the agent runs. Gemini CLI has no such setting.
    pub env: Vec<(String, String)>,
    /// Its MCP server.
    pub server: Option<Server>,
    /// Executable files that are wholly the program's, with their text.
    pub scripts: Vec<(PathBuf, String)>,
    /// Lines to add at the end of the user's own text files, such as a shell's start-up file.
    pub lines: Vec<(PathBuf, String)>,
    /// What to tell the user after installing.
    pub notes: Vec<String>,
}

/// Runs the program at a moment of the agent's work.
#[derive(Clone, Debug)]
pub struct Hook {
    /// When.
    pub moment: Moment,
    /// The tools that it is for, by the agent's names. Empty means all.
    pub tools: Vec<&'static str>,
    /// The program's arguments. `--agent NAME` is added to them.
    pub args: &'static [&'static str],
    /// How long the agent waits for it.
    pub timeout: Duration,
}

/// The program as an MCP server on stdio.
#[derive(Clone, Copy, Debug)]
pub struct Server {
    /// The program's arguments.
    pub args: &'static [&'static str],
    /// The tools to approve in advance. None may run a command or write a file.
    pub read_only_tools: &'static [&'static str],
}

impl Setup {
    /// Nothing yet, for `program`.
    pub fn new(program: &'static str) -> Self {
        Self { program, ..Self::default() }
    }
}

/// The path by which settings name this program: a link on `PATH` if there is one, since
/// package managers move its target at each upgrade.
pub fn executable(program: &str) -> Result<String> {
    let real = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| Failure::new(format!("cannot find {program}'s own file: {error}")))?;
    let link = find_on_path(program)
        .filter(|link| link.is_absolute() && link.canonicalize().is_ok_and(|to| to == real));
    link.unwrap_or(real).into_os_string().into_string().map_err(|path| {
        Failure::new(format!("settings cannot name {}, which is not UTF-8", path.display()))
    })
}
