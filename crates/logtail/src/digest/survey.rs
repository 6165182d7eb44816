//! The pass over the whole log: counts the shapes of its lines and notes the stretches worth
//! reading closely.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::lines::{self, Start};
use super::shape::{Census, Fragments, Shape, mix};
use super::signals::Signals;
use super::tone::Tone;
use crate::{Log, Result};

/// This many lines at each end of the log are always read closely.
const END_LINES: u64 = 1024;
const LINES_BEFORE_LEAD: u64 = 40;
const LINES_AFTER_LEAD: u64 = 80;
const BEST_LEADS: usize = 48;
const SCRAPS: usize = 256;
const LAST_LEADS: usize = 8;

/// A run of lines to read closely.
pub(super) struct Stretch {
    pub start: Start,
    pub last: u64,
}

/// What the whole log looks like.
pub(super) struct Survey {
    pub total_lines: u64,
    pub families: Census,
    /// Only lines that hint at trouble are counted by kind.
    pub kinds: Census,
    pub fragments: Fragments,
    wordings: Census,
    hints: Census,
    /// Bytes examined so far for each [`Novelty`].
    spent: [u64; 5],
    /// The latest lines, by their count modulo the length. Numbers jump where a log was capped.
    recent: Box<[Start; END_LINES as usize]>,
    seen: u64,
    scraps: [(u64, u8); SCRAPS],
    leads: Vec<Lead>,
}

/// A line that may matter.
#[derive(Clone, Copy)]
struct Lead {
    number: u64,
    context: Start,
    shape: Shape,
    signals: Signals,
}

/// Why a line deserves the slow look. Each reason has its own allowance, so a flood of one cannot
/// starve the others.
#[derive(Clone, Copy)]
enum Novelty {
    Fragment,
    Hints,
    Kind,
    Wording,
    Family,
}

impl Survey {
    pub fn take(log: &Log) -> Result<Self> {
        let mut survey = Self {
            total_lines: 0,
            families: Census::new(),
            kinds: Census::new(),
            fragments: Fragments::new(),
            wordings: Census::new(),
            hints: Census::new(),
            spent: [0; 5],
            recent: Box::new([Start::FIRST; END_LINES as usize]),
            seen: 0,
            scraps: [(0, 0); SCRAPS],
            leads: Vec::new(),
        };
        lines::for_each(log, Start::FIRST, |at, line| {
            survey.see(at, line);
            ControlFlow::Continue(())
        })?;
        survey.keep_best_leads(BEST_LEADS);
        Ok(survey)
    }

    /// The stretches to read, in order and without overlap.
    pub fn stretches(&self) -> Vec<Stretch> {
        let head = Stretch { start: Start::FIRST, last: END_LINES };
        let tail = Stretch { start: self.before(END_LINES - 1), last: self.total_lines };
        let around =
            |lead: &Lead| Stretch { start: lead.context, last: lead.number + LINES_AFTER_LEAD };
        let mut stretches: Vec<_> = self.leads.iter().map(around).chain([head, tail]).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, kept| {
            let touches = next.start.number <= kept.last + 1;
            if touches {
                kept.last = kept.last.max(next.last);
            }
            touches
        });
        stretches
    }

    #[inline]
    fn see(&mut self, at: Start, line: &[u8]) {
        self.total_lines = at.number;
        self.seen += 1;
        self.recent[(self.seen % END_LINES) as usize] = at;
        if !line.is_empty() && !self.is_stale_scrap(line) {
            self.count(at, line);
        }
    }

    /// Whether this is a very short line that has come many times, digits aside. Counting each
    /// would cost too much per byte.
    #[inline]
    fn is_stale_scrap(&mut self, line: &[u8]) -> bool {
        if line.len() > 8 {
            return false;
        }
        let pack = |key: u64, &byte: &u8| {
            key.rotate_left(7) ^ u64::from(if byte.is_ascii_digit() { b'0' } else { byte })
        };
        let key = line.iter().fold(0, pack);
        let (known, count) = &mut self.scraps[mix(key) as usize % SCRAPS];
        if *known == key && *count == u8::MAX {
            return true;
        }
        (*known, *count) = (key, if *known == key { *count + 1 } else { 1 });
        false
    }

    fn count(&mut self, at: Start, line: &[u8]) {
        let shape = Shape::of(line);
        let new_family = self.families.add(shape.family) == 1;
        let worth_a_look = if shape.hints_at_trouble() {
            let hints = self.hints.add(shape.hints);
            let kind = self.kinds.add(shape.kind());
            let wording = self.wordings.add(shape.wording());
            (self.fragments.add(shape) <= 16 && self.afford(Novelty::Fragment, at, line))
                || (hints <= 4 && self.afford(Novelty::Hints, at, line))
                || (kind <= 8 && self.afford(Novelty::Kind, at, line))
                || (wording == 1 && self.afford(Novelty::Wording, at, line))
        } else {
            new_family && self.afford(Novelty::Family, at, line)
        };
        if worth_a_look {
            self.examine(line, shape);
        }
    }

    /// Holds the slow look to a fixed share of the log, which keeps the pass fast whatever the log
    /// holds.
    fn afford(&mut self, reason: Novelty, at: Start, line: &[u8]) -> bool {
        let spent = &mut self.spent[reason as usize];
        let affordable = *spent < 128 * 1024 + at.offset / 256;
        if affordable {
            *spent += line.len() as u64 + 32;
        }
        affordable
    }

    #[cold]
    fn examine(&mut self, line: &[u8], shape: Shape) {
        let signals = Signals::of(&super::excerpt::shown(line));
        if signals.tone == Tone::Passing {
            return;
        }
        self.leads.push(Lead {
            number: self.total_lines,
            context: self.before(LINES_BEFORE_LEAD),
            shape,
            signals,
        });
        if self.leads.len() >= 4096 {
            self.keep_best_leads(512);
        }
    }

    /// The line `back` lines before the latest.
    fn before(&self, back: u64) -> Start {
        self.recent[(self.seen.saturating_sub(back).max(1) % END_LINES) as usize]
    }

    /// Keeps the most promising leads and the last errors, in the log's order.
    fn keep_best_leads(&mut self, most: usize) {
        let mut seen = HashMap::new();
        let mut ranked: Vec<(f32, Lead)> = Vec::with_capacity(self.leads.len());
        for lead in &self.leads {
            let earlier: &mut f32 =
                seen.entry((lead.shape.family, lead.signals.tone as u8)).or_default();
            ranked.push((self.promise(lead) / (1.0 + *earlier / 4.0), *lead));
            *earlier += 1.0;
        }
        let errors = ranked.iter_mut().rev().filter(|(_, lead)| lead.signals.tone >= Tone::Failure);
        errors.take(LAST_LEADS).for_each(|(promise, _)| *promise = f32::MAX);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.leads = ranked.into_iter().take(most + LAST_LEADS).map(|(_, lead)| lead).collect();
        self.leads.sort_by_key(|lead| lead.number);
    }

    fn promise(&self, lead: &Lead) -> f32 {
        let commonness = |count: u32| (count as f32).log2();
        let alike = if lead.shape.hints_at_trouble() {
            commonness(self.kinds.count(lead.shape.kind()))
                + commonness(self.hints.count(lead.shape.hints)) / 2.0
        } else {
            commonness(self.families.count(lead.shape.family))
        };
        let flood = self.fragments.flood(lead.shape).map_or(0.0, commonness);
        lead.signals.weight() / (1.0 + alike.max(flood) / 8.0)
    }
}
