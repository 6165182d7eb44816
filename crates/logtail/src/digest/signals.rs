//! What one displayed line says about itself.

use super::place::{self, Place};
use super::shape::mix;
use super::stamp;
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
    /// The length of the runner's prefix, such as a timestamp.
    pub stamp: usize,
    /// A hash of the plain words, which leaves out names, paths and numbers.
    pub message: u64,
    /// How many plain words there are.
    pub prose: u32,
}

impl Signals {
    pub fn of(text: &str) -> Self {
        let stamp = stamp::length(text);
        let body = text[stamp..].trim_start();
        let (tone, tally) = tone::judge(body);
        let (place, diagnostic) = place::find(body);
        let ornament = !body.contains(char::is_alphanumeric);
        let marked = matches!(body.as_bytes(), [b'+' | b'-' | b'>', next, ..] if *next != b'-');
        let compares = body.contains(" != ") || body.contains(" !== ");
        let (mut evidence, mut message, mut prose) = (marked && !ornament || compares, 0u64, 0);
        for word in words(body).filter(|word| word.is_plain()) {
            evidence |= word.is(COMPARISONS) && !word.before.ends_with("not ");
            message = word.text.bytes().fold(message, |hash, byte| mix(hash ^ u64::from(byte)));
            prose += 1;
        }
        Self {
            tone,
            place,
            diagnostic,
            tally,
            evidence,
            ornament,
            indent: text.len() - stamp - body.len(),
            stamp,
            message,
            prose,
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
