//! A message to a desktop session goes to the CLI that runs it.

use std::io;

use crate::hook::{Decision, Policy, ToolCall, Verdict};
use crate::sessions::DESKTOP;
use crate::shell::Line;

/// The tool with which one Claude Code session writes to another.
pub const SEND_TOOL: &str = "SendMessage";

/// Readdresses a message to a desktop session id.
pub struct Messages<F> {
    /// Gives the address of that session's running CLI, or `None` to leave the message alone. An
    /// error refuses the message.
    pub peer: F,
}

impl<F: Fn(&str) -> io::Result<Option<String>>> Policy for Messages<F> {
    fn judge(&self, call: &ToolCall, _: Option<&Line>) -> Decision {
        let to = call.input.get("to").and_then(|to| to.as_str()).map(str::trim);
        let Some(to) = to.filter(|to| call.tool == SEND_TOOL && to.starts_with(DESKTOP)) else {
            return Decision::default();
        };
        match (self.peer)(to) {
            Ok(None) => Decision::default(),
            Ok(Some(address)) => {
                let mut input = call.input.clone();
                // Claude Code shows hooks the address under a second name as well.
                if let Some(recipient) = input.get_mut("recipient") {
                    *recipient = address.as_str().into();
                }
                input.insert("to".into(), address.into());
                Decision { input: Some(input), ..Decision::default() }
            }
            Err(error) => Verdict::Refuse(format!(
                "beekeeper cannot tell which CLI runs the desktop session {to}: {error}. Find \
                 the session with ListAgents, and send the message to its name."
            ))
            .into(),
        }
    }
}
