//! For embedders: PreToolUse events and answers in Claude Code's format, with heavy lines rewritten.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Hook, ToolCall, Verdict};
use crate::shell::{listed, quote};

/// The timeout of a Bash call that names none.
const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const EDIT_TOOLS: &str = "Edit Write MultiEdit NotebookEdit";

/// How to send a heavy line through `beekeeper run`.
///
/// The line then runs in a shell of its own, so its `cd` and `export` end with it. Check
/// permissions on the original: a rule for `cargo test` does not match the rewritten line.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// The absolute path of `beekeeper`.
    pub program: String,
    /// The shell that runs the line, given `-c`.
    pub shell: String,
    /// How long a call may wait for a slot. Its timeout grows by as much.
    pub wait: Duration,
    /// The same for a call in the background, which has no timeout.
    pub background_wait: Duration,
}

impl Rewrite {
    /// With waits of 8 and 60 minutes.
    pub fn new(program: impl Into<String>, shell: impl Into<String>) -> Self {
        let (wait, background_wait) = (crate::run::WAIT, crate::run::BACKGROUND_WAIT);
        Self { program: program.into(), shell: shell.into(), wait, background_wait }
    }

    /// The line that runs `command` in a slot.
    pub fn line(&self, command: &str, background: bool) -> String {
        let wait = if background { self.background_wait } else { self.wait }.as_secs().to_string();
        [&self.program, "run", "--wait", &wait, "--", &self.shell, "-c", command]
            .map(quote)
            .join(" ")
    }

    fn apply(&self, input: &mut Map<String, Value>) {
        let background = input.get("run_in_background") == Some(&Value::Bool(true));
        let command = input.get("command").and_then(Value::as_str).unwrap_or_default();
        input.insert("command".into(), self.line(command, background).into());
        if !background {
            let timeout =
                input.get("timeout").and_then(Value::as_u64).unwrap_or(DEFAULT_TIMEOUT_MS);
            let wait = self.wait.as_secs().saturating_mul(1000);
            input.insert("timeout".into(), timeout.saturating_add(wait).into());
        }
    }
}

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    tool_name: String,
    tool_input: Map<String, Value>,
    session_id: Option<String>,
    cwd: Option<String>,
}

impl Hook {
    /// Answers one PreToolUse event in Claude Code's JSON. `None` lets the call pass unchanged, as
    /// it does for malformed input. The answer never says `allow`.
    pub fn answer(&self, event: &[u8], rewrite: Option<&Rewrite>) -> Option<String> {
        let event: Event = serde_json::from_slice(event).ok()?;
        event.hook_event_name.is_none_or(|name| name == "PreToolUse").then_some(())?;
        let command = event.tool_input.get("command").and_then(Value::as_str);
        let cwd = PathBuf::from(event.cwd.unwrap_or_default());
        let file = ["file_path", "notebook_path"].iter().find_map(|key| event.tool_input.get(*key));
        let file = file.filter(|_| listed(EDIT_TOOLS, &event.tool_name)).and_then(Value::as_str);
        let call = ToolCall {
            edits: Vec::from_iter(file.map(|file| cwd.join(file))),
            command: command.filter(|_| event.tool_name == "Bash").map(str::to_owned),
            tool: event.tool_name,
            input: event.tool_input,
            session: event.session_id.unwrap_or_default(),
            cwd,
        };
        let mut decision = self.decide(&call);
        let is_refused = matches!(decision.verdict, Verdict::Refuse(_));
        if let Some(rewrite) = rewrite.filter(|_| decision.heavy && !is_refused) {
            rewrite.apply(decision.input.get_or_insert(call.input));
        }

        let mut fields = Map::new();
        if let Verdict::Ask(reason) | Verdict::Refuse(reason) = decision.verdict {
            fields.insert(
                "permissionDecision".into(),
                if is_refused { "deny" } else { "ask" }.into(),
            );
            fields.insert("permissionDecisionReason".into(), reason.into());
        }
        fields.extend(decision.input.map(|input| ("updatedInput".into(), input.into())));
        fields.extend(decision.context.map(|text| ("additionalContext".into(), text.into())));
        (!fields.is_empty()).then(|| {
            fields.insert("hookEventName".into(), "PreToolUse".into());
            json!({ "hookSpecificOutput": fields }).to_string()
        })
    }
}
