//! Reading a CLI that prints one JSON event per line.

use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::excerpt::{Excerpt, Lines};
use super::flags::Launch;
use super::pipes::Source;
use super::run::{Exit, Phase, Reader};
use super::transcript::Transcript;
use super::trouble::{Class, Trouble, exit_cause, pattern, with_stderr};
use super::{Access, Ending, Kind, Progress, Report};

/// Far above any model's longest answer. Longer events carry tool output, and are skipped.
const EVENT_LIMIT: usize = 4 * 1024 * 1024;
const LOG_LINE_LIMIT: usize = 256 * 1024;

/// What is particular to one CLI.
pub(super) trait Adapter {
    fn launch(&self, access: Access) -> Launch;

    /// Takes an event from stdout.
    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>);

    /// Takes a line from stderr.
    fn log(&mut self, _line: &str, _transcript: &mut Transcript<'_>) {}

    /// What an exit code says about an error.
    fn exit_class(&self, _code: i32) -> Option<Class> {
        None
    }
}

pub(super) struct Stream<'a> {
    kind: Kind,
    adapter: Box<dyn Adapter>,
    transcript: Transcript<'a>,
    events: Lines,
    log: Lines,
    /// Stderr, and whatever on stdout is no event.
    noise: Excerpt,
}

impl<'a> Stream<'a> {
    pub fn new(
        kind: Kind,
        adapter: Box<dyn Adapter>,
        progress: &'a mut dyn FnMut(Progress),
    ) -> Self {
        Self {
            kind,
            adapter,
            transcript: Transcript::new(progress),
            events: Lines::new(EVENT_LIMIT),
            log: Lines::new(LOG_LINE_LIMIT),
            noise: Excerpt::for_errors(),
        }
    }

    fn ending(self, exit: Exit) -> Ending {
        let (kind, noise) = (self.kind, self.noise.text());
        let Transcript { outcome, phase, worked, .. } = self.transcript;
        let exit_class = |status: ExitStatus| self.adapter.exit_class(status.code()?);
        let ending = |trouble: Trouble| match trouble.class {
            // A model that has answered exists.
            Class::Model if worked => trouble.classed(Class::Other).ending(kind, &noise),
            _ => trouble.ending(kind, &noise),
        };
        match (exit, outcome) {
            (Exit::Cancelled, _) | (Exit::Dismissed, None) => Ending::Cancelled,
            (_, Some(Ok(message))) if phase != Phase::Working => Ending::Finished(message),
            (Exit::Itself(status), Some(Ok(message))) if status.success() => {
                Ending::Finished(message)
            }
            (Exit::Itself(status), Some(Err(trouble))) => {
                // Gemini CLI and opencode name this cause only in their logs.
                let logged = noise.contains("ModelNotFoundError").then_some(Class::Model);
                ending(trouble.or_class(exit_class(status).or(logged)))
            }
            (Exit::TimedOut(cause), Some(Err(trouble)))
                if phase == Phase::Working && trouble.class != Class::Limit =>
            {
                Ending::TimedOut(format!("{cause}; its last error: {}", trouble.message))
            }
            (_, Some(Err(trouble))) => ending(trouble),
            (Exit::TimedOut(cause), _) => Ending::TimedOut(cause),
            (Exit::Dismissed, Some(Ok(message))) => Ending::Finished(message),
            (Exit::Itself(status), _) => {
                let cause = exit_cause(&kind.to_string(), status) + " and gave no result";
                // Until the model has spoken, stderr cannot be quoting it or its tools.
                let refusal = (!worked).then(|| Trouble::at_start(status, &noise));
                match refusal.map(|trouble| trouble.or_class(exit_class(status))) {
                    Some(trouble) if trouble.class != Class::Other => trouble.ending(kind, ""),
                    _ => Ending::Failed(with_stderr(&cause, &noise)),
                }
            }
        }
    }
}

impl Reader for Stream<'_> {
    fn read(&mut self, source: Source, bytes: &[u8]) {
        let (adapter, transcript) = (&mut self.adapter, &mut self.transcript);
        match source {
            Source::Stdout => self.events.push(bytes, |line| match parse(line) {
                Some(event) => adapter.event(&event, transcript),
                None if line.starts_with('{') => {}
                None => [line, "\n"].iter().for_each(|part| self.noise.push(part.as_bytes())),
            }),
            Source::Stderr => {
                self.noise.push(bytes);
                self.log.push(bytes, |line| adapter.log(line, transcript));
            }
        }
    }

    fn phase(&self) -> Phase {
        self.transcript.phase
    }

    fn report(mut self, exit: Exit) -> Report {
        self.read(Source::Stdout, b"\n");
        Report { usage: self.transcript.usage, ending: self.ending(exit) }
    }
}

impl Kind {
    /// Reads the output of a turn that has ended, as a running turn's would be read.
    pub fn replay<'a>(
        self,
        stdout: impl IntoIterator<Item = &'a [u8]>,
        stderr: &[u8],
        status: ExitStatus,
        progress: &mut dyn FnMut(Progress),
    ) -> Report {
        let mut stream = Stream::new(self, self.adapter(), progress);
        stdout.into_iter().for_each(|piece| stream.read(Source::Stdout, piece));
        stream.read(Source::Stderr, stderr);
        stream.report(Exit::Itself(status))
    }
}

fn parse(line: &str) -> Option<Value> {
    // JavaScript prints half a surrogate pair when it cuts a string, which serde_json refuses.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
    });
    let mend = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned();
    if !line.trim_start().starts_with('{') {
        return None;
    }
    serde_json::from_str(line)
        .or_else(|_| serde_json::from_str(&ESCAPE.replace_all(line, mend)))
        .ok()
}
