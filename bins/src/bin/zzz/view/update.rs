//! The loop's events, turned into what a display shows. `zzz attach` reads the same from disk.

use std::time::Duration;

use bee::terminal::{one_line, safe};
use bee::units::format_duration;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use zzz_core::{Event, Iteration, Outcome, Phase, Run, Tokens};

use crate::summary;

/// Of one burst of an agent's output, only the end could stay on a screen.
const TRANSCRIPT_BYTES: usize = 4000;

#[derive(Clone, Serialize, Deserialize)]
pub enum Update {
    /// Something that zzz has to say.
    Line(String),
    /// Something that the agent said.
    Transcript(String),
    Ended {
        iter: u32,
        outcome: Outcome,
    },
    Status(Box<Status>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Status {
    pub run: String,
    pub objective: String,
    pub since: Timestamp,
    pub iter: u32,
    pub doing: String,
    pub waiting_until: Option<Timestamp>,
    pub commits: usize,
    pub tokens: Tokens,
    pub max_iterations: Option<u32>,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub deadline: Option<Timestamp>,
}

impl Status {
    pub fn of(run: &Run, since: Timestamp) -> Self {
        Self {
            run: run.id.clone(),
            objective: one_line(&run.objective.chars().take(300).collect::<String>(), 200),
            since,
            iter: run.iter_count + 1,
            doing: "starting".to_owned(),
            waiting_until: None,
            commits: run.commits.len(),
            tokens: run.tokens,
            max_iterations: run.config.max_iterations,
            max_tokens: run.config.max_tokens,
            max_cost: run.config.max_cost,
            deadline: run.config.deadline,
        }
    }

    /// `iter 3/50 working`, or the countdown of a wait.
    pub fn step(&self, now: Timestamp) -> String {
        let of = self.max_iterations.map(|max| format!("/{max}")).unwrap_or_default();
        let doing = match self.waiting_until {
            Some(until) => format!("waiting, {} to go", format_duration(between(now, until))),
            None => self.doing.clone(),
        };
        format!("iter {}{of} {doing}", self.iter)
    }
}

pub fn between(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}

pub struct Narrator {
    status: Status,
    has_doubted_cost: bool,
}

impl Narrator {
    pub fn new(since: Timestamp) -> Self {
        Self { status: Status { since, ..Status::default() }, has_doubted_cost: false }
    }

    pub fn tell(&mut self, event: &Event<'_>) -> Vec<Update> {
        let status = &mut self.status;
        let mut updates = Vec::new();
        let mut say = |line: String| updates.push(Update::Line(line));
        match event {
            Event::Started { run } => {
                *status = Status::of(run, status.since);
                say(format!(
                    "zzz: run {} on {} in {}",
                    run.id,
                    run.branch,
                    run.repo_root.display()
                ));
            }
            Event::Phase { iter, phase } => {
                (status.iter, status.waiting_until) = (*iter, None);
                status.doing = doing(*phase).to_owned();
            }
            Event::Transcript { text } => {
                let start = text.ceil_char_boundary(text.len().saturating_sub(TRANSCRIPT_BYTES));
                return vec![Update::Transcript(safe(&text[start..]))];
            }
            Event::Usage { total } => status.tokens = *total,
            Event::Waiting { until, reason } => {
                status.waiting_until = Some(*until);
                let until = until.to_zoned(TimeZone::system()).strftime("%a %H:%M:%S");
                say(format!("zzz: waiting until {until}: {}", one_line(reason, 300)));
            }
            Event::Notice { message } => say(format!("zzz: {message}")),
            Event::Iteration(iteration) => {
                status.commits += usize::from(iteration.outcome == Outcome::Committed);
                say(describe(iteration));
                let is_free = status.tokens.total() > 0 && status.tokens.usd == 0.0;
                if is_free
                    && status.max_cost.is_some()
                    && !std::mem::replace(&mut self.has_doubted_cost, true)
                {
                    say("zzz: the agent reports no cost for this model, so --max-cost will not stop it".to_owned());
                }
                updates.push(Update::Ended { iter: iteration.iter, outcome: iteration.outcome });
            }
            Event::Finished { .. } => {}
        }
        updates.push(Update::Status(Box::new(status.clone())));
        updates
    }
}

fn doing(phase: Phase) -> &'static str {
    match phase {
        Phase::SettingUp => "setting up",
        Phase::Measuring => "measuring",
        Phase::Working => "working",
        Phase::Repairing => "repairing",
        Phase::Checking => "checking",
        Phase::Committing => "committing",
        Phase::RollingBack => "rolling back",
        Phase::Pushing => "pushing",
    }
}

fn describe(iteration: &Iteration) -> String {
    let subject = one_line(&iteration.subject, 120);
    let saved = match iteration.attempts.as_slice() {
        [] => String::new(),
        names => format!(" (saved as {})", names.join(", ")),
    };
    let what = match iteration.outcome {
        Outcome::Committed => format!(
            "committed {} {subject}",
            summary::short(iteration.commit.as_deref().unwrap_or_default())
        ),
        Outcome::Noop => subject,
        Outcome::Reset => format!("rolled back: {subject}{saved}"),
        Outcome::Failed => format!("failed: {subject}{saved}"),
    };
    let score = iteration.score.filter(|_| iteration.commit.is_some());
    let score = score.map(|score| format!(" (score {score})")).unwrap_or_default();
    format!("iter {}: {what}{score}", iteration.iter)
}
