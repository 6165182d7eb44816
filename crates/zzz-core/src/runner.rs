//! The port through which the loop runs an agent.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use crate::{Control, Event, Tokens, Ui};

/// Runs one turn of an agent.
///
/// When `run` returns, nothing that it started may still be writing to the work tree.
pub trait Runner {
    /// Gives the prompt to the agent and waits for its answer.
    fn run(&mut self, turn: Turn<'_>) -> Reply;
}

impl<F: FnMut(Turn<'_>) -> Reply> Runner for F {
    fn run(&mut self, turn: Turn<'_>) -> Reply {
        self(turn)
    }
}

/// What the loop asks of a [`Runner`].
#[non_exhaustive]
pub struct Turn<'a> {
    /// The whole prompt. Turns share no conversation.
    pub prompt: &'a str,
    /// The root of the work tree.
    pub dir: &'a Path,
    /// The run's id.
    pub run: &'a str,
    /// The iteration, from 1. Retries and repairs keep the number.
    pub iter: u32,
    /// How long the turn may take.
    pub timeout: Option<Duration>,
    /// The turn should end as soon as this [is aborted](Control::is_aborted).
    pub control: &'a Control,
    pub(crate) spent: Tokens,
    pub(crate) ui: &'a mut dyn Ui,
}

impl Turn<'_> {
    /// Shows a piece of what the agent says or does.
    pub fn transcript(&mut self, text: &str) {
        self.ui.event(&Event::Transcript { text });
    }

    /// Shows what this turn has used so far. The [`Reply`] replaces it, unless the run is killed.
    pub fn usage(&mut self, so_far: Tokens) {
        self.ui.event(&Event::Usage { total: self.spent + so_far });
    }
}

/// The result of a turn.
#[derive(Clone, Debug)]
pub struct Reply {
    /// What the turn used, however it ended.
    pub tokens: Tokens,
    /// How it ended.
    pub ending: Ending,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The agent gave this final message.
    Finished(String),
    /// The provider's usage limit was hit. The loop waits and asks again, at no cost in
    /// iterations or failures.
    UsageLimit {
        /// When the limit lifts, if the provider said.
        resets_at: Option<Timestamp>,
        /// The provider's words.
        message: String,
    },
    /// An error that may pass. The loop rolls back and retries.
    Failed(String),
    /// The turn ran out of time. The iteration fails without a retry.
    TimedOut(String),
    /// An error that will not pass, such as bad credentials. The run stops.
    Fatal(String),
    /// The turn gave way to an abort.
    Cancelled,
}

impl From<Ending> for Reply {
    fn from(ending: Ending) -> Self {
        Self { tokens: Tokens::default(), ending }
    }
}
