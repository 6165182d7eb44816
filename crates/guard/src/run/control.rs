//! Steering a run from other threads.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// A handle on one run. Its clones steer the same run.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    inbox: VecDeque<Message>,
    stopped_by: Option<i32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Message {
    Signal(i32),
    GroupSignal(i32),
    Cancel,
    /// The command has ended with this code, and by a signal if `killed`.
    Exited {
        code: u8,
        killed: bool,
    },
}

impl Control {
    /// Ends the wait, or the run with all its processes: SIGTERM, then SIGKILL.
    pub fn cancel(&self) {
        self.send(Message::Cancel);
    }

    /// Passes a signal to the command. After SIGINT, SIGTERM, SIGHUP or SIGQUIT the run counts as
    /// cancelled: whenever the command ends, its workers end too.
    pub fn signal(&self, signal: i32) {
        self.send(Message::Signal(signal));
    }

    /// Like [`signal`](Self::signal), for one that went to the whole process group, as Ctrl-C
    /// does. It is passed on only if the command has left that group.
    pub fn group_signal(&self, signal: i32) {
        self.send(Message::GroupSignal(signal));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn send(&self, message: Message) {
        let stop = match message {
            Message::Signal(signal) | Message::GroupSignal(signal) => {
                matches!(signal, SIGINT | SIGTERM | SIGHUP | SIGQUIT).then_some(signal)
            }
            Message::Cancel => Some(SIGTERM),
            Message::Exited { .. } => None,
        };
        let mut state = self.state();
        state.stopped_by = state.stopped_by.or(stop);
        state.inbox.push_back(message);
        self.0.1.notify_all();
    }

    pub(super) fn stopped_by(&self) -> Option<i32> {
        self.state().stopped_by
    }

    pub(super) fn receive(&self, within: Duration) -> Option<Message> {
        let woken = self.0.1.wait_timeout_while(self.state(), within, |s| s.inbox.is_empty());
        woken.unwrap_or_else(PoisonError::into_inner).0.inbox.pop_front()
    }
}
