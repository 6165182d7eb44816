//! Limits on the work of reading one line. They count steps, not time, so answers are repeatable.

use std::cell::Cell;

use super::Reading;

/// The longest line that is read. Linux passes a shell at most an eighth of this.
pub const MAX_BYTES: usize = 1 << 20;

/// How deep groups, substitutions and wrappers may nest.
pub const MAX_DEPTH: usize = 64;

/// A unit is about the cost of parsing one byte.
const WORK: usize = 6 * MAX_BYTES;

pub struct Budget {
    left: Cell<usize>,
    depth: Cell<usize>,
    reading: Cell<Reading>,
}

/// One level of nesting, until it is dropped.
pub struct Level<'a>(&'a Budget);

impl Budget {
    pub fn new() -> Self {
        Self { left: WORK.into(), depth: 0.into(), reading: Reading::Whole.into() }
    }

    /// Whether the work may be done.
    pub fn spend(&self, work: usize) -> bool {
        match self.left.get().checked_sub(work) {
            Some(left) => self.left.set(left),
            None => self.note(Reading::TooLarge),
        }
        !self.reading().gave_up()
    }

    /// Whether so little was spent that optional work is affordable.
    pub fn is_ample(&self) -> bool {
        self.left.get() > WORK - WORK / 32
    }

    pub fn descend(&self) -> Option<Level<'_>> {
        if self.depth.get() == MAX_DEPTH {
            self.note(Reading::TooDeep);
        }
        self.spend(1).then(|| {
            self.depth.update(|depth| depth + 1);
            Level(self)
        })
    }

    pub fn note(&self, reading: Reading) {
        self.reading.update(|before| before.max(reading));
    }

    pub fn reading(&self) -> Reading {
        self.reading.get()
    }
}

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.depth.update(|depth| depth - 1);
    }
}
