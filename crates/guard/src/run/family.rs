//! Which processes belong to a run.

use std::collections::{HashMap, HashSet};

use rustix::io::Errno;
use rustix::process::{Signal, WaitOptions, wait};

use super::MARK;
use crate::os::{self, Listed, Process};

/// The command and all that descends from it.
///
/// Descent is settled at birth, so each process is judged once. An orphan is recognised because it
/// was seen before, because this process adopted it, or by the mark in its environment.
pub(super) struct Family {
    unit: String,
    /// Every child of this process belongs to the run, and every orphan becomes one.
    pub adopts: bool,
    /// A child of this process that is not the command's.
    helper: Option<i32>,
    /// Each member's pid and start.
    members: HashMap<i32, u64>,
    strangers: HashSet<Listed>,
    command: Option<i32>,
}

impl Family {
    pub fn new(unit: &str, adopts: bool, command: Option<u32>, helper: Option<u32>) -> Self {
        Self {
            unit: unit.to_owned(),
            adopts,
            helper: helper.map(u32::cast_signed),
            members: HashMap::new(),
            strangers: HashSet::new(),
            command: command.map(u32::cast_signed),
        }
    }

    /// The members that are alive.
    pub fn scan(&mut self) -> Vec<Process> {
        let Some(own) = os::own_pid().and_then(os::process) else { return Vec::new() };
        let (strangers, listed): (Vec<_>, Vec<_>) =
            os::pids().into_iter().partition(|entry| self.strangers.contains(entry));
        self.strangers = strangers.into_iter().collect();
        let mut unsettled: Vec<_> =
            listed.into_iter().filter_map(|entry| Some((entry, os::process(entry.0)?))).collect();

        let mut members = Vec::new();
        let mut pids = HashSet::new();
        let mut first_pass = true;
        loop {
            let found = members.len();
            let joined = unsettled.extract_if(.., |(_, process)| {
                (pids.contains(&process.parent) || (first_pass && self.is_root(process, &own)))
                    && pids.insert(process.pid)
            });
            members.extend(joined.map(|(_, process)| process));
            first_pass = false;
            if members.len() == found {
                break;
            }
        }

        // One whose parent went between two reads may yet turn out to be ours.
        let mut outside: HashSet<_> = self.strangers.iter().map(|entry| entry.0).collect();
        for (entry, process) in unsettled {
            let settled = process.started < own.started
                || process.pid == own.pid
                || (outside.contains(&process.parent)
                    && (self.adopts || has_environment(&process)));
            if settled {
                outside.insert(process.pid);
                self.strangers.insert(entry);
            }
        }
        self.members = members.iter().map(|member| (member.pid, member.started)).collect();
        members.retain(|member| !member.dead);
        members
    }

    fn is_root(&self, process: &Process, own: &Process) -> bool {
        if self.members.get(&process.pid) == Some(&process.started) {
            return true;
        }
        if self.adopts {
            return process.parent == own.pid && Some(process.pid) != self.helper;
        }
        (process.parent == own.pid && Some(process.pid) == self.command)
            || (process.started >= own.started && self.is_marked(process))
    }

    fn is_marked(&self, process: &Process) -> bool {
        let environment = os::environment(process.pid).unwrap_or_default();
        let mut marks = environment.split(|&byte| byte == 0).filter_map(|variable| {
            str::from_utf8(variable.strip_prefix(MARK.as_bytes())?.strip_prefix(b"=")?).ok()
        });
        marks.any(|mark| mark.split(' ').any(|unit| unit == self.unit))
    }

    /// What is left once the command has been reaped, or `None` if nothing is.
    pub fn remains(&mut self) -> Option<Vec<Process>> {
        self.command = None;
        if !self.adopts {
            return Some(self.scan()).filter(|members| !members.is_empty());
        }
        // Only having no children proves it: a scan can miss one that forks and exits at once.
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return Some(self.scan()),
                Err(_) => return None,
            }
        }
    }
}

/// In the middle of an exec a process has none, and its mark cannot be seen.
fn has_environment(process: &Process) -> bool {
    os::environment(process.pid).is_none_or(|variables| !variables.is_empty())
}

pub(super) fn signal_all(members: &[Process], signal: Signal) {
    for member in members {
        let _ = os::signal(member, signal);
    }
}
