//! What `install` adds to an agent.

use std::time::Duration;

use bee::hooks::{Agent, Moment};
use bee::install::{Hook, Server, Setup};

use crate::mcp;

/// The hook gives up sooner by itself, and says so: this only leaves room for `hook-timeout`.
const AGENT_WAITS: Duration = Duration::from_secs(600);

pub fn setup(agent: Agent) -> Setup {
    let writers = [&[agent.shell_tool()], agent.edit_tools()].concat();
    let hooks = [
        (Moment::PromptSubmitted, Vec::new()),
        (Moment::BeforeTool, [&writers[..], &[mcp::TOOL_PATTERN]].concat()),
        (Moment::AfterTool, writers),
        (Moment::TurnEnded, Vec::new()),
    ];
    let args: &[&str] = match agent {
        Agent::Claude => &["mcp", "--agent", "claude"],
        Agent::Codex => &["mcp", "--agent", "codex"],
        Agent::Gemini => &["mcp", "--agent", "gemini"],
    };
    let hook = |(moment, tools)| Hook { moment, tools, args: &["hook"], timeout: AGENT_WAITS };
    Setup {
        hooks: hooks.map(hook).into(),
        server: Some(Server { args, read_only_tools: &[mcp::LIST, mcp::VIEW] }),
        notes: vec!["The agent may list and view its changes. Reverting them still asks.".into()],
        ..Setup::new("beehist")
    }
}
