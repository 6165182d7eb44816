//! Scores the excerpt: lines that matter by themselves first, then the lines that explain them.

use std::collections::HashMap;
use std::hash::Hash;

use super::excerpt::Line;
use super::place::Place;
use super::tone::Tone;

/// A line that scores less is not worth its bytes, even when there is room.
pub(super) const FLOOR: f32 = 0.14;

/// A family of this many lines is the log's routine.
const ROUTINE: u32 = 8;
const CLOSING_LINES: usize = 12;
const REACH: usize = 80;

/// One score for each line of the excerpt.
pub(super) fn score(lines: &[Line]) -> Vec<f32> {
    let in_warning = warning_blocks(lines);
    let seeds = seeds(lines, &in_warning);
    let mut scores = seeds.clone();
    for (index, &seed) in seeds.iter().enumerate().filter(|&(_, &seed)| seed >= 2.0 * FLOOR) {
        let mut context =
            Context { lines, in_warning: &in_warning, scores: &mut scores, origin: index };
        context.spread(
            (index + 1..lines.len()).take_while(|&next| lines[next].blanks_before.is_some()),
            seed,
            0.94,
        );
        if lines[index].signals.tone != Tone::Warning {
            context.look_back(seed);
        }
    }
    close(lines, &in_warning, &mut scores);
    scores
}

impl Line {
    fn is_routine(&self) -> bool {
        self.family_size >= ROUTINE
    }

    fn body(&self) -> &str {
        self.text[self.signals.stamp..].trim_start()
    }
}

/// Marks each warning and the lines indented under it, whose words and locations are then no news.
fn warning_blocks(lines: &[Line]) -> Vec<bool> {
    let mut open: Option<usize> = None;
    let mark = |line: &Line| {
        let signals = &line.signals;
        let in_gutter =
            line.body().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" |");
        open = match open {
            _ if signals.tone == Tone::Warning => Some(signals.indent),
            Some(indent)
                if line.blanks_before == Some(0) && (signals.indent > indent || in_gutter) =>
            {
                Some(indent).filter(|_| in_gutter || signals.tone != Tone::Error)
            }
            _ => None,
        };
        open.is_some()
    };
    lines.iter().map(mark).collect()
}

/// What each line is worth by itself: more if it is alarming, rare, early and not a repeat.
fn seeds(lines: &[Line], in_warning: &[bool]) -> Vec<f32> {
    let has_error = lines.iter().any(|line| line.signals.tone == Tone::Error);
    let (mut texts, mut wordings, mut kinds) = (HashMap::new(), HashMap::new(), HashMap::new());
    let mut errors = 0.0;
    let mut seed = |index: usize| {
        let line = &lines[index];
        let signals = &line.signals;
        let located = signals.place == Some(Place::User);
        let commonness = |count: u32| (count as f32).log2();
        let rarity = match signals.tone {
            Tone::Passing => return 0.0,
            Tone::Warning if has_error => 1.0 / (1.0 + commonness(line.kind_size)),
            Tone::Warning => 1.0 / (1.0 + commonness(line.kind_size) / 8.0),
            _ if in_warning[index] => return 0.0,
            Tone::Error if located => 1.0,
            Tone::Error | Tone::Failure => 1.0 / (1.0 + commonness(line.kind_size) / 6.0),
            Tone::Doubt => 1.0 / (1.0 + commonness(line.family_size) / 2.0),
            Tone::Plain if located => {
                1.0 / (1.0
                    + commonness(line.family_size) / if signals.diagnostic { 4.0 } else { 2.0 })
            }
            Tone::Plain if breaks_routine(lines, index) => 2.0,
            Tone::Plain => return 0.0,
        };
        let fresh = 0.4f32.powf(sightings(&mut texts, line.body()))
            * 0.85f32.powf(sightings(&mut wordings, line.shape.wording()))
            / (1.0 + sightings(&mut kinds, (line.shape.kind(), signals.tone as u8)) / 6.0);
        let worth = signals.weight() * rarity * fresh * (0.7 + 0.3 / (1.0 + errors / 6.0));
        if worth > 0.5 {
            errors += 1.0;
        }
        worth
    };
    (0..lines.len()).map(&mut seed).collect()
}

/// How often `key` was seen before.
fn sightings<K: Hash + Eq>(seen: &mut HashMap<K, f32>, key: K) -> f32 {
    *seen.entry(key).and_modify(|count| *count += 1.0).or_default()
}

/// Whether a line is one of a kind in the midst of routine. A failure in words that we do not know looks like this.
fn breaks_routine(lines: &[Line], index: usize) -> bool {
    let line = &lines[index];
    if line.family_size > 2 || line.signals.ornament || line.signals.place.is_some() || index < 4 {
        return false;
    }
    let (before, after) = (&lines[index - 4..index], &lines[index + 1..]);
    let first_word = line.body().split(' ').next();
    before.iter().all(|other| other.is_routine() && other.body().split(' ').next() != first_word)
        && after.iter().take(8).any(Line::is_routine)
}

/// Passes the score of one line on to its neighbours.
struct Context<'a> {
    lines: &'a [Line],
    in_warning: &'a [bool],
    scores: &'a mut [f32],
    origin: usize,
}

impl Context<'_> {
    fn raise(&mut self, index: usize, score: f32) {
        self.scores[index] = self.scores[index].max(score);
    }

    fn is_foreign(&self, index: usize) -> bool {
        self.lines[index].signals.tone == Tone::Passing
            || self.in_warning[index] != self.in_warning[self.origin]
    }

    fn look_back(&mut self, seed: f32) {
        let lines = self.lines;
        let origin = &lines[self.origin];
        let earlier =
            (0..self.origin).rev().take_while(|&index| lines[index + 1].blanks_before.is_some());
        self.spread(earlier.clone(), seed * 0.85, 0.9);
        // The heading that the line is indented under names its file or its test.
        let heading = earlier
            .clone()
            .take(REACH)
            .find(|&index| lines[index].signals.indent < origin.signals.indent);
        if let Some(index) = heading.filter(|&index| !self.is_foreign(index)) {
            self.raise(index, seed * 0.85);
        }
        // Even routine tells what the program was doing when it fell over.
        if !origin.signals.tally && !origin.is_routine() {
            for (index, share) in earlier.zip([0.5, 0.3]) {
                if self.is_foreign(index) {
                    break;
                }
                self.raise(index, seed * share);
            }
        }
    }

    /// Walks away from the origin until its block ends. The score fades with each ordinary line, but hardly with
    /// library frames, so that the user's frames are reached below any number of them.
    fn spread(&mut self, walk: impl Iterator<Item = usize>, mut carried: f32, fade: f32) {
        let origin = &self.lines[self.origin];
        let mut routine_run = 0;
        for index in walk.take(REACH) {
            let line = &self.lines[index];
            let signals = &line.signals;
            if self.is_foreign(index) || carried < FLOOR || routine_run > 2 {
                break;
            }
            let under_library_frame =
                index.checked_sub(1).map(|above| &self.lines[above].signals).is_some_and(|above| {
                    above.place == Some(Place::Library)
                        && signals.indent > above.indent
                        && signals.place.is_none()
                });
            let is_nested = signals.indent > 0 && signals.indent >= origin.signals.indent;
            let is_noise = line.is_routine() && !is_nested && !signals.evidence;
            let (share, kept) = match signals.place {
                Some(Place::Library) => (0.15, 0.995),
                _ if under_library_frame => (0.1, 0.995),
                _ if signals.ornament => (0.3, 0.99),
                _ if is_noise && signals.place.is_none() => (0.0, 0.8),
                _ if line.shape.kind() == origin.shape.kind() && line.kind_size >= ROUTINE => {
                    (0.0, 0.7)
                }
                Some(Place::User) if line.is_routine() => (0.9, fade * fade),
                Some(Place::User) => (0.95, 0.97),
                None if signals.evidence => (0.9, 0.97),
                None if line.is_routine() => (0.55, fade * fade),
                None => (0.7, fade),
            };
            routine_run = if share == 0.0 { routine_run + 1 } else { 0 };
            self.raise(index, carried * share);
            carried *= kept * if line.blanks_before == Some(0) { 1.0 } else { 0.96 };
        }
    }
}

/// Scores the closing summary: the last lines that are not routine, and the last counts wherever they stand.
fn close(lines: &[Line], in_warning: &[bool], scores: &mut [f32]) {
    let mut worth: f32 = 0.7;
    for (back, index) in (0..lines.len()).rev().take(CLOSING_LINES).enumerate() {
        let line = &lines[index];
        let is_verdict = line.signals.tone == Tone::Passing;
        let is_dull = line.is_routine() || is_verdict && line.family_size > 2 || in_warning[index];
        if !is_dull && !line.signals.ornament && line.signals.place != Some(Place::Library) {
            scores[index] = scores[index].max(worth);
        } else if back == 0 && !is_verdict {
            scores[index] = scores[index].max(worth);
        }
        worth *= 0.88;
    }
    let tallies = (0..lines.len())
        .rev()
        .filter(|&index| lines[index].signals.tally && lines[index].kind_size < ROUTINE);
    for index in tallies.take(3) {
        scores[index] = scores[index].max(0.5);
    }
}
