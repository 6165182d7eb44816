//! Running a program with a deadline, and judging what it said.

use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};
use tempfile::NamedTempFile;

use super::{assert_mentions, eventually};

/// A command under construction. It inherits no environment.
pub struct Program {
    command: Command,
    scratch: PathBuf,
    // Files, not pipes: a process that wrongly survives cannot block the test by holding them.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Program {
    #[expect(clippy::disallowed_methods, reason = "this is the tests' one constructor")]
    pub(super) fn new(program: &OsStr, scratch: PathBuf) -> Self {
        let stdout = NamedTempFile::new_in(&scratch).unwrap();
        let stderr = NamedTempFile::new_in(&scratch).unwrap();
        let mut command = Command::new(program);
        command
            .env_clear()
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        hear_signals(&mut command);
        Self { command, scratch, stdout, stderr }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds each blank-separated word as an argument.
    pub fn words(self, words: &str) -> Self {
        self.args(words.split_whitespace())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn input(mut self, text: &str) -> Self {
        let mut file = tempfile::tempfile_in(&self.scratch).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self
    }

    /// Connects the three standard streams to whatever `open` gives.
    pub fn attach<T: Into<Stdio>>(mut self, open: impl Fn() -> T) -> Self {
        self.command.stdin(open()).stdout(open()).stderr(open());
        self
    }

    pub fn spawn(mut self) -> Running {
        let child = self.command.spawn().unwrap();
        Running { child, stdout: self.stdout, stderr: self.stderr }
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().finish()
    }
}

/// Tests started as a background job, or under `nohup`, would pass on their ignored signals.
#[expect(unsafe_code)]
fn hear_signals(command: &mut Command) {
    // SAFETY: signal is async-signal-safe, and the closure does not allocate.
    unsafe {
        command.pre_exec(|| {
            for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP] {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        });
    }
}

/// A started program. Dropping it kills its process group.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Signals the whole foreground group, as a terminal does.
    pub fn ctrl_c(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn stdout(&self) -> String {
        read_lossy(self.stdout.path())
    }

    pub fn stderr(&self) -> String {
        read_lossy(self.stderr.path())
    }

    /// Waits for `condition`, and fails the test if the program ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        eventually(|| self.has_ended() || condition(self));
        assert!(condition(self), "waited in vain until {what}\n{}", self.output());
    }

    #[track_caller]
    pub fn finish(mut self) -> Output {
        assert!(eventually(|| self.has_ended()), "it never ended\n{}", self.output());
        self.output()
    }

    fn output(&mut self) -> Output {
        Output {
            code: self.child.try_wait().unwrap().and_then(|status| status.code()),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Once it is reaped, its id may be a stranger's.
        if !self.has_ended() {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.wait().ok();
        }
    }
}

/// How a program ended. `code` is `None` after a signal.
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}\n{self}");
        self
    }

    /// Asserts that each of `words` is on stdout or stderr.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        assert_mentions(&format!("{}{}", self.stdout, self.stderr), words);
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code.map_or("none".to_owned(), |code| code.to_string());
        write!(f, "exit: {code}\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}

/// Whether a process runs. A container may never reap orphans, so a zombie counts as ended.
pub fn is_alive(pid: i32) -> bool {
    let zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z "));
    !zombie && test_kill_process(Pid::from_raw(pid).unwrap()).is_ok()
}

fn read_lossy(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}
