//! Getting an answer from the agent, through usage limits and passing errors.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Session;
use super::iteration::{Failure, Step};
use crate::error::Result;
use crate::rules::{self, Verdict};
use crate::store::Note;
use crate::text::prompt::{Prompt, Situation};
use crate::{Ending, Event, Phase, Run, Runner, Status, Tokens, Turn, Ui};

/// A limit that names no reset time is asked again for this long.
const LONGEST_BLIND_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
const USAGE_SAVED_EVERY: Duration = Duration::from_secs(1);

impl Session {
    /// Returns the agent's final message.
    pub(super) fn ask(
        &mut self,
        mut situation: Situation,
        step: &mut Step,
        runner: &mut dyn Runner,
        ui: &mut dyn Ui,
    ) -> Result<Result<String, Failure>> {
        let (mut retries, mut limits_hit, mut waited_blind) = (0, 0, Duration::ZERO);
        let mut cut_short = false;
        let first_wait = self.run.config.retry_backoff;
        loop {
            let error = match self.take_turn(&situation, cut_short, step, runner, ui)? {
                Ending::Finished(message) => return Ok(Ok(message)),
                _ if self.control.is_aborted() => return Ok(Err(self.interrupted())),
                Ending::Cancelled => {
                    return Ok(Err(Failure::interruption(
                        Status::Aborted.because("the turn was cancelled"),
                    )));
                }
                Ending::TimedOut(why) => return Ok(Err(Failure::of_agent(why))),
                Ending::Fatal(why) => {
                    let verdict = Some(Status::Failed.because(&why));
                    return Ok(Err(Failure { verdict, ..Failure::of_agent(why) }));
                }
                Ending::UsageLimit { resets_at, message } => {
                    let (now, pause) =
                        ((self.host.clock)(), rules::backoff(first_wait, limits_hit));
                    let until = resets_at.filter(|&reset| reset > now).unwrap_or_else(|| {
                        waited_blind += pause;
                        later(now, pause)
                    });
                    (limits_hit, cut_short) = (limits_hit + 1, true);
                    let reason = format!("usage limit: {message}");
                    if waited_blind > LONGEST_BLIND_WAIT {
                        let cause = format!("still limited after a day of waiting; {reason}");
                        return Ok(Err(Failure::interruption(Status::Failed.because(cause))));
                    }
                    match self.wait(until, &reason, ui) {
                        Some(verdict) => return Ok(Err(Failure::interruption(verdict))),
                        None => continue,
                    }
                }
                Ending::Failed(why) => why,
            };
            self.ensure_space()?;
            if retries >= self.run.config.hard_error_retries {
                return Ok(Err(Failure::of_agent(error)));
            }
            // A repair keeps the work that it is there to mend.
            cut_short = matches!(situation, Situation::Repair { .. });
            if !cut_short {
                self.roll_back(&error, step, ui)?;
                situation = Situation::AfterFailure(error.clone());
            }
            let until = later((self.host.clock)(), rules::backoff(first_wait, retries));
            retries += 1;
            let reason =
                format!("retry {retries} of {} after: {error}", self.run.config.hard_error_retries);
            if self.wait(until, &reason, ui).is_some() {
                return Ok(Err(Failure::of_agent(error)));
            }
        }
    }

    fn take_turn(
        &mut self,
        situation: &Situation,
        cut_short: bool,
        step: &mut Step,
        runner: &mut dyn Runner,
        ui: &mut dyn Ui,
    ) -> Result<Ending> {
        self.ensure_space()?;
        step.operator_notes.retain(|note| note.file.is_none());
        step.operator_notes.extend(self.host.store.inbox(&self.run.id).notes()?);
        step.operator_notes
            .extend(self.control.take_notes().into_iter().map(|text| Note { text, file: None }));
        let (run, iter) = (&self.run, step.attempts.iter);
        let prompt = Prompt {
            run,
            iter,
            notes: &self.journal.tail(),
            operator_notes: &step.operator_notes,
            situation,
            cut_short,
        };
        let phase = if matches!(situation, Situation::Repair { .. }) {
            Phase::Repairing
        } else {
            Phase::Working
        };
        ui.event(&Event::Phase { iter, phase });
        let mut saved_at: Option<Instant> = None;
        // What the turn has used so far must count even if a kill keeps the reply from coming.
        let mut saving_usage = |event: &Event<'_>| {
            if let Event::Usage { total } = event
                && saved_at.is_none_or(|at| at.elapsed() >= USAGE_SAVED_EVERY)
            {
                // A disk that refuses this stops the run after the turn.
                let _ = self.host.store.save(&Run { tokens: *total, ..run.clone() });
                saved_at = Some(Instant::now());
            }
            ui.event(event);
        };
        let reply = runner.run(Turn {
            prompt: &prompt.to_string(),
            dir: self.tree.repo.root(),
            run: &run.id,
            iter,
            timeout: run.config.timeout,
            control: &self.control,
            spent: run.tokens,
            ui: &mut saving_usage,
        });
        if reply.tokens != Tokens::default() {
            step.tokens += reply.tokens;
            self.run.tokens += reply.tokens;
            ui.event(&Event::Usage { total: self.run.tokens });
            self.host.store.save(&self.run)?;
        }
        Ok(reply.ending)
    }

    /// Waits by the wall clock, which goes on while a laptop sleeps. Returns how the run ends if
    /// there is no point in waiting, or it is stopped meanwhile.
    fn wait(&self, until: Timestamp, reason: &str, ui: &mut dyn Ui) -> Option<Verdict> {
        if let Some(limit) = rules::limit(&self.run, until) {
            let cause = format!("{} before the wait would end; {reason}", limit.cause);
            return Some(match self.run.commits.is_empty() {
                true => Status::Failed.because(cause),
                false => Status::Completed.because(cause),
            });
        }
        ui.event(&Event::Waiting { until, reason });
        while !self.control.is_stopping() {
            let left = Duration::try_from(until.duration_since((self.host.clock)())).ok();
            self.control.sleep(left.filter(|left| !left.is_zero())?.min(Duration::from_secs(1)));
        }
        Some(rules::stopped(&self.control))
    }
}

fn later(now: Timestamp, by: Duration) -> Timestamp {
    now.saturating_add(by).unwrap_or(Timestamp::MAX)
}
