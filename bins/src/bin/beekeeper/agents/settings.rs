//! What else is in an agent's settings.

use std::path::PathBuf;

use bee::hooks::{Agent, Moment};
use bee::install::{Layout, RegisteredHook};
use bee::places;
use regex_lite::Regex;

/// The user's settings, and those of the project here, which win over them.
pub fn files(layout: &Layout) -> Vec<PathBuf> {
    let names: &[&str] = match layout.agent {
        Agent::Claude => &[".claude/settings.json", ".claude/settings.local.json"],
        Agent::Codex => &[".codex/config.toml"],
        Agent::Gemini => &[".gemini/settings.json"],
    };
    let root = places::from_env("CLAUDE_PROJECT_DIR").unwrap_or_else(|| {
        let here = std::env::current_dir().unwrap_or_default();
        here.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(&here).to_owned()
    });
    let project = names.iter().map(|name| root.join(name)).filter(|file| *file != layout.settings);
    [layout.settings.clone()].into_iter().chain(project).collect()
}

pub fn is_ours(hook: &RegisteredHook) -> bool {
    hook.command.contains("beekeeper") && hook.command.contains(" hook pretooluse")
}

/// The other hooks that may rewrite or approve a shell call. beehist's only watches.
pub fn rivals(layout: &Layout) -> Vec<RegisteredHook> {
    let (agent, mut beside) = (layout.agent, layout.clone());
    let hooks = files(layout).into_iter().flat_map(|file| {
        beside.hooks = if agent == Agent::Codex { file.with_file_name("hooks.json") } else { file };
        beside.registered_hooks(Moment::BeforeTool).unwrap_or_default()
    });
    // `*` is no regular expression, and matches every tool.
    let sees_shell =
        |matcher: &str| Regex::new(matcher).map_or(true, |m| m.is_match(agent.shell_tool()));
    let mut hooks: Vec<_> = hooks.collect();
    hooks.retain(|hook| {
        !is_ours(hook) && !hook.command.contains("beehist") && sees_shell(&hook.matcher)
    });
    hooks
}
