//! Fetching the first matches and their context, for as long as they fit.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use super::scan::Hit;
use super::{GrepOptions, is_before, long};
use crate::chunks::MAX_LINE;
use crate::condense::{matched_line, shown_line, spend};
use crate::row::{Line, Row};
use crate::walk::Walker;
use crate::{Log, Pattern, Result, View, display};

/// What a row that marks a gap may take.
const GAP_ROW: usize = 36;

pub(super) struct Presenter<'a> {
    log: &'a Log,
    walker: Walker<'a>,
    pattern: &'a Pattern,
    options: &'a GrepOptions,
    deadline: Option<Instant>,
    room: usize,
    is_full: bool,
    lines: Vec<Line>,
    shown: usize,
}

impl<'a> Presenter<'a> {
    pub fn new(
        log: &'a Log,
        pattern: &'a Pattern,
        options: &'a GrepOptions,
        deadline: Option<Instant>,
    ) -> Self {
        let (walker, room) = (Walker::new(log), View { raw: false, budget: options.budget }.room());
        Self {
            log,
            walker,
            pattern,
            options,
            deadline,
            room,
            is_full: false,
            lines: Vec::new(),
            shown: 0,
        }
    }

    /// Adds the hits of one part of the log.
    pub fn add(&mut self, mut unshown: Range<u64>, first_line: u64, hits: &[Hit]) -> Result<()> {
        for (index, hit) in hits.iter().enumerate() {
            if self.is_full || self.shown == self.options.max_matches {
                break;
            }
            let number = first_line + hit.number;
            let start = self.log.pass_line_ends(hit.from..unshown.end, hit.skip)?.1;
            let at = self.walker.first_line(start..unshown.end)?;
            let Some(line) = self.matched(number, at.clone())? else {
                self.is_full = true;
                break;
            };
            let gap = if self.options.context > 0 { GAP_ROW } else { 0 };
            if !self.fits(&line, gap) {
                break;
            }
            let until_next = hits.get(index + 1).map_or(u64::MAX, |next| next.number - hit.number);
            let (mut before, mut after) = (unshown.start..at.start, at.end..unshown.end);
            let mut group = VecDeque::from([line]);
            // Outwards, so that a budget that runs out keeps the nearest lines.
            for distance in 1..=self.options.context {
                let len = group.len();
                if !before.is_empty() {
                    let at = self.walker.last_line(before.clone())?;
                    before.end = at.start;
                    let line = self.context(number.saturating_sub(distance), at)?;
                    line.into_iter().for_each(|line| group.push_front(line));
                }
                if !after.is_empty() && distance < until_next {
                    let at = self.walker.first_line(after.clone())?;
                    after.start = at.end;
                    group.extend(self.context(number + distance, at)?);
                }
                if self.is_full || group.len() == len {
                    break;
                }
            }
            self.lines.extend(group);
            self.shown += 1;
            unshown.start = after.start;
        }
        Ok(())
    }

    /// The rows, and how many are matches.
    pub fn finish(self) -> (Vec<Row>, u64) {
        let (mut rows, mut previous) = (Vec::new(), None);
        for line in self.lines {
            if let Some((previous, number)) = previous.zip(line.number)
                && self.options.context > 0
                && number > previous + 1
            {
                rows.push(Row::skipped(previous + 1, number - 1));
            }
            previous = line.number;
            rows.push(Row::Line(line));
        }
        (rows, self.shown as u64)
    }

    fn fits(&mut self, line: &Line, extra: usize) -> bool {
        let digits = line.number.and_then(u64::checked_ilog10).unwrap_or(0) as usize + 1;
        let cost = "L: \n".len() + digits + line.text.len() + extra;
        self.is_full = self.is_full || !spend(&mut self.room, cost);
        !self.is_full
    }

    fn context(&mut self, number: u64, at: Range<u64>) -> Result<Option<Line>> {
        let size = at.end - at.start;
        let line = shown_line(Some(number), &display(&self.walker.bytes(at)?), size);
        Ok(self.fits(&line, 0).then_some(line))
    }

    /// Finds the match in its line again, unless time runs out.
    fn matched(&self, number: u64, at: Range<u64>) -> Result<Option<Line>> {
        let (size, has_time) = (at.end - at.start, || is_before(self.deadline));
        let found = if !has_time() {
            None
        } else if size > MAX_LINE {
            long::find(self.log, at, self.pattern, has_time)?
        } else {
            let text = display(&self.walker.bytes(at)?);
            self.pattern.find(&text, 0..text.len()).map(|found| (text, found))
        };
        // It matched a moment ago, so the file has been rewritten.
        if found.is_none() && has_time() {
            return Err(self.log.truncated());
        }
        Ok(found.map(|(text, found)| matched_line(number, &text, found, size)))
    }
}
