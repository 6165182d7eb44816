//! Sorting a CLI's errors by what can be done about them.
//!
//! Only text from a CLI's error channel comes here, never what the model or a tool said.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp, Zoned};
use regex::{Regex, RegexBuilder};

use super::excerpt::capped;
use super::{Ending, Kind, reset};

/// From this length on, a wait is the caller's to sit out, where it can be seen and cancelled.
const LONG_WAIT: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Credentials,
    Credit,
    Overage,
    Model,
    /// A flag or setting that the CLI refuses.
    Setup,
    Missing,
    Limit,
    Other,
}

/// The first match wins: providers send "no credit" with the status of a rate limit.
static WORDING: LazyLock<[(Class, Regex); 4]> = LazyLock::new(|| {
    [
        (
            Class::Credit,
            r"credit balance|insufficient[ _](quota|credits?|balance|funds)|payment required
            |quota exceeded\. check your plan|current quota.*platform\.openai\.com|out of credits",
        ),
        (
            Class::Credentials,
            r"\bunauthori[sz]ed\b|unauthenticated|authentication[ _](error|failed)|not logged in
            |(invalid|incorrect|missing|no)[ _](x-)?api[ _-]?key|api[ _]key (is )?(not valid|missing|expired)
            |(log|sign) ?in again|please run /login|set an auth method|missing environment variable",
        ),
        (
            Class::Limit,
            r"(usage|rate)[ _-]?limit|hit your .{0,20}limit|too many requests|resource[ _]exhausted
            |(exceeded|exhausted) your .{0,20}(quota|capacity)|quota will reset",
        ),
        (
            Class::Model,
            r"model[ _]?not[ _]?found|(unknown|invalid|unsupported) model|no models? (available|match)
            |\bmodels?\b.{0,80}(not found|not exist|is not supported)",
        ),
    ]
    .map(|(class, words)| (class, pattern(&words.lines().map(str::trim).collect::<String>())))
});

/// An error of a CLI.
#[derive(Clone, Debug)]
pub(super) struct Trouble {
    pub class: Class,
    pub message: String,
    pub resets_at: Option<Timestamp>,
}

impl Class {
    pub fn of_status(status: u64) -> Option<Self> {
        match status {
            401 => Some(Self::Credentials),
            402 => Some(Self::Credit),
            404 => Some(Self::Model),
            429 => Some(Self::Limit),
            _ => None,
        }
    }
}

impl Trouble {
    /// Classifies an error by its HTTP status, which may be in the message, and by its words.
    pub fn new(message: &str, status: Option<u64>) -> Self {
        static STATUS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?:^|status:? |API Error: |"code": ?)([45]\d\d)\b"#));
        let message = capped(message);
        let status = status.or_else(|| STATUS.captures(&message)?[1].parse().ok());
        let worded = WORDING.iter().find(|(_, words)| words.is_match(&message));
        let class = match (worded.map(|(class, _)| *class), status) {
            // A gateway's outage may be worded like anything.
            (_, Some(500..)) => None,
            (Some(Class::Credit), _) => Some(Class::Credit),
            (worded, status) => status.and_then(Class::of_status).or(worded),
        };
        Self {
            class: class.unwrap_or(Class::Other),
            resets_at: reset::find(&message, &Zoned::now()),
            message,
        }
    }

    /// Classifies what a CLI printed when it exited before reaching the model.
    pub fn at_start(status: ExitStatus, stderr: &str) -> Self {
        static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(unknown|unexpected|unrecognized|invalid) (option|argument|flag|value)",
                r"|argument .* is invalid|cannot be used (with|multiple)|error loading config",
                r"|invalid config|config.* is (invalid|not valid)|^usage:|^options:"
            ))
        });
        let trouble = Self::new(stderr, None);
        if matches!(status.code(), Some(126 | 127)) {
            trouble.classed(Class::Missing)
        } else if REFUSAL.is_match(stderr) {
            trouble.classed(Class::Setup)
        } else {
            trouble
        }
    }

    pub fn classed(self, class: Class) -> Self {
        Self { class, ..self }
    }

    /// Takes `class` if nothing better is known.
    pub fn or_class(self, class: Option<Class>) -> Self {
        match class {
            Some(class) if self.class == Class::Other => self.classed(class),
            _ => self,
        }
    }

    /// Takes a reset time that the CLI gave as data, over any in the words.
    pub fn resetting(mut self, at: Option<Timestamp>) -> Self {
        self.resets_at = at.or(self.resets_at);
        self
    }

    /// Whether the CLI should be left to retry.
    pub fn is_worth_waiting_out(&self) -> bool {
        let soon = |at| Timestamp::now().duration_until(at) < LONG_WAIT;
        match self.class {
            // A 404 may only mean that the CLI has to fall back to another transport.
            Class::Other | Class::Model => true,
            Class::Limit => self.resets_at.is_none_or(soon),
            _ => false,
        }
    }

    pub fn ending(self, kind: Kind, stderr: &str) -> Ending {
        let Self { message, resets_at, .. } = self;
        let (cause, remedy) = match self.class {
            Class::Limit => return Ending::UsageLimit { resets_at, message },
            Class::Other => {
                return Ending::Failed(with_stderr(&format!("{kind}: {message}"), stderr));
            }
            Class::Credentials => ("has no valid credentials", kind.how_to_log_in()),
            Class::Credit => ("has no credit left", "add credit to the account"),
            Class::Overage => (
                "has moved on to paid overage",
                "wait until the plan's limit resets, or turn extra usage off to have it waited out",
            ),
            Class::Model => ("cannot use the model", "check --model"),
            Class::Setup => (
                "refused its arguments or settings",
                "check --agent-arg and its settings, or update it",
            ),
            Class::Missing => {
                ("cannot be started", "install it on PATH, or choose another with --agent")
            }
        };
        Ending::Fatal(format!("{kind} {cause}; {remedy}: {message}"))
    }
}

/// Compiles a constant pattern that ignores case, with `^` at the start of each line.
pub(super) fn pattern(source: &str) -> Regex {
    let mut builder = RegexBuilder::new(source);
    let regex = builder.case_insensitive(true).multi_line(true).build();
    regex.expect("the pattern is a constant")
}

pub(super) fn exit_cause(who: &str, status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("{who} was killed by signal {signal}"),
        None => format!("{who} exited with status {}", status.code().unwrap_or(1)),
    }
}

pub(super) fn with_stderr(cause: &str, stderr: &str) -> String {
    match capped(stderr).as_str() {
        "" => cause.to_owned(),
        excerpt => format!("{cause}: {excerpt}"),
    }
}
