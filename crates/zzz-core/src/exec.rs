//! Running a command so that it can neither prompt, hang nor flood memory.

use std::ffi::OsStr;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::Control;
use crate::text::Excerpt;

const TICK: Duration = Duration::from_millis(25);
const GRACE: Duration = Duration::from_secs(5);

/// Variables that point git at another repository or change what a path means.
const REDIRECTING_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Whose code a command can run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runs {
    /// Only its own, which never prompts.
    Itself,
    /// A filter of the user's.
    Filters,
    /// Hooks, a signing program, ssh or a shell, which may leave processes behind.
    Anything,
}

/// The one constructor of commands. A Ctrl-C does not reach them, and those that could prompt
/// get a session with no terminal, which makes them slower to start.
#[expect(clippy::disallowed_methods, unsafe_code)]
pub(crate) fn command(program: impl AsRef<OsStr>, dir: &Path, runs: Runs) -> Command {
    let mut command = Command::new(program);
    command.current_dir(dir).envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        // Empty, it also turns off core.askPass and SSH_ASKPASS.
        ("GIT_ASKPASS", ""),
        ("GIT_EDITOR", "true"),
        ("GCM_INTERACTIVE", "never"),
        ("SSH_ASKPASS_REQUIRE", "never"),
    ]);
    for name in REDIRECTING_VARIABLES {
        command.env_remove(name);
    }
    if runs == Runs::Itself {
        command.process_group(0);
    } else {
        // SAFETY: setsid is async-signal-safe, and the closure touches no memory.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    }
    command
}

/// When a command is stopped.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub timeout: Option<Duration>,
    pub control: Option<&'a Control>,
    /// How long a command may run, in all, before an abort applies to it.
    pub immunity: Duration,
}

/// What becomes of standard output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stdout {
    /// Kept whole, to be parsed.
    Data,
    /// Kept apart, up to so many bytes of its start and of its end.
    Ends { head: usize, tail: usize },
    /// Joined with standard error in the excerpt.
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Status(ExitStatus),
    TimedOut(Duration),
    Cancelled,
}

pub(crate) struct Output {
    pub exit: Exit,
    pub data: Vec<u8>,
    pub log: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        matches!(self.exit, Exit::Status(status) if status.success())
    }

    /// Whether it was ended from outside.
    pub fn was_cut_off(&self) -> bool {
        let Exit::Status(status) = self.exit else { return true };
        [Signal::KILL, Signal::TERM].iter().any(|signal| status.signal() == Some(signal.as_raw()))
    }

    /// How it ended and what it printed. The first line stands alone as a summary.
    pub fn complaint(&self) -> String {
        let ending = match self.exit {
            Exit::Status(status) => status.to_string(),
            Exit::TimedOut(limit) => format!("timed out after {limit:?} (--timeout)"),
            Exit::Cancelled => "cancelled".to_owned(),
        };
        let log = self.log.trim_start();
        match log.lines().rfind(|line| !line.trim().is_empty() && !line.starts_with("hint:")) {
            Some(last) if last != log => format!("{ending}: {last:.200}\n\n{log}"),
            _ if log.is_empty() => ending,
            _ => format!("{ending}: {log}"),
        }
    }
}

/// Runs `command` to its end, then ends whatever is left in its process group.
pub(crate) fn run(
    mut command: Command,
    mut input: &[u8],
    stdout: Stdout,
    limits: Limits<'_>,
) -> io::Result<Output> {
    let (log_reader, log_writer) = io::pipe()?;
    let mut log = Source::new(log_reader, Excerpt::default())?;
    let (head, tail) =
        if let Stdout::Ends { head, tail } = stdout { (head, tail) } else { (usize::MAX, 0) };
    let mut data = Source { pipe: None, sink: Excerpt::new(head, tail) };
    if stdout != Stdout::Log {
        let (reader, writer) = io::pipe()?;
        data = Source::new(reader, data.sink)?;
        command.stdout(writer);
    } else {
        command.stdout(log_writer.try_clone()?);
    }
    command.stderr(log_writer).stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    let mut group = Group(command.spawn()?);
    // The command holds our copies of the writing ends.
    drop(command);
    let mut stdin = group.0.stdin.take();
    if let Some(stdin) = &stdin {
        rustix::io::ioctl_fionbio(stdin, true)?;
    }

    let started = Instant::now();
    let mut stopped: Option<(Exit, Instant)> = None;
    let mut pause = Duration::from_micros(20);
    while !group.leader_exited()? {
        let readers = [&log.pipe, &data.pipe].into_iter().flatten();
        let mut fds: Vec<_> = readers.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        fds.extend(stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        if fds.is_empty() {
            // The exit usually follows the closing of the pipes within microseconds.
            std::thread::sleep(pause);
            pause = (pause * 2).min(TICK);
        } else {
            let tick = Timespec::try_from(TICK).map_err(io::Error::other)?;
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut fds, Some(&tick)))?;
        }
        log.drain()?;
        data.drain()?;
        if let Some(pipe) = &mut stdin {
            match pipe.write(input) {
                Ok(written) => input = &input[written..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(_) => input = &[],
            }
            stdin.take_if(|_| input.is_empty());
        }
        match stopped {
            Some((_, at)) if at.elapsed() > GRACE => break,
            Some(_) => {}
            None => {
                stopped = limits.exceeded(started).map(|why| (why, Instant::now()));
                if stopped.is_some() {
                    group.signal(Signal::TERM);
                }
            }
        }
    }
    group.signal(Signal::KILL);
    let status = group.0.wait()?;
    log.drain()?;
    data.drain()?;
    let exit = stopped.map_or(Exit::Status(status), |(why, _)| why);
    Ok(Output { exit, data: data.sink.into_bytes(), log: log.sink.finish() })
}

impl Limits<'_> {
    fn exceeded(&self, started: Instant) -> Option<Exit> {
        if self.control.is_some_and(Control::is_aborted) && started.elapsed() >= self.immunity {
            return Some(Exit::Cancelled);
        }
        self.timeout.filter(|limit| started.elapsed() >= *limit).map(Exit::TimedOut)
    }
}

struct Group(Child);

impl Group {
    /// Leaves the leader unreaped, so that its id cannot be reused before the group is signalled.
    fn leader_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(rustix::process::waitid(WaitId::Pid(Pid::from_child(&self.0)), options)?.is_some())
    }

    fn signal(&self, signal: Signal) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.signal(Signal::KILL);
            let _ = self.0.wait();
        }
    }
}

struct Source {
    pipe: Option<PipeReader>,
    sink: Excerpt,
}

impl Source {
    /// No less than a pipe can hold, and little enough that a flood cannot starve the limits.
    const BATCH: u64 = 1 << 20;

    fn new(pipe: PipeReader, sink: Excerpt) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Self { pipe: Some(pipe), sink })
    }

    fn drain(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        match io::copy(&mut pipe.take(Self::BATCH), &mut self.sink) {
            Ok(Self::BATCH) => {}
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, input: &[u8], stdout: Stdout, timeout: Duration) -> Output {
        let mut sh = command("sh", Path::new("/"), Runs::Anything);
        sh.args(["-c", script]);
        run(sh, input, stdout, Limits { timeout: Some(timeout), ..Limits::default() }).unwrap()
    }

    const AMPLE: Duration = Duration::from_secs(120);

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let input = vec![b'x'; 5 << 20];
        let output = shell("cat", &input, Stdout::Data, AMPLE);
        assert!(output.succeeded());
        assert!(output.data == input);
    }

    #[test]
    fn a_child_that_holds_the_pipe_does_not_block() {
        let output = shell("sleep 600 & echo hi", b"", Stdout::Log, AMPLE);
        assert!(output.succeeded());
        assert_eq!(output.log, "hi");
    }

    #[test]
    fn a_flood_is_stopped_and_capped() {
        let limit = Duration::from_millis(200);
        let output = shell("yes", b"", Stdout::Log, limit);
        assert_eq!(output.exit, Exit::TimedOut(limit));
        assert!(output.log.len() < 10_000);
    }
}
