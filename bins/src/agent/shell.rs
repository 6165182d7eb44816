//! The output of a shell command that acts as the agent.

use super::excerpt::{Excerpt, Lines};
use super::pipes::Source;
use super::run::{Exit, Phase, Reader};
use super::trouble::{exit_cause, with_stderr};
use super::{Ending, Progress, Report};

/// The longest line shown as progress.
const LINE_LIMIT: usize = 4096;

pub(super) struct Shell<'a> {
    progress: &'a mut dyn FnMut(Progress),
    lines: Lines,
    stdout: Excerpt,
    stderr: Excerpt,
}

impl<'a> Shell<'a> {
    pub fn new(progress: &'a mut dyn FnMut(Progress)) -> Self {
        Self {
            progress,
            lines: Lines::new(LINE_LIMIT),
            stdout: Excerpt::for_final_message(),
            stderr: Excerpt::for_errors(),
        }
    }
}

impl Reader for Shell<'_> {
    fn read(&mut self, source: Source, bytes: &[u8]) {
        if source == Source::Stderr {
            return self.stderr.push(bytes);
        }
        self.stdout.push(bytes);
        // Of a flood only the latest lines are shown, so that it costs no work per line.
        let cut = bytes.len().saturating_sub(LINE_LIMIT);
        let mut latest = bytes;
        if let Some(end) = memchr::memrchr(b'\n', &bytes[..cut]) {
            self.lines.flush(|_| ());
            latest = &bytes[end + 1..];
        }
        let mut text = String::new();
        self.lines.push(latest, |line| text.extend([line, "\n"]));
        if text.pop().is_some() {
            (self.progress)(Progress::Text(text));
        }
    }

    fn phase(&self) -> Phase {
        Phase::Working
    }

    fn report(mut self, exit: Exit) -> Report {
        self.lines.flush(|line| (self.progress)(Progress::Text(line.to_owned())));
        let ending = match exit {
            Exit::Itself(status) if status.success() => {
                Ending::Finished(self.stdout.text().trim_end().to_owned())
            }
            Exit::Itself(status) => {
                let cause = exit_cause("the agent command", status);
                let stderr = self.stderr.text();
                let said = if stderr.trim().is_empty() { self.stdout.text() } else { stderr };
                Ending::Failed(with_stderr(&cause, &said))
            }
            Exit::TimedOut(cause) => Ending::TimedOut(cause),
            Exit::Cancelled | Exit::Dismissed => Ending::Cancelled,
        };
        Report::unmetered(ending)
    }
}
