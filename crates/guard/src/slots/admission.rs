//! Whether there is memory for one more cap.

use super::Slot;
use crate::{Memory, Size};

/// The cap of a run that names none: 40% of the memory, so that two fit an idle machine and one
/// fits a machine that is half full.
pub fn default_cap(total: u64) -> u64 {
    Size::Percent(40.0).of(total)
}

/// What the holders may still claim. One that left no record is taken to have the default cap.
pub(crate) fn claimed(slots: &[Slot], total: u64) -> u64 {
    let claims = slots.iter().filter(|slot| slot.held).map(|slot| {
        let cap = slot.holder.as_ref().and_then(|holder| holder.cap(total));
        let used = slot.live.as_ref().map_or(0, |live| live.used);
        cap.unwrap_or(default_cap(total)).saturating_sub(used)
    });
    claims.fold(0, u64::saturating_add)
}

/// The cap with which a run may start now, or else the room that was too small.
///
/// With no build to wait for, the default cap shrinks to what is free.
pub(crate) fn admit(asked: Option<u64>, memory: Memory, slots: &[Slot]) -> Result<u64, u64> {
    let room = memory.available.saturating_sub(claimed(slots, memory.total));
    let cap = asked.unwrap_or(default_cap(memory.total));
    let alone = slots.iter().all(|slot| !slot.held);
    match cap <= room {
        true => Ok(cap),
        false if asked.is_none() && alone && room >= memory.total / 20 => Ok(room >> 20 << 20),
        false => Err(room),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Backend;
    use crate::slots::{Holder, Live};

    const GIB: u64 = 1 << 30;

    /// All in GiB, on a machine of 20. A holder is its cap, if recorded, and its use.
    fn check(asked: Option<u64>, free: u64, holders: &[(Option<&str>, u64)]) -> Result<u64, u64> {
        let slots = holders.iter().map(|&(max, used)| Slot {
            number: 1,
            held: true,
            holder: max.map(|max| Holder { max: max.into(), ..Holder::default() }),
            live: Some(Live {
                version: Live::VERSION,
                pid: 0,
                root: None,
                unit: String::new(),
                backend: Backend::Watchdog,
                used: used * GIB,
                peak: 0,
            }),
        });
        let memory = Memory { total: 20 * GIB, available: free * GIB };
        let cap = admit(asked.map(|gib| gib * GIB), memory, &slots.collect::<Vec<_>>());
        cap.map(|cap| cap / GIB).map_err(|room| room / GIB)
    }

    #[test]
    fn a_lone_build_with_the_default_cap_waits_only_on_a_full_machine() {
        assert_eq!([10, 3, 0].map(|free| check(None, free, &[])), [Ok(8), Ok(3), Err(0)]);
        assert_eq!(check(Some(8), 3, &[]), Err(3));
    }

    #[test]
    fn what_others_may_still_claim_is_not_free() {
        assert_eq!(check(Some(12), 19, &[(Some("12G"), 0)]), Err(7));
        assert_eq!(check(Some(7), 9, &[(Some("12G"), 10)]), Ok(7));
        assert_eq!(check(None, 19, &[(Some("50%"), 0), (None, 0)]), Err(1));
    }
}
