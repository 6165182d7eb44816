//! Starting other programs.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A command that cannot wait for the keyboard.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    #[expect(clippy::disallowed_methods, reason = "this is the one constructor")]
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    command
}

/// Where `program` is on our own PATH.
pub fn find(program: &str) -> Result<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|dir| dir.join(program))
        .find(|path| path.is_file())
        .with_context(|| format!("`{program}` is not on PATH; install it"))
}

/// `text` as one word of a shell command.
pub fn quote(text: impl AsRef<OsStr>) -> String {
    format!("'{}'", text.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// Ways to run a command for which any exit code but 0 is an error.
pub trait Checked {
    /// Runs it with its output on ours.
    fn run(&mut self) -> Result<()>;
    /// Runs it and returns its stdout without the final line break.
    fn read(&mut self) -> Result<String>;
}

impl Checked for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {}", line(self)))?;
        ensure!(status.success(), "{} ended with {status}", line(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start {}", line(self)))?;
        ensure!(
            output.status.success(),
            "{} ended with {}\n{}",
            line(self),
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }
}

fn line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.collect::<Vec<_>>().join(OsStr::new(" ")).display())
}
