//! The known agent CLIs.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::stream::Adapter;
use super::{claude, codex, gemini, opencode, pi};
use crate::failure::{Failure, Result};
use crate::process::find_on_path;

/// An agent CLI. It displays as the name of its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Claude Code
    Claude,
    /// OpenAI's Codex
    Codex,
    /// Gemini CLI
    Gemini,
    /// opencode
    Opencode,
    /// pi
    Pi,
}

impl Kind {
    /// `wanted`, or else the first installed. The error points to `flag`, which runs any command.
    pub fn choose(wanted: Option<Self>, flag: &str) -> Result<Self> {
        let problem = match wanted.or_else(Self::first_installed) {
            Some(kind) if kind.is_installed() => return Ok(kind),
            Some(kind) => format!("the agent {kind} is not installed on PATH"),
            None => "no agent is installed on PATH".to_owned(),
        };
        let install = "install claude, codex, gemini, opencode or pi";
        Err(Failure::usage(problem).hint(format!("{install}, or name any other with {flag}")))
    }

    /// The first on `PATH`, in the order above.
    pub fn first_installed() -> Option<Self> {
        let mut kinds = Self::value_variants().iter().copied();
        kinds.find(|kind| kind.is_installed())
    }

    /// Whether its program is on `PATH`.
    pub fn is_installed(self) -> bool {
        find_on_path(&self.to_string()).is_some()
    }

    pub(super) fn adapter(self) -> Box<dyn Adapter> {
        match self {
            Self::Claude => Box::<claude::Claude>::default(),
            Self::Codex => Box::<codex::Codex>::default(),
            Self::Gemini => Box::<gemini::Gemini>::default(),
            Self::Opencode => Box::<opencode::Opencode>::default(),
            Self::Pi => Box::new(pi::Pi),
        }
    }

    pub(super) fn how_to_log_in(self) -> &'static str {
        match self {
            Self::Claude => "run `claude` and log in, or check ANTHROPIC_API_KEY",
            Self::Codex => "run `codex login`, or check its API key",
            Self::Gemini => "run `gemini` and sign in, or check GEMINI_API_KEY",
            Self::Opencode => "run `opencode auth login`, or check the provider's API key",
            Self::Pi => "run `pi` and log in, or check the provider's API key",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Pi => "pi",
        })
    }
}
