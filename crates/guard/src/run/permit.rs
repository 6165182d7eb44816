//! A granted slot, and starting the command in it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{WaitId, WaitIdOptions, waitid};

use super::family::Family;
use super::scope::{self, Scope};
use super::supervise::{Progress, Supervisor, end_all};
use super::{Backend, Control, Error, Event, MARK, Options, Outcome, Sink, Start, one_line};
use crate::os;
use crate::slots::{Held, Live};

/// The right to run one command. Dropping it gives the slot back.
#[derive(Debug)]
pub struct Permit {
    pub(super) options: Options,
    pub(super) unit: String,
    pub(super) slot: Option<Held>,
    pub(super) cap: u64,
    pub(super) swap: u64,
    pub(super) nested: bool,
    pub(super) adopts: bool,
}

impl Permit {
    /// The cap that was granted, in bytes.
    pub fn cap(&self) -> u64 {
        self.cap
    }

    /// What it was asked for with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Declares that this process exists for this run alone, and will start nothing else.
    ///
    /// On Linux it then becomes, for good, the parent of the command's orphans, and reaps every
    /// child. Otherwise a process escapes if it clears its environment and loses its parent
    /// between two samples. This does nothing in a process that already has children.
    pub fn adopt_orphans(&mut self) {
        let any = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.adopts = matches!(waitid(WaitId::All, any), Err(Errno::CHILD)) && os::adopt_orphans();
    }

    /// Kills what is left of the run, logs its end, then gives the slot back. This is for a process
    /// that forked with the permit in hand, and finds that the fork which ran the command has died.
    pub fn abort(mut self, code: u8, took: Duration) {
        end_all(&mut Family::new(&self.unit, self.adopts, None, None));
        if !self.nested {
            let start = self.start(scope::backend(self.options.runtime_dir.as_deref()).0);
            let duration_ms = took.as_millis() as u64;
            self.record(&start, Some(&Outcome { code, duration_ms, ..Outcome::default() }));
        }
        if let Some(slot) = self.slot.take() {
            slot.abandon();
        }
    }

    /// Runs the command under the cap, and gives the slot back.
    pub fn run(
        mut self,
        command: Command,
        control: &Control,
        sink: &mut dyn Sink,
    ) -> Result<Outcome, Error> {
        let began = Instant::now();
        let program = command.get_program().to_string_lossy().into_owned();
        // A scope within a run would be beside that run's, and outside its cap.
        let runtime_dir = self.options.runtime_dir.clone().filter(|_| !self.nested);
        let root = os::own_pid().filter(|_| self.adopts).and_then(os::process);
        let mut live = Live {
            version: Live::VERSION,
            pid: super::admit::owner(&self.unit).unwrap_or_default(),
            root: root.map(|own| (own.pid, own.started)),
            unit: self.unit.clone(),
            backend: scope::backend(runtime_dir.as_deref()).0,
            used: 0,
            peak: 0,
        };
        self.publish(&live);
        // SAFETY: the call takes no argument and cannot fail.
        #[expect(unsafe_code)]
        let group = unsafe { libc::getpgrp() };

        let spawned = self.spawn(command, live.backend).map(|(child, scope)| {
            let scope = scope.and_then(|scope| {
                scope.inspect_err(|error| sink.event(Event::NoScope(error))).ok()
            });
            if scope.is_none() && live.backend == Backend::Systemd {
                live.backend = Backend::Watchdog;
            }
            (child, scope)
        });
        let start = self.start(live.backend);
        if spawned.is_ok() {
            sink.event(Event::Started(&start));
        }
        if !self.nested {
            self.record(&start, None);
        }
        let supervised = spawned.and_then(|(child, scope)| {
            let anchor = scope.as_ref().map(Scope::anchor);
            let family = Family::new(&self.unit, self.adopts, Some(child.id()), anchor);
            let supervisor = Supervisor::new(family, scope, self.cap, self.swap);
            // The run around a nested one watches what that leaves.
            let linger = self.options.linger.filter(|_| !self.nested);
            supervisor.run(child, group, linger, control, &mut |progress| {
                match progress {
                    Progress::Used(used, peak) => (live.used, live.peak) = (used, peak),
                    Progress::Lingering(code) => {
                        // If this is a fork, the process that was admitted may now go.
                        live.pid = std::process::id();
                        self.slot.iter().for_each(|slot| slot.pass_to(live.pid));
                        self.publish(&live);
                        return sink.event(Event::Lingering(code));
                    }
                }
                self.publish(&live);
            })
        });
        let mut result = supervised.map_err(|source| Error::Start { program, source });

        let mut failed = Outcome { code: super::EXIT_NOT_FOUND, ..Outcome::default() };
        let outcome = result.as_mut().unwrap_or(&mut failed);
        outcome.duration_ms = began.elapsed().as_millis() as u64;
        if !self.nested || outcome.hit_cap() {
            self.record(&start, Some(outcome));
        }
        result
    }

    fn spawn(
        &self,
        mut command: Command,
        backend: Backend,
    ) -> io::Result<(Child, Option<io::Result<Scope>>)> {
        let outer = self.options.inherited_mark.as_ref().filter(|_| self.nested);
        command
            .env(MARK, outer.map_or(self.unit.clone(), |outer| format!("{outer} {}", self.unit)));
        // SAFETY: the closure makes one system call.
        #[expect(unsafe_code)]
        unsafe {
            command.pre_exec(|| {
                os::die_with_parent();
                Ok(())
            })
        };
        match &self.options.runtime_dir {
            Some(runtime_dir) if backend == Backend::Systemd => {
                let Self { unit, cap, swap, .. } = self;
                let request = scope::Request { runtime_dir, unit, cap: *cap, swap: *swap };
                Scope::spawn(command, &request).map(|(child, scope)| (child, Some(scope)))
            }
            _ => Ok((command.spawn()?, None)),
        }
    }

    fn start(&self, backend: Backend) -> Start {
        Start {
            unit: self.unit.clone(),
            command: one_line(&self.options.label, 1000),
            cwd: self.options.cwd.to_string_lossy().into_owned(),
            slot: self.slot.as_ref().map(|slot| slot.number),
            cap: self.cap,
            backend,
        }
    }

    fn publish(&mut self, live: &Live) {
        if let Some(slot) = &mut self.slot {
            slot.publish(live);
        }
    }

    fn record(&self, start: &Start, outcome: Option<&Outcome>) {
        if let Some(journal) = &self.options.journal {
            let _ = journal.record(&self.options.session, start, outcome);
        }
    }
}
