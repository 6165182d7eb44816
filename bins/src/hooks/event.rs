//! What an agent tells a hook.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Agent, Moment, patch};

/// One call of a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Who called.
    pub agent: Agent,
    /// When.
    pub moment: Moment,
    /// The agent's own name for the event, which a reply must repeat.
    pub(super) name: &'static str,
    /// The conversation; empty if the agent named none.
    pub session: String,
    /// The prompt being worked on. Gemini CLI names none.
    pub turn: Option<String>,
    /// The agent's working folder; empty if it named none.
    pub cwd: PathBuf,
    /// The file that holds the conversation.
    pub transcript: Option<PathBuf>,
    /// The model. Claude Code names it on tool events only, and Gemini CLI never.
    pub model: Option<String>,
    /// The permission mode, in the agent's words.
    pub permission_mode: Option<String>,
    /// The user's prompt, when it is submitted.
    pub prompt: Option<String>,
    /// The agent's answer, when the turn ends.
    pub response: Option<String>,
    /// The call, for the three moments that concern a tool.
    pub tool: Option<Tool>,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    /// The agent's name for the tool.
    pub name: String,
    /// The same before and after the call. Gemini CLI and permission requests have none.
    pub id: Option<String>,
    /// The arguments as the agent sent them.
    pub input: Map<String, Value>,
    /// What they amount to.
    pub action: Action,
    /// After the call: the agent says that it failed. Codex never says so.
    pub failed: bool,
    /// After the call: how long it ran, less the wait for permission. Only Claude Code tells.
    pub took: Option<Duration>,
}

/// What a tool call does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Runs a shell line.
    Shell {
        /// The line.
        command: String,
        /// Where it starts, as far as the agent tells: Codex keeps a call's own folder to itself.
        dir: PathBuf,
    },
    /// Creates, changes, moves or deletes these files, each joined to the working folder.
    Edit(Vec<PathBuf>),
    /// Anything else.
    Other,
}

impl Event {
    /// Reads the event on stdin, as [`Event::parse`] does.
    pub fn from_stdin(agent: Agent, unnamed: Option<Moment>) -> Option<Self> {
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input).ok()?;
        Self::parse(agent, unnamed, &input)
    }

    /// `None` for malformed input and for events of other moments. Input that names no event
    /// is taken to be of the moment `unnamed`.
    pub fn parse(agent: Agent, unnamed: Option<Moment>, input: &[u8]) -> Option<Self> {
        let mut wire: Value = serde_json::from_slice(input).ok()?;
        let named = match wire["hook_event_name"].as_str() {
            Some(name) => name,
            None => agent.event_names(unnamed?).first()?,
        };
        let (moment, name) = Moment::ALL.into_iter().find_map(|moment| {
            Some((moment, *agent.event_names(moment).iter().find(|name| **name == named)?))
        })?;
        let input = match wire.as_object_mut()?.remove("tool_input") {
            Some(Value::Object(input)) => input,
            _ => Map::new(),
        };
        let text = |key: &str| wire[key].as_str().map(str::to_owned);
        let cwd = PathBuf::from(text("cwd").unwrap_or_default());
        let tool = text("tool_name").map(|tool| Tool {
            action: action(agent, &tool, &input, &cwd).unwrap_or(Action::Other),
            name: tool,
            id: text("tool_use_id"),
            input,
            failed: name == "PostToolUseFailure" || gemini_failed(&wire["tool_response"]),
            took: wire["duration_ms"].as_u64().map(Duration::from_millis),
        });
        Some(Self {
            agent,
            moment,
            name,
            session: text("session_id").unwrap_or_default(),
            turn: text("prompt_id").or_else(|| text("turn_id")),
            cwd,
            transcript: text("transcript_path").filter(|path| !path.is_empty()).map(PathBuf::from),
            model: text("model"),
            permission_mode: text("permission_mode"),
            prompt: text("prompt"),
            response: text("last_assistant_message").or_else(|| text("prompt_response")),
            tool,
        })
    }
}

fn action(agent: Agent, tool: &str, input: &Map<String, Value>, cwd: &Path) -> Option<Action> {
    let text = |key: &str| input.get(key)?.as_str();
    if tool == agent.shell_tool() {
        let dir = text("dir_path").map_or_else(|| cwd.to_owned(), |dir| cwd.join(dir));
        return Some(Action::Shell { command: text("command")?.to_owned(), dir });
    }
    let paths = match agent {
        _ if !agent.edit_tools().contains(&tool) => return None,
        Agent::Codex => patch::paths(text("command")?),
        _ => vec![text("file_path").or_else(|| text("notebook_path"))?],
    };
    Some(Action::Edit(paths.into_iter().map(|path| cwd.join(path)).collect()))
}

/// A tool's error has a field of its own, but a command's exit code is a line of the text.
fn gemini_failed(response: &Value) -> bool {
    response["llmContent"].as_str().is_some_and(|text| {
        let mut closing = text.lines().rev().take(4);
        !response["error"].is_null()
            || closing.any(|line| line.starts_with("Exit Code: ") || line.starts_with("Signal: "))
    })
}
