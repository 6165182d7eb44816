//! A tool call and the decision on it, in no agent's own format.

use std::path::PathBuf;

use serde_json::{Map, Value};

/// What an agent is about to do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    /// The tool, by the agent's name for it.
    pub tool: String,
    /// The shell line, if the tool runs one.
    pub command: Option<String>,
    /// The files that it writes, by absolute path, if it is an editing tool.
    pub edits: Vec<PathBuf>,
    /// All of the tool's arguments.
    pub input: Map<String, Value>,
    /// The agent's session. Empty if there is none.
    pub session: String,
    /// The folder in which the tool starts. Empty if that is not known.
    pub cwd: PathBuf,
}

impl ToolCall {
    /// A call that runs `command` in a shell.
    pub fn shell(command: impl Into<String>) -> Self {
        Self { tool: "Bash".into(), command: Some(command.into()), ..Self::default() }
    }
}

/// Whether a call may go on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// No objection. The agent's own permission rules decide.
    #[default]
    Pass,
    /// The person must decide, for this reason.
    Ask(String),
    /// It must not run. The reason tells the agent what to do instead.
    Refuse(String),
}

/// What to do with a call. The default leaves it alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    /// Whether it may go on.
    pub verdict: Verdict,
    /// Text for the model to read.
    pub context: Option<String>,
    /// Arguments that replace all of the tool's own.
    pub input: Option<Map<String, Value>>,
    /// The line builds, tests or lints, and should run in a slot under a cap.
    pub heavy: bool,
    /// The line calls `beekeeper run` itself, so it may wait for a slot even if it is not heavy.
    pub capped: bool,
}

impl From<Verdict> for Decision {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }
}
