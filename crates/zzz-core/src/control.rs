//! Steering a run from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::store::Inbox;

/// A handle that steers a run. Clones steer the same run, from any thread.
#[derive(Clone, Debug)]
pub struct Control(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    stop: AtomicBool,
    abort: AtomicBool,
    inbox: OnceLock<Inbox>,
    notes: (Sender<String>, Receiver<String>),
    wake: (Sender<()>, Receiver<()>),
}

impl Default for Control {
    fn default() -> Self {
        Self(Arc::new(Shared {
            stop: AtomicBool::new(false),
            abort: AtomicBool::new(false),
            inbox: OnceLock::new(),
            notes: crossbeam_channel::unbounded(),
            wake: crossbeam_channel::bounded(1),
        }))
    }
}

impl Control {
    /// Adds text to the next prompt. If the run ends first, the note waits for a resume.
    pub fn note(&self, text: impl Into<String>) {
        let text = text.into();
        if self.0.inbox.get().is_none_or(|inbox| inbox.post(&text).is_err()) {
            let _ = self.0.notes.0.send(text);
        }
    }

    /// Ends the run after the current iteration.
    pub fn stop(&self) {
        self.0.stop.store(true, Ordering::SeqCst);
        let _ = self.0.wake.0.try_send(());
    }

    /// Ends the run now. The unfinished iteration is saved as an attempt and rolled back.
    pub fn abort(&self) {
        self.0.abort.store(true, Ordering::SeqCst);
        self.stop();
    }

    /// Whether [`stop`](Self::stop) or [`abort`](Self::abort) was called.
    pub fn is_stopping(&self) -> bool {
        self.0.stop.load(Ordering::SeqCst)
    }

    /// Whether [`abort`](Self::abort) was called.
    pub fn is_aborted(&self) -> bool {
        self.0.abort.load(Ordering::SeqCst)
    }

    pub(crate) fn keep_notes_in(&self, inbox: Inbox) {
        let _ = self.0.inbox.set(inbox);
    }

    /// The notes that could not be written to disk.
    pub(crate) fn take_notes(&self) -> Vec<String> {
        self.0.notes.1.try_iter().collect()
    }

    /// Sleeps, but no longer than until a stop.
    pub(crate) fn sleep(&self, duration: Duration) {
        let _ = self.0.wake.1.recv_timeout(duration);
    }
}
