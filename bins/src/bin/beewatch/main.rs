//! `beewatch`: write `// ai! …` in any editor, and an agent does it, exactly once.

mod agent;
mod cli;
mod list;
mod session;
mod settings;
mod view;

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use watch::Error;

use crate::cli::{Cli, Command};
use crate::settings::{Config, Settings};

fn main() -> ExitCode {
    bee::process::intercept();
    run(bee::cli::parse::<Cli>()).unwrap_or_else(|failure| failure.report("beewatch"))
}

fn run(cli: Cli) -> Result<ExitCode> {
    bee::places::change_dir(&cli.dirs)?;
    let Some(command) = cli.command else {
        let config = Config::load(cli.dir.unwrap_or_else(|| ".".into()), cli.settings)?;
        return session::run(config, cli.once, cli.json);
    };
    let scanning = Settings { scanning: cli.settings.scanning.clone(), ..Settings::default() };
    if cli.dir.is_some() || cli.once || cli.settings != scanning {
        return Err(Failure::usage("a folder and flags for watching cannot come before a command")
            .hint("put the command first, as in `beewatch scan src`"));
    }
    let options = |dir| Config::load(dir, scanning).map(|config| config.options);
    match command {
        Command::Scan { dir, check } => list::scan(&options(dir)?, check, cli.json),
        Command::Release { places } => list::release(options(".".into())?, &places, cli.json),
        Command::Log { dir, limit } => list::log(&options(dir)?, limit, cli.json),
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::AlreadyWatched { .. } => Failure::usage(error).hint("stop the other beewatch first"),
        Error::Root { .. } | Error::NewerFormat { .. } => Failure::usage(error),
        Error::State { .. } => Failure::new(error)
            .hint("beewatch must keep its state there (BEE_HOME) to run each marker only once"),
        error => Failure::new(error),
    }
}
