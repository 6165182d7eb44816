//! The jobs that an agent starts with beetail's `bgrun`, which do not pass through its own shell.
//!
//! The guards judge them in the hook. They are capped when `beekeeper -c` is beetail's shell.

use std::path::PathBuf;

use bee::hooks::Agent;
use bee::{places, settings};

const SHELL: &str = "BEETAIL_SHELL";
pub const UNCAPPED: &str = "builds that beetail's bgrun starts are not capped; set `shell = \
    \"beekeeper\"` in ~/.config/bee/beetail.toml";

/// `bgrun`, by the agent's name for it.
pub fn tool(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude | Agent::Codex => "mcp__beetail__bgrun",
        Agent::Gemini => "mcp_beetail_bgrun",
    }
}

/// The variable for a `line` of Claude Code that starts beetail, unless the user has chosen a shell.
pub fn shell_for_server(line: &str) -> Option<(&'static str, PathBuf)> {
    (line.contains("beetail") && chosen_shell().is_none()).then_some(())?;
    // As the prefix names it, which still holds after an upgrade.
    Some((SHELL, std::env::args_os().next()?.into()))
}

pub fn are_capped(agent: Agent) -> bool {
    chosen_shell().map_or(agent == Agent::Claude, |shell| shell.ends_with("beekeeper"))
}

fn chosen_shell() -> Option<PathBuf> {
    places::from_env(SHELL).or_else(|| {
        let settings: toml::Table = settings::read_toml(&places::config_file("beetail")?).ok()?;
        Some(settings.get("shell")?.as_str()?.into())
    })
}
