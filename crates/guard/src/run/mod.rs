//! Running a command in a build slot, under a memory cap.
//!
//! [`run`] does it all on the calling thread. It installs no signal handler, and signals and reaps
//! only what the command started. A program that exists for one run calls [`admit`] and
//! [`Permit::run`] itself, and may opt in to [`Permit::adopt_orphans`] between them.

mod admit;
mod control;
mod family;
mod idleness;
mod meter;
mod permit;
mod report;
mod scope;
mod supervise;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use self::admit::admit;
pub use self::control::Control;
pub use self::permit::Permit;
pub use self::report::{Backend, Blocker, Error, Event, Member, Outcome, Sink, Start};
pub use self::scope::backend;
use crate::Size;
use crate::journal::Journal;
use crate::slots::Slots;

/// No slot, or not enough memory for the cap, within the wait.
pub const EXIT_BUSY: u8 = 75;
/// The command could not be started.
pub const EXIT_NOT_FOUND: u8 = 127;
/// How long a run waits by default.
pub const WAIT: Duration = Duration::from_mins(8);
/// The same for a run in the background, which holds up nobody.
pub const BACKGROUND_WAIT: Duration = Duration::from_hours(1);
/// The variable that names the runs around a process.
pub const MARK: &str = "BEEKEEPER_RUN";

/// How to run one command.
#[derive(Clone, Debug)]
pub struct Options {
    /// The slots to take one of.
    pub slots: Slots,
    /// The cap. `None` is [`default_cap`](crate::slots::default_cap), or what is free if that is
    /// less and no other build runs.
    pub max: Option<Size>,
    /// How much may be swapped out on top of the cap.
    pub swap: Size,
    /// How long to wait for a slot and for the memory.
    pub wait: Duration,
    /// For a command that leaves its work in the background, as `make &` does: the run goes on
    /// after it, until what it left has ended or has been idle for this long. See
    /// [`Event::Lingering`].
    pub linger: Option<Duration>,
    /// The command as its author typed it, for records. See [`label`].
    pub label: String,
    /// The agent's session, for records.
    pub session: String,
    /// Where the command runs, for records.
    pub cwd: PathBuf,
    /// Where to log the run.
    pub journal: Option<Journal>,
    /// `$XDG_RUNTIME_DIR`, where the user's systemd listens. Without it the watchdog caps the run.
    pub runtime_dir: Option<PathBuf>,
    /// This process's own value of [`MARK`]. A run within a live run takes no slot.
    pub inherited_mark: Option<String>,
    /// Names the run `memcap-test-…`, so that a kill reads as intended.
    pub test: bool,
}

impl Options {
    /// The defaults: two slots in `slot_dir`, no swap, and a wait of eight minutes.
    pub fn new(slot_dir: impl Into<PathBuf>, label: impl Into<String>) -> Self {
        Self {
            slots: Slots { dir: slot_dir.into(), count: 2 },
            max: None,
            swap: Size::Bytes(0),
            wait: WAIT,
            linger: None,
            label: label.into(),
            session: String::new(),
            cwd: PathBuf::new(),
            journal: None,
            runtime_dir: None,
            inherited_mark: None,
            test: false,
        }
    }
}

/// Waits for a slot, runs `command` under the cap, and gives the slot back.
///
/// The command's streams, folder and environment are as the caller set them up; pipes must be
/// read by another thread.
pub fn run(
    options: Options,
    command: Command,
    control: &Control,
    sink: &mut dyn Sink,
) -> Result<Outcome, Error> {
    admit(options, &mut || control.stopped_by(), sink)?.run(command, control, sink)
}

/// The name of a command for records: a shell's `-c` script rather than the shell.
pub fn label(argv: &[impl AsRef<OsStr>]) -> String {
    let words: Vec<_> = argv.iter().map(|word| word.as_ref().to_string_lossy()).collect();
    let is_shell = |program: &str| {
        let name = Path::new(program).file_name().and_then(OsStr::to_str);
        matches!(name, Some("sh" | "bash" | "zsh" | "dash" | "ksh" | "fish"))
    };
    if let Some((program, args)) = words.split_first()
        && is_shell(program)
        && let Some(script) = args.iter().position(|arg| !arg.starts_with('-'))
        && args[..script].iter().any(|flag| !flag.starts_with("--") && flag.contains('c'))
    {
        return args[script].to_string();
    }
    words.join(" ")
}

/// The text on one line of at most `most` characters.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty());
    let mut line: Vec<_> = words
        .flat_map(|word| [' '].into_iter().chain(word.chars()))
        .skip(1)
        .take(most + 1)
        .collect();
    if line.len() > most {
        line.splice(most - 1.., ['…']);
    }
    line.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_is_named_by_its_script() {
        assert_eq!(label(&["/bin/zsh", "-l", "-c", "make all", "zsh"]), "make all");
        assert_eq!(label(&["bash", "--norc", "build.sh"]), "bash --norc build.sh");
        assert_eq!(label(&["gcc", "-c", "a.c"]), "gcc -c a.c");
    }

    #[test]
    fn a_line_is_cut_by_characters() {
        assert_eq!([5, 4].map(|most| one_line(" é\n\x1b 日本語", most)), ["é 日本語", "é 日…"]);
    }
}
