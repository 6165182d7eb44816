//! The bound on a handler that writes markers.
//!
//! Nothing tells who wrote a file, only when. So a marker's generation is one more than that of the
//! request during which its file changed, and 0 if there was none.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

/// How far a file's time can lag behind the clock.
const TICK: Duration = Duration::from_millis(10);
/// The same on a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);
/// More than can run before a change is noticed.
const REMEMBERED: usize = 4096;

pub(crate) struct Lineage {
    limit: u32,
    used: u32,
    requests: VecDeque<Span>,
}

struct Span {
    generation: u32,
    began: SystemTime,
    ended: Option<SystemTime>,
}

impl Lineage {
    pub fn new(limit: u32) -> Self {
        Self { limit, used: 0, requests: VecDeque::new() }
    }

    /// Whether a marker of this generation may run, which then counts.
    pub fn admit(&mut self, generation: u32) -> bool {
        match generation {
            0 => self.used = 0,
            // As likely the user's, saved while an ordinary request ran. There are only so many.
            1 => {}
            // The count starts afresh with each watcher, but the generation is stored.
            _ if self.used.max(generation - 2) < self.limit => self.used += 1,
            _ => return false,
        }
        true
    }

    /// How long the next request must wait, so that no save made during the last passes for its own.
    pub fn pause(&self, now: SystemTime) -> Duration {
        let since = self.requests.front().and_then(|last| now.duration_since(last.ended?).ok());
        since.map_or(Duration::ZERO, |since| TICK.saturating_sub(since))
    }

    pub fn begin(&mut self, generation: u32, began: SystemTime) {
        self.requests.truncate(REMEMBERED);
        self.requests.push_front(Span { generation, began, ended: None });
    }

    pub fn end(&mut self, ended: SystemTime) {
        self.requests.iter_mut().take(1).for_each(|latest| latest.ended = Some(ended));
    }

    /// That of a new marker in a file that last changed at `changed`.
    pub fn generation(&self, changed: SystemTime) -> u32 {
        let since_epoch = changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let lag = if since_epoch.subsec_nanos() == 0 { COARSE_TICK } else { TICK };
        let latest = self.requests.iter().find(|span| span.began <= changed + lag);
        let during = latest.filter(|span| span.ended.is_none_or(|ended| changed <= ended));
        during.map_or(0, |span| span.generation.saturating_add(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follow_ups_are_counted_from_the_last_ordinary_request() {
        let mut lineage = Lineage::new(2);
        let admitted =
            [0, 1, 1, 1, 2, 3, 2, 1, 2, 0, 2, 4].map(|next| u8::from(lineage.admit(next)));
        assert_eq!(admitted, [1, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1, 0]);
    }

    #[test]
    fn a_marker_belongs_to_the_request_during_which_it_was_saved_however_late_it_is_seen() {
        let at = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        let mut lineage = Lineage::new(2);
        lineage.begin(0, at(100));
        lineage.end(at(200));
        assert_eq!([204, 300].map(|now| lineage.pause(at(now)).as_millis()), [6, 0]);
        lineage.begin(4, at(300));
        let generations = [50, 95, 200, 250, 300, 900].map(|saved| lineage.generation(at(saved)));
        assert_eq!(generations, [0, 1, 1, 0, 5, 5]);
    }
}
