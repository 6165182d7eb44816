//! beekeeper inside Claude Code, Codex and Gemini CLI.

mod doctor;
mod hook;
mod install;
mod jobs;
mod line;
mod permission;
mod settings;
mod shell;
mod trust;

use std::ffi::OsString;
use std::process::ExitCode;

use bee::failure::Result;
use bee::hooks::Agent;
use clap::ValueEnum;

pub use self::doctor::findings;
pub use self::hook::{Flags as HookFlags, take_call};
pub use self::install::{install, uninstall};

/// Handles what an agent calls for every command, without the cost of building the parser.
/// The commands that start with `__` are for the scripts that `install` writes.
pub fn intercept() -> Option<Result<ExitCode>> {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = args.iter().take(5).map(|arg| arg.to_str().unwrap_or_default()).collect();
    let agent = |name| Agent::from_str(name, false).ok();
    Some(match words[..] {
        ["hook", "pretooluse"] => hook::before_tool(Agent::Claude),
        ["hook", "pretooluse", "--agent", name] => hook::before_tool(agent(name)?),
        ["hook", "permissionrequest", "--agent", name] => permission::answer(agent(name)?),
        ["-c", _] => shell::job(&args[1]),
        ["__prefix", _] => shell::prefix(&args[1]),
        ["__is-heavy", name, _] => Ok(shell::is_heavy(agent(name)?, &args[2])),
        ["__cap", name, _, ..] => shell::cap(agent(name)?, &args[2..]),
        _ => return None,
    })
}
