//! `beetail`: runs jobs in the background, and reads logs without repeating or missing a line.

mod cli;
mod config;
mod install;
mod jobs;
mod mcp;
mod read;
mod target;

use std::process::ExitCode;

use bee::failure::Result;

use crate::cli::Cli;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|failure| failure.report("beetail"))
}

fn dispatch() -> Result<ExitCode> {
    if let Some(done) = jobs::supervisor::intercept() {
        return done;
    }
    let cli = bee::cli::parse::<Cli>();
    bee::places::change_dir(&cli.dirs)?;
    match cli.command {
        cli::Command::Run(flags) => jobs::commands::run(flags, cli.json),
        cli::Command::Status(flags) => jobs::commands::status(&flags, cli.json),
        cli::Command::Wait(flags) => jobs::commands::wait(&flags, cli.json),
        cli::Command::Follow(flags) => jobs::commands::follow(&flags, cli.json),
        cli::Command::Kill(flags) => jobs::commands::kill(&flags, cli.json),
        cli::Command::Clean(flags) => jobs::commands::clean(&flags, cli.json),
        cli::Command::Tail(flags) => read::commands::tail(&flags, cli.json),
        cli::Command::Grep(flags) => read::commands::grep(&flags, cli.json),
        cli::Command::Lines(flags) => read::commands::lines(&flags, cli.json),
        cli::Command::Digest(target) => read::commands::digest(&target, cli.json),
        cli::Command::Mcp(flags) => mcp::serve(flags),
        cli::Command::Install(args) => args.install(&install::setup()),
        cli::Command::Uninstall(args) => args.uninstall(&install::setup()),
    }
}
