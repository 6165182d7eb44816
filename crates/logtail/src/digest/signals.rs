//! What one displayed line says about itself.

use super::place::{self, Place};
use super::tone::{self, Tone};
use super::words::words;

/// The words with which assertions show their two sides.
const COMPARISONS: &[&str] = &[
    "expected", "expect", "actual", "received", "got", "want", "wanted", "left", "right", "assert",
    "found", "but",
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Signals {
    pub tone: Tone,
    pub place: Option<Place>,
    /// Opens with a location and goes on with a message.
    pub diagnostic: bool,
    /// Counts outcomes.
    pub tally: bool,
    /// A side of an assertion, a line of a diff, or the marked line of a source listing.
    pub evidence: bool,
    /// Holds no word: a rule, a bracket, a caret.
    pub ornament: bool,
    pub indent: usize,
    /// The length of the timestamp or step number in front.
    pub stamp: usize,
}

impl Signals {
    pub fn of(text: &str) -> Self {
        let stamp = stamp_length(text);
        let body = text[stamp..].trim_start();
        let (tone, tally) = tone::judge(body);
        let (place, diagnostic) = place::find(body);
        let ornament = !body.contains(char::is_alphanumeric);
        let marked = matches!(body.as_bytes(), [b'+' | b'-' | b'>', next, ..] if *next != b'-');
        let evidence = !ornament
            && (marked || words(body).any(|word| word.is(COMPARISONS) && word.stands_alone()));
        Self {
            tone,
            place,
            diagnostic,
            tally,
            evidence,
            ornament,
            indent: text.len() - stamp - body.len(),
            stamp,
        }
    }

    /// How much the line would matter if it were the only one of its kind, up to about 1.
    pub fn weight(&self) -> f32 {
        let located = self.place == Some(Place::User);
        match (self.tone, located) {
            (Tone::Passing, _) => 0.0,
            (Tone::Error, true) => 1.2,
            (Tone::Error, false) | (Tone::Failure, true) => 1.0,
            (Tone::Doubt, true) => 0.8,
            (Tone::Failure, false) => 0.7,
            (Tone::Plain, true) if self.diagnostic => 0.6,
            (Tone::Doubt, false) | (Tone::Plain, true) => 0.4,
            (Tone::Warning, _) => 0.3,
            (Tone::Plain, false) => 0.15,
        }
    }
}

/// Runners put a time, a process id or a step number before each line, which would hide its indent and first word.
fn stamp_length(text: &str) -> usize {
    let is_stamp = |token: &&str| {
        let digits = token.bytes().filter(u8::is_ascii_digit).count();
        token.ends_with(' ')
            && token.bytes().all(|byte| byte.is_ascii_digit() || b"-:.,/+[]=#TZ ".contains(&byte))
            && token.len() > digits + 1
            && (digits >= 4 || digits > 0 && token.starts_with(['#', '=']))
    };
    text.split_inclusive(' ').take(4).take_while(is_stamp).map(str::len).sum()
}
