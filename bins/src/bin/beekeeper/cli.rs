//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// Keeps the builds of coding agents from taking the machine down.
#[derive(Parser)]
#[command(name = "beekeeper", version)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub dirs: Vec<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what the hook makes of a shell line, without running it
    Explain(crate::explain::Flags),
    /// Show the slots, the queue and the memory in use
    Status,
}
