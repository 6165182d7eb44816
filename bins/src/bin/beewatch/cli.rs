//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::settings::Settings;

/// Write `// ai! …` or `// ai? …` in any editor, and a coding agent handles it, exactly once.
#[derive(Parser)]
#[command(name = "beewatch", version)]
#[command(override_usage = "beewatch [OPTIONS] [DIR]\n       beewatch <COMMAND>")]
#[command(
    after_help = "Each setting is also a variable, such as BEEWATCH_SETTLE, and a key in ~/.config/bee/beewatch.toml."
)]
pub struct Cli {
    /// The folder to watch [default: .]
    pub dir: Option<PathBuf>,
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub dirs: Vec<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true)]
    pub json: bool,
    /// Handle the markers that are there and exit, with 1 if any failed
    #[arg(long)]
    pub once: bool,
    #[command(flatten)]
    pub settings: Settings,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the markers, and change nothing
    Scan {
        /// The folder to scan
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Exit with 1 if there are any
        #[arg(long)]
        check: bool,
    },
    /// Let held markers run: now if their tree is being watched, or else when it next is
    Release {
        /// FILE:LINE for one marker, or a file or folder for all that are held in it
        #[arg(value_name = "PLACE", required = true)]
        places: Vec<PathBuf>,
    },
    /// Show each request with its place, outcome, answer and cost, oldest first
    Log {
        /// Show the requests from below this folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Show only the newest N
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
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
