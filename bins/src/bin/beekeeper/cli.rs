//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// Keeps the builds of coding agents from taking the machine down.
#[derive(Parser)]
#[command(
    name = "beekeeper",
    version,
    after_help = "\
`beekeeper -c CMD` is a shell for background jobs: it runs CMD in bash, and caps it if it is a build."
)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub dirs: Vec<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Cap the builds of an agent, from its next session on
    Install(bee::install::Args),
    /// Take beekeeper out of an agent's settings
    Uninstall(bee::install::Args),
    /// Run a command in one of the machine's build slots, under a memory cap
    Run(crate::run::Flags),
    /// Show what the hook makes of a shell line or a tool call, without running it
    Explain(crate::explain::Flags),
    /// Show the slots, the queue and the memory in use
    Status,
    /// Show past runs and what their caps killed, or what the guards refused
    Log(crate::log::Flags),
    /// Take, release or list leases on what sessions share
    Lease(crate::lease::Flags),
    /// Start Claude Code with a role, or list such sessions
    Session(crate::sessions::Flags),
    /// Leave a question for the person, or show or clear those that wait
    Note(crate::sessions::notes::Flags),
    /// Check what is enforced here, and whether the agents' hooks are live
    Doctor,
    /// Answer an event of an agent, read from stdin
    Hook(crate::agents::HookFlags),
}
