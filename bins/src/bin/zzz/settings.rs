//! The settings that flags, variables and the config file share.

use std::time::Duration;

use bee::agent::Kind;
use bee::failure::{Failure, Result};
use bee::settings::Switch;
use clap::Args;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use jiff::Timestamp;
use zzz_core::{Config, Goal, Metric, Mode};

use crate::agent::AgentSettings;
use crate::values::{self, Limit};

/// Those of a new run.
#[derive(Args, Default, PartialEq)]
pub struct StartSettings {
    /// Work in a new worktree, and leave this one alone
    #[arg(long, switch(), conflicts_with = "current_branch")]
    worktree: Option<bool>,
    /// Commit to the current branch instead of a new zzz/ID
    #[arg(long, switch())]
    current_branch: Option<bool>,
    #[command(flatten)]
    pub common: Settings,
}

impl StartSettings {
    pub fn mode(&self, below: Mode) -> Mode {
        match (self.worktree, self.current_branch, below) {
            (Some(true), ..) => Mode::Worktree,
            (_, Some(true), _) => Mode::Current,
            (Some(false), _, Mode::Worktree) | (_, Some(false), Mode::Current) => Mode::Branch,
            _ => below,
        }
    }
}

/// Those that a resume can change. `None` leaves a setting as it is.
#[derive(Args, Default, PartialEq)]
pub struct Settings {
    /// The agent CLI [default: the first one installed]
    #[arg(long, help_heading = "Agent", ignore_case = true, conflicts_with = "agent_cmd")]
    agent: Option<Kind>,
    /// The model [default: the agent's own]
    #[arg(long, help_heading = "Agent", value_parser = NonEmpty::new(), conflicts_with = "agent_cmd")]
    model: Option<String>,
    /// Pass an argument to the agent CLI; repeat for more
    #[arg(
        long,
        help_heading = "Agent",
        value_name = "ARG",
        allow_hyphen_values = true,
        conflicts_with = "agent_cmd"
    )]
    agent_arg: Option<Vec<String>>,
    /// Run any other agent with sh -c: the prompt is its stdin, and its stdout the final message
    #[arg(long, help_heading = "Agent", value_name = "CMD", value_parser = NonEmpty::new())]
    agent_cmd: Option<String>,

    /// Commit, and believe DONE, only if this shell command passes
    #[arg(long, help_heading = "Commits", value_name = "CMD")]
    check: Option<String>,
    /// Fail an iteration that changes these paths; repeat for more
    #[arg(long, help_heading = "Commits", value_name = "GLOB")]
    protect: Option<Vec<String>>,
    /// Push the run's branch after each commit, never with force
    #[arg(long, help_heading = "Commits", switch())]
    push: Option<bool>,
    /// Sign the commits
    #[arg(long, help_heading = "Commits", switch())]
    sign: Option<bool>,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long, help_heading = "Commits", switch())]
    no_verify: Option<bool>,

    /// Prepare the work tree with this shell command, once; what it adds is never committed
    #[arg(long, help_heading = "Before and after", value_name = "CMD")]
    setup: Option<String>,
    /// Run this shell command at the end, with the summary as JSON on its stdin
    #[arg(long, help_heading = "Before and after", value_name = "CMD")]
    notify: Option<String>,

    /// Keep only iterations that improve the last number that this shell command prints
    #[arg(long, help_heading = "Score", value_name = "CMD")]
    metric: Option<String>,
    /// A lower score is better
    #[arg(long, help_heading = "Score", switch(), conflicts_with = "maximize")]
    minimize: Option<bool>,
    /// A higher score is better
    #[arg(long, help_heading = "Score", switch())]
    maximize: Option<bool>,
    /// The least improvement that counts [default: any]
    #[arg(long, help_heading = "Score", value_name = "N", value_parser = values::score)]
    min_gain: Option<f64>,
    /// End once the score is this good
    #[arg(long, help_heading = "Score", value_name = "N", value_parser = values::score, allow_negative_numbers = true)]
    target: Option<f64>,

    /// End after this many iterations, or none [default: 50]
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = values::count::<u32>)]
    max_iterations: Option<Limit<u32>>,
    /// End once this many tokens are used, cache included, such as 20M
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = values::count::<u64>)]
    max_tokens: Option<Limit<u64>>,
    /// End once this many US dollars are spent
    #[arg(long, help_heading = "Limits", value_name = "USD", value_parser = values::dollars)]
    max_cost: Option<Limit<f64>>,
    /// Start no iteration after this long, such as 8h
    #[arg(long = "for", help_heading = "Limits", value_name = "DURATION", value_parser = values::deadline_after)]
    after: Option<Limit<Timestamp>>,
    /// Start no iteration after this local time, such as 07:00
    #[arg(long, help_heading = "Limits", value_name = "TIME", value_parser = values::deadline_at)]
    until: Option<Limit<Timestamp>>,
    /// End when a good iteration's final message contains this text
    #[arg(long, help_heading = "Limits", value_name = "TEXT")]
    stop_when: Option<String>,
    /// Fail after this many failed iterations in a row [default: 3]
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = values::streak)]
    max_consecutive_fails: Option<Limit<u32>>,
    /// Fail after this many iterations in a row that change nothing [default: 5]
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = values::streak)]
    max_consecutive_noops: Option<Limit<u32>>,
    /// Retry an iteration this often when the agent itself fails [default: 3]
    #[arg(long, help_heading = "Limits", value_name = "N")]
    hard_error_retries: Option<u32>,
    /// Wait this long before the first retry, then twice as long each time [default: 5s]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", value_parser = bee::units::parse_duration)]
    retry_backoff: Option<Duration>,
    /// Repeat this many iterations' notes in each prompt, or all [default: 5]
    #[arg(long, help_heading = "Limits", value_name = "N", value_parser = values::sections, allow_negative_numbers = true)]
    notes_tail: Option<Limit<usize>>,
    /// Limit each turn, check, commit hook and push [default: 2h]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Limit<Duration>>,
    /// End a turn whose agent prints nothing for this long [default: 30m]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", value_parser = values::duration)]
    idle_timeout: Option<Limit<Duration>>,
}

impl Settings {
    /// Lays these settings over those of a lower layer.
    pub fn apply(self, config: &mut Config, agent: &mut AgentSettings) -> Result<()> {
        self.apply_metric(&mut config.metric)?;
        fn set<T>(setting: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *setting = value;
            }
        }
        let unless_blank = |text: String| Some(text).filter(|text| !text.trim().is_empty());

        // A model and arguments chosen for one agent mean nothing to another.
        let other_cli = self.agent.is_some() && agent.agent.is_some() && self.agent != agent.agent;
        if other_cli || self.agent_cmd.is_some() {
            (agent.model, agent.args) = (None, Vec::new());
        }
        if self.agent.is_some() || self.agent_cmd.is_some() {
            (agent.agent, agent.command) = (self.agent, self.agent_cmd);
        }
        set(&mut agent.model, self.model.map(Some));
        set(&mut agent.args, self.agent_arg);
        set(&mut agent.idle_timeout, self.idle_timeout);

        let deadlines = [self.after, self.until];
        if deadlines.iter().any(Option::is_some) {
            config.deadline = deadlines.into_iter().flatten().flatten().min();
        }
        set(&mut config.check, self.check.map(unless_blank));
        set(&mut config.stop_when, self.stop_when.map(unless_blank));
        set(&mut config.protect, self.protect);
        set(&mut config.push, self.push);
        set(&mut config.sign, self.sign);
        set(&mut config.no_verify, self.no_verify);
        set(&mut config.max_iterations, self.max_iterations);
        set(&mut config.max_tokens, self.max_tokens);
        set(&mut config.max_cost, self.max_cost);
        set(&mut config.max_consecutive_fails, self.max_consecutive_fails);
        set(&mut config.max_consecutive_noops, self.max_consecutive_noops);
        set(&mut config.hard_error_retries, self.hard_error_retries);
        set(&mut config.retry_backoff, self.retry_backoff);
        set(&mut config.notes_tail, self.notes_tail);
        set(&mut config.timeout, self.timeout);
        set(&mut config.setup, self.setup.map(unless_blank));
        set(&mut agent.notify, self.notify.map(unless_blank));
        Ok(())
    }

    fn apply_metric(&self, metric: &mut Option<Metric>) -> Result<()> {
        let goals = [(self.minimize, Goal::Minimize), (self.maximize, Goal::Maximize)];
        let goal = goals.into_iter().find_map(|(flag, goal)| (flag == Some(true)).then_some(goal));
        match (&self.metric, metric.as_mut()) {
            (Some(blank), _) if blank.trim().is_empty() => *metric = None,
            (Some(command), Some(below)) => below.command.clone_from(command),
            (Some(command), None) => {
                let goal =
                    goal.ok_or_else(|| Failure::usage("--metric needs --minimize or --maximize"))?;
                *metric =
                    Some(Metric { command: command.clone(), goal, min_gain: 0.0, target: None });
            }
            (None, _) => {}
        }
        match metric {
            Some(metric) => {
                metric.goal = goal.unwrap_or(metric.goal);
                metric.min_gain = self.min_gain.unwrap_or(metric.min_gain);
                metric.target = self.target.or(metric.target);
            }
            None if goal.is_some() || self.min_gain.or(self.target).is_some() => {
                return Err(Failure::usage(
                    "--minimize, --maximize, --min-gain and --target need --metric",
                ));
            }
            None => {}
        }
        Ok(())
    }
}
