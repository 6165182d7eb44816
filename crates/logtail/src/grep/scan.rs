//! Finding and counting the matching lines of a log, on several threads.

use std::num::NonZero;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::{Incomplete, is_before, long};
use crate::chunks::{Chunk, Chunks};
use crate::text::count_lines;
use crate::{Error, Log, Pattern, Result, Screen};

/// A thread takes this much at a time, or more in a log of over [`MAX_STRIPES`].
const STRIPE: u64 = 2 << 20;
const MAX_STRIPES: u64 = 512;
/// More would wait for memory, and each has its buffers.
const MAX_THREADS: usize = 4;

/// A matching line: the one `skip` lines after the offset `from`.
pub(super) struct Hit {
    pub number: u64,
    pub from: u64,
    pub skip: u64,
}

/// What a stretch of the log holds.
#[derive(Default)]
pub(super) struct Tally {
    pub lines: u64,
    pub matches: u64,
    /// The first matches, numbered from 0 within the stretch.
    pub hits: Vec<Hit>,
    pub incomplete: Option<Incomplete>,
}

pub(super) struct Scan<'a> {
    pub log: &'a Log,
    pub pattern: &'a Pattern,
    pub max_hits: usize,
    pub deadline: Option<Instant>,
}

impl Scan<'_> {
    pub fn run(&self, part: &Range<u64>) -> Result<Tally> {
        let size = part.end - part.start;
        let stripe = STRIPE.max(size.div_ceil(MAX_STRIPES));
        let tallies: Vec<_> = (0..size.div_ceil(stripe)).map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            // A clone has its own scratch space, which threads would otherwise contend for.
            let scan = Scan { pattern: &self.pattern.clone(), ..*self };
            let (mut chunks, mut screen) = (Chunks::new(self.log, 0..0), Screen::default());
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(slot) = tallies.get(index) else { break };
                let start = part.start + index as u64 * stripe;
                slot.get_or_init(|| {
                    chunks.rest =
                        scan.lines_starting_in(start..part.end.min(start + stripe), part)?;
                    scan.stripe(&mut chunks, &mut screen)
                });
            }
        };
        std::thread::scope(|scope| {
            if tallies.len() > 1 {
                let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
                for _ in 1..cores.min(MAX_THREADS) {
                    // Where no thread can be had, this one does it all.
                    let _ = std::thread::Builder::new().spawn_scoped(scope, work);
                }
            }
            work();
        });

        let mut total = Tally::default();
        for tally in tallies.into_iter().filter_map(OnceLock::into_inner) {
            let tally = match tally {
                Err(Error::Truncated { .. }) => {
                    Tally { incomplete: Some(Incomplete::Truncated), ..Tally::default() }
                }
                tally => tally?,
            };
            let hits = tally.hits.into_iter().take(self.max_hits - total.hits.len());
            total.hits.extend(hits.map(|hit| Hit { number: total.lines + hit.number, ..hit }));
            total.lines += tally.lines;
            total.matches += tally.matches;
            total.incomplete = tally.incomplete;
            if total.incomplete.is_some() {
                break;
            }
        }
        Ok(total)
    }

    fn has_time(&self) -> bool {
        is_before(self.deadline)
    }

    fn lines_starting_in(&self, stripe: Range<u64>, part: &Range<u64>) -> Result<Range<u64>> {
        let start = match stripe.start {
            start if start == part.start => start,
            start => self.log.line_end(start - 1..stripe.end)?,
        };
        let end =
            if start < stripe.end { self.log.line_end(stripe.end - 1..part.end)? } else { start };
        Ok(start..end)
    }

    fn stripe(&self, chunks: &mut Chunks<'_>, screen: &mut Screen) -> Result<Tally> {
        let mut tally = Tally::default();
        while let Some((offset, chunk)) = chunks.next()? {
            match chunk {
                _ if !self.has_time() => {}
                Chunk::Lines(block) => {
                    if self.block(offset, block, screen, &mut tally) {
                        continue;
                    }
                }
                Chunk::Long(line) => {
                    let found = long::find(self.log, line, self.pattern, || self.has_time())?;
                    if found.is_some() {
                        tally.matches += 1;
                        tally.hits.push(Hit { number: tally.lines, from: offset, skip: 0 });
                    }
                    if found.is_some() || self.has_time() {
                        tally.lines += 1;
                        continue;
                    }
                }
            }
            return Ok(Tally { incomplete: Some(Incomplete::TimedOut), ..tally });
        }
        tally.incomplete = (!chunks.rest.is_empty()).then_some(Incomplete::Truncated);
        Ok(tally)
    }

    /// Tells whether there was time for all of the block.
    fn block(&self, offset: u64, block: &[u8], screen: &mut Screen, tally: &mut Tally) -> bool {
        let (text, line_ends) =
            screen.display_and_count(block.strip_suffix(b"\n").unwrap_or(block));
        let (mut from, mut counted, mut skip) = (0, 0, 0);
        while from <= text.len() {
            if !self.has_time() {
                tally.lines += count_lines(&text[..from]);
                return false;
            }
            let least = text.len().min(from + self.pattern.stride());
            let to = memchr::memchr(b'\n', &text[least..]).map_or(text.len(), |at| least + at);
            while let Some(end) = self.pattern.next_line(&text[..to], from) {
                tally.matches += 1;
                if tally.hits.len() < self.max_hits {
                    skip += count_lines(&text[counted..end]);
                    counted = end;
                    tally.hits.push(Hit { number: tally.lines + skip, from: offset, skip });
                }
                from = end + 1;
            }
            from = to + 1;
        }
        tally.lines += line_ends + 1;
        true
    }
}
