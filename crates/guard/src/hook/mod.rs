//! Decides an agent's tool call before it runs.
//!
//! ```
//! use guard::hook::{Hook, ToolCall, Verdict};
//!
//! let decision = Hook::default().decide(&ToolCall::shell("cargo test"));
//! assert!(decision.heavy);
//! assert_eq!(decision.verdict, Verdict::Pass);
//! ```
//!
//! No decision grants anything: a call that passes is still subject to the agent's own rules.

mod call;
mod claude;

pub use call::{Decision, ToolCall, Verdict};
pub use claude::Rewrite;

use crate::heavy::{Tools, Weight};
use crate::shell::{self, Line};

/// A rule about tool calls.
pub trait Policy {
    /// Judges a call, and the commands of its line if it has one. Only the decision's verdict,
    /// context and input count. If [`Reading::gave_up`](shell::Reading::gave_up), the line may run
    /// commands that are not listed.
    fn judge(&self, call: &ToolCall, line: Option<&Line>) -> Decision;
}

impl<F: Fn(&ToolCall, Option<&Line>) -> Decision> Policy for F {
    fn judge(&self, call: &ToolCall, line: Option<&Line>) -> Decision {
        self(call, line)
    }
}

/// All that decides a tool call.
#[derive(Default)]
pub struct Hook {
    /// Which commands are heavy.
    pub tools: Tools,
    /// Why the configuration did not load. Every shell call is refused with it, since the
    /// policies that it sets up cannot run.
    pub config_error: Option<String>,
    /// Asked in order, until one refuses.
    pub policies: Vec<Box<dyn Policy>>,
}

impl Hook {
    /// Decides one call.
    pub fn decide(&self, call: &ToolCall) -> Decision {
        self.decide_parsed(call, call.command.as_deref().map(shell::parse).as_ref())
    }

    /// [`Hook::decide`] for a caller that has parsed the call's command already.
    pub fn decide_parsed(&self, call: &ToolCall, line: Option<&Line>) -> Decision {
        let mut decision = Decision::default();
        if let Some(line) = line {
            decision.heavy = self.tools.is_heavy(line);
            decision.capped = line.commands.iter().any(|c| self.tools.weigh(c) == Weight::Capped);
            if let Some(error) = &self.config_error {
                let reason = format!(
                    "beekeeper refuses shell commands until its configuration loads. Correct the \
                     file with an editing tool, or ask the person to.\n{error}"
                );
                return Decision { verdict: Verdict::Refuse(reason), ..decision };
            }
        }
        for policy in &self.policies {
            let judged = policy.judge(call, line);
            decision.verdict = match (decision.verdict, judged.verdict) {
                (_, verdict @ Verdict::Refuse(_)) => {
                    return Decision { verdict, context: None, input: None, ..decision };
                }
                (Verdict::Ask(first), Verdict::Ask(second)) if !first.contains(&second) => {
                    Verdict::Ask(first + "\n" + &second)
                }
                (Verdict::Pass, verdict) | (verdict, _) => verdict,
            };
            let contexts = decision.context.into_iter().chain(judged.context);
            decision.context = contexts.reduce(|first, second| first + "\n\n" + &second);
            decision.input = judged.input.or(decision.input);
        }
        decision
    }
}
