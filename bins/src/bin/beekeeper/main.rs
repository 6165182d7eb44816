//! `beekeeper`: keeps the builds of coding agents from taking the machine down.

mod agents;
mod cli;
mod config;
mod doctor;
mod explain;
mod guards;
mod lease;
mod log;
mod mailbox;
mod refusal;
mod run;
mod sessions;
mod status;

use std::process::ExitCode;

use bee::failure::Result;

use crate::cli::Cli;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|failure| failure.report("beekeeper"))
}

fn dispatch() -> Result<ExitCode> {
    // What runs on every tool call is recognised here, before the parser is built.
    if let Some(done) = agents::intercept() {
        return done;
    }
    let cli = bee::cli::parse::<Cli>();
    bee::places::change_dir(&cli.dirs)?;
    match cli.command {
        cli::Command::Explain(flags) => explain::run(&flags, cli.json),
        cli::Command::Run(flags) => run::run(flags),
        cli::Command::Hook(flags) => flags.run(),
        cli::Command::Install(args) => agents::install(&args),
        cli::Command::Uninstall(args) => agents::uninstall(&args),
        cli::Command::Status => status::run(cli.json),
        cli::Command::Log(flags) => log::run(&flags, cli.json),
        cli::Command::Lease(flags) => lease::run(flags, cli.json),
        cli::Command::Session(flags) => sessions::run(flags, cli.json),
        cli::Command::Note(flags) => sessions::notes::run(flags, cli.json),
        cli::Command::Doctor => doctor::run(cli.json),
    }
}
