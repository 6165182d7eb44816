//! The second pass: the lines of the surveyed stretches, as displayed, with all that is known about
//! each.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::lines;
use super::place::Place;
use super::shape::Shape;
use super::signals::Signals;
use super::survey::Survey;
use super::tone::Tone;
use crate::{Log, Result, display};

/// A longer line is shown in part.
const LINE_BYTES: usize = 400;

/// This many lines of one sort are the log's routine.
pub(super) const ROUTINE: u32 = 8;

/// A line that is not blank.
pub(super) struct Line {
    pub number: u64,
    pub text: String,
    pub family: u64,
    pub hints_at_trouble: bool,
    /// One of very many that hint at the same troubles, in whatever words.
    pub in_flood: bool,
    pub signals: Signals,
    /// How many lines of the log are of this one's family.
    pub family_size: u32,
    /// How many of those hint at the same trouble.
    pub kind_size: u32,
    /// The blank lines just before this one; `None` at the start of a stretch.
    pub blanks_before: Option<u32>,
    /// How many lines of the excerpt say the same about other names and numbers.
    pub message_count: u32,
    /// Among the first few of its family, which stand for the rest however many follow.
    pub is_specimen: bool,
    /// A warning or a line indented under one, whose words and locations are then no news.
    pub in_warning: bool,
    /// A location in a library, or the other half of its stack frame.
    pub in_library: bool,
}

impl Line {
    pub fn is_routine(&self) -> bool {
        self.family_size.max(self.message_count) >= ROUTINE
    }

    /// The text without its stamp and indent.
    pub fn body(&self) -> &str {
        self.text[self.signals.stamp..].trim_start()
    }
}

pub(super) fn read(log: &Log, survey: &Survey) -> Result<Vec<Line>> {
    let mut excerpt = Vec::new();
    for stretch in survey.stretches() {
        let mut blanks_before = None;
        lines::for_each(log, stretch.start, |at, raw| {
            if at.number > stretch.last {
                return ControlFlow::Break(());
            }
            let text = shown(raw);
            let signals = Signals::of(&text);
            if text.len() == signals.stamp {
                blanks_before = blanks_before.map(|blanks| blanks + 1);
                return ControlFlow::Continue(());
            }
            let shape = Shape::of(raw);
            let family_size = survey.families.count(shape.family);
            let kind_size = if shape.hints_at_trouble() {
                survey.kinds.count(shape.kind())
            } else {
                family_size
            };
            excerpt.push(Line {
                number: at.number,
                family: if signals.stamp == 0 {
                    shape.family
                } else {
                    Shape::of(&text.as_bytes()[signals.stamp..]).family
                },
                hints_at_trouble: shape.hints_at_trouble(),
                in_flood: survey.fragments.flood(shape).is_some(),
                message_count: 1,
                is_specimen: false,
                in_warning: false,
                in_library: false,
                text,
                signals,
                family_size,
                kind_size,
                blanks_before: blanks_before.replace(0),
            });
            ControlFlow::Continue(())
        })?;
    }
    count_likenesses(&mut excerpt);
    mark_warnings(&mut excerpt);
    mark_libraries(&mut excerpt);
    Ok(excerpt)
}

fn count_likenesses(lines: &mut [Line]) {
    let (mut counts, mut families) = (HashMap::new(), HashMap::new());
    for line in &mut *lines {
        line.is_specimen =
            *families.entry(line.family).and_modify(|seen| *seen += 1).or_insert(1) <= 2;
        *counts.entry(line.signals.message).or_default() += 1;
    }
    for line in lines.iter_mut().filter(|line| line.signals.prose > 0) {
        line.message_count = counts[&line.signals.message];
    }
    // The survey saw these with their stamps, which make unlike lines look alike.
    for line in lines.iter_mut().filter(|line| line.signals.stamp > 0) {
        line.family_size = families[&line.family];
    }
}

fn mark_warnings(lines: &mut [Line]) {
    let mut warning_indent = None;
    for line in lines {
        let signals = &line.signals;
        let in_gutter =
            line.body().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" |");
        let continues = |&indent: &usize| {
            line.blanks_before == Some(0)
                && (in_gutter || signals.indent > indent && signals.tone != Tone::Error)
        };
        warning_indent = if signals.tone == Tone::Warning {
            Some(signals.indent)
        } else {
            warning_indent.filter(continues)
        };
        line.in_warning = warning_indent.is_some();
    }
}

/// A frame of two lines has its source indented below the location, or its function above it.
fn mark_libraries(lines: &mut [Line]) {
    for index in 0..lines.len() {
        let own = lines[index].signals;
        let above = index
            .checked_sub(1)
            .map(|above| lines[above].signals)
            .filter(|above| above.place.is_some());
        let below = lines.get(index + 1).map(|below| below.signals);
        let is_source = above
            .is_some_and(|above| above.place == Some(Place::Library) && own.indent > above.indent);
        let is_function = own.prose <= 3
            && above.is_some_and(|above| above.indent > own.indent)
            && below.is_some_and(|below| {
                below.place == Some(Place::Library) && below.indent > own.indent
            });
        lines[index].in_library =
            own.place.map_or(is_source || is_function, |place| place == Place::Library);
    }
}

/// The text of a raw line as the digest would show it.
pub(super) fn shown(raw: &[u8]) -> String {
    let displayed = display(raw);
    let text = displayed.trim_end();
    if text.len() <= LINE_BYTES {
        return text.to_owned();
    }
    let part = |from: usize, bytes: usize| {
        &text[text.ceil_char_boundary(from)..text.floor_char_boundary(from + bytes)]
    };
    let (head, tail) = (LINE_BYTES * 5 / 8, LINE_BYTES * 3 / 8);
    let trouble = (0..text.len())
        .step_by(40)
        .find(|&from| Shape::of(part(from, 48).as_bytes()).hints_at_trouble());
    match trouble {
        Some(from) if from + 48 > head && from + tail < text.len() => {
            let rest = if from + head < text.len() { " …" } else { "" };
            format!("{} … {}{rest}", part(0, tail - 40), part(from - 40, head + 40))
        }
        _ => format!("{} … {}", part(0, head), part(text.len() - tail, tail)),
    }
}
