//! The output of a shell command that acts as the agent.

use super::excerpt::{Excerpt, Lines};
use super::pipes::Source;
use super::run::{Exit, Phase, Reader};
use super::trouble::{exit_cause, with_stderr};
use super::{Ending, Progress, Report};

/// How much of one burst of output is shown as progress.
const BURST_LIMIT: usize = 8192;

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
            lines: Lines::new(BURST_LIMIT),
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
        self.lines.push_block(bytes, |text| (self.progress)(Progress::Text(text.to_owned())));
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
