//! How much memory a run uses, and when to look again.
//!
//! Cheap counters bound the truth from both sides. Processes that each run their own program share
//! no anonymous page, so their sum is a floor; the sum of everything is a ceiling. For most builds
//! the two are close. The page tables are walked only when the cap may lie between them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::Member;
use crate::os::{self, Footprint, Process};

/// Bytes a second that a run is assumed able to gain, until it is seen to gain more.
const GROWTH: f64 = (8_u64 << 30) as f64;
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A walk that only refreshes the figure on display takes at most this part of the time.
const WALK_SHARE: u32 = 500;

pub(super) struct Meter {
    cap: u64,
    swap: u64,
    /// For each process, its resident and its faulted bytes at the last sample.
    last: HashMap<(i32, u64), (u64, u64)>,
    sampled: Instant,
    /// No more than this is in use.
    at_most: u64,
    /// What the last walk found, and when another is affordable.
    walked: u64,
    next_walk: Instant,
    /// This thread's CPU time after the last sample, and what that sample took without a walk.
    clock: Duration,
    cost: Duration,
}

pub(super) struct Reading {
    /// Bytes in use. It is over the cap only if the run really is.
    pub used: u64,
    /// Each process with its bytes, largest first.
    pub sizes: Vec<(Process, u64)>,
    pub pause: Duration,
}

impl Meter {
    pub fn new(cap: u64, swap: u64) -> Self {
        let now = Instant::now();
        Self {
            cap,
            swap,
            last: HashMap::new(),
            sampled: now,
            at_most: 0,
            walked: 0,
            next_walk: now,
            clock: os::thread_time(),
            cost: Duration::ZERO,
        }
    }

    /// Short commands are over before the first sample; the others show up soon.
    pub fn first_pause(&self) -> Duration {
        pause(self.cap, 0, 0.0, Duration::ZERO).min(Duration::from_millis(25))
    }

    pub fn read(&mut self, members: Vec<Process>) -> Reading {
        let mut rows: Vec<_> =
            members.into_iter().filter_map(|p| Some((os::footprint(p.pid)?, p))).collect();
        let ceiling = self.charge(rows.iter().map(|(footprint, _)| *footprint));
        let own_programs = rows.iter().filter(|(_, process)| !process.forked);
        let floor = self.charge(own_programs.map(|(all, _)| Footprint { shared: 0, ..*all }));

        let (before, interval) = (self.at_most, self.sampled.elapsed());
        self.sampled = Instant::now();
        self.at_most = ceiling.min(before.saturating_add(self.growth(&rows)));
        // The lesser of two, since the first sample has to judge every process on the machine.
        let cost = os::thread_time().saturating_sub(self.clock);
        let cost = std::mem::replace(&mut self.cost, cost).min(cost);
        let undecided = floor <= self.cap && self.at_most > self.cap;
        let vague = ceiling - floor > (ceiling / 16).max(4 << 20) && self.sampled >= self.next_walk;
        let used = if undecided || (vague && floor <= self.cap) {
            walk(&mut rows);
            self.walked = self.charge(rows.iter().map(|(footprint, _)| *footprint));
            self.at_most = self.walked;
            self.next_walk = Instant::now() + self.sampled.elapsed() * WALK_SHARE;
            self.walked
        } else {
            floor.max(self.walked.min(self.at_most))
        };

        let rate = self.at_most.saturating_sub(before) as f64 / interval.as_secs_f64().max(1e-3);
        // The run has gone on growing during a walk.
        let meanwhile = (rate * self.sampled.elapsed().as_secs_f64()) as u64;
        let pause = pause(self.cap, self.at_most.saturating_add(meanwhile), rate, cost);
        self.clock = os::thread_time();
        let mut sizes: Vec<_> = rows.into_iter().map(|(all, p)| (p, total(all))).collect();
        sizes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        Reading { used, sizes, pause }
    }

    /// What counts against the cap: all that is resident, and swap beyond its allowance.
    fn charge(&self, footprints: impl Iterator<Item = Footprint>) -> u64 {
        let add = |(resident, swapped), one: Footprint| {
            (resident + one.anonymous + one.shared, swapped + one.swapped)
        };
        let (resident, swapped): (u64, u64) = footprints.fold((0, 0), add);
        resident + swapped.saturating_sub(self.swap)
    }

    /// The most that can have been gained since the last sample. Writing to a page shared with a
    /// parent shows only as a fault.
    fn growth(&mut self, rows: &[(Footprint, Process)]) -> u64 {
        let now = rows.iter().map(|(all, p)| ((p.pid, p.started), (total(*all), p.faulted)));
        let last = std::mem::replace(&mut self.last, now.collect());
        let gains = self.last.iter().map(|(process, &(bytes, faulted))| match last.get(process) {
            Some(&(had, had_faulted)) => {
                bytes.saturating_sub(had) + faulted.saturating_sub(had_faulted)
            }
            None => bytes,
        });
        gains.sum()
    }
}

/// Replaces each footprint by its fair share.
fn walk(rows: &mut [(Footprint, Process)]) {
    for (footprint, process) in rows.iter_mut() {
        *footprint = os::proportional(process).unwrap_or(*footprint);
    }
    // The pages of one that has since exited or exec'd were counted again for those after it.
    for (footprint, process) in rows {
        let now = os::footprint(process.pid).unwrap_or_default();
        *footprint = std::cmp::min_by_key(*footprint, now, |one| total(*one));
    }
}

fn total(footprint: Footprint) -> u64 {
    footprint.anonymous + footprint.shared + footprint.swapped
}

/// The time in which the run could get 3% past its cap, but enough to keep sampling cheap.
fn pause(cap: u64, used: u64, rate: f64, cost: Duration) -> Duration {
    let headroom = cap.saturating_sub(used) + cap / 32;
    let shortest = Duration::from_millis(1).max(4 * cost);
    let until_over = Duration::from_secs_f64(headroom as f64 / GROWTH.max(2.0 * rate));
    until_over.max(shortest).min(LONGEST_PAUSE)
}

pub(super) fn member((process, bytes): &(Process, u64)) -> Member {
    Member { pid: process.pid, name: process.name.clone(), bytes: *bytes }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_quickens_near_the_cap_and_with_growth() {
        let ms =
            |used_mib: u64, rate| pause(4 << 30, used_mib << 20, rate, Duration::ZERO).as_millis();
        assert_eq!([ms(0, 0.0), ms(3200, 0.0), ms(4096, 0.0)], [250, 125, 15]);
        assert_eq!(ms(3200, 2.0 * GROWTH), 31);
    }

    #[test]
    fn swap_counts_beyond_its_allowance() {
        let one = Footprint { anonymous: 10, shared: 5, swapped: 20 };
        let charged = |swap| Meter::new(100, swap).charge([one, one].into_iter());
        assert_eq!([0, 30, 50].map(charged), [70, 40, 30]);
    }
}
