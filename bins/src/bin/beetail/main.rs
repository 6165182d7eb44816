//! `beetail`: runs jobs in the background, and reads logs without repeating or missing a line.

mod cli;
mod read;

use std::process::ExitCode;

use bee::failure::Result;
use clap::Parser;

use crate::cli::Cli;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|failure| failure.report("beetail"))
}

fn dispatch() -> Result<ExitCode> {
    let cli = Cli::parse();
    bee::places::change_dir(&cli.dirs)?;
    match cli.command {
        cli::Command::Tail(flags) => read::commands::tail(&flags, cli.json),
        cli::Command::Grep(flags) => read::commands::grep(&flags, cli.json),
        cli::Command::Lines(flags) => read::commands::lines(&flags, cli.json),
        cli::Command::Digest(target) => read::commands::digest(&target, cli.json),
    }
}
