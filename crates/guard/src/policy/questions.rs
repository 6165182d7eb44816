//! Only the guide's session may stop to ask the person.

use crate::hook::{Decision, Policy, ToolCall, Verdict};
use crate::shell::Line;

/// Claude Code's tool that blocks the session until the person answers.
pub const ASK_TOOL: &str = "AskUserQuestion";

/// Where the guide is, as seen from one session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guide {
    /// There is none, so every session may ask.
    Nowhere,
    /// This session is the guide's.
    Here,
    /// This session is not.
    Elsewhere {
        /// Whom the guide asks, if they have a name.
        person: Option<String>,
    },
}

/// Refuses a question outside the guide's session.
pub struct Questions<F> {
    /// Gets the session's id. It is called only for a question.
    pub guide: F,
}

impl<F: Fn(&str) -> Guide> Policy for Questions<F> {
    fn judge(&self, call: &ToolCall, _: Option<&Line>) -> Decision {
        if call.tool != ASK_TOOL {
            return Decision::default();
        }
        let Guide::Elsewhere { person } = (self.guide)(&call.session) else {
            return Decision::default();
        };
        let person = person.as_deref().unwrap_or("the person");
        Verdict::Refuse(format!(
            "Only the guide's session asks {person} questions; here one would wait unseen. Run \
             `beekeeper note add 'the question, the options and your recommendation'`, then go \
             on with work that does not depend on the answer."
        ))
        .into()
    }
}
