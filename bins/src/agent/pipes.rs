//! The three standard streams of an agent, served from one thread that never blocks on them.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Stdout,
    Stderr,
}

pub(super) struct Pipes<'a> {
    unsent: &'a [u8],
    stdin: Option<PipeWriter>,
    /// With a reader of our own, writing to an agent that has gone cannot raise SIGPIPE.
    _stdin_reader: PipeReader,
    outputs: Vec<(Source, PipeReader)>,
    buffer: Vec<u8>,
}

impl<'a> Pipes<'a> {
    /// The pipes, and a function that gives their other ends to a command.
    pub fn open(prompt: &'a [u8]) -> io::Result<(Self, impl FnOnce(&mut Command))> {
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = io::pipe()?;
        ioctl_fionbio(&stdin, true)?;
        ioctl_fionbio(&stdout, true)?;
        ioctl_fionbio(&stderr, true)?;
        let pipes = Self {
            unsent: prompt,
            stdin: Some(stdin),
            _stdin_reader: their_stdin.try_clone()?,
            outputs: vec![(Source::Stdout, stdout), (Source::Stderr, stderr)],
            buffer: vec![0; 64 * 1024],
        };
        Ok((pipes, |command: &mut Command| {
            command.stdin(their_stdin);
            command.stdout(their_stdout).stderr(their_stderr);
        }))
    }

    /// Whether both outputs have reached their end.
    pub fn are_closed(&self) -> bool {
        self.outputs.is_empty()
    }

    /// Waits up to `limit` for a pipe to be ready, moves what can be moved, and tells whether
    /// there was output.
    pub fn pump(&mut self, limit: Duration, mut sink: impl FnMut(Source, &[u8])) -> bool {
        self.wait(limit);
        self.send();
        let mut heard = false;
        self.outputs.retain_mut(|(source, pipe)| match pipe.read(&mut self.buffer) {
            Ok(0) => false,
            Ok(length) => {
                sink(*source, &self.buffer[..length]);
                heard = true;
                true
            }
            Err(error) => error.kind() == io::ErrorKind::WouldBlock,
        });
        heard
    }

    fn wait(&self, limit: Duration) {
        let outputs = self.outputs.iter();
        let mut ready: Vec<_> = outputs
            .map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN))
            .chain(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
            .collect();
        let timeout = Timespec::try_from(limit).unwrap_or_default();
        if poll(&mut ready, Some(&timeout)).is_err_and(|error| error != Errno::INTR) {
            std::thread::sleep(limit);
        }
    }

    fn send(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(self.unsent) {
            Ok(length) if length < self.unsent.len() => self.unsent = &self.unsent[length..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => self.stdin = None,
        }
    }
}
