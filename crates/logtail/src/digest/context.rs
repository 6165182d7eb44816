//! Passes the score of a line on to the neighbours that explain it.

use super::excerpt::{Line, ROUTINE};
use super::place::Place;
use super::score::FLOOR;
use super::tone::Tone;

/// No block of explanation is followed further than this many lines.
const REACH: usize = 120;

/// Raises the scores around the line at `origin`, which is worth `seed`.
pub(super) fn explain(lines: &[Line], origin: usize, seed: f32, scores: &mut [f32]) {
    let line = &lines[origin];
    let mut context = Context { lines, origin: line, scores };
    let later = (origin + 1..lines.len()).take_while(|&index| lines[index].blanks_before.is_some());
    let fade = if seed < 0.45 && line.signals.tone < Tone::Failure { 0.85 } else { 0.94 };
    context.spread(later.take(REACH), seed, fade);
    if line.signals.tone == Tone::Warning {
        return;
    }
    let earlier = (0..origin).rev().take_while(|&index| lines[index + 1].blanks_before.is_some());
    let earlier = earlier.take(REACH);
    context.spread(earlier.clone(), seed * 0.85, fade - 0.04);

    // The heading that the line is indented under names its file or its test.
    let heading = earlier.clone().find(|&index| lines[index].signals.indent < line.signals.indent);
    if let Some(index) = heading.filter(|&index| !context.is_foreign(index)) {
        context.raise(index, seed * 0.85);
    }
    // Even routine tells what the program was doing when it fell over.
    if !line.signals.tally && !line.is_routine() {
        for (index, share) in earlier.zip([0.5, 0.3]) {
            if context.is_foreign(index) {
                break;
            }
            context.raise(index, seed * share);
        }
    }
}

struct Context<'a> {
    lines: &'a [Line],
    origin: &'a Line,
    scores: &'a mut [f32],
}

impl Context<'_> {
    fn raise(&mut self, index: usize, score: f32) {
        self.scores[index] = self.scores[index].max(score);
    }

    /// Whether a line belongs to another story than the origin's.
    fn is_foreign(&self, index: usize) -> bool {
        let line = &self.lines[index];
        match line.signals.tone {
            Tone::Passing | Tone::Warning => true,
            _ => line.in_warning && !self.origin.in_warning,
        }
    }

    /// Walks away from the origin until its block ends, while the score fades.
    fn spread(&mut self, walk: impl Iterator<Item = usize>, mut carried: f32, fade: f32) {
        let mut noise_run = 0;
        for index in walk {
            if self.is_foreign(index) || carried < FLOOR || noise_run > 2 {
                break;
            }
            let line = &self.lines[index];
            let (share, kept) = self.share(line, fade);
            noise_run = if share == 0.0 { noise_run + 1 } else { 0 };
            self.raise(index, carried * share);
            carried *= kept * if line.blanks_before == Some(0) { 1.0 } else { 0.96 };
        }
    }

    /// The share of the carried score that a line gets, and the share that goes on past it.
    fn share(&self, line: &Line, fade: f32) -> (f32, f32) {
        let (signals, origin) = (&line.signals, self.origin);
        let is_nested = signals.indent > 0 && signals.indent >= origin.signals.indent;
        let is_worn = line.is_routine() && !line.is_specimen;
        let is_chatter =
            is_worn && line.message_count >= ROUTINE && !is_nested && !signals.evidence;
        let is_twin = line.family == origin.family && signals.tone == origin.signals.tone;
        match signals.place {
            // These cost nearly nothing, so that the user's frames are reached below any number.
            _ if line.in_library => (0.12, 0.995),
            _ if signals.ornament => (0.3, 0.99),
            _ if is_chatter || is_twin && line.is_routine() && signals.tone > Tone::Plain => {
                (0.0, 0.8)
            }
            // Another failure, of a sort that has been told, begins here.
            _ if is_worn
                && signals.tone == Tone::Error
                && line.message_count >= ROUTINE
                && signals.prose > 1 =>
            {
                (0.5, 0.5)
            }
            Some(Place::User) if is_worn => (0.9, fade * fade),
            Some(Place::User) => (0.95, 0.97),
            _ if signals.evidence => (0.9, 0.97),
            _ if is_worn && is_nested => (0.55, fade * fade),
            _ if is_worn && signals.prose >= 3 && line.message_count <= 2 => (0.5, fade * fade),
            _ if is_worn => (0.0, 0.8),
            _ => (0.7, fade),
        }
    }
}
