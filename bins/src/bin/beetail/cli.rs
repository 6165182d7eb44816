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
pub enum Command {}
