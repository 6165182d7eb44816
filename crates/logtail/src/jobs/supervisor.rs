//! The process that stays with a job.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread};
use rustix::process::{WaitOptions, wait};

use super::capture::Capture;
use super::error::{Error, Result, failed};
use super::job::Job;
use super::processes::Processes;
use super::record::{self, End, Progress, Record};
use super::{launch, store};
use crate::CappedWriter;

/// How often the supervisor looks for a request to end, and offers a full disk its backlog.
const TICK: Duration = Duration::from_millis(100);
/// How long a command's helpers, such as a `tee`, get to finish before they count as leftovers.
const SETTLE: Duration = Duration::from_millis(200);
const BUFFER: usize = 256 << 10;
/// After a shorter read the supervisor lets output gather, since waking it costs the job time.
const TRICKLE: usize = 16 << 10;
const GATHER: Duration = Duration::from_micros(500);

/// Runs the job in `folder` until its command and all that it left behind have ended.
///
/// Call it in the process that [`Store::start`](super::Store::start) started, and exit afterwards:
/// it takes over stdin, and reaps every child. Setting `stop` ends the job.
pub fn supervise(folder: &Path, processes: &dyn Processes, stop: &AtomicBool) -> Result<()> {
    let id = folder.file_name().and_then(|name| store::folder_id(name.to_str()?));
    let id = id.ok_or(Error::Invalid("only a job's folder can be supervised"))?;
    let record = Record::read(folder)?;
    let cap = record.cap;
    let job = Job::new(id, folder, record);
    run(&job, folder, cap, processes, stop).map_err(failed("supervise", folder))
}

fn run(
    job: &Job,
    folder: &Path,
    cap: u64,
    processes: &dyn Processes,
    stop: &AtomicBool,
) -> io::Result<()> {
    let lock = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let ((output, output_end), (exits, exits_end)) = (io::pipe()?, io::pipe()?);
    let mut supervisor = Supervisor {
        file: File::options().write(true).open(folder.join(record::PROGRESS))?,
        capture: Capture::new(CappedWriter::create(&job.log, cap)?),
        buffer: vec![0; BUFFER],
        output: Some(output),
        exits: Some(exits),
        end: None,
        saved: Progress::default(),
    };
    let command = match spawn(job, processes, output_end) {
        Ok(command) => command,
        Err(error) => return supervisor.never_started(job, &error),
    };
    thread::Builder::new().spawn(move || reap(command, exits_end))?;
    thread::scope(|scope| {
        let (mut ender, mut ended_at, mut last_tick) = (None, None, Instant::now());
        while supervisor.output.is_some() || supervisor.exits.is_some() {
            let exit = supervisor.step();
            if exit.is_none() && last_tick.elapsed() < TICK {
                continue;
            }
            last_tick = Instant::now();
            let stopping = stop.load(Ordering::Relaxed);
            if let Some(exit) = exit {
                let end = exit.signal().map_or(End::Exit(exit.code().unwrap_or(1)), End::Signal);
                supervisor.end(if stopping || ender.is_some() { End::Killed } else { end });
            }
            if ender.is_none() && (stopping || record::is_end_requested(&lock)) {
                // On a thread, because processes that are told to stop still write.
                ender = Some(scope.spawn(|| processes.end(&job.tag(), command)));
            }
            match &ender {
                Some(ender) if ender.is_finished() => {
                    // What is still there by then is beyond our power.
                    if ended_at.get_or_insert(last_tick).elapsed() > 5 * SETTLE {
                        break;
                    }
                }
                Some(_) => {}
                None => drop(supervisor.save(false)),
            }
        }
    });
    supervisor.save(true)
}

fn spawn(job: &Job, processes: &dyn Processes, output: PipeWriter) -> io::Result<u32> {
    let (program, args) = job.command.split_first().ok_or(ErrorKind::InvalidInput)?;
    let mut command = launch::command(program);
    command.args(args).envs(processes.adopt(&job.tag())?);
    if let Some(dir) = &job.dir {
        command.current_dir(dir).env("PWD", dir);
    }
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    // In a group of its own, the command's `kill 0` does not reach the supervisor.
    Ok(command.process_group(0).spawn()?.id())
}

/// Sends the command's wait status down `exits`, and closes that when no child is left.
fn reap(command: u32, mut exits: PipeWriter) {
    let mut command = Some(command.cast_signed());
    loop {
        match wait(WaitOptions::empty()) {
            // Only once: an orphan may be given the same id later.
            Ok(Some((pid, status))) if command.take_if(|it| *it == pid.as_raw_pid()).is_some() => {
                let _ = exits.write_all(&status.as_raw().to_ne_bytes());
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

struct Supervisor {
    file: File,
    capture: Capture<CappedWriter>,
    buffer: Vec<u8>,
    /// The job's stdout and stderr, until every writer has closed them.
    output: Option<PipeReader>,
    /// The pipe from [`reap`], until it closes.
    exits: Option<PipeReader>,
    end: Option<(End, SystemTime, Instant)>,
    saved: Progress,
}

impl Supervisor {
    /// Waits a tick at most for something to happen. Returns the command's exit, if that was it.
    fn step(&mut self) -> Option<ExitStatus> {
        let pipes = [&self.output, &self.exits];
        let mut fds: Vec<_> =
            pipes.into_iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        poll(&mut fds, Timespec::try_from(TICK).ok().as_ref()).ok()?;
        let mut ready = fds.iter().map(|fd| !fd.revents().is_empty());
        let [output, exits] = pipes.map(|pipe| pipe.is_some() && ready.next() == Some(true));
        if output && (1..TRICKLE).contains(&self.copy()) && !exits {
            thread::sleep(GATHER);
        }
        let mut status = [0; 4];
        if self.exits.as_mut().filter(|_| exits)?.read_exact(&mut status).is_err() {
            self.exits = None;
            return None;
        }
        Some(ExitStatus::from_raw(i32::from_ne_bytes(status)))
    }

    /// Moves one read's worth of output to the log, and returns its length.
    fn copy(&mut self) -> usize {
        let Some(output) = &mut self.output else { return 0 };
        match output.read(&mut self.buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.output = None,
            Ok(count) => {
                // Large pipes are rationed, so only a job that fills its pipe gets one.
                #[cfg(target_os = "linux")]
                if (TRICKLE * 2..=TRICKLE * 4).contains(&count) {
                    let _ = rustix::pipe::fcntl_setpipe_size(output, 4 * BUFFER);
                }
                self.capture.push(&self.buffer[..count]);
                return count;
            }
        }
        0
    }

    /// Notes the command's end, once all that it wrote is in the log.
    fn end(&mut self, end: End) {
        let waiting = self.output.as_ref().and_then(|pipe| ioctl_fionread(pipe).ok());
        let mut waiting = waiting.unwrap_or(0);
        while waiting > 0 && self.output.is_some() {
            waiting = waiting.saturating_sub(self.copy() as u64);
        }
        self.end = Some((end, SystemTime::now(), Instant::now()));
    }

    fn never_started(&mut self, job: &Job, error: &io::Error) -> io::Result<()> {
        let program = job.command.first().cloned().unwrap_or_default();
        self.capture.push(format!("cannot run {}: {error}\n", program.display()).as_bytes());
        (self.output, self.exits) = (None, None);
        self.end(End::Exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        self.save(true)
    }

    fn save(&mut self, last: bool) -> io::Result<()> {
        self.capture.retry();
        let end = self.end.filter(|(_, _, at)| last || at.elapsed() >= SETTLE);
        let progress = Progress {
            end: end.map(|(end, ..)| end),
            ended_ms: end.map(|(_, time, _)| record::to_ms(time)),
            output_open: self.output.is_some(),
            descendants: self.exits.is_some(),
            dropped: self.capture.log.dropped(),
            loss: self.capture.loss(),
        };
        if progress != self.saved {
            progress.write(&self.file)?;
            self.saved = progress;
        }
        Ok(())
    }
}
