//! The time by which a watcher settles markers and polls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

type Wake = Box<dyn Fn() + Send>;

/// A source of time.
pub trait Clock: Send + Sync {
    /// The present. It never goes back.
    fn now(&self) -> Instant;

    /// Asks for `wake` to be called whenever the time jumps. Real time never does.
    fn on_jump(&self, _wake: Box<dyn Fn() + Send>) {}
}

/// Real time.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// Time that passes only when told to. Clones share it.
#[derive(Clone)]
pub struct ManualClock(Arc<Mutex<(Instant, Vec<Wake>)>>);

impl ManualClock {
    /// Moves the time on, and wakes the watchers that use it.
    pub fn advance(&self, by: Duration) {
        let (now, sleepers) = &mut *self.lock();
        *now += by;
        sleepers.iter().for_each(|wake| wake());
    }

    fn lock(&self) -> MutexGuard<'_, (Instant, Vec<Wake>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for ManualClock {
    fn default() -> Self {
        Self(Arc::new(Mutex::new((Instant::now(), Vec::new()))))
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Instant {
        self.lock().0
    }

    fn on_jump(&self, wake: Wake) {
        self.lock().1.push(wake);
    }
}
