//! What `install` adds to each agent.
//!
//! An agent's permission rules see a command as its hooks leave it, so no hook may wrap one.
//! Builds are capped from inside the shell instead, which starts after the permission check.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::hooks::{Agent, Moment};
use bee::install::{Args, Hook, Layout, Setup, executable};
use bee::places;
use bee::terminal::{quote, quote_path};
use guard::policy::{ASK_TOOL, SEND_TOOL};

use super::hook::MONITOR_TOOL;
use crate::config::Config;
use crate::run::Limits;

const PROGRAM: &str = "beekeeper";
pub const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

pub fn install(args: &Args) -> Result<ExitCode> {
    let code = args.install(&setup(&Layout::from_env(args.agent)?)?)?;
    let options = Config::load().and_then(|c| Limits::default().options(String::new(), &c));
    if let Some(options) = options.ok().filter(|_| !args.dry_run) {
        // An agent's sandbox can lock the slots, but not create them. `doctor` reports a failure.
        let _ = options.slots.prepare();
    }
    Ok(code)
}

pub fn uninstall(args: &Args) -> Result<ExitCode> {
    args.uninstall(&setup(&Layout::from_env(args.agent)?)?)
}

/// The script through which the agent's shell reaches us.
pub fn script(layout: &Layout) -> PathBuf {
    layout.dir.join(PROGRAM).join(match layout.agent {
        Agent::Claude => "prefix",
        // zsh reads only this name, and bash any.
        Agent::Codex => ".zshenv",
        Agent::Gemini => "startup",
    })
}

/// Whether a Gemini CLI started from here would read our script, or the one that we run in has.
pub fn reaches_gemini(layout: &Layout) -> bool {
    let is_ours = |name| places::from_env(name) == Some(script(layout));
    is_ours("BASH_ENV") || is_ours("BEEKEEPER_STARTUP")
}

/// The variable that keeps the user's own value of `name` while ours stands in its place.
pub fn kept_as(agent: Agent, name: &str) -> String {
    format!("{PROGRAM}_{agent}_{}", name.trim_start_matches("CLAUDE_CODE_")).to_uppercase()
}

pub fn setup(layout: &Layout) -> Result<Setup> {
    let (agent, path) = (layout.agent, script(layout));
    let (file, dir) = (nameable(&path)?, nameable(&layout.dir.join(PROGRAM))?);
    let mut setup = Setup::new(PROGRAM);
    setup.hooks.push(Hook {
        moment: Moment::BeforeTool,
        tools: guarded_tools(agent),
        args: &["hook", "pretooluse"],
        timeout: Duration::from_secs(30),
    });
    setup.hooks.extend((agent == Agent::Claude).then(|| Hook {
        moment: Moment::PermissionRequest,
        tools: Vec::new(),
        args: &["hook", "permissionrequest"],
        timeout: Duration::from_secs(30),
    }));
    let template = match agent {
        Agent::Claude => {
            stand_in(&mut setup, layout, SHELL_PREFIX, &file)?;
            include_str!("prefix.sh")
        }
        Agent::Codex => {
            stand_in(&mut setup, layout, "BASH_ENV", &file)?;
            stand_in(&mut setup, layout, "ZDOTDIR", &dir)?;
            // In the sandbox a first-level bash takes itself for a remote shell and skips BASH_ENV.
            setup.env.push(("SHLVL".into(), "1".into()));
            setup.notes.push("Builds are capped even before that; only refusals need it.".into());
            include_str!("startup.sh")
        }
        Agent::Gemini => {
            reach_gemini(&mut setup, layout, &file);
            include_str!("startup.sh")
        }
    };
    let values = [
        ("__AGENT__", agent.to_string()),
        ("__BASH_ENV__", kept_as(agent, "BASH_ENV")),
        ("__ZDOTDIR__", kept_as(agent, "ZDOTDIR")),
        ("__FILE__", quote(&file)),
        ("__DIR__", quote(&dir)),
        ("__PROGRAM__", quote(&executable(PROGRAM)?)),
    ];
    let mut text = values.iter().fold(template.to_owned(), |text, (k, v)| text.replace(k, v));
    if !Path::new("/bin/bash").exists() {
        text = text.replacen("#!/bin/bash -p", "#!/bin/sh", 1);
    }
    setup.scripts.push((path, text));
    Ok(setup)
}

/// The same whatever the config says, so that turning a guard on needs no new install.
fn guarded_tools(agent: Agent) -> Vec<&'static str> {
    let (shell, edits) = (&[agent.shell_tool(), super::jobs::tool(agent)][..], agent.edit_tools());
    match agent {
        Agent::Claude => {
            [shell, edits, &[MONITOR_TOOL, ASK_TOOL, SEND_TOOL, ".*slack_send_message"]].concat()
        }
        Agent::Codex => [shell, edits].concat(),
        Agent::Gemini => shell.to_vec(),
    }
}

/// bash expands `BASH_ENV`, and Claude Code splits its prefix at ` -`.
fn nameable(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['$', '`', '\\', '\'', '\n']));
    text.filter(|text| !text.contains(" -")).map(str::to_owned).ok_or_else(|| {
        Failure::new(format!("the agent's shell would misread the path {}", path.display()))
            .hint("keep the agent's settings in a folder without $ ` \\ ' or \" -\" in its path")
    })
}

/// Sets `name` to `ours`, and keeps the user's value for our script to hand on to.
fn stand_in(setup: &mut Setup, layout: &Layout, name: &str, ours: &str) -> Result<()> {
    let kept = kept_as(layout.agent, name);
    // The terminal's own value may be standing aside for Gemini CLI's sake.
    let inherited = [name, &kept_as(Agent::Gemini, name)].map(|name| std::env::var(name).ok());
    let values = [layout.env_without(PROGRAM, name)?].into_iter().chain(inherited);
    let is_ours = |value: &str| {
        value == ours
            || ["/beekeeper/prefix", "/beekeeper/startup"].iter().any(|end| value.ends_with(end))
    };
    let mut values = values.chain([layout.env(&kept)?]).flatten();
    let theirs = values.find(|value| !value.is_empty() && !is_ours(value));
    setup.env.push((name.to_owned(), ours.to_owned()));
    setup.env.extend(theirs.map(|value| (kept, value)));
    Ok(())
}

/// Gemini CLI has no setting for its shell. It loads one `.env` file, the project's if there is
/// one, so the variable must also come from the terminal that starts it.
fn reach_gemini(setup: &mut Setup, layout: &Layout, file: &str) {
    let home = std::env::home_dir().unwrap_or_default();
    let (dotenv, line) = (layout.dir.join(".env"), format!("BASH_ENV='{file}'"));
    let is_free = match std::fs::read_to_string(&dotenv) {
        Ok(text) => text.lines().all(|theirs| theirs == line || !theirs.contains("BASH_ENV")),
        // A new file would hide this one, and the API key in it.
        Err(_) => !layout.dir.with_file_name(".env").exists(),
    };
    if is_free {
        setup.lines.push((dotenv, line));
    }

    let shell = places::from_env("SHELL").unwrap_or_default();
    let mut current = "${BASH_ENV-}";
    let profile = match shell.file_name().and_then(|name| name.to_str()) {
        Some("zsh") => places::from_env("ZDOTDIR").unwrap_or(home).join(".zshenv"),
        Some("fish") => {
            current = "$BASH_ENV";
            let config = places::from_env("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
            config.join("fish/conf.d/beekeeper.fish")
        }
        Some("bash") if !cfg!(target_os = "macos") => home.join(".bashrc"),
        Some("bash") if home.join(".bash_profile").exists() => home.join(".bash_profile"),
        _ => home.join(".profile"),
    };
    let (kept, file) = (kept_as(Agent::Gemini, "BASH_ENV"), quote(file));
    let line = format!(r#"test "{current}" = {file} || export {kept}="{current}" BASH_ENV={file}"#);
    setup.notes.push(format!(
        "Start Gemini CLI from a new terminal, which reads {}.",
        quote_path(&profile)
    ));
    setup.lines.push((profile, line));
}
