//! The way from an agent's shell into a capped run, once the agent has permitted the command.
//!
//! The whole of the agent's line runs under the cap, in one shell of the kind that it was written
//! for, so `cd`, exports, functions and background jobs work as they would without us.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use bee::failure::{Failure, Result};
use bee::hooks::Agent;
use bee::process::find_on_path;
use bee::{places, terminal};
use guard::run::EXIT_NOT_FOUND;

use super::install::{SHELL_PREFIX, kept_as};
use super::{hook, line};
use crate::config::{self, Config};
use crate::run::{Limits, capped};

/// Claude Code's shell prefix: runs `line`, under a cap if it is a build of the Bash tool.
pub fn prefix(line: &OsStr) -> Result<ExitCode> {
    let text = line.to_string_lossy();
    let from_tool = line::is_from_bash_tool(&text);
    let mut argv = match users_prefix() {
        Some(prefix) => prefix,
        None if from_tool => vec![claudes_shell(&text).into(), "-c".into()],
        None if is_own_hook(&text) => return hook::before_tool(Agent::Claude),
        None => plain_shell(),
    };
    argv.push(line.to_owned());
    if from_tool {
        let (typed, config) = (line::typed(Agent::Claude, &text), Config::load());
        if is_build(&typed, &config) {
            return capped(&argv, typed, Limits::default(), &config?);
        }
    }
    #[expect(clippy::disallowed_methods, reason = "the agent's command is not altered")]
    let error = Command::new(&argv[0]).args(&argv[1..]).exec();
    Err(Failure::new(format!("cannot start {}: {error}", argv[0].display()))
        .with_code(EXIT_NOT_FOUND))
}

/// For a shell's start-up file: succeeds if the shell's `line` is a build.
pub fn is_heavy(agent: Agent, line: &OsStr) -> ExitCode {
    let typed = line::typed(agent, &line.to_string_lossy());
    ExitCode::from(u8::from(!is_build(&typed, &Config::load())))
}

/// For a shell's start-up file: starts that shell again as `argv`, under a cap.
pub fn cap(agent: Agent, argv: &[OsString]) -> Result<ExitCode> {
    let line = argv.iter().skip_while(|arg| *arg != "-c").nth(1).unwrap_or(&argv[0]);
    let typed = line::typed(agent, &line.to_string_lossy());
    capped(argv, typed, Limits::default(), &Config::load()?)
}

fn is_build(typed: &str, config: &Result<Config>) -> bool {
    config::hook(config).tools.is_heavy(&guard::shell::parse(typed))
}

/// The prefix that ours displaced. As in Claude Code, its arguments start at its last ` -`.
fn users_prefix() -> Option<Vec<OsString>> {
    let prefix = places::from_env(&kept_as(Agent::Claude, SHELL_PREFIX))?;
    let prefix = prefix.to_string_lossy();
    let (program, args) = prefix.split_at(prefix.rfind(" -").unwrap_or(prefix.len()));
    let args = shlex::Shlex::new(args).map(OsString::from);
    Some([program.into()].into_iter().chain(args).collect())
}

/// Saves starting a shell, and then this program a second time.
fn is_own_hook(line: &str) -> bool {
    let own = || std::env::args_os().next().map(|own| terminal::quote_path(own.as_ref()));
    let program = line.strip_suffix(" hook pretooluse --agent claude");
    program.is_some_and(|program| own().is_some_and(|own| own == program))
}

/// The shell that Claude Code has chosen: the user's, if that is bash or zsh.
fn claudes_shell(line: &str) -> PathBuf {
    let kinds = line::snapshot_shell(line).map_or(vec!["zsh", "bash"], |kind| vec![kind]);
    let named = ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().filter_map(places::from_env);
    let mut named = named.filter(|path| kinds.iter().any(|k| path.to_string_lossy().contains(k)));
    let found = named.find(|path| path.is_file());
    found.or_else(|| kinds.into_iter().find_map(find_on_path)).unwrap_or("/bin/bash".into())
}

/// Hooks are written for `sh`. But that may be dash, which would drop a variable such as
/// `log.level` on its way to an MCP server.
fn plain_shell() -> Vec<OsString> {
    let is_odd = |name: &OsStr| name.as_bytes().iter().any(|byte| b".-: ".contains(byte));
    let bash = std::env::vars_os().any(|(name, _)| is_odd(&name)).then(|| find_on_path("bash"));
    match bash.flatten() {
        // A start-up file that printed would break the server's stream.
        Some(bash) => vec![bash.into(), "--norc".into(), "-pc".into()],
        None => vec!["/bin/sh".into(), "-c".into()],
    }
}
