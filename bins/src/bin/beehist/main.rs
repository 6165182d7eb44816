//! `beehist`: undoes anything that an agent did, and nothing that you did.

mod browse;
mod cli;
mod config;
mod diff;
mod error;
mod hook;
mod install;
mod mcp;
mod page;
mod project;
mod relay;
mod run;
mod show;
mod undo;
mod upkeep;

use std::process::ExitCode;

use bee::failure::Failure;
use history::Action;

use crate::cli::{Cli, Command};
use crate::error::Result;

fn main() -> ExitCode {
    hook::intercept().unwrap_or_else(|| {
        dispatch(bee::cli::parse::<Cli>())
            .unwrap_or_else(|error| Failure::from(error).report("beehist"))
    })
}

fn dispatch(Cli { dirs, common, command }: Cli) -> Result<ExitCode> {
    bee::places::change_dir(&dirs)?;
    match command {
        Some(Command::Run(_) | Command::Mcp(_) | Command::Install(_) | Command::Uninstall(_))
            if common.json || common.archived =>
        {
            Err(Failure::usage("this command takes neither --json nor --archived").into())
        }
        None if bee::full_screen::is_possible() && !common.json => browse::browse(&common.store()?),
        None => show::log(&show::Log::default(), common),
        Some(Command::Run(flags)) => run::run(flags),
        Some(Command::Log(flags)) => show::log(&flags, common),
        Some(Command::Show(target)) => show::show(&target, common),
        Some(Command::Diff(target)) => diff::diff(&target, common),
        Some(Command::Undo(flags)) => undo::reverse(Action::Undo, &flags, common),
        Some(Command::Redo(flags)) => undo::reverse(Action::Redo, &flags, common),
        Some(Command::Recover(flags)) => undo::recover(&flags, common),
        Some(Command::Audit(flags)) => undo::audit(&flags, common),
        Some(Command::Gc(flags)) => upkeep::gc(flags, common),
        Some(Command::Clear(flags)) => upkeep::clear(&flags, common),
        Some(Command::Verify) => upkeep::verify(common),
        Some(Command::Mcp(flags)) => mcp::serve(flags),
        Some(Command::Install(args)) => Ok(args.install(&install::setup(args.agent))?),
        Some(Command::Uninstall(args)) => Ok(args.uninstall(&install::setup(args.agent))?),
    }
}
