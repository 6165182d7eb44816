//! The hooks of Claude Code, Codex and Gemini CLI, in terms that fit all three.
//!
//! A hook reads one [`Event`] from stdin and may print one [`Reply`]. It exits 0 either way.

mod event;
mod patch;
mod reply;
#[cfg(test)]
mod tests;

use std::fmt;

use clap::ValueEnum;

pub use event::{Action, Event, Tool};
pub use reply::Reply;

/// An agent CLI that runs hooks. It displays as the name of its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Agent {
    /// Claude Code
    #[default]
    Claude,
    /// OpenAI's Codex
    Codex,
    /// Gemini CLI
    Gemini,
}

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Before a tool call, and before the agent checks its permission.
    BeforeTool,
    /// After a tool call, whether it worked or failed.
    AfterTool,
    /// The user has sent a prompt.
    PromptSubmitted,
    /// The agent has given its answer.
    TurnEnded,
    /// The agent is about to ask the user for permission. Gemini CLI has no such hook.
    PermissionRequest,
}

impl Agent {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// The product's name, for messages.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// The name of its shell tool in hooks and matchers.
    pub fn shell_tool(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Bash",
            Self::Gemini => "run_shell_command",
        }
    }

    /// The names of its tools that edit files.
    pub fn edit_tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["Write", "Edit", "MultiEdit", "NotebookEdit"],
            Self::Codex => &["apply_patch"],
            Self::Gemini => &["write_file", "replace"],
        }
    }

    /// Its names for the events of `moment`.
    pub fn event_names(self, moment: Moment) -> &'static [&'static str] {
        match (self, moment) {
            (Self::Gemini, Moment::BeforeTool) => &["BeforeTool"],
            (Self::Gemini, Moment::AfterTool) => &["AfterTool"],
            (Self::Gemini, Moment::PromptSubmitted) => &["BeforeAgent"],
            (Self::Gemini, Moment::TurnEnded) => &["AfterAgent"],
            (Self::Gemini, Moment::PermissionRequest) => &[],
            (Self::Claude, Moment::AfterTool) => &["PostToolUse", "PostToolUseFailure"],
            (_, Moment::BeforeTool) => &["PreToolUse"],
            (_, Moment::AfterTool) => &["PostToolUse"],
            (_, Moment::PromptSubmitted) => &["UserPromptSubmit"],
            (_, Moment::TurnEnded) => &["Stop"],
            (_, Moment::PermissionRequest) => &["PermissionRequest"],
        }
    }
}

impl Moment {
    /// All five.
    pub const ALL: [Self; 5] = [
        Self::BeforeTool,
        Self::AfterTool,
        Self::PromptSubmitted,
        Self::TurnEnded,
        Self::PermissionRequest,
    ];
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        })
    }
}
