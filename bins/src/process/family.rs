//! Finding and ending every process that came from a command.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::marker::Mark;
use super::os::{self, Identity, Process};

/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// When to give up on what SIGKILL does not end: another user's process, or one stuck in a driver.
const PATIENCE: Duration = Duration::from_secs(4);

/// How the members are recognised. Their descendants are members too.
#[derive(Default)]
pub(super) struct Family<'a> {
    /// The children of this process.
    pub parent: Option<i32>,
    /// Everything in this session.
    pub session: Option<i32>,
    /// The processes whose marker, by this name, passes the test.
    pub marked: Option<(&'a str, &'a dyn Fn(Mark) -> bool)>,
}

impl Family<'_> {
    /// Ends the members and counts them. After each round of signals `over` is told whether the
    /// round found nothing alive, and decides whether to stop.
    pub fn end(&self, mut over: impl FnMut(bool) -> bool) -> usize {
        let start = Instant::now();
        let mut pause = Duration::from_micros(250);
        // Remembered, because a child with no marker loses its link when its parent ends.
        let mut known = HashSet::new();
        let mut asked = HashSet::new();
        loop {
            let members = self.members(&os::processes(), &known);
            let out_of_grace = start.elapsed() >= GRACE;
            let first_round = known.is_empty();
            let alive = || members.iter().filter(|member| !member.dead);
            known.extend(alive().map(|member| member.id));
            let parents: HashSet<_> = alive().map(|member| member.id.pid).collect();
            for member in &members {
                // What a process starts once it has been asked to end is its cleaning up.
                let cleans_up = !first_round && parents.contains(&member.parent);
                if !member.dead && !cleans_up && asked.insert(member.id) {
                    signal(member.id, Signal::TERM);
                    signal(member.id, Signal::CONT);
                }
                if out_of_grace {
                    self.kill_group_of(member);
                    signal(member.id, Signal::KILL);
                }
            }
            if over(members.iter().all(|member| member.dead)) || start.elapsed() >= PATIENCE {
                return known.len();
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(if out_of_grace { 5 } else { 50 }));
        }
    }

    /// Catches a process that forks and exits faster than the table can be read. Only a keeper may
    /// do this: every group below it, apart from its own, was made by the command.
    fn kill_group_of(&self, member: &Process) {
        if self.parent.is_some()
            && let Some(group) = Pid::from_raw(member.group)
            && member.group != os::own_group()
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    fn members(&self, table: &[Process], known: &HashSet<Identity>) -> Vec<Process> {
        let spared = lineage(table, std::process::id().cast_signed());
        let mut sessions: HashSet<_> = self.session.into_iter().collect();
        let mut members = Vec::new();
        let mut others = Vec::new();
        for process in table.iter().filter(|p| !spared.contains_key(&p.id.pid)) {
            let mark = self.mark_of(process);
            // Without a keeper, a marked process may share a session with the user's shell.
            if mark.is_some_and(|mark| mark.keeper.is_some())
                && !spared.values().any(|&session| session == process.session)
            {
                sessions.insert(process.session);
            }
            if mark.is_some() || known.contains(&process.id) {
                members.push(*process);
            } else {
                others.push(*process);
            }
        }
        let mut parents: HashSet<_> = members.iter().map(|member| member.id.pid).collect();
        parents.extend(self.parent);
        loop {
            let found = members.len();
            members.extend(others.extract_if(.., |process| {
                (parents.contains(&process.parent) || sessions.contains(&process.session))
                    && parents.insert(process.id.pid)
            }));
            if members.len() == found {
                return members;
            }
        }
    }

    fn mark_of(&self, process: &Process) -> Option<Mark> {
        let (name, wanted) = self.marked?;
        Mark::parse(&os::variable(process.id.pid, name)?).filter(|&mark| wanted(mark))
    }
}

/// A process and its ancestors, each with its session.
fn lineage(table: &[Process], mut pid: i32) -> HashMap<i32, i32> {
    let mut lineage = HashMap::new();
    while let Some(process) = table.iter().find(|process| process.id.pid == pid)
        && lineage.insert(pid, process.session).is_none()
    {
        pid = process.parent;
    }
    lineage
}

/// Signals a process unless its pid has passed to another since the table was read.
fn signal(id: Identity, signal: Signal) {
    if let Some(pid) = Pid::from_raw(id.pid)
        && os::process(id.pid).is_some_and(|now| now.id == id)
    {
        let _ = kill_process(pid, signal);
    }
}
