//! The keeper process: `PROGRAM __keep NAME MARK COMMAND...`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::process::{ExitStatus, exit};

use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::family::Family;
use super::marker::Mark;
use super::{os, spawn};

pub(super) const VERB: &str = "__keep";

/// Acts as the keeper, and never returns, if this process was started as one. Call it first in
/// `main`.
pub fn intercept() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|verb| verb != VERB) {
        return;
    }
    let mut text = || args.next()?.into_string().ok();
    let (name, mark) = (text(), text().as_deref().and_then(Mark::parse));
    let (Some(name), Some(mark), Some(program)) = (name, mark, args.next()) else {
        fail(2, &format!("{VERB} is for this program's own use"));
    };
    match keep(&name, mark, &program, args) {
        Ok(status) => exit_like(status),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fail(127, &format!("{}: command not found", program.display()))
        }
        Err(error) => fail(126, &format!("cannot run {}: {error}", program.display())),
    }
}

fn keep(
    name: &str,
    mut mark: Mark,
    program: &OsString,
    args: impl Iterator<Item = OsString>,
) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT])?;
    os::become_keeper(mark.owner.pid)?;
    let abandoned = move || parent_id().cast_signed() != mark.owner.pid;
    if abandoned() {
        return Ok(ExitStatus::from_raw(SIGHUP));
    }
    mark.keeper = os::led_session();

    // In a group of its own, the command's `kill 0` does not reach the keeper.
    let mut command = spawn::command(program);
    command.args(args).env(name, mark.to_string());
    let child = Pid::from_child(&command.process_group(0).spawn()?);

    let mut exited = None;
    let status = loop {
        let stop = signals.wait().find(|&signal| signal != SIGCHLD);
        reap(|pid, status| exited = exited.or((pid == child).then_some(status)));
        // A command that is cut short has not succeeded, however it exits.
        let stop = stop.or(abandoned().then_some(SIGHUP));
        if let Some(status) = exited.or(stop.map(ExitStatus::from_raw)) {
            break status;
        }
    };
    end_descendants(name, mark);
    Ok(status)
}

fn end_descendants(name: &str, mark: Mark) {
    let childless = || reap(|_, _| ());
    let mut family = Family { parent: Some(process::getpid().as_raw_pid()), ..Family::default() };
    if !os::ADOPTS_ORPHANS {
        let same_command = |other| mark.keeper.is_some() && other == mark;
        family.session = mark.keeper;
        family.marked = Some((name, &same_command));
        family.end(|none_found| childless() && none_found);
    } else if !childless() {
        family.end(|_| childless());
    }
}

/// Collects the children that have exited, and tells whether there are no others.
fn reap(mut exited: impl FnMut(Pid, ExitStatus)) -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) => exited(pid, ExitStatus::from_raw(status.as_raw())),
            Ok(None) => return false,
            Err(error) => return error == Errno::CHILD,
        }
    }
}

fn exit_like(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else {
        exit(status.code().unwrap_or(1));
    };
    // The keeper's core file would only litter the work tree.
    let nothing = Rlimit { current: Some(0), maximum: Some(0) };
    let _ = process::setrlimit(Resource::Core, nothing);
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    let _ = signal_hook::low_level::raise(signal);
    exit(128 + signal)
}

fn fail(code: i32, message: &str) -> ! {
    let _ = writeln!(io::stderr(), "{message}");
    exit(code)
}
