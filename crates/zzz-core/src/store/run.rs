//! The records of `meta.json` and `events.jsonl`.

use std::ffi::OsString;
use std::ops::{Add, AddAssign};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::wire;
use crate::{Config, Mode, Scores, Task, TaskState};

/// The format of a run's folder. The Go original's folders carry no version, and read as 0.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// Tokens used and what they cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Input tokens, cache reads and writes included.
    pub input: u64,
    /// Output tokens.
    pub output: u64,
    /// The cost in US dollars, or 0 if the agent reports none.
    pub usd: f64,
}

impl Tokens {
    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // JSON has no NaN or infinity: one in the total would make the run unreadable.
        let usd = Some(self.usd + other.usd).filter(|usd| usd.is_finite());
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            usd: usd.unwrap_or(self.usd),
        }
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It is running, or was killed: [`Store::is_live`](crate::Store::is_live) tells which.
    #[default]
    Running,
    /// The objective was met or a limit was reached.
    Completed,
    /// It gave up.
    Failed,
    /// A person stopped it.
    Aborted,
}

/// How an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Its work became one commit.
    Committed,
    /// Its work was refused, by the check, a hook or a rule, and rolled back.
    Reset,
    /// The agent failed, was blocked or was interrupted, and its work was rolled back.
    Failed,
    /// It changed nothing.
    Noop,
}

/// One iteration: a row of `events.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Iteration {
    /// Its number, from 1.
    pub iter: u32,
    /// How it ended.
    #[serde(rename = "phase")]
    pub outcome: Outcome,
    /// When it ended.
    pub time: Timestamp,
    /// What its turns used.
    #[serde(default)]
    pub tokens: Tokens,
    /// The commit's subject, or one line on why there is none.
    #[serde(default)]
    pub subject: String,
    /// The size of the commit, in the words of `git diff --shortstat`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_stat: Option<String>,
    /// The commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub err: Option<String>,
    /// The attempts saved on the way, each a name under `refs/zzz/<id>/`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<String>,
    /// Whether the check passed, the last time that it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_passed: Option<bool>,
    /// What the metric gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Its place in [`Run::tasks`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<usize>,
    /// How long it took.
    #[serde(default)]
    pub duration_ms: u64,
}

/// A run: the contents of `meta.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The format that it was written in.
    #[serde(default)]
    pub version: u32,
    /// `YYYYMMDD-` and eight hexadecimal digits.
    pub id: String,
    /// What the person asked for.
    pub objective: String,
    /// The branch that it commits to.
    pub branch: String,
    /// The worktree made for it, in [`Mode::Worktree`].
    #[serde(default, with = "wire::optional_path", skip_serializing_if = "Option::is_none")]
    pub worktree: Option<PathBuf>,
    /// Where it commits.
    pub mode: Mode,
    /// The root of the work tree that it runs in.
    #[serde(with = "wire::path")]
    pub repo_root: PathBuf,
    /// When it first started.
    pub started_at: Timestamp,
    /// When it ended.
    #[serde(default, deserialize_with = "wire::unless_zero_time")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// Where it stands.
    pub status: Status,
    /// How many iterations have ended.
    #[serde(default)]
    pub iter_count: u32,
    /// What all its turns used.
    #[serde(default)]
    pub tokens: Tokens,
    /// Its commits, oldest first.
    #[serde(default, deserialize_with = "wire::null_as_empty")]
    pub commits: Vec<String>,
    /// The commits that reached the remote.
    #[serde(default, deserialize_with = "wire::null_as_empty")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pushed_commits: Vec<String>,
    /// The iterations after which the push failed.
    #[serde(default, deserialize_with = "wire::null_as_empty")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_failed_iters: Vec<u32>,
    /// Why it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_cause: Option<String>,
    /// The commit that it started from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The branch that it started from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_branch: Option<String>,
    /// The work tree that it was started from, where that is not `repo_root`.
    #[serde(default, with = "wire::optional_path", skip_serializing_if = "Option::is_none")]
    pub main_root: Option<PathBuf>,
    /// The folder that it was started in, below the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_in: Option<String>,
    /// The checklist that it works through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    /// What the metric has given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scores: Option<Scores>,
    /// Its settings.
    #[serde(default)]
    pub config: Config,
    #[serde(default)]
    pub(crate) progress: Progress,
}

/// What the loop needs to carry on after a crash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// The commit that a rollback returns to.
    pub good: Option<String>,
    pub fails: u32,
    pub noops: u32,
    pub claim: Option<Claim>,
    /// The last recorded iteration. It is saved here first, so the logs can be made to agree.
    pub last: Option<Record>,
    /// The iteration whose commit is being made.
    pub committing: Option<Record>,
    /// The run failed with work still in the tree.
    pub unsettled: bool,
    pub is_set_up: bool,
}

/// What an iteration said about the whole objective.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Claim {
    Done(String),
    StopWhen(String),
    Blocked(String),
}

/// All that is stored of an iteration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub iteration: Iteration,
    pub note: String,
    pub claim: Option<Claim>,
    /// The files of the operator's notes that its prompts had.
    #[serde(skip)]
    pub told: Vec<PathBuf>,
}

impl Run {
    /// Whether the work tree may hold an unfinished iteration, which a resume saves and undoes.
    pub fn is_unsettled(&self) -> bool {
        self.status == Status::Running || self.progress.unsettled
    }

    /// The place in [`tasks`](Self::tasks) of the one being worked on.
    pub fn current_task(&self) -> Option<usize> {
        self.tasks.iter().position(|task| task.state == TaskState::Open)
    }

    pub(crate) fn last_iteration(&self) -> Option<&Iteration> {
        Some(&self.progress.last.as_ref()?.iteration)
    }

    /// The environment of the user's commands.
    pub(crate) fn variables(&self, iter: u32) -> [(&'static str, OsString); 3] {
        let source = self.main_root.as_ref().unwrap_or(&self.repo_root);
        [
            ("ZZZ_RUN", self.id.clone().into()),
            ("ZZZ_ITER", iter.to_string().into()),
            ("ZZZ_SOURCE", source.into()),
        ]
    }
}
