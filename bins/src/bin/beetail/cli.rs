//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// Runs jobs in the background, and reads logs without repeating or missing a line.
#[derive(Parser)]
#[command(name = "beetail", version)]
pub struct Cli {
    /// Run as if started in DIR; it goes before the command
    #[arg(short = 'C', value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a job in the background, and print its id
    Run(crate::jobs::commands::Run),
    /// Show how a job is doing, or list the jobs
    Status(crate::jobs::commands::Status),
    /// Wait for a job, and exit with its code
    Wait(crate::jobs::commands::Wait),
    /// Print a job's output as it comes, and exit with its code
    Follow(crate::jobs::commands::Which),
    /// End a job and every process that it started
    Kill(crate::jobs::commands::Which),
    /// Delete old finished jobs and their logs
    Clean(crate::jobs::commands::Clean),
    /// Show what is new in a log since the last look
    Tail(crate::read::commands::Tail),
    /// Search a log, with a short answer; exits 1 if nothing matches
    Grep(crate::read::commands::Grep),
    /// Show lines of a log by their numbers
    Lines(crate::read::commands::Lines),
    /// Show, in 4 KB, the lines that explain a failed run
    Digest(crate::read::commands::Target),
    /// Serve jobs and logs to an agent, by MCP on stdio
    Mcp(crate::mcp::Flags),
    /// Add the MCP server to an agent's settings
    Install(bee::install::Args),
    /// Remove the MCP server from an agent's settings
    Uninstall(bee::install::Args),
}
