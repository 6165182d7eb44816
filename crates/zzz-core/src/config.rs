//! The settings of a run.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Metric;

/// Where a run commits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// On a new branch `zzz/<id>`, checked out in the given work tree.
    #[default]
    Branch,
    /// On the branch that is checked out.
    Current,
    /// On a new branch `zzz/<id>`, in a new worktree inside the store.
    Worktree,
}

/// How a run behaves. It is stored with the run, and may be changed on resume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// Ends the run after this many iterations. Default: 50.
    pub max_iterations: Option<u32>,
    /// Ends the run once it has used this many tokens.
    pub max_tokens: Option<u64>,
    /// Ends the run once it has cost this many US dollars.
    pub max_cost: Option<f64>,
    /// No iteration starts after this time.
    pub deadline: Option<Timestamp>,
    /// Ends the run when the final message of a good iteration contains this text.
    pub stop_when: Option<String>,
    /// Fails the run after this many failed iterations in a row. Default: 3.
    pub max_consecutive_fails: Option<u32>,
    /// Fails the run after this many iterations in a row that change nothing. Default: 5.
    pub max_consecutive_noops: Option<u32>,
    /// How often an iteration is tried again after the agent fails. Default: 3.
    pub hard_error_retries: u32,
    /// The wait before the first retry, which then doubles. Default: 5 seconds.
    pub retry_backoff: Duration,
    /// How many sections of the notes each prompt repeats; `None` is all. Default: 5.
    pub notes_tail: Option<usize>,
    /// The time limit of each turn, check, commit hook and push. Default: 2 hours.
    pub timeout: Option<Duration>,
    /// A shell command that must pass before a commit is made or DONE is believed.
    pub check: Option<String>,
    /// Keeps only the iterations that improve this score.
    pub metric: Option<Metric>,
    /// A shell command that prepares the work tree, once. What it adds is kept, and never committed.
    pub setup: Option<String>,
    /// Globs of paths that an iteration must not change, relative to the repository's root.
    pub protect: Vec<String>,
    /// Pushes the run's branch after each commit.
    pub push: bool,
    /// Signs commits. Off, it overrides git's own setting, which could wait for a passphrase.
    pub sign: bool,
    /// Skips the `pre-commit` and `commit-msg` hooks.
    pub no_verify: bool,
    /// The settings of the [`Runner`](crate::Runner), kept for the resume and otherwise unread.
    pub runner: serde_json::Value,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_iterations: Some(50),
            max_tokens: None,
            max_cost: None,
            deadline: None,
            stop_when: None,
            max_consecutive_fails: Some(3),
            max_consecutive_noops: Some(5),
            hard_error_retries: 3,
            retry_backoff: Duration::from_secs(5),
            notes_tail: Some(5),
            timeout: Some(Duration::from_secs(2 * 60 * 60)),
            check: None,
            metric: None,
            setup: None,
            protect: Vec::new(),
            push: false,
            sign: false,
            no_verify: false,
            runner: serde_json::Value::Null,
        }
    }
}
