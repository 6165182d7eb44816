//! The port through which the loop reports.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Iteration, Run, Tokens};

/// Receives what happens in a run. `()` discards it.
///
/// Text in events can come from the agent or from files: escape it before display.
pub trait Ui {
    /// Called on the loop's thread, which waits for it.
    fn event(&mut self, event: &Event<'_>);
}

impl Ui for () {
    fn event(&mut self, _: &Event<'_>) {}
}

impl<F: FnMut(&Event<'_>)> Ui for F {
    fn event(&mut self, event: &Event<'_>) {
        self(event);
    }
}

/// Something that happened in a run. It serializes to an object tagged with `event`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    /// The run started or resumed.
    Started {
        /// Its state at that moment.
        run: &'a Run,
    },
    /// An iteration moved on to another step.
    Phase {
        /// The iteration.
        iter: u32,
        /// The step.
        phase: Phase,
    },
    /// The agent said or did something.
    Transcript {
        /// A piece of its output.
        text: &'a str,
    },
    /// The totals grew.
    Usage {
        /// The whole run's use, this turn included.
        total: Tokens,
    },
    /// The loop waits for a usage limit to lift, or before a retry.
    Waiting {
        /// When it goes on.
        until: Timestamp,
        /// Why it waits.
        reason: &'a str,
    },
    /// Something that the person should know.
    Notice {
        /// One sentence or a few.
        message: &'a str,
    },
    /// An iteration ended and was recorded.
    Iteration(&'a Iteration),
    /// The run ended. This is the last event.
    Finished {
        /// Its final state.
        run: &'a Run,
    },
}

/// A step of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The setup command runs.
    SettingUp,
    /// The metric runs.
    Measuring,
    /// The agent works on the objective.
    Working,
    /// The agent mends work that was refused.
    Repairing,
    /// The check runs.
    Checking,
    /// The commit is made, with its hooks.
    Committing,
    /// The attempt is saved and undone.
    RollingBack,
    /// The branch is pushed.
    Pushing,
}
