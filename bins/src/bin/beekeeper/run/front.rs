//! The three processes of a run.
//!
//! The *front* is the process that the caller started. It waits for the slot, and then only passes
//! signals on. Its child the *warden* starts the command and watches it from a process group of its
//! own, so that it outlives a SIGKILL of the caller's group. Both hold the slot, and whichever
//! survives the other ends the run. The *witness* stays in the caller's group and takes no signal:
//! one that it has too went to the whole group, so the command has it already.
//!
//! When a run lingers, the front leaves with the command's code and the warden goes on alone.

use std::ffi::{CStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use guard::run::{self, Control, EXIT_NOT_FOUND, Event, Options, Permit};
use libc::{SIGCHLD, SIGINT, SIGTSTP, SIGTTIN, SIGTTOU, SIGXFSZ};
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process, setpgid, waitpid};

use super::reminder::Reminder;
use super::signals::{self, Set};
use super::talk;
use crate::mailbox::Topic;

/// Added to a signal's number on its way to the warden, if the whole group had it.
const TO_GROUP: u8 = 0x80;

/// Set in the warden once it has sent the front away, whose end then cancels nothing.
static IS_ALONE: AtomicBool = AtomicBool::new(false);

pub fn run(argv: &[OsString], options: Options) -> u8 {
    let passed_on = signals::passed_on();
    // With SIGXFSZ blocked, a record past the file size limit is only an error.
    let callers_mask = Set::of(passed_on.iter().chain(&[SIGCHLD, SIGXFSZ])).block();
    let mut reminder = Reminder::start();
    let mut cancelled = || {
        reminder.tick();
        passed_on.iter().copied().find(|&signal| Set::pending().has(signal))
    };
    let permit = match run::admit(options, &mut cancelled, &mut |e: Event| talk::event(&e)) {
        Ok(permit) => permit,
        Err(error) => {
            if matches!(error, run::Error::Cancelled(SIGINT)) {
                signals::die_of_ctrl_c();
            }
            return talk::error(&error);
        }
    };
    reminder.finish();
    signals::hear_of_children();
    split(permit, command(argv, callers_mask), &passed_on).unwrap_or_else(|error| {
        talk::say(&format!("cannot start a process: {error}"));
        EXIT_NOT_FOUND
    })
}

#[expect(unsafe_code, clippy::disallowed_methods, reason = "the user's command is not altered")]
fn command(argv: &[OsString], mask: Set) -> Command {
    let mut command = Command::new(argv.first().cloned().unwrap_or_default());
    command.args(argv.iter().skip(1));
    let unblock = move || {
        mask.restore();
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(unblock) };
    command
}

fn split(mut permit: Permit, command: Command, passed_on: &[i32]) -> io::Result<u8> {
    let (mut to_warden, from_front) = UnixStream::pair()?;
    permit.adopt_orphans();
    let (began, front) = (Instant::now(), getpid());
    let Some(warden) = fork(c"bee-warden")? else {
        drop(to_warden);
        exit(watch(permit, command, (front, from_front), Set::of(passed_on)));
    };
    drop(from_front);
    let mut witness = None;
    if let Ok((ours, theirs)) = UnixStream::pair() {
        match fork(c"bee-witness") {
            Ok(None) => {
                drop((to_warden, ours));
                testify(theirs);
            }
            forked => witness = forked.ok().flatten().map(|pid| (pid, ours)),
        }
    }

    let awaited = Set::of(passed_on.iter().chain(&[SIGCHLD]));
    let mut interrupted = false;
    // The command's code, or else the signal that killed the warden.
    let end = loop {
        let signal = awaited.take();
        interrupted |= signal == SIGINT;
        if signal != SIGCHLD {
            let to_group = witness.as_ref().is_some_and(|(_, line)| has_seen(line, signal));
            let _ = to_warden.write_all(&[signal as u8 | if to_group { TO_GROUP } else { 0 }]);
        } else if let Some((_, status)) = waitpid(Some(warden), WaitOptions::NOHANG)? {
            let signal = || status.terminating_signal().unwrap_or(libc::SIGKILL);
            break status.exit_status().ok_or_else(signal);
        } else if let Some(code) = dismissal(&to_warden) {
            break Ok(code.into());
        }
    };
    if let Some((pid, _)) = witness {
        let _ =
            kill_process(pid, Signal::KILL).and_then(|()| waitpid(Some(pid), WaitOptions::empty()));
    }
    let code = match end {
        Ok(code) => {
            // The warden gives the slot back, and its records may be the next holder's by now.
            std::mem::forget(permit);
            if interrupted && code == 128 + SIGINT {
                signals::die_of_ctrl_c();
            }
            return Ok(code as u8);
        }
        Err(signal) => 128 | signal as u8,
    };
    permit.abort(code, began.elapsed());
    talk::say("its watchdog was killed, so the command was ended");
    Ok(code)
}

/// The code that the warden has sent, if the run goes on without the front.
fn dismissal(mut warden: &UnixStream) -> Option<u8> {
    let mut code = [0];
    let sent = warden.set_nonblocking(true).and_then(|()| warden.read_exact(&mut code));
    let _ = warden.set_nonblocking(false);
    sent.ok().map(|()| code[0])
}

/// The warden's work.
fn watch(mut permit: Permit, command: Command, front: (Pid, UnixStream), passed_on: Set) -> u8 {
    permit.adopt_orphans();
    let (control, cap) = (Control::default(), permit.cap());
    let Options { session, label, .. } = permit.options().clone();
    let mut sink = |event: Event| {
        match event {
            Event::Started(_) => {
                let _ = setpgid(None, None);
                if front.1.try_clone().and_then(|line| relay(line, passed_on, &control)).is_err() {
                    control.cancel();
                }
            }
            Event::Lingering(code) => dismiss(&front, code),
            _ => {}
        }
        talk::event(&event);
    };
    match permit.run(command, &control, &mut sink) {
        Ok(outcome) if IS_ALONE.load(Ordering::SeqCst) => {
            if let Some(report) = talk::late_kills(&outcome, cap, &label) {
                Topic::Reports(&session).post(&report);
            }
            outcome.code
        }
        Ok(outcome) => talk::outcome(&outcome, cap),
        Err(error) => talk::error(&error),
    }
}

/// Lets the front exit with `code`, and lets go of the caller's streams, whose end it may await.
fn dismiss((front, line): &(Pid, UnixStream), code: u8) {
    IS_ALONE.store(true, Ordering::SeqCst);
    if let Ok(nothing) = File::options().read(true).write(true).open("/dev/null") {
        for stream in 0..=2 {
            // SAFETY: the call takes no pointer, and the standard streams have no owner to upset.
            #[expect(unsafe_code)]
            let _ = unsafe { libc::dup2(nothing.as_raw_fd(), stream) };
        }
    }
    if { line }.write_all(&[code]).is_ok() && getppid() == Some(*front) {
        let _ = kill_process(*front, Signal::CHILD);
    }
}

/// Passes on what the front sends, and what the warden gets itself: that includes the group's
/// signals from before the command was there.
fn relay(mut front: UnixStream, passed_on: Set, control: &Control) -> io::Result<()> {
    let (own, control) = (control.clone(), control.clone());
    std::thread::Builder::new().spawn(move || {
        loop {
            own.signal(passed_on.take());
        }
    })?;
    std::thread::Builder::new().spawn(move || {
        let mut message = [0];
        while front.read_exact(&mut message).is_ok() {
            match (i32::from(message[0] & !TO_GROUP), message[0] & TO_GROUP) {
                (signal, 0) => control.signal(signal),
                (signal, _) => control.group_signal(signal),
            }
        }
        if !IS_ALONE.load(Ordering::SeqCst) {
            control.cancel();
        }
    })?;
    Ok(())
}

/// The witness's work: says of each signal that it is asked about whether it has had it.
fn testify(mut front: UnixStream) -> ! {
    let mut question = [0];
    while front.read_exact(&mut question).is_ok() {
        let signal = i32::from(question[0]);
        let seen = Set::pending().has(signal) && Set::of(&[signal]).take() == signal;
        let _ = front.write_all(&[u8::from(seen)]);
    }
    exit(0)
}

fn has_seen(mut witness: &UnixStream, signal: i32) -> bool {
    let mut answer = [0];
    let asked = witness.set_read_timeout(Some(Duration::from_secs(1)));
    asked.and_then(|()| witness.write_all(&[signal as u8])).is_ok()
        && witness.read_exact(&mut answer).is_ok()
        && answer == [1]
}

/// Returns the child's id, and `None` in the child. Under its own name, `killall beekeeper` does
/// not reach it.
#[expect(unsafe_code)]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn fork(name: &CStr) -> io::Result<Option<Pid>> {
    // SAFETY: this process has one thread, so the child may do whatever the parent could.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // Ctrl-Z must not stop it, nor writing to the terminal from another group.
            Set::of(&[SIGTSTP, SIGTTIN, SIGTTOU]).block();
            #[cfg(target_os = "linux")]
            // SAFETY: the name ends in a NUL, and the kernel copies it.
            let _ = unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
            Ok(None)
        }
        child => Ok(Pid::from_raw(child)),
    }
}

/// Ends a fork without running what belongs to its parent.
fn exit(code: u8) -> ! {
    signal_hook::low_level::exit(code.into())
}
