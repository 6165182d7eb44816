//! What becomes of a guard's objection: the form that an agent can act on, and the log.

use bee::hooks::Agent;
use guard::hook::{ToolCall, Verdict};
use guard::journal::Refusal;
use jiff::Timestamp;

/// Only Claude Code can put a call to the person. The others are refused, and told to ask.
pub fn for_agent(verdict: Verdict, agent: Agent) -> Verdict {
    match verdict {
        Verdict::Ask(reason) if agent != Agent::Claude => Verdict::Refuse(format!(
            "{reason}\nIf it must run as it is, ask the person to run it: this needs their approval."
        )),
        verdict => verdict,
    }
}

/// Logs a verdict that is not a pass. It stands even if the log cannot be written.
pub fn log(verdict: &Verdict, agent: Agent, call: &ToolCall) {
    if let Verdict::Ask(reason) | Verdict::Refuse(reason) = verdict
        && let Ok(journal) = crate::run::journal()
    {
        let _ = journal.record_refusal(Refusal {
            at: Timestamp::now(),
            by: call.session.clone(),
            agent: agent.to_string(),
            tool: call.tool.clone(),
            command: call.command.clone(),
            cwd: call.cwd.to_string_lossy().into_owned(),
            asked: matches!(verdict, Verdict::Ask(_)),
            reason: reason.clone(),
        });
    }
}
