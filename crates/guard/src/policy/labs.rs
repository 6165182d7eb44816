//! Keeps the number of kind clusters within what the machine can carry.

use super::invocation::Invocation;
use super::{Callback, on_line};
use crate::hook::{Decision, Policy, ToolCall, Verdict};
use crate::lease::Lease;
use crate::shell::{Command, Line, Word};

/// The options of kind that take a value.
pub(super) const KIND_VALUED: &str =
    "-n --name --config --image --kubeconfig --wait -v --verbosity --loglevel";

/// Refuses one kind cluster too many. The callbacks are called only for a line that creates one.
pub struct Labs {
    /// How many may run at once.
    pub max: Callback<usize>,
    /// The names of those that run, or why they cannot be listed; the person is then asked.
    pub clusters: Callback<Result<Vec<String>, String>>,
    /// The leases, which tell the agent who is using what.
    pub leases: Callback<Vec<Lease>>,
}

enum Change {
    Create(Word),
    Delete(Vec<Word>),
    DeleteAll,
}

impl Policy for Labs {
    fn judge(&self, _: &ToolCall, line: Option<&Line>) -> Decision {
        on_line(line, |line| self.verdict(line.commands.iter().filter_map(change).collect()))
    }
}

impl Labs {
    fn verdict(&self, changes: Vec<Change>) -> Verdict {
        if !changes.iter().any(|change| matches!(change, Change::Create(_))) {
            return Verdict::Pass;
        }
        let max = (self.max)();
        let running = match (self.clusters)() {
            Ok(running) => running,
            Err(why) => {
                return Verdict::Ask(format!(
                    "This machine runs at most {max} kind labs, and they cannot be counted: \
                     {why}. Try again once `docker ps` answers."
                ));
            }
        };
        let mut labs: Vec<_> = running.iter().cloned().map(Word::Known).collect();
        for change in changes {
            match change {
                Change::Create(name) if name.known().is_some() && labs.contains(&name) => {}
                Change::Create(_) if labs.len() >= max => return self.refusal(max, &running),
                Change::Create(name) => labs.push(name),
                Change::Delete(names) => labs.retain(|lab| !names.contains(lab)),
                Change::DeleteAll => labs.clear(),
            }
        }
        Verdict::Pass
    }

    fn refusal(&self, max: usize, running: &[String]) -> Verdict {
        let list = |items: &[String], separator| match items {
            [] => "none".to_owned(),
            items => items.join(separator),
        };
        let leases: Vec<_> = (self.leases)().iter().map(Lease::to_string).collect();
        Verdict::Refuse(format!(
            "This line would start more kind labs than the {max} that this machine runs at once.\n\
             Running: {}.\nLeases: {}.\n\
             Use a running lab that nobody has leased (`beekeeper lease take NAME`), or delete one \
             that you made (`kind delete cluster --name NAME`). If all are in use, wait or ask the \
             person.",
            list(running, ", "),
            list(&leases, "; "),
        ))
    }
}

fn change(command: &Command) -> Option<Change> {
    matches!(&*command.program, "kind" | "agentlab").then_some(())?;
    let call = Invocation::new(command.arguments(), KIND_VALUED);
    let name = || cluster_name(command, &call);
    Some(match (&*command.program, call.operand(0), call.operand(1)) {
        _ if call.wants_help() => return None,
        ("kind", "create", "cluster") | ("agentlab", "up", _) => Change::Create(name()),
        ("kind", "delete", "cluster") | ("agentlab", "down", _) => Change::Delete(vec![name()]),
        ("kind", "delete", "clusters") if call.has("-A --all") => Change::DeleteAll,
        ("kind", "delete", "clusters") => {
            Change::Delete(call.operands[2..].iter().copied().cloned().collect())
        }
        _ => return None,
    })
}

/// The cluster that a call of kind or agentlab is about.
pub(super) fn cluster_name(command: &Command, call: &Invocation) -> Word {
    let variable = || command.exported("KIND_CLUSTER_NAME");
    match (call.value("-n --name").or_else(variable), call.value("--config")) {
        (Some(name), _) => name.clone(),
        (None, Some(file)) => Word::Unknown(file.text().to_owned()),
        (None, None) => Word::Known(command.program.clone()),
    }
}
