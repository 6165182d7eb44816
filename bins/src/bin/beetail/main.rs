//! `beetail`: runs jobs in the background, and reads logs without repeating or missing a line.

mod cli;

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
    match cli.command {}
}
