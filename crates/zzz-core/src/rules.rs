//! When a run ends. These are pure functions of its state.

use std::time::Duration;

use jiff::Timestamp;

use crate::store::{Claim, Run, Status};
use crate::text::first_line;
use crate::{Control, Iteration, Outcome, TaskState};

/// How a run ends, and why.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub status: Status,
    pub cause: String,
}

impl Status {
    pub(crate) fn because(self, cause: impl Into<String>) -> Verdict {
        Verdict { status: self, cause: cause.into() }
    }
}

/// A limit that a run has used up.
pub(crate) struct Limit {
    pub cause: String,
    /// The flag that raises it.
    pub flag: &'static str,
}

/// Whether the run ends before another iteration. The order of the rules is their precedence.
pub(crate) fn verdict(run: &Run, control: &Control, now: Timestamp) -> Option<Verdict> {
    let progress = &run.progress;
    if let Some(Claim::Done(why)) = &progress.claim {
        return Some(Status::Completed.because(format!("the agent reported DONE: {why}").trim()));
    }
    if let (Some(metric), Some(scores)) = (&run.config.metric, &run.scores)
        && metric.meets_target(scores.best) == Some(true)
    {
        return Some(
            Status::Completed.because(format!("the score {} meets the target", scores.best)),
        );
    }
    if !run.tasks.is_empty() && run.current_task().is_none() {
        let (all, done) = (
            run.tasks.len(),
            run.tasks.iter().filter(|task| task.state == TaskState::Done).count(),
        );
        let status = if done == 0 { Status::Failed } else { Status::Completed };
        return Some(
            status.because(format!("{done} of {all} tasks done, {} set aside", all - done)),
        );
    }
    if let Some(cause) = dead_end(run) {
        return Some(Status::Failed.because(cause));
    }
    if control.is_stopping() {
        return Some(stopped(control));
    }
    if let Some(Claim::StopWhen(text)) = &progress.claim {
        return Some(
            Status::Completed.because(format!("the agent said the stop-when text {text:?}")),
        );
    }
    limit(run, now).map(|limit| at_limit(limit.cause, run))
}

/// Why there is no point in another try at the objective.
fn dead_end(run: &Run) -> Option<String> {
    let (progress, config) = (&run.progress, &run.config);
    let reached = |count, limit: Option<u32>| limit.is_some_and(|limit| count >= limit);
    if reached(progress.fails, config.max_consecutive_fails) {
        return Some(with_last_error(
            format!("{} in a row", count(progress.fails, "failed iteration")),
            run,
        ));
    }
    reached(progress.noops, config.max_consecutive_noops)
        .then(|| format!("{} in a row changed nothing", count(progress.noops, "no-op iteration")))
}

/// With a checklist, what would end the run ends only the current task.
pub(crate) fn close_task(run: &mut Run) {
    let Some(current) = run.current_task() else { return };
    run.tasks[current].state = match (&run.progress.claim, dead_end(run)) {
        (Some(Claim::Done(_)), _) => TaskState::Done,
        (Some(Claim::Blocked(why)), _) => TaskState::SetAside(format!("BLOCKED: {why}")),
        (_, Some(why)) => TaskState::SetAside(why),
        _ => return,
    };
    (run.progress.fails, run.progress.noops, run.progress.claim) = (0, 0, None);
}

/// Keeps the best score, and for the next prompt the latest steps that were no better.
pub(crate) fn note_score(run: &mut Run, iteration: &Iteration, step: &str) {
    const TRIED: usize = 12;
    let (Some(scores), Some(score)) = (&mut run.scores, iteration.score) else { return };
    match &iteration.commit {
        Some(commit) => (scores.best, scores.commit) = (score, commit.clone()),
        None => scores.tried.push((step.chars().take(100).collect(), score)),
    }
    scores.tried.drain(..scores.tried.len().saturating_sub(TRIED));
}

pub(crate) fn stopped(control: &Control) -> Verdict {
    let when = if control.is_aborted() { "stopped at once" } else { "stopped" };
    Status::Aborted.because(format!("{when} on request"))
}

/// Reaching a limit is a normal end, unless failing is all that the run did.
pub(crate) fn at_limit(cause: String, run: &Run) -> Verdict {
    let gave_up = run.tasks.iter().any(|task| matches!(task.state, TaskState::SetAside(_)));
    if run.commits.is_empty() && (run.progress.fails > 0 || gave_up) {
        return Status::Failed.because(with_last_error(format!("{cause}, with no commit"), run));
    }
    Status::Completed.because(cause)
}

pub(crate) fn limit(run: &Run, now: Timestamp) -> Option<Limit> {
    let config = &run.config;
    let limit = |cause, flag| Some(Limit { cause, flag });
    if let Some(max) = config.max_tokens.filter(|max| run.tokens.total() >= *max) {
        return limit(format!("reached the limit of {max} tokens"), "--max-tokens");
    }
    if let Some(max) = config.max_cost.filter(|max| run.tokens.usd >= *max) {
        return limit(format!("reached the cost limit of ${max}"), "--max-cost");
    }
    if config.deadline.is_some_and(|deadline| now >= deadline) {
        return limit("reached the time limit".to_owned(), "--for or --until");
    }
    let max = config.max_iterations.filter(|max| run.iter_count >= *max)?;
    limit(format!("reached the limit of {}", count(max, "iteration")), "--max-iterations")
}

/// Updates the streaks. A no-op neither adds to the failures nor clears them.
pub(crate) fn tally(run: &mut Run, outcome: Outcome) {
    let progress = &mut run.progress;
    (progress.fails, progress.noops) = match outcome {
        Outcome::Committed => (0, 0),
        Outcome::Noop => (progress.fails, progress.noops + 1),
        Outcome::Failed | Outcome::Reset => (progress.fails + 1, 0),
    };
}

/// The wait before try number `tries + 1`.
pub(crate) fn backoff(first: Duration, tries: u32) -> Duration {
    const LONGEST: Duration = Duration::from_secs(15 * 60);
    first.saturating_mul(2u32.saturating_pow(tries)).min(LONGEST.max(first))
}

fn with_last_error(cause: String, run: &Run) -> String {
    match run.last_iteration().and_then(|last| last.err.as_ref()) {
        Some(error) => format!("{cause}; the last: {}", first_line(error)),
        None => cause,
    }
}

fn count(n: u32, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outcome::{Committed, Failed, Noop, Reset};

    fn after(outcomes: &[Outcome]) -> Run {
        let mut run = Run::default();
        for &outcome in outcomes {
            tally(&mut run, outcome);
            run.iter_count += 1;
            run.commits.extend((outcome == Committed).then(String::new));
        }
        run
    }

    fn status(run: &Run, control: &Control) -> Option<Status> {
        verdict(run, control, Timestamp::UNIX_EPOCH).map(|verdict| verdict.status)
    }

    #[test]
    fn streaks() {
        let control = Control::default();
        assert_eq!(status(&after(&[Failed, Reset, Committed, Failed]), &control), None);
        assert_eq!(status(&after(&[Failed, Noop, Reset, Failed]), &control), Some(Status::Failed));
        assert_eq!(status(&after(&[Noop; 4]), &control), None);
        assert_eq!(status(&after(&[Noop; 5]), &control), Some(Status::Failed));
    }

    #[test]
    fn done_outranks_a_stop_which_outranks_stop_when() {
        let control = Control::default();
        control.stop();
        let mut run = after(&[Committed]);
        run.progress.claim = Some(Claim::Done(String::new()));
        assert_eq!(status(&run, &control), Some(Status::Completed));
        run.progress.claim = Some(Claim::StopWhen(String::new()));
        assert_eq!(status(&run, &control), Some(Status::Aborted));
    }

    #[test]
    fn a_limit_does_not_hide_a_night_of_failures() {
        for (first, expected) in [(Failed, Status::Failed), (Committed, Status::Completed)] {
            let mut run = after(&[first, Failed]);
            run.config.max_iterations = Some(2);
            assert_eq!(status(&run, &Control::default()), Some(expected));
        }
    }

    #[test]
    fn backoff_doubles_up_to_a_ceiling() {
        let waits = [0, 1, 2, 99].map(|tries| backoff(Duration::from_secs(5), tries).as_secs());
        assert_eq!(waits, [5, 10, 20, 900]);
    }
}
