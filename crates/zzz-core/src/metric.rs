//! Keeping only the iterations that improve a score.

use serde::{Deserialize, Serialize};

/// A command whose last printed number scores the work tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    /// Run by `sh -c`. Its standard error is read only if its standard output has no number.
    pub command: String,
    /// Which way is better.
    pub goal: Goal,
    /// The least improvement that counts. Any improvement does if this is 0.
    pub min_gain: f64,
    /// The run is complete once the score is this good.
    pub target: Option<f64>,
}

/// Which way a score improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

/// The scores of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// The command that gave them.
    pub command: String,
    /// Before the first iteration.
    pub baseline: f64,
    /// That of `commit`.
    pub best: f64,
    /// The last good commit that was measured.
    pub commit: String,
    /// The latest steps that were no better: what each was, and its score.
    #[serde(default)]
    pub tried: Vec<(String, f64)>,
}

impl Metric {
    fn gain(&self, from: f64, to: f64) -> f64 {
        match self.goal {
            Goal::Minimize => from - to,
            Goal::Maximize => to - from,
        }
    }

    pub(crate) fn improves(&self, best: f64, score: f64) -> bool {
        // In binary, 0.3 - 0.2 falls just short of 0.1.
        let rounding = 4.0 * f64::EPSILON * best.abs().max(score.abs());
        let gain = self.gain(best, score);
        gain > 0.0 && gain + rounding >= self.min_gain
    }

    /// `None` without a target.
    pub(crate) fn meets_target(&self, score: f64) -> Option<bool> {
        self.target.map(|target| self.gain(target, score) >= 0.0)
    }
}

/// The last number in a text that is not the end of a word, as in `x86` or `p99`.
pub(crate) fn last_number(text: &str) -> Option<f64> {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let digits = |from: usize| (from..).find(|&at| !is_digit(at)).unwrap_or(from);
    let follows_word =
        |at: usize| at > 0 && (bytes[at - 1].is_ascii_alphanumeric() || bytes[at - 1] == b'_');
    let (mut last, mut start) = (None, 0);
    while start < bytes.len() {
        if !(is_digit(start) || (bytes[start] == b'.' && is_digit(start + 1))) {
            start += 1;
            continue;
        }
        let mut end = digits(start);
        while bytes.get(end) == Some(&b',') && digits(end + 1) == end + 4 {
            end += 4;
        }
        if bytes.get(end) == Some(&b'.') && is_digit(end + 1) {
            end = digits(end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            end = if is_digit(exponent) { digits(exponent) } else { end };
        }
        if !follows_word(start) {
            let is_negative = start > 0 && bytes[start - 1] == b'-' && !follows_word(start - 1);
            last = text[start - usize::from(is_negative)..end].replace(',', "").parse().ok();
        }
        start = end;
    }
    last.filter(|score: &f64| score.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_is_read_as_printed() {
        for (text, expected) in [
            ("3 runs\nloss: -0.25\n", Some(-0.25)),
            ("coverage 87.5%.", Some(87.5)),
            ("1,234,567 ns", Some(1_234_567.0)),
            ("sizes 10,20", Some(20.0)),
            ("error 1.5e-3", Some(0.0015)),
            ("took .5s on x86_64", Some(0.5)),
            ("rows 10-20", Some(20.0)),
            ("12 errors", Some(12.0)),
            ("1 then 1e999", None),
            ("nan", None),
        ] {
            assert_eq!(last_number(text), expected, "{text}");
        }
    }

    #[test]
    fn a_gain_must_be_real_and_large_enough() {
        let metric =
            |goal, min_gain| Metric { command: String::new(), goal, min_gain, target: None };
        assert!(metric(Goal::Minimize, 0.1).improves(0.3, 0.2));
        assert!(!metric(Goal::Minimize, 0.1).improves(0.3, 0.25));
        assert!(!metric(Goal::Maximize, 0.0).improves(1.0, 1.0));
        assert!(metric(Goal::Maximize, 0.0).improves(-2.0, -1.0));
    }
}
