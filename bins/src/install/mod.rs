//! `install` and `uninstall`: adding a program to an agent's settings, and taking it out again.
//!
//! A program describes what it needs as a [`Setup`] and hands that to [`Args`]:
//!
//! ```no_run
//! # use bee::install::{Args, Server, Setup};
//! # fn install(args: &Args) -> bee::failure::Result<std::process::ExitCode> {
//! let server = Server { args: &["mcp"], read_only_tools: &["bgtail"] };
//! args.install(&Setup { server: Some(server), ..Setup::new("beetail") })
//! # }
//! ```
//!
//! Settings are edited as text, so all else in them keeps its bytes. A ledger under `$BEE_HOME`
//! remembers what was added and what that displaced.

mod disk;
mod entry;
mod format;
mod json;
mod layout;
mod ledger;
mod setup;
#[cfg(test)]
mod tests;
mod toml;
mod transaction;

use std::process::ExitCode;

pub use layout::{Layout, RegisteredHook, read_settings};
pub use setup::{Hook, Server, Setup, executable};

use self::transaction::{Direction, Transaction};
use crate::failure::Result;
use crate::hooks::Agent;
use crate::terminal;

/// The arguments of `install` and of `uninstall`.
#[derive(clap::Args, Debug)]
pub struct Args {
    /// The agent whose settings to change
    pub agent: Agent,
    /// Show the change as a diff, and make none
    #[arg(long)]
    pub dry_run: bool,
}

impl Args {
    /// Makes the agent's settings hold `setup`, in place of what its program added before.
    pub fn install(&self, setup: &Setup) -> Result<ExitCode> {
        let (program, title) = (setup.program, self.agent.title());
        match self.carry_out(setup, Direction::Install)? {
            false => terminal::say(&format!("{program} is already installed in {title}")),
            true if self.dry_run => return Ok(ExitCode::SUCCESS),
            true => terminal::say(&format!("{program} is installed for new sessions of {title}")),
        }
        if self.agent == Agent::Codex && !setup.hooks.is_empty() {
            terminal::say(&format!(
                "Codex skips a hook in silence until you trust it: if you have not yet, start \
                 `codex`, type /hooks and trust those of {program}."
            ));
        }
        setup.notes.iter().for_each(|note| terminal::say(note));
        Ok(ExitCode::SUCCESS)
    }

    /// Takes out what [`Args::install`] added, and puts back what that displaced.
    pub fn uninstall(&self, setup: &Setup) -> Result<ExitCode> {
        let (program, title) = (setup.program, self.agent.title());
        match self.carry_out(setup, Direction::Uninstall)? {
            false => terminal::say(&format!("{program} is not installed in {title}")),
            true if self.dry_run => {}
            true => terminal::say(&format!("{program} is removed from {title}")),
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Whether there was anything to change.
    fn carry_out(&self, setup: &Setup, direction: Direction) -> Result<bool> {
        let layout = Layout::from_env(self.agent)?;
        let _lock = if self.dry_run { None } else { Some(ledger::lock(&layout.ledger)?) };
        let transaction = Transaction::prepare(&layout, setup, direction)?;
        if self.dry_run {
            terminal::print(terminal::safe(&transaction.diff()))?;
        } else {
            transaction.commit()?;
            transaction.changed().for_each(|change| terminal::say(&change.summary()));
        }
        Ok(transaction.changed().next().is_some())
    }
}
