//! The three processes of a run.
//!
//! The *front* is the process that the caller started. It waits for the slot, and then only passes
//! signals on. Its child the *warden* starts the command and watches it from a process group of its
//! own, so that it outlives a SIGKILL of the caller's group. Both hold the slot, and whichever
//! survives the other ends the run. The *witness* stays in the caller's group and takes no signal:
//! one that it has too went to the whole group, so the command has it already.

use std::ffi::{CStr, OsString};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use guard::run::{self, Control, EXIT_NOT_FOUND, Event, Options, Permit};
use libc::{SIGCHLD, SIGINT, SIGTSTP, SIGTTIN, SIGTTOU, SIGXFSZ};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, setpgid, waitpid};

use super::reminder::Reminder;
use super::signals::{self, Set};
use super::talk;

/// Added to a signal's number on its way to the warden, if the whole group had it.
const TO_GROUP: u8 = 0x80;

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
    let began = Instant::now();
    let Some(warden) = fork(c"bee-warden")? else {
        drop(to_warden);
        exit(watch(permit, command, from_front, Set::of(passed_on)));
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
    let status = loop {
        let signal = awaited.take();
        interrupted |= signal == SIGINT;
        if signal != SIGCHLD {
            let to_group = witness.as_ref().is_some_and(|(_, line)| has_seen(line, signal));
            let _ = to_warden.write_all(&[signal as u8 | if to_group { TO_GROUP } else { 0 }]);
        } else if let Some((_, status)) = waitpid(Some(warden), WaitOptions::NOHANG)? {
            break status;
        }
    };
    if let Some((pid, _)) = witness {
        let _ =
            kill_process(pid, Signal::KILL).and_then(|()| waitpid(Some(pid), WaitOptions::empty()));
    }
    if let Some(code) = status.exit_status() {
        // The warden has given the slot back, and its records may be the next holder's.
        std::mem::forget(permit);
        if interrupted && code == 128 + SIGINT {
            signals::die_of_ctrl_c();
        }
        return Ok(code as u8);
    }
    let code = 128 | status.terminating_signal().unwrap_or(libc::SIGKILL) as u8;
    permit.abort(code, began.elapsed());
    talk::say("its watchdog was killed, so the command was ended");
    Ok(code)
}

/// The warden's work.
fn watch(mut permit: Permit, command: Command, front: UnixStream, passed_on: Set) -> u8 {
    permit.adopt_orphans();
    let (control, cap, mut front) = (Control::default(), permit.cap(), Some(front));
    let mut sink = |event: Event| {
        if let Some(front) = front.take_if(|_| matches!(event, Event::Started(_))) {
            let _ = setpgid(None, None);
            if relay(front, passed_on, &control).is_err() {
                control.cancel();
            }
        }
        talk::event(&event);
    };
    match permit.run(command, &control, &mut sink) {
        Ok(outcome) => talk::outcome(&outcome, cap),
        Err(error) => talk::error(&error),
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
        control.cancel();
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
