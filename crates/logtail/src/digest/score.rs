//! Scores the excerpt: the lines that matter by themselves, then those that explain them.

use std::collections::HashMap;
use std::hash::Hash;

use super::context;
use super::excerpt::{Line, ROUTINE};
use super::place::Place;
use super::tone::Tone;

/// A line that scores less is not worth its bytes, even when there is room.
pub(super) const FLOOR: f32 = 0.14;

const CLOSING_LINES: usize = 12;

/// One score for each line of the excerpt.
pub(super) fn score(lines: &[Line]) -> Vec<f32> {
    let has_error = lines.iter().any(|line| line.signals.tone == Tone::Error);
    let seeds = seeds(lines, has_error);
    let mut scores = seeds.clone();
    for (origin, &seed) in seeds.iter().enumerate().filter(|&(_, &seed)| seed >= 2.0 * FLOOR) {
        context::explain(lines, origin, seed, &mut scores);
    }
    close(lines, has_error, &mut scores);

    name_locations(lines, &mut scores);

    let mut shown = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        if line.signals.ornament {
            // A caret means nothing without the line that it points at.
            scores[index] = scores[index].min(scores[index.saturating_sub(1)]);
        } else if scores[index] > seeds[index].max(FLOOR) {
            scores[index] *= 0.7f32.powf(sightings(&mut shown, line.body()));
        }
    }
    scores
}

/// A location alone on its line belongs to the function or message that it is indented under.
fn name_locations(lines: &[Line], scores: &mut [f32]) {
    for (index, [above, line]) in lines.array_windows().enumerate() {
        let is_bare = line.signals.place == Some(Place::User) && line.signals.prose <= 1;
        if is_bare
            && above.signals.indent < line.signals.indent
            && above.signals.tone != Tone::Passing
        {
            scores[index] = scores[index].max(0.9 * scores[index + 1]);
        }
    }
}

/// What each line is worth by itself: more if it is alarming, rare, early and not a repeat.
fn seeds(lines: &[Line], has_error: bool) -> Vec<f32> {
    let (mut texts, mut messages, mut families) = (HashMap::new(), HashMap::new(), HashMap::new());
    let (mut errors, mut flooded) = (0.0, 0.0);
    let seed = |index: usize| {
        let line = &lines[index];
        let signals = &line.signals;
        let rarity = rarity(lines, index, has_error);
        if rarity == 0.0 {
            return 0.0;
        }
        let repeat_worth: f32 = match signals.tone {
            // What varies in a bare verdict is the name of the test, which is news each time.
            Tone::Error if signals.prose <= 2 => 0.9,
            Tone::Error | Tone::Failure => 0.75,
            _ => 0.45,
        };
        let fresh = 0.5f32.powf(sightings(&mut texts, line.body()))
            * repeat_worth.powf(sightings(&mut messages, signals.message))
            / (1.0 + sightings(&mut families, (line.family, signals.tone as u8)) / 8.0);
        let mut worth = signals.weight() * rarity * fresh * (0.7 + 0.3 / (1.0 + errors / 6.0));
        if line.in_flood && signals.tone >= Tone::Failure {
            worth /= 1.0 + flooded / 16.0;
            flooded += worth;
        }
        if worth > 0.5 {
            errors += 1.0;
        }
        worth
    };
    (0..lines.len()).map(seed).collect()
}

/// About 1 for a line that stands alone. The less alarming it is, the more it loses by having
/// company.
fn rarity(lines: &[Line], index: usize, has_error: bool) -> f32 {
    let line = &lines[index];
    let signals = &line.signals;
    let located = signals.place == Some(Place::User);
    let among = |count: u32, tolerance: f32| 1.0 / (1.0 + (count as f32).log2() / tolerance);
    let echoes = line.message_count.max(line.kind_size);
    match signals.tone {
        Tone::Passing => 0.0,
        Tone::Warning if has_error => 0.9 * among(line.message_count, 1.0) * among(echoes, 16.0),
        Tone::Warning => among(echoes, 12.0),
        _ if line.in_warning => 0.0,
        Tone::Error if located => among(line.message_count, 12.0),
        Tone::Error | Tone::Failure => {
            among(line.message_count, 12.0) * among(line.kind_size, 24.0)
        }
        Tone::Doubt => among(line.message_count, 2.0) * among(line.kind_size, 4.0),
        Tone::Plain if signals.diagnostic => among(line.message_count, 2.0) * among(echoes, 8.0),
        Tone::Plain if located => among(line.family_size.max(line.message_count), 2.0),
        Tone::Plain if breaks_routine(lines, index) => 2.0,
        Tone::Plain => 0.0,
    }
}

/// How often `key` was seen before.
fn sightings<K: Hash + Eq>(seen: &mut HashMap<K, f32>, key: K) -> f32 {
    *seen.entry(key).and_modify(|count| *count += 1.0).or_default()
}

/// Whether a line is one of a kind in the midst of routine, as is a failure in unknown words.
fn breaks_routine(lines: &[Line], index: usize) -> bool {
    let line = &lines[index];
    let is_rare = line.family_size <= 2 && line.message_count <= 2;
    if !is_rare || line.signals.ornament || line.signals.place.is_some() || index < 4 {
        return false;
    }
    let (before, after) = (&lines[index - 4..index], &lines[index + 1..]);
    let first_word = line.body().split(' ').next();
    // With passing tests indented under it, it is the title of their suite.
    let is_title = after.first().is_some_and(|next| {
        next.signals.tone == Tone::Passing && next.signals.indent > line.signals.indent
    });
    !is_title
        && before
            .iter()
            .all(|other| other.is_routine() && other.body().split(' ').next() != first_word)
        && after.iter().take(8).any(Line::is_routine)
}

/// Scores the summary: the last lines that are not routine, and the last counts wherever they are.
fn close(lines: &[Line], has_error: bool, scores: &mut [f32]) {
    let mut worth: f32 = 0.7;
    for (back, (line, score)) in
        lines.iter().zip(&mut *scores).rev().take(CLOSING_LINES).enumerate()
    {
        let signals = &line.signals;
        let is_dull = line.is_routine() || line.in_warning || line.in_library || signals.ornament;
        let is_one_of_many = signals.tone == Tone::Passing && (back > 0 || line.is_routine());
        // In a quiet log, a mere name such as `error_report` would read as an alarm.
        let misleads =
            !has_error && line.hints_at_trouble && signals.tone <= Tone::Plain && !signals.tally;
        if !is_one_of_many && (back == 0 || !is_dull && !misleads) {
            *score = score.max(worth);
        }
        worth *= 0.88;
    }
    let is_total =
        |line: &Line| line.signals.tally && line.kind_size.max(line.message_count) < ROUTINE;
    for (_, score) in lines.iter().zip(scores).rev().filter(|(line, _)| is_total(line)).take(3) {
        *score = score.max(0.5);
    }
}
