//! Signs of life from a long wait. Gemini CLI ends a command that is silent for five minutes, so
//! without them the wait would use up the build's time.

use std::time::{Duration, Instant};

use bee::units::format_duration;

use super::talk;

const PERIOD: Duration = Duration::from_secs(60);
const SHORT_WAIT: Duration = Duration::from_secs(2);

pub struct Reminder {
    since: Instant,
    next: Duration,
}

impl Reminder {
    pub fn start() -> Self {
        Self { since: Instant::now(), next: PERIOD }
    }

    /// To be called often during the wait.
    pub fn tick(&mut self) {
        if self.since.elapsed() >= self.next {
            talk::say(&format!("still in line after {}", format_duration(self.next)));
            self.next = self.since.elapsed() + PERIOD;
        }
    }

    /// To be called when the wait is over.
    pub fn finish(&self) {
        if self.since.elapsed() >= SHORT_WAIT {
            talk::say(&format!("starting after {}", format_duration(self.since.elapsed())));
        }
    }
}
