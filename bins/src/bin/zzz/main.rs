//! `zzz`: runs a coding agent all night, commits each good step and rolls back each bad one.

mod agent;
mod cli;
mod night;
mod objective;
mod runs;
mod settings;
mod summary;
mod values;
mod view;

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use clap::Parser;
use zzz_core::{Error, Store};

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    bee::process::intercept();
    run(Cli::parse()).unwrap_or_else(|failure| failure.report("zzz"))
}

fn run(cli: Cli) -> Result<ExitCode> {
    bee::places::change_dir(&cli.dirs)?;
    let store = Store::new(bee::places::state_dir("zzz")?).map_err(failure)?;
    match cli.command {
        None => night::start(store, cli.start, cli.json),
        Some(_) if cli.start.is_used() => {
            Err(Failure::usage("an objective and settings cannot come before a command")
                .hint("put the command first, as in `zzz resume --max-iterations 80`"))
        }
        Some(Command::Resume { id, settings }) => {
            night::resume(store, id.as_deref(), *settings, cli.json)
        }
        Some(Command::List) => runs::list(&store, cli.json),
        Some(Command::Restore { id, iter }) => runs::restore(&store, &id, iter, cli.json),
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Refused(refusal) => Failure::usage(refusal.reason).hint(refusal.remedy),
        error => Failure::new(error),
    }
}
