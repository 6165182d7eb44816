//! How alarming a line sounds, judged by the words that most tools share.

use super::words::{Word, words};

/// From harmless to alarming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    /// A test or step that started, passed or was skipped, whatever its name says.
    Passing,
    Plain,
    Warning,
    /// Words that failures and healthy runs both use: "not found", "invalid".
    Doubt,
    /// A sentence that tells of a failure.
    Failure,
    /// A line labelled as an error, a failed test, an exception or a crash.
    Error,
}

const PASS_MARKS: &[&str] = &["✓", "✔", "√", "✅", "=== RUN", "=== PAUSE", "=== CONT", "# Subtest"];
const FAIL_MARKS: &[&str] = &["✗", "✘", "✕", "✖", "×", "❌", "●", "E  ", "not ok"];
const PASSES: &[&str] =
    &["ok", "pass", "passed", "skip", "skipped", "ignored", "xfail", "run", "start"];
const WARNINGS: &[&str] = &["warning", "warn", "deprecated"];
const ASIDES: &[&str] = &["note", "info", "debug", "trace", "notice", "help", "hint"];
/// Alarming as a label or with a count, and doubtful in a sentence.
const NOUNS: &[&str] = &[
    "error",
    "errors",
    "err",
    "fail",
    "failure",
    "failures",
    "failing",
    "fatal",
    "panic",
    "exception",
    "traceback",
    "critical",
    "conflict",
    "assertion",
    "abort",
];
const VERBS: &[&str] =
    &["failed", "panicked", "aborted", "aborting", "killed", "crashed", "terminated", "segfault"];
const DOUBTS: &[&str] = &[
    "cannot",
    "couldn",
    "unable",
    "invalid",
    "undefined",
    "unexpected",
    "unknown",
    "unresolved",
    "unrecognized",
    "missing",
    "denied",
    "refused",
    "rejected",
    "illegal",
    "mismatch",
    "corrupt",
    "deadlock",
    "overflow",
    "lost",
];
const PHRASES: &[(&str, &str, Tone)] = &[
    ("segmentation", "fault", Tone::Error),
    ("core", "dumped", Tone::Error),
    ("undefined", "reference", Tone::Error),
    ("undefined", "symbol", Tone::Error),
    ("caused", "by", Tone::Failure),
    ("no", "such", Tone::Failure),
    ("no", "space", Tone::Failure),
    ("permission", "denied", Tone::Failure),
    ("timed", "out", Tone::Failure),
    ("of", "memory", Tone::Doubt),
    ("not", "found", Tone::Doubt),
    ("could", "not", Tone::Doubt),
    ("can", "t", Tone::Doubt),
    ("does", "not", Tone::Doubt),
];

/// The tone of a line, and whether it counts outcomes, as in `3 passed`.
pub(super) fn judge(line: &str) -> (Tone, bool) {
    let marked = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark));
    if marked(PASS_MARKS) {
        return (Tone::Passing, false);
    }
    let mut tone = if marked(FAIL_MARKS) { Tone::Error } else { Tone::Plain };
    // The first label sets the register: `warning: unused variable error` is a warning.
    let mut ceiling = Tone::Error;
    let mut tally = false;
    let mut previous = Word::default();
    let mut ends_in_pass = false;
    for (index, word) in words(line).enumerate() {
        let counted =
            previous.is_number() && previous.after.len() == word.after.len() + word.text.len() + 1;
        if word.text.starts_with(|c: char| c.is_ascii_digit()) {
            previous = word;
            continue;
        }
        ends_in_pass &= word.is(&["ms", "s", "sec"]);
        let mut heard = exception_tone(&word, index);
        if word.stands_alone() {
            if word.is(PASSES) {
                tally |= counted && !word.is_shouted();
                let verdict =
                    word.is_shouted() || word.before.ends_with("  ") || word.before.ends_with(". ");
                let opens = index == 0
                    && (word.is_shouted()
                        || word.text == "ok"
                        || word.after.starts_with(' ') && verdict);
                if opens && tone == Tone::Plain {
                    return (Tone::Passing, false);
                }
                ends_in_pass = verdict;
            } else if word.is(WARNINGS)
                && !counted
                && (index <= 1 || word.is_label())
                && tone <= Tone::Doubt
            {
                (tone, ceiling) = (Tone::Warning, Tone::Warning);
            } else if word.is(ASIDES) && word.is_label() && tone == Tone::Plain {
                ceiling = Tone::Plain;
            } else if word.is(NOUNS) || word.is(VERBS) {
                tally |= counted || word.value().is_some_and(|value| value.parse::<u32>().is_ok());
                heard = alarm_tone(&word, &previous, index, counted);
                if heard == Tone::Error && word.text.starts_with("FAIL") {
                    ceiling = Tone::Error;
                }
            } else if let Some(phrase) =
                PHRASES.iter().find(|(a, b, _)| word.is(&[b]) && previous.is(&[a]))
            {
                heard = phrase.2;
            } else if word.is(DOUBTS)
                && !(counted && previous.text == "0")
                && word.value() != Some("0")
            {
                heard = Tone::Doubt;
            }
        }
        if word.text.len() > 7
            && word.text.ends_with("Warning")
            && word.is_label()
            && tone <= Tone::Doubt
        {
            (tone, ceiling) = (Tone::Warning, Tone::Warning);
        }
        tone = tone.max(heard.min(ceiling));
        previous = word;
    }
    // A check that compares files often reports nothing but the diff.
    if line.starts_with("@@ -") {
        return (Tone::Failure, false);
    }
    if line.contains(": *** ") {
        tone = tone.max(Tone::Error.min(ceiling));
    }
    (if ends_in_pass && !tally && !marked(FAIL_MARKS) { Tone::Passing } else { tone }, tally)
}

fn alarm_tone(word: &Word, previous: &Word, index: usize, counted: bool) -> Tone {
    let denied = (counted && previous.text == "0")
        || previous.is(&["no", "without", "zero", "expected"])
            && word.before.ends_with(' ')
            && !word.is_shouted()
        || word.value().is_some_and(|value| ["0", "null", "nil", "None", "false"].contains(&value))
        || word.after.starts_with(" SUMMARY: 0");
    let opens_clause = index == 0 || word.before.ends_with(": ") || word.before.ends_with(") ");
    if denied || index == 0 && is_title(word) {
        Tone::Plain
    } else if word.is_label() || opens_clause && word.text.starts_with(char::is_uppercase) {
        Tone::Error
    } else if opens_clause || counted || word.is(VERBS) || word.before.ends_with(" - ") {
        Tone::Failure
    } else if is_attribute(word) {
        Tone::Plain
    } else {
        Tone::Doubt
    }
}

/// Whether the word and one more are the whole of a suite's title, such as "Error handling".
fn is_title(word: &Word) -> bool {
    let is_last_word = |next: &str| next.bytes().all(|byte| byte.is_ascii_alphabetic());
    word.is(&["error", "failure", "exception"])
        && !word.is_shouted()
        && word
            .after
            .strip_prefix(' ')
            .is_some_and(|next| is_last_word(next) && !next.ends_with("ed"))
}

/// Whether the word only describes the next, as in "error handling" and unlike "error while
/// reading".
fn is_attribute(word: &Word) -> bool {
    let next = words(word.after).next().filter(|next| next.before == " " && next.is_plain());
    next.is_some_and(|next| {
        next.text.len() > 5
            && !next.text.ends_with("ed")
            && !next.is(&["during", "reading", "loading", "opening"])
    })
}

/// `KeyError: 'de'` reports an exception, where `raise KeyError(key)` and `test_raises[KeyError]`
/// only name one.
fn exception_tone(word: &Word, index: usize) -> Tone {
    let is_class = word.text.starts_with(char::is_uppercase)
        && ["Error", "Exception", "Failure", "Interrupt"]
            .iter()
            .any(|suffix| word.text.len() > suffix.len() && word.text.ends_with(suffix));
    let is_reported = word.after.starts_with(": ")
        || word.after.starts_with(" [")
        || (word.before.ends_with(" (") && word.after == ")")
        || (matches!(word.after, "" | ":")
            && (index == 0 || word.before.ends_with(": ") || !word.before.contains(' ')));
    if is_class && is_reported { Tone::Error } else { Tone::Plain }
}

/// Whether `name` is a log level, such as `error` or `info`.
pub(super) fn is_level(name: &str) -> bool {
    [NOUNS, VERBS, WARNINGS, ASIDES, PASSES].iter().any(|list| list.contains(&name))
}
