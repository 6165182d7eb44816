//! `beekeeper hook`: refusals, and time to wait for a slot. It wraps and approves no command.

use std::process::ExitCode;
use std::time::Duration;

use bee::failure::Result;
use bee::hooks::{Action, Agent, Event, Moment, Reply};
use bee::install::Layout;
use bee::places;
use guard::hook::{ToolCall, Verdict};
use serde_json::{Map, Value};

use super::{install, jobs, settings};
use crate::config::{self, Config};
use crate::mailbox::Topic;
use crate::run::Limits;
use crate::{guards, refusal};

/// Claude Code's timeouts for a Bash call that names none.
const FOREGROUND_MS: u64 = 120_000;
const BACKGROUND_MS: u64 = 600_000;

/// Claude Code's tool that runs a line in the background, under the permission rules of Bash.
pub const MONITOR_TOOL: &str = "Monitor";

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    hook: Hook,
    /// The agent whose event is on stdin
    #[arg(long, global = true, default_value_t)]
    agent: Agent,
}

#[derive(clap::Subcommand)]
enum Hook {
    /// Decide a tool call before it runs
    Pretooluse,
    /// Grant a request of a session from `session start --bypass` that now runs in acceptEdits
    Permissionrequest,
    /// Refuse a faulty Slack post, even without `[report]` in the config
    Reportcheck,
}

impl Flags {
    pub fn run(&self) -> Result<ExitCode> {
        match self.hook {
            Hook::Pretooluse => before_tool(self.agent),
            Hook::Permissionrequest => super::permission::answer(self.agent),
            Hook::Reportcheck => answer(self.agent, check_report),
        }
    }
}

pub fn before_tool(agent: Agent) -> Result<ExitCode> {
    answer(agent, decide)
}

fn answer(agent: Agent, decide: fn(Agent, ToolCall) -> Reply) -> Result<ExitCode> {
    let event = Event::from_stdin(agent, Some(Moment::BeforeTool));
    if let Some(mut event) = event.filter(|event| event.moment == Moment::BeforeTool)
        && let Some(call) = take_call(&mut event)
    {
        decide(agent, call).print(&event)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn take_call(event: &mut Event) -> Option<ToolCall> {
    let tool = event.tool.take()?;
    let (command, edits, cwd) = match tool.action {
        Action::Shell { command, dir } => (Some(command), Vec::new(), dir),
        Action::Edit(files) => (None, files, event.cwd.clone()),
        Action::Other => {
            let runs_line = [jobs::tool(event.agent), MONITOR_TOOL].contains(&&*tool.name);
            let line = tool.input.get("command").filter(|_| runs_line);
            (line.and_then(Value::as_str).map(str::to_owned), Vec::new(), event.cwd.clone())
        }
    };
    let session = event.session.clone();
    Some(ToolCall { tool: tool.name, command, edits, input: tool.input, session, cwd })
}

fn check_report(agent: Agent, call: ToolCall) -> Reply {
    let check = guards::report_check(&Config::load().unwrap_or_default());
    let verdict = check.judge(&call, None).verdict;
    refusal::log(&verdict, agent, &call);
    match verdict {
        Verdict::Refuse(reason) => Reply::Deny(reason),
        _ => Reply::Amend { input: None, context: None },
    }
}

fn decide(agent: Agent, call: ToolCall) -> Reply {
    // Gemini CLI takes no context before a tool call.
    let config = Config::load().map(|c| if agent == Agent::Gemini { c.without_reads() } else { c });
    let decision = config::hook(&config).decide(&call);
    let mut input = decision.input;
    let verdict = refusal::for_agent(decision.verdict, agent);
    refusal::log(&verdict, agent, &call);
    if let Verdict::Refuse(reason) = verdict {
        // Only what began as a question has a context, and it is not given a second time.
        return Reply::Deny(decision.context.iter().fold(reason, |all, c| all + "\n\n" + c));
    }
    let is_shell = call.tool == agent.shell_tool();
    // A bad setting is for the run to report.
    if (decision.heavy || decision.capped)
        && is_shell
        && let Ok(wait) = config.and_then(|config| prepare(agent, &call, decision.heavy, &config))
        && agent == Agent::Claude
        && may_amend()
    {
        extend_timeout(input.get_or_insert(call.input), wait);
    }
    let gap = || decision.heavy.then(|| uncapped(agent, &call.tool)).flatten();
    match (verdict, decision.context) {
        (Verdict::Ask(reason), context) => Reply::Ask { reason, context },
        (_, None) if let Some(gap) = gap() => Reply::Notice(format!("beekeeper: {gap}")),
        (_, context) => Reply::Amend { input, context },
    }
}

/// Does for a run what it cannot do itself, and tells how long it may wait.
fn prepare(agent: Agent, call: &ToolCall, is_heavy: bool, config: &Config) -> Result<Duration> {
    let mut limits = Limits::default();
    if let Some(line) = call.command.as_deref().filter(|_| is_heavy && agent == Agent::Claude) {
        // The word about an earlier call that was denied must not reach this one.
        Topic::Background(line).fetch();
        if is_background(&call.input) && Topic::Background(line).post("").is_some() {
            limits = Limits::in_background(config)?;
        }
    }
    let options = limits.options(String::new(), config)?;
    // The agent's sandbox can lock the slots, but not create them.
    let _ = options.slots.prepare();
    Ok(options.wait)
}

/// Why a build of this tool would not be capped.
fn uncapped(agent: Agent, tool: &str) -> Option<&'static str> {
    // Gemini CLI gives its hooks and its commands the same environment.
    let is_missed = || Layout::from_env(agent).is_ok_and(|l| !install::reaches_gemini(&l));
    match tool == jobs::tool(agent) {
        true => (!jobs::are_capped(agent)).then_some(jobs::UNCAPPED),
        false => (agent == Agent::Gemini && is_missed()).then_some(super::doctor::NEW_TERMINAL),
    }
}

fn is_background(input: &Map<String, Value>) -> bool {
    input.get("run_in_background") == Some(&Value::Bool(true))
}

/// What goes over Claude Code's limit for the foreground is spent in the background.
fn extend_timeout(input: &mut Map<String, Value>, wait: Duration) {
    let chosen = || places::from_env("BASH_DEFAULT_TIMEOUT_MS")?.to_str()?.parse().ok();
    let default =
        if is_background(input) { BACKGROUND_MS } else { chosen().unwrap_or(FOREGROUND_MS) };
    let asked =
        input.get("timeout").and_then(|ms| ms.as_f64().or_else(|| ms.as_str()?.parse().ok()));
    let timeout = asked.filter(|ms| *ms > 0.0).map_or(default, |ms| ms as u64);
    input.insert("timeout".into(), timeout.saturating_add(wait.as_millis() as u64).into());
}

/// Of several hooks that replace a call's arguments the last wins, so ours could undo another's.
fn may_amend() -> bool {
    Layout::from_env(Agent::Claude).is_ok_and(|layout| settings::rivals(&layout).is_empty())
}
