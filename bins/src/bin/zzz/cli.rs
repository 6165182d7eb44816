//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use zzz_core::AttemptId;

use crate::settings::{Settings, StartSettings};
use crate::values;

/// Runs a coding agent all night, commits each good step and rolls back each bad one.
#[derive(Parser)]
#[command(name = "zzz", version, arg_required_else_help = true)]
#[command(
    override_usage = "zzz [OPTIONS] <OBJECTIVE | - | --prompt-file FILE | --tasks FILE>\n       zzz <COMMAND>"
)]
#[command(
    after_help = "Each setting is also a variable, such as ZZZ_MAX_COST, and a key in ~/.config/bee/zzz.toml.\n\
    Exit codes: 0 completed, 1 failed, 2 refused to start, 3 aborted."
)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub dirs: Vec<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true)]
    pub json: bool,
    #[arg(long = crate::detach::FLAG, hide = true)]
    pub detached: bool,
    #[command(flatten)]
    pub start: Start,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
pub struct Start {
    /// What the agent should work towards, in quotes; - reads it from stdin
    #[arg(value_name = "OBJECTIVE")]
    pub words: Vec<String>,
    /// Read the objective from a file
    #[arg(long, value_name = "FILE", conflicts_with = "words")]
    pub prompt_file: Option<PathBuf>,
    /// Take the unchecked items of a Markdown checklist in order, one objective each
    #[arg(long, value_name = "FILE")]
    pub tasks: Option<PathBuf>,
    #[command(flatten)]
    pub watching: Watching,
    #[command(flatten)]
    pub settings: StartSettings,
}

#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct Watching {
    /// Show plain lines and a status line instead of the live view
    #[arg(long)]
    pub plain: bool,
    /// Run in the background, where it outlives the terminal, and print the run's id
    #[arg(long)]
    pub detach: bool,
}

#[derive(Args)]
pub struct Which {
    /// The run, or the start or end of its id [default: the live one here, or the newest]
    pub id: Option<String>,
}

#[derive(Args)]
pub struct Prune {
    /// Keep this many of the newest ended runs, whatever their age [default: 20]
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    /// Remove only runs that ended longer ago than this [default: 14d]
    #[arg(long, value_name = "DURATION", value_parser = values::age)]
    pub older_than: Option<Duration>,
    /// Remove crashed runs older than this [default: 7d]
    #[arg(long, value_name = "DURATION", value_parser = values::age)]
    pub crashed_older_than: Option<Duration>,
    /// Only say what would be removed
    #[arg(long)]
    pub dry_run: bool,
}

impl Start {
    pub fn is_used(&self) -> bool {
        !self.words.is_empty()
            || self.prompt_file.is_some()
            || self.tasks.is_some()
            || self.watching != Watching::default()
            || self.settings != StartSettings::default()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Carry on with a run, with its settings and totals; flags given here replace its own
    Resume {
        /// The run, or the start or end of its id [default: the newest in this repository]
        id: Option<String>,
        #[command(flatten)]
        watching: Watching,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Add to a run's next prompt; if the run is down, the note waits for the resume
    #[command(override_usage = "zzz note [ID] <TEXT>")]
    Note {
        /// The text in quotes, after the run if you name one
        #[arg(required = true, num_args = 1..=2, value_name = "TEXT")]
        words: Vec<String>,
    },
    /// End a live run after its current iteration
    Stop(Which),
    /// End a live run now; its unfinished work is saved and rolled back
    Abort(Which),
    /// Watch and steer a run from here
    Attach {
        #[command(flatten)]
        run: Which,
        /// Show plain lines and a status line instead of the live view
        #[arg(long)]
        plain: bool,
    },
    /// Review a run: its outcome, each iteration, and what was rolled back
    Show {
        /// The run, or the start or end of its id [default: the newest in this repository]
        id: Option<String>,
        /// Print the body of a pull request
        #[arg(long, conflicts_with_all = ["html", "json"])]
        markdown: bool,
        /// Print one self-contained page, with a timeline, plots and diffs
        #[arg(long, conflicts_with = "json")]
        html: bool,
    },
    /// Rebase a run onto its base branch, run the check again and fast-forward the base
    Land {
        /// The run, or the start or end of its id [default: the newest in this repository]
        id: Option<String>,
        /// Make one commit of them all
        #[arg(long)]
        squash: bool,
        /// Leave out this iteration's commit; repeat for more
        #[arg(long, value_name = "ITER", value_delimiter = ',')]
        drop: Vec<u32>,
    },
    /// Remove old runs with their attempts, worktrees and merged branches
    Prune(Prune),
    /// List the runs of every repository, newest first
    List {
        /// Only the newest N
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Bring back work that was rolled back, as uncommitted changes
    Restore {
        /// The run, or the start or end of its id
        id: String,
        /// The iteration, such as 3, or one of its attempts, such as 3.1
        #[arg(value_parser = values::attempt)]
        iter: AttemptId,
    },
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_definition_is_consistent() {
        super::Cli::command().debug_assert();
    }
}
