//! Work on other threads.

use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender};

/// Runs `here` on this thread and `there` on another. Unlike `rayon::join`, it keeps the pool's
/// threads free for scanning while one side only waits for git.
pub(crate) fn side_by_side<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    std::thread::scope(|scope| {
        let there = scope.spawn(there);
        (here(), there.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Does something at intervals, on a thread of its own, until dropped.
pub(crate) struct Ticker {
    _alive: Sender<()>,
}

impl Ticker {
    pub fn start(period: Duration, tick: impl Fn() + Send + 'static) -> Self {
        let (alive, dropped) = crossbeam_channel::bounded(0);
        std::thread::spawn(move || {
            while dropped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        Self { _alive: alive }
    }
}
