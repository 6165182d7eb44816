//! The way from an agent's shell into a capped run, once the agent has permitted the command.
//!
//! The whole of the agent's line runs under the cap, in one shell of the kind that it was written
//! for, so `cd`, exports, functions and background jobs work as they would without us.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::hooks::Agent;
use bee::process::find_on_path;
use bee::{places, terminal};
use guard::run::{EXIT_NOT_FOUND, Options};

use super::install::{SHELL_PREFIX, kept_as};
use super::{hook, jobs, line};
use crate::config::Config;
use crate::mailbox::Topic;
use crate::run::{Limits, caller, capped, talk};

/// After its line, a build keeps its slot until what is left of it has rested for this long.
const LINGER: Duration = Duration::from_secs(30);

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
    if !from_tool {
        return hand_over(&argv, jobs::shell_for_server(&text));
    }
    deliver_reports();
    match Build::of(line::typed(Agent::Claude, &text)) {
        Some(build) => {
            let in_background = Topic::Background(&build.typed).fetch().is_some();
            build.run(&argv, in_background)
        }
        None => hand_over(&argv, None),
    }
}

/// For a shell's start-up file: succeeds if the shell's `line` is a build.
pub fn is_heavy(agent: Agent, line: &OsStr) -> ExitCode {
    deliver_reports();
    ExitCode::from(u8::from(Build::of(line::typed(agent, &line.to_string_lossy())).is_none()))
}

/// For a shell's start-up file: starts that shell again as `argv`, under a cap.
pub fn cap(agent: Agent, argv: &[OsString]) -> Result<ExitCode> {
    let line = argv.iter().skip_while(|arg| *arg != "-c").nth(1).unwrap_or(&argv[0]);
    Build::read(line::typed(agent, &line.to_string_lossy())).run(argv, false)
}

/// `beekeeper -c`: a shell for background jobs, which caps those that are builds.
pub fn job(line: &OsStr) -> Result<ExitCode> {
    let argv = [find_on_path("bash").unwrap_or("/bin/sh".into()).into(), "-c".into(), line.into()];
    match Build::of(line.to_string_lossy().into_owned()) {
        Some(build) => build.run(&argv, true),
        None => hand_over(&argv, None),
    }
}

/// A line as the model typed it, and what it needs.
struct Build {
    typed: String,
    config: Result<Config>,
    is_heavy: bool,
    outlasts_line: bool,
}

impl Build {
    fn read(typed: String) -> Self {
        let (config, line) = (Config::load(), guard::shell::parse(&typed));
        let tools = config.as_ref().map(Config::tools).unwrap_or_default();
        let is_heavy = tools.is_heavy(&line);
        Self { typed, config, is_heavy, outlasts_line: is_heavy && tools.leaves_build(&line) }
    }

    /// `None` for a light line.
    fn of(typed: String) -> Option<Self> {
        Some(Self::read(typed)).filter(|build| build.is_heavy)
    }

    fn run(self, argv: &[OsString], in_background: bool) -> Result<ExitCode> {
        let config = self.config?;
        let limits =
            if in_background { Limits::in_background(&config)? } else { Limits::default() };
        let options = limits.options(self.typed, &config)?;
        Ok(capped(argv, Options { linger: self.outlasts_line.then_some(LINGER), ..options }))
    }
}

/// Returns only if `argv` cannot start.
fn hand_over(argv: &[OsString], variable: Option<(&str, PathBuf)>) -> Result<ExitCode> {
    #[expect(clippy::disallowed_methods, reason = "the agent's command is not altered")]
    let error = Command::new(&argv[0]).args(&argv[1..]).envs(variable).exec();
    Err(Failure::new(format!("cannot start {}: {error}", argv[0].display()))
        .with_code(EXIT_NOT_FOUND))
}

/// A kill in the background is told with the session's next command.
fn deliver_reports() {
    if let Some(reports) = Topic::Reports(&caller()).fetch() {
        talk::say(&reports);
    }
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
