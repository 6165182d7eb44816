//! Tells a job that still works from a daemon that only waits.

use std::time::{Duration, Instant};

use crate::os::{self, Process};

/// Processes are idle while they use less than this part of a core.
const SHARE: u32 = 100;

pub(super) struct Idleness {
    period: Duration,
    /// When they were last seen to work, and their CPU time by then.
    since: Instant,
    used: Duration,
}

impl Idleness {
    pub fn new(period: Duration) -> Self {
        Self { period, since: Instant::now(), used: Duration::ZERO }
    }

    /// Whether the members have been idle for the whole period.
    pub fn has_lasted(&mut self, members: &[Process]) -> bool {
        let used: Duration = members.iter().filter_map(|member| os::cpu_time(member.pid)).sum();
        // An orphan that ends takes its time with it.
        if used.abs_diff(self.used) > self.period / SHARE {
            (self.since, self.used) = (Instant::now(), used);
        }
        self.since.elapsed() >= self.period
    }
}
