//! Waiting for a slot, and for the memory that the cap needs.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use rustix::process::{Pid, test_kill_process};

use super::{Blocker, Error, Event, Options, Permit, Sink, one_line};
use crate::os::{self, Process};
use crate::slots::queue::Place;
use crate::slots::{Held, Holder, Slot, admission, default_cap};
use crate::{Memory, Size};

const POLL: Duration = Duration::from_millis(10);
const SMALLEST_CAP: u64 = 1 << 20;
/// Stands in where the memory cannot be read.
const UNKNOWN_TOTAL: u64 = 16 << 30;

/// Waits its turn for a slot and for room under the cap.
///
/// `cancelled` is asked many times a second, and ends the wait by naming a signal.
pub fn admit(
    options: Options,
    cancelled: &mut dyn FnMut() -> Option<i32>,
    sink: &mut dyn Sink,
) -> Result<Permit, Error> {
    cancelled().map_or(Ok(()), |signal| Err(Error::Cancelled(signal)))?;
    let arrived = Instant::now();
    let mut memory = os::memory();
    let total = memory.map_or(UNKNOWN_TOTAL, |memory| memory.total);
    let asked = options.max.map(|max| max.of(total));
    let wanted = asked.unwrap_or(default_cap(total));
    if wanted < SMALLEST_CAP {
        return Err(Error::TooSmall(wanted));
    }
    let permit = |options: Options, slot, cap, nested| {
        let (unit, swap) = (unit_name(options.test), options.swap.of(total));
        Permit { options, unit, slot, cap, swap, nested, adopts: false }
    };

    let slots = &options.slots;
    let _ = slots.prepare();
    let mut gate = slots.gate();
    let mut survey = slots.survey();
    if is_nested(options.inherited_mark.as_deref(), &survey) {
        return Ok(permit(options, None, wanted, true));
    }
    if memory.is_some() && wanted > total {
        return Err(Error::TooLarge { cap: wanted, total });
    }
    let mut place = Place::last(slots);
    let (mut first, mut told) = (place.is_first(), false);
    loop {
        let blocker = match first.then(|| attempt(&options, asked, memory, &survey)) {
            Some(Ok(Ok((held, cap)))) => return Ok(permit(options, Some(held), cap, false)),
            Some(Ok(Err(blocker))) => Some(blocker),
            Some(Err(error)) => {
                drop(gate);
                sink.event(Event::NoSlots(&error));
                return Ok(permit(options, None, wanted, false));
            }
            None => None,
        };
        if !told {
            place.keep(slots, &holder(&options, wanted));
        }
        drop(gate.take());
        let blocker = || blocker.unwrap_or_else(|| Blocker::Queue(place.ahead()));
        if !std::mem::replace(&mut told, true) {
            sink.event(Event::Waiting { blocker: blocker(), wait: options.wait, slots: &survey });
        }
        if let Some(signal) = cancelled() {
            return Err(Error::Cancelled(signal));
        }
        if arrived.elapsed() >= options.wait {
            return Err(Error::Busy(blocker()));
        }
        std::thread::sleep(if first { POLL } else { 2 * POLL });
        first = place.is_first();
        if first {
            gate = slots.gate();
            survey = slots.survey();
            let some_free = survey.iter().any(|slot| !slot.held);
            memory = if some_free { os::memory() } else { memory };
        }
    }
}

/// Takes a slot and signs for it. The gate is locked.
fn attempt(
    options: &Options,
    asked: Option<u64>,
    memory: Option<Memory>,
    survey: &[Slot],
) -> std::io::Result<Result<(Held, u64), Blocker>> {
    if survey.iter().all(|slot| slot.held) {
        return Ok(Err(Blocker::Slots));
    }
    let wanted = |total| asked.unwrap_or(default_cap(total));
    let cap = match memory.map(|memory| (memory.total, admission::admit(asked, memory, survey))) {
        None => wanted(UNKNOWN_TOTAL),
        Some((_, Ok(cap))) => cap,
        Some((total, Err(room))) => return Ok(Err(Blocker::Memory { cap: wanted(total), room })),
    };
    let held = options.slots.take()?.inspect(|held| held.sign(&holder(options, cap)));
    Ok(held.map(|held| (held, cap)).ok_or(Blocker::Slots))
}

fn holder(options: &Options, cap: u64) -> Holder {
    Holder {
        pid: std::process::id(),
        session: options.session.clone(),
        cwd: options.cwd.to_string_lossy().into_owned(),
        cmd: one_line(&options.label, 140),
        max: Size::Bytes(cap).to_string(),
        since: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
    }
}

/// Sandboxes give many runs the same pid, so the number starts from the clock.
fn unit_name(test: bool) -> String {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() % 1_000_000_000;
    let number = micros + u128::from(RUNS.fetch_add(1, Ordering::Relaxed));
    format!("memcap-{}{}-{number}.scope", if test { "test-" } else { "" }, std::process::id())
}

/// The process that was admitted under this name. It may have forked since.
pub(super) fn owner(unit: &str) -> Option<u32> {
    unit.rsplit('-').nth(1)?.parse().ok()
}

/// Whether this process is part of a live run. The mark alone proves nothing, since a daemon keeps
/// it after its run; and a build tool may clear it, so descent from a holder counts too.
fn is_nested(mark: Option<&str>, survey: &[Slot]) -> bool {
    let held: Vec<_> = survey.iter().filter(|slot| slot.held).collect();
    let is_live = |unit: &str| {
        let owner = owner(unit).and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
        held.iter().any(|slot| match &slot.live {
            Some(live) => live.unit == unit,
            None => owner.is_some_and(|owner| {
                let signed = slot.holder.as_ref().map(|holder| holder.pid.cast_signed());
                signed.is_none_or(|pid| pid == owner.as_raw_pid())
                    && test_kill_process(owner).is_ok()
            }),
        })
    };
    let is_root = |process: Process| {
        held.iter().any(|slot| match (&slot.live, &slot.holder) {
            (Some(live), _) => live.root == Some((process.pid, process.started)),
            (None, Some(memcap)) => process.pid > 1 && memcap.pid.cast_signed() == process.pid,
            (None, None) => false,
        })
    };
    let descends = || {
        let own = os::own_pid().and_then(os::process);
        let ancestors = std::iter::successors(own, |process| os::process(process.parent));
        ancestors.skip(1).take(1000).any(is_root)
    };
    !held.is_empty() && (mark.is_some_and(|mark| mark.split(' ').any(is_live)) || descends())
}
