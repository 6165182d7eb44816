//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use zzz_core::AttemptId;

use crate::settings::{Settings, StartSettings};

/// Runs a coding agent all night, commits each good step and rolls back each bad one.
#[derive(Parser)]
#[command(name = "zzz", version, arg_required_else_help = true)]
#[command(
    override_usage = "zzz [OPTIONS] <OBJECTIVE | - | --prompt-file FILE>\n       zzz <COMMAND>"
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
    #[command(flatten)]
    pub settings: StartSettings,
}

impl Start {
    pub fn is_used(&self) -> bool {
        !self.words.is_empty()
            || self.prompt_file.is_some()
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
        settings: Box<Settings>,
    },
    /// List the runs, newest first
    List,
    /// Bring back work that was rolled back, as uncommitted changes
    Restore {
        /// The run, or the start or end of its id
        id: String,
        /// The iteration, such as 3, or one of its attempts, such as 3.1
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
