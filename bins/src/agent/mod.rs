//! One turn of a coding agent: a prompt goes in, progress and a [`Report`] come out.
//!
//! `run` supervises the process, a `Reader` makes sense of its output, and each CLI has an
//! `Adapter` with its flags and the events of its stream.

mod claude;
mod codex;
mod excerpt;
mod flags;
mod gemini;
mod kind;
mod opencode;
mod pi;
mod pipes;
mod reset;
mod run;
mod shell;
mod stream;
#[cfg(test)]
mod tests;
mod transcript;
mod trouble;

use std::ffi::OsString;
use std::io;
use std::ops::AddAssign;
use std::path::Path;
use std::time::Duration;

pub use kind::Kind;

use crate::process::Keeper;

/// An agent and how to start it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agent {
    /// One of the known CLIs, found on `PATH`.
    Cli {
        /// Which one.
        kind: Kind,
        /// The model, or the CLI's default.
        model: Option<String>,
        /// More arguments. A flag given here replaces the one that would be passed otherwise.
        args: Vec<String>,
    },
    /// A line for `sh -c`: the prompt is its stdin, and its stdout the final message.
    Shell(String),
}

impl Agent {
    /// Whether [`Usage`] has token counts.
    pub fn reports_tokens(&self) -> bool {
        matches!(self, Self::Cli { .. })
    }

    /// Whether [`Usage`] has a cost.
    pub fn reports_cost(&self) -> bool {
        matches!(self, Self::Cli { kind, .. } if !matches!(kind, Kind::Codex | Kind::Gemini))
    }

    /// Runs one turn. When it returns, every process of the turn has ended.
    pub fn run(&self, turn: &Turn<'_>, progress: &mut dyn FnMut(Progress)) -> Report {
        self.try_run(turn, progress).unwrap_or_else(|error| {
            let cause = format!("cannot run the agent in {}: {error}", turn.dir.display());
            Report::unmetered(Ending::Failed(cause))
        })
    }

    fn try_run(&self, turn: &Turn<'_>, progress: &mut dyn FnMut(Progress)) -> io::Result<Report> {
        match self {
            Self::Cli { kind, model, args } => {
                let adapter = kind.adapter();
                let launch = adapter.launch(turn.access);
                if let Some(refusal) = launch.refusal {
                    return Ok(Report::unmetered(Ending::Fatal(refusal.to_owned())));
                }
                let (argv, _file) = launch.argv(*kind, model.as_deref(), args)?;
                let mut relay = |news: Progress| progress(news.relative_to(turn.dir));
                let reader = stream::Stream::new(*kind, adapter, &mut relay);
                run::supervise(&argv, &launch.env, turn, reader)
            }
            Self::Shell(line) => {
                let argv = ["/bin/sh", "-c", line].map(str::to_owned);
                run::supervise(&argv, &[], turn, shell::Shell::new(progress))
            }
        }
    }
}

/// What to ask, where, and within which limits.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    /// Sent on stdin.
    pub prompt: &'a str,
    /// The working directory.
    pub dir: &'a Path,
    /// Added to this process's environment.
    pub env: &'a [(&'a str, OsString)],
    /// What a CLI may do. It does not bind [`Agent::Shell`].
    pub access: Access,
    /// The limit on the whole turn.
    pub timeout: Option<Duration>,
    /// The limit on a silence of both stdout and stderr.
    pub idle_timeout: Option<Duration>,
    /// Ends the turn's processes.
    pub keeper: &'a Keeper,
    /// Asked at least every 50 ms; `true` ends the turn.
    pub cancelled: &'a dyn Fn() -> bool,
}

/// What an agent may do without asking. The user's deny rules hold at every level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Edit files and run commands.
    Full,
    /// Edit files, and nothing else beyond the user's own rules.
    Edit,
    /// Change nothing.
    ReadOnly,
}

/// News from a running turn. Its text is the agent's: strip control sequences before showing it.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Something that the agent said, in whole lines.
    Text(String),
    /// A tool call, as one short line.
    Tool(String),
    /// The totals of this turn so far.
    Usage(Usage),
}

impl Progress {
    /// CLIs name files by absolute paths, whose start would fill a tool's line.
    fn relative_to(self, dir: &Path) -> Self {
        match self {
            Self::Tool(call) => Self::Tool(call.replace(&format!(" {}/", dir.display()), " ")),
            other => other,
        }
    }
}

/// What a turn consumed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Input tokens, including cache reads and writes.
    pub input: u64,
    /// Output tokens, including reasoning.
    pub output: u64,
    /// The cost in US dollars, as the CLI reckons it.
    pub usd: f64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.usd += more.usd;
    }
}

/// How a turn went.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// What it consumed, also when it failed.
    pub usage: Usage,
    /// How it ended.
    pub ending: Ending,
}

impl Report {
    fn unmetered(ending: Ending) -> Self {
        let usage = Usage::default();
        Self { usage, ending }
    }
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The agent's final message.
    Finished(String),
    /// The provider refuses more work for now.
    UsageLimit {
        /// When it will accept work again, if it said.
        resets_at: Option<jiff::Timestamp>,
        /// The CLI's words.
        message: String,
    },
    /// No retry can help. The text has the cause and the remedy.
    Fatal(String),
    /// An error that is worth a retry.
    Failed(String),
    /// A time limit ran out. The text says which.
    TimedOut(String),
    /// [`Turn::cancelled`] said to stop.
    Cancelled,
}
