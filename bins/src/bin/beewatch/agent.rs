//! The watcher's `Handler` port, served by an agent CLI or a shell command.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bee::agent::{Access, Agent, Ending, Progress, Turn, Usage};
use bee::process::Keeper;
use bee::terminal::{one_line, say};
use watch::{Cost, Handler, Kind, Outcome, Reply, Request};

use crate::session::Control;

/// A longer variable could keep the command from starting. The prompt has the whole text.
const VARIABLE_LIMIT: usize = 32 << 10;

pub struct AgentHandler {
    pub agent: Agent,
    pub timeout: Option<Duration>,
    pub keeper: Keeper,
    pub control: Arc<Control>,
    pub shows_tools: bool,
}

impl Handler for AgentHandler {
    fn handle(&mut self, request: &Request) -> Reply {
        self.control.await_start();
        let marker = &request.marker;
        let text = &marker.text[..marker.text.floor_char_boundary(VARIABLE_LIMIT)];
        let turn = Turn {
            prompt: &request.prompt(),
            dir: &request.root,
            env: &[
                ("BEEWATCH_FILE", (&marker.file).into()),
                ("BEEWATCH_LINE", marker.line.to_string().into()),
                ("BEEWATCH_KIND", marker.kind.as_str().into()),
                ("BEEWATCH_TEXT", text.replace('\0', " ").into()),
            ],
            access: match marker.kind {
                Kind::Act => Access::Edit,
                Kind::Ask => Access::ReadOnly,
            },
            timeout: self.timeout,
            idle_timeout: None,
            keeper: &self.keeper,
            cancelled: &|| self.control.aborted.load(Ordering::Relaxed),
        };
        let report = self.agent.run(&turn, &mut |progress| match progress {
            Progress::Tool(call) if self.shows_tools => say(&format!("  {}", one_line(&call, 100))),
            _ => {}
        });
        let (outcome, answer) = match report.ending {
            Ending::Finished(message) => (Outcome::Done, message),
            Ending::Cancelled => (Outcome::Interrupted, "beewatch was stopped".to_owned()),
            Ending::Failed(why) | Ending::TimedOut(why) => (Outcome::Failed, why),
            // Every marker in the queue would fail as well, and have to be typed again.
            Ending::Fatal(why) | Ending::UsageLimit { message: why, .. } => {
                self.control.give_up(&why);
                (Outcome::Failed, why)
            }
        };
        let Usage { input, output, usd } = report.usage;
        let cost = Cost { input, output, usd: self.agent.reports_cost().then_some(usd) };
        Reply { outcome, answer, cost: self.agent.reports_tokens().then_some(cost) }
    }
}
