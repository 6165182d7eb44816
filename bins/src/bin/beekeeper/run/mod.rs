//! `beekeeper run`: one command in a slot, under a cap.

mod front;
mod limits;
mod reminder;
mod signals;
pub mod talk;

use std::ffi::OsString;
use std::process::ExitCode;

use bee::failure::Result;
use clap::Args;
use guard::run::Options;

pub use self::limits::{Limits, caller, journal, own_session, variable};
use crate::config::Config;

#[derive(Args)]
#[command(after_help = "\
Each option is also a variable, such as MEMCAP_MAX, and a key in ~/.config/bee/beekeeper.toml.
Exit codes: the command's, 128 plus its signal, 75 if the wait ran out, 127 if it cannot start.")]
pub struct Flags {
    #[command(flatten)]
    limits: Limits,
    /// Log the run under this name instead of its command
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    label: Option<String>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    let label = flags.label.unwrap_or_else(|| guard::run::label(&flags.command));
    Ok(capped(&flags.command, flags.limits.options(label, &Config::load()?)?))
}

/// Runs `argv` in a slot and under the cap.
///
/// It forks and blocks signals: call it before any thread is started, and exit with its code.
pub fn capped(argv: &[OsString], options: Options) -> ExitCode {
    ExitCode::from(front::run(argv, options))
}
