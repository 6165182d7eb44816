//! Waiting for a job's end, or for its lines.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use super::error::Result;
use super::job::Job;
use super::status::{State, Status};
use crate::{Entry, Pattern, Position};

/// How following a job ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Followed<T> {
    /// The visitor broke off with this.
    Found(T),
    /// The log is complete, and all of it was visited.
    Ended,
    /// The caller gave up.
    GaveUp,
}

/// A line as displayed, and its number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// Its number, from 1.
    pub number: u64,
    /// Its text.
    pub text: String,
}

/// When a line with no line end is visited.
#[derive(PartialEq)]
enum Unfinished {
    AtTheEnd,
    AtEveryChange,
}

impl Job {
    /// Waits until the command has ended or `give_up` says so. Leftovers are not waited for.
    pub fn wait(&self, mut give_up: impl FnMut() -> bool) -> Result<Status> {
        let since = Instant::now();
        loop {
            let status = self.status()?;
            if status.state != State::Running || give_up() {
                return Ok(status);
            }
            pause(since);
        }
    }

    /// Waits for the log's first line that matches, even if it has no line end yet.
    pub fn wait_for(
        &self,
        pattern: &Pattern,
        give_up: impl FnMut() -> bool,
    ) -> Result<Followed<Line>> {
        let (give_up, mut searched) = (RefCell::new(give_up), 0);
        let search = |entry: Entry<'_>| {
            let Entry::Line { number, text } = entry else { return Continue(()) };
            if pattern.is_match(text) {
                return Break(Followed::Found(Line { number, text: text.to_owned() }));
            }
            // A slow pattern may never catch up with the log.
            searched += text.len() + 1;
            if searched > pattern.stride() {
                searched = 0;
                if give_up.borrow_mut()() {
                    return Break(Followed::GaveUp);
                }
            }
            Continue(())
        };
        Ok(match self.read_on(Unfinished::AtEveryChange, |_| give_up.borrow_mut()(), search)? {
            Followed::Found(outcome) => outcome,
            Followed::Ended => Followed::Ended,
            Followed::GaveUp => Followed::GaveUp,
        })
    }

    /// Gives `visit` each line of the log once, from the first, for as long as the command or its
    /// leftovers can write. `give_up` is asked whenever `visit` has caught up.
    pub fn follow<T>(
        &self,
        give_up: impl FnMut(&Status) -> bool,
        visit: impl FnMut(Entry<'_>) -> ControlFlow<T>,
    ) -> Result<Followed<T>> {
        self.read_on(Unfinished::AtTheEnd, give_up, visit)
    }

    fn read_on<T>(
        &self,
        unfinished: Unfinished,
        mut give_up: impl FnMut(&Status) -> bool,
        mut visit: impl FnMut(Entry<'_>) -> ControlFlow<T>,
    ) -> Result<Followed<T>> {
        let (mut position, mut lines, mut seen) = (Position::default(), 0, 0);
        let since = Instant::now();
        loop {
            // The status first: if it says that the log is complete, so is what is opened next.
            let status = self.status()?;
            let (complete, log) = (!status.is_writing(), self.open_log()?);
            if std::mem::replace(&mut seen, log.to_written(log.end)) != seen || complete {
                let found = log.read_since(&mut position, |entry| {
                    lines = match &entry {
                        Entry::Line { number, .. } => *number,
                        Entry::Dropped(range) => *range.end(),
                    };
                    visit(entry)
                })?;
                if let Some(found) = found {
                    return Ok(Followed::Found(found));
                }
                if (complete || unfinished == Unfinished::AtEveryChange)
                    && let Some(text) = log.unfinished_line(position)?
                    && let Break(found) = visit(Entry::Line { number: lines + 1, text: &text })
                {
                    return Ok(Followed::Found(found));
                }
            }
            if complete {
                return Ok(Followed::Ended);
            }
            if give_up(&status) {
                return Ok(Followed::GaveUp);
            }
            pause(since);
        }
    }
}

/// Sleeps between two looks, for a small share of the time waited so far.
pub(super) fn pause(since: Instant) {
    let (least, most) = (Duration::from_micros(250), Duration::from_millis(50));
    std::thread::sleep((since.elapsed() / 64).clamp(least, most));
}
