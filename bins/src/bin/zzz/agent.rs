//! The loop's `Runner` and `Supervisor` ports, served by agent CLIs and keepers.

use std::io;
use std::time::Duration;

use bee::agent::{self, Access, Agent, Kind, Progress, Usage};
use bee::failure::{Failure, Result};
use bee::process::Keeper;
use serde::{Deserialize, Serialize};
use zzz_core::{Config, Ending, Launcher, Reply, Run, Runner, Supervisor, Tokens, Turn};

const NOTIFY_TIMEOUT: Duration = Duration::from_secs(60);

/// The choice of agent and what else the loop does not know of, as it is stored with a run.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSettings {
    pub agent: Option<Kind>,
    pub model: Option<String>,
    pub args: Vec<String>,
    pub command: Option<String>,
    pub idle_timeout: Option<Duration>,
    pub notify: Option<String>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        let idle_timeout = Some(Duration::from_secs(30 * 60));
        Self {
            agent: None,
            model: None,
            args: Vec::new(),
            command: None,
            notify: None,
            idle_timeout,
        }
    }
}

pub struct AgentRunner {
    agent: Agent,
    idle_timeout: Option<Duration>,
    pub notify: Option<String>,
}

impl AgentSettings {
    /// Settles on an agent that is installed and can support the caps, and stores it in `config`.
    pub fn into_runner(mut self, config: &mut Config) -> Result<AgentRunner> {
        let (agent, name) = match &self.command {
            Some(command) => (Agent::Shell(command.clone()), "--agent-cmd".to_owned()),
            None => {
                let kind = Kind::choose(self.agent, "--agent-cmd")?;
                self.agent = Some(kind);
                (
                    Agent::Cli { kind, model: self.model.clone(), args: self.args.clone() },
                    kind.to_string(),
                )
            }
        };
        for (is_set, is_reported, flag, figure) in [
            (config.max_tokens.is_some(), agent.reports_tokens(), "--max-tokens", "tokens"),
            (config.max_cost.is_some(), agent.reports_cost(), "--max-cost", "cost"),
        ] {
            if is_set && !is_reported {
                let failure = Failure::usage(format!(
                    "{name} reports no {figure}, so {flag} could never stop it"
                ));
                return Err(failure.hint(format!(
                    "use `{flag} none` and another limit, such as --max-iterations or --for"
                )));
            }
        }
        config.runner = serde_json::to_value(&self).map_err(Failure::new)?;
        Ok(AgentRunner { agent, idle_timeout: self.idle_timeout, notify: self.notify })
    }
}

impl Runner for AgentRunner {
    fn run(&mut self, mut turn: Turn<'_>) -> Reply {
        let keeper = match Keeper::new(turn.run) {
            Ok(keeper) => keeper,
            Err(error) => {
                return Ending::Fatal(format!("cannot supervise the agent: {error}")).into();
            }
        };
        let control = turn.control;
        let request = agent::Turn {
            prompt: turn.prompt,
            dir: turn.dir,
            env: &[("ZZZ_RUN", turn.run.into()), ("ZZZ_ITER", turn.iter.to_string().into())],
            access: Access::Full,
            timeout: turn.timeout,
            idle_timeout: self.idle_timeout,
            keeper: &keeper,
            cancelled: &|| control.is_aborted(),
        };
        let report = self.agent.run(&request, &mut |progress| match progress {
            Progress::Text(text) | Progress::Tool(text) => turn.transcript(&text),
            Progress::Usage(usage) => turn.usage(tokens(usage)),
        });
        let ending = match report.ending {
            agent::Ending::Finished(message) => Ending::Finished(message),
            agent::Ending::UsageLimit { resets_at, message } => {
                Ending::UsageLimit { resets_at, message }
            }
            agent::Ending::Fatal(why) => Ending::Fatal(why),
            agent::Ending::Failed(why) => Ending::Failed(why),
            agent::Ending::TimedOut(why) => Ending::TimedOut(why),
            agent::Ending::Cancelled => Ending::Cancelled,
        };
        Reply { tokens: tokens(report.usage), ending }
    }
}

fn tokens(Usage { input, output, usd }: Usage) -> Tokens {
    Tokens { input, output, usd }
}

/// Runs the `--notify` command as a shell agent is run: input on stdin, supervised and limited.
pub fn notify(command: &str, run: &Run, summary: &str) -> Result<()> {
    let keeper = Keeper::new(&run.id).map_err(Failure::new)?;
    let request = agent::Turn {
        prompt: summary,
        dir: run.main_root.as_ref().unwrap_or(&run.repo_root),
        env: &[("ZZZ_RUN", run.id.clone().into())],
        access: Access::Full,
        timeout: Some(run.config.timeout.map_or(NOTIFY_TIMEOUT, |limit| limit.min(NOTIFY_TIMEOUT))),
        idle_timeout: None,
        keeper: &keeper,
        cancelled: &|| false,
    };
    match Agent::Shell(command.to_owned()).run(&request, &mut |_| ()).ending {
        agent::Ending::Finished(_) => Ok(()),
        agent::Ending::Failed(why) | agent::Ending::Fatal(why) => Err(Failure::new(format!(
            "--notify failed: {}",
            why.trim_start_matches("the agent command ")
        ))),
        _ => Err(Failure::new("--notify did not end in time")),
    }
}

pub struct Keepers;

impl Supervisor for Keepers {
    fn launcher(&self, run: &str) -> io::Result<Launcher> {
        let keeper = Keeper::new(run)?;
        Ok(Launcher { prefix: keeper.prefix(), env: vec![keeper.marker()] })
    }

    fn end_orphans(&self, run: &str) -> io::Result<usize> {
        Ok(Keeper::new(run)?.end_orphans())
    }
}
