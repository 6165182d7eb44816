//! The second pass: the lines of the surveyed stretches, as displayed, with all that is known about each.

use std::ops::ControlFlow;

use super::lines;
use super::shape::Shape;
use super::signals::Signals;
use super::survey::Survey;
use crate::{Log, Result, display};

/// A longer line is shown in part.
const LINE_BYTES: usize = 400;

/// A line that is not blank.
pub(super) struct Line {
    pub number: u64,
    pub text: String,
    pub shape: Shape,
    pub signals: Signals,
    /// How many lines of the log are of this one's family.
    pub family_size: u32,
    /// How many of those hint at the same trouble.
    pub kind_size: u32,
    /// The blank lines just before this one; `None` at the start of a stretch.
    pub blanks_before: Option<u32>,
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
            if text.is_empty() {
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
                signals: Signals::of(&text),
                text,
                shape,
                family_size,
                kind_size,
                blanks_before: blanks_before.replace(0),
            });
            ControlFlow::Continue(())
        })?;
    }
    Ok(excerpt)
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
