//! A run that outlives its terminal.
//!
//! zzz starts itself again in a session of its own, and waits until that run has passed its
//! preconditions, so that a refusal is still seen and has its exit code.

use std::fs::File;
use std::io::{self, Read};
use std::process::{Command, ExitCode, Stdio};

use bee::failure::{Failure, Result};
use bee::terminal;
use zzz_core::Store;

/// Tells the second process apart.
pub const FLAG: &str = "detached";

#[expect(clippy::disallowed_methods, reason = "this one process must outlive its parent")]
pub fn launch() -> Result<ExitCode> {
    let launch = || -> io::Result<_> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(format!("--{FLAG}")).args(std::env::args_os().skip(1));
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let mut announced = Vec::new();
        child.stdout.take().map(|mut stdout| stdout.read_to_end(&mut announced)).transpose()?;
        let refusal = announced.is_empty().then(|| child.wait()).transpose()?;
        Ok((announced, refusal))
    };
    match launch().map_err(|error| Failure::usage(format!("cannot detach: {error}")))? {
        (_, Some(status)) => {
            Ok(ExitCode::from(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)))
        }
        (announced, None) => terminal::print(announced).map(|()| ExitCode::SUCCESS),
    }
}

/// In the second process: names the run to the first, and lets go of the terminal.
pub fn leave_terminal(store: &Store, id: &str, json: bool) -> Result<()> {
    let path = store.run_dir(id).join("output.log");
    let failure =
        |error: io::Error| Failure::usage(format!("cannot detach to {}: {error}", path.display()));
    let log = File::options().create(true).append(true).open(&path).map_err(failure)?;
    let nothing = File::open("/dev/null").map_err(failure)?;
    rustix::process::setsid().map_err(|error| failure(error.into()))?;
    terminal::say(&format!("zzz: running in the background; `zzz attach {id}` watches it"));
    terminal::print(match json {
        true => terminal::json_line(&serde_json::json!({ "event": "detached", "id": id }))?,
        false => format!("{id}\n"),
    })?;
    let redirected = rustix::stdio::dup2_stdin(&nothing).and(rustix::stdio::dup2_stderr(&log));
    redirected.and(rustix::stdio::dup2_stdout(&log)).map_err(|error| failure(error.into()))
}
