//! What a CLI's events have said so far, in terms that all the CLIs share.

use serde_json::Value;

use super::excerpt::Excerpt;
use super::run::Phase;
use super::trouble::{Class, Trouble};
use super::{Progress, Usage};

/// The members of a tool's input that best say what it does.
const TOOL_SUBJECTS: [&str; 8] =
    ["command", "file_path", "filePath", "pattern", "path", "url", "query", "description"];
const TOOL_LINE_LIMIT: usize = 200;

pub(super) struct Transcript<'a> {
    progress: &'a mut dyn FnMut(Progress),
    pub usage: Usage,
    pub phase: Phase,
    /// Whether the model has answered at all.
    pub worked: bool,
    /// The final message or the error, if the stream were to end here.
    pub outcome: Option<Result<String, Trouble>>,
}

impl<'a> Transcript<'a> {
    pub fn new(progress: &'a mut dyn FnMut(Progress)) -> Self {
        Self {
            progress,
            usage: Usage::default(),
            phase: Phase::Working,
            outcome: None,
            worked: false,
        }
    }

    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            (self.progress)(Progress::Text(bounded(text)));
        }
    }

    pub fn tool(&mut self, name: &str, input: &Value) {
        let subject = TOOL_SUBJECTS.iter().find_map(|key| input[key].as_str());
        let words = [name].into_iter();
        let line: String = words
            .chain(subject.unwrap_or_default().split_whitespace())
            .flat_map(|word| word.chars().chain([' ']))
            .take(TOOL_LINE_LIMIT)
            .collect();
        (self.progress)(Progress::Tool(line.trim_end().to_owned()));
    }

    pub fn add_usage(&mut self, more: Usage) {
        let mut total = self.usage;
        total += more;
        self.set_usage(total);
    }

    pub fn set_usage(&mut self, total: Usage) {
        if total != self.usage {
            self.usage = total;
            (self.progress)(Progress::Usage(total));
        }
    }

    /// The model is at work, so an earlier error or result no longer stands.
    pub fn resume(&mut self) {
        self.worked = true;
        self.set(Phase::Working, None);
    }

    /// Records the final message.
    pub fn finish(&mut self, phase: Phase, message: &str) {
        self.set(phase, Some(Ok(bounded(message))));
    }

    /// Records an error. In [`Phase::Working`] the CLI may yet recover from it.
    pub fn fail(&mut self, phase: Phase, trouble: Trouble) {
        self.set(phase, Some(Err(trouble)));
    }

    /// Records an error that the CLI means to retry, and stops it if that cannot help soon.
    pub fn retrying(&mut self, trouble: Trouble) {
        let phase = if trouble.is_worth_waiting_out() { Phase::Working } else { Phase::Hopeless };
        self.fail(phase, trouble);
    }

    /// Records an error from a log, which explains a silence but never overrules an event.
    pub fn logged(&mut self, trouble: Trouble) {
        if self.phase == Phase::Working && self.outcome.is_none() {
            match trouble.class {
                Class::Limit => self.retrying(trouble),
                _ => self.fail(Phase::Working, trouble),
            }
        }
    }

    fn set(&mut self, phase: Phase, outcome: Option<Result<String, Trouble>>) {
        if self.phase != Phase::Hopeless {
            (self.phase, self.outcome) = (phase, outcome);
        }
    }
}

fn bounded(text: &str) -> String {
    let mut excerpt = Excerpt::for_final_message();
    excerpt.push(text.trim_end().as_bytes());
    excerpt.text()
}

/// A string member, or nothing: a CLI's next version may drop or change any field.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of an array member.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Sums the counters at the given JSON pointers.
pub(super) fn usage(value: &Value, input: &[&str], output: &[&str], usd: &Value) -> Usage {
    let sum = |pointers: &[&str]| {
        let counts = pointers.iter().filter_map(|at| value.pointer(at)?.as_u64());
        counts.fold(0, u64::saturating_add)
    };
    Usage { input: sum(input), output: sum(output), usd: usd.as_f64().unwrap_or_default().max(0.0) }
}
