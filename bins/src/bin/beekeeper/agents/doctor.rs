//! The part of `doctor` that says, for each agent, whether its commands reach us.

use std::path::Path;

use bee::failure::Result;
use bee::hooks::{Agent, Moment};
use bee::install::{Layout, read_settings};
use bee::process::find_on_path;
use bee::terminal;
use serde_json::Value;

use super::install::{self, SHELL_PREFIX};
use super::trust::is_trusted;
use super::{jobs, settings};
use crate::doctor::Finding;
use crate::doctor::Verdict::{self, Note, Problem};

pub const NEW_TERMINAL: &str = "builds are not capped, since BASH_ENV does not name beekeeper's \
    file here; start Gemini CLI from a new terminal";

pub fn findings() -> Vec<Finding> {
    let of = |agent: Agent| {
        let found = examine(agent).unwrap_or_else(|failure| vec![(Problem, failure.to_string())]);
        found.into_iter().map(move |(verdict, text)| Finding::new(agent.to_string(), verdict, text))
    };
    Agent::ALL.into_iter().flat_map(of).collect()
}

fn examine(agent: Agent) -> Result<Vec<(Verdict, String)>> {
    let layout = Layout::from_env(agent)?;
    let mut ours = layout.registered_hooks(Moment::BeforeTool)?;
    ours.retain(settings::is_ours);
    let remedy = format!("run `beekeeper install {agent}`");
    if ours.is_empty() && !install::script(&layout).exists() {
        let is_used = layout.dir.exists() || find_on_path(&agent.to_string()).is_some();
        return Ok(Vec::from_iter(is_used.then(|| (Note, format!("not installed; {remedy}")))));
    }

    let mut found = Vec::new();
    if let Some(file) = layout.lacking(&install::setup(&layout)?)?.first() {
        let text = format!("{} lacks what this beekeeper needs; {remedy}", file.display());
        found.push((Problem, text));
    }
    let settings = layout.read_settings()?;
    if agent == Agent::Codex && ours.iter().any(|hook| !is_trusted(&layout, &settings, hook)) {
        let text = "the hook is not trusted, so Codex skips it and nothing is refused; start \
                    `codex`, type /hooks and trust it";
        found.push((Problem, text.into()));
    }
    if agent == Agent::Gemini && !install::reaches_gemini(&layout) {
        found.push((Problem, NEW_TERMINAL.into()));
    }
    for file in settings::files(&layout) {
        let obstacles = obstacles(&layout, &read_settings(&file)?);
        found.extend(obstacles.map(|what| (Problem, format!("{what} in {}", file.display()))));
    }
    if found.is_empty() {
        found.push((Verdict::Ok, "builds are capped, and the hook is on".into()));
    }
    let has_beetail =
        ["mcpServers", "mcp_servers"].iter().any(|k| settings[k]["beetail"].is_object());
    if (has_beetail || lists(&settings["permissions"], "mcp__beetail")) && !jobs::are_capped(agent)
    {
        found.push((Note, jobs::UNCAPPED.into()));
    }
    found.extend(settings::rivals(&layout).iter().map(|hook| {
        let command = terminal::one_line(&hook.command, 100);
        let effect = match agent {
            Agent::Claude => ", so the wait for a slot is not added to their timeout",
            _ => "",
        };
        (Note, format!("the hook `{command}` may rewrite or approve shell calls{effect}"))
    }));
    Ok(found)
}

/// The settings that turn the hook off, or lead the shell past our script.
fn obstacles(layout: &Layout, settings: &Value) -> impl Iterator<Item = String> + use<> {
    let script = install::script(layout);
    let is_other = |value: &Value| value.as_str().is_some_and(|path| Path::new(path) != script);
    let off = |key: &str| format!("the hook is turned off by `{key}`");
    let past = |key: &str| format!("builds are not capped, because of `{key}`");
    let (policy, hooks) = (&settings["shell_environment_policy"], &settings["hooksConfig"]);
    let only = &policy["include_only"];
    let checks = match layout.agent {
        Agent::Claude => vec![
            (settings["disableAllHooks"] == true, off("disableAllHooks")),
            (is_other(&settings["env"][SHELL_PREFIX]), past(SHELL_PREFIX)),
        ],
        Agent::Codex => vec![
            (settings["features"]["hooks"] == false, off("features.hooks")),
            (is_other(&policy["set"]["BASH_ENV"]), past("BASH_ENV")),
            (!only[0].is_null() && !lists(only, "BASH_ENV"), past("include_only")),
        ],
        Agent::Gemini => vec![
            (hooks["enabled"] == false, off("hooksConfig.enabled")),
            (lists(&hooks["disabled"], "beekeeper"), off("hooksConfig.disabled")),
        ],
    };
    checks.into_iter().filter_map(|(holds, text)| holds.then_some(text))
}

fn lists(value: &Value, word: &str) -> bool {
    value.to_string().contains(word)
}
