//! How a program reports that it could not do its job.

use std::fmt::Display;
use std::process::ExitCode;

use crate::terminal;

/// The result of a command.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What failed, what to do next, and the exit code that says so.
#[derive(Debug)]
pub struct Failure {
    code: u8,
    message: String,
    hint: Option<String>,
}

impl Failure {
    /// The work was tried and failed: exit 1.
    pub fn new(message: impl Display) -> Self {
        Self { code: 1, message: message.to_string(), hint: None }
    }

    /// The request was wrong, or refused before any work: exit 2.
    pub fn usage(message: impl Display) -> Self {
        Self::new(message).with_code(2)
    }

    /// Replaces the exit code.
    #[must_use]
    pub fn with_code(self, code: u8) -> Self {
        Self { code, ..self }
    }

    /// Adds what to do next.
    #[must_use]
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Prints it on stderr, and returns the code to exit with.
    pub fn report(&self, program: &str) -> ExitCode {
        terminal::say(&format!("{program}: {self}"));
        ExitCode::from(self.code)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.trim_end())?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}
