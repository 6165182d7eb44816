//! One iteration: ask, inspect, check, and commit or roll back.

use std::time::Instant;

use super::Session;
use super::drive::tell;
use crate::error::Result;
use crate::rules::{self, Verdict};
use crate::store::{Claim, Note, Record};
use crate::text::prompt::Situation;
use crate::text::{first_line, list, plain};
use crate::tree::{Attempts, Snapshot};
use crate::{CommitMessage, Event, Marker, Outcome, Phase, Runner, Tokens, Ui};

const REPAIR_TURNS: u32 = 2;
const CLAIM_CHARS: usize = 500;

/// What an iteration gathers on its way.
pub(super) struct Step {
    pub attempts: Attempts,
    pub started: Instant,
    pub tokens: Tokens,
    pub operator_notes: Vec<Note>,
    pub check_passed: Option<bool>,
    pub score: Option<f64>,
    /// Notices that were shown, and go into the notes too.
    pub remarks: Vec<String>,
}

impl Step {
    pub fn pass_on_notices(&mut self, ui: &mut dyn Ui) {
        for notice in self.attempts.notices.drain(..) {
            tell(ui, &notice);
            self.remarks.push(notice);
        }
    }
}

/// Why an iteration is rolled back.
pub(super) struct Failure {
    pub outcome: Outcome,
    pub reason: String,
    /// Set if the run ends with it.
    pub verdict: Option<Verdict>,
    pub cause: Cause,
}

pub(super) enum Cause {
    /// The agent or its work, which adds to the failures in a row.
    Fault,
    /// The agent said that it cannot go on, and why.
    Blocked(String),
    /// The score was no better. Most experiments end so, and it is no fault.
    NoGain,
    /// Something outside, so it is an iteration only if there was work to save.
    Interruption,
}

impl Failure {
    pub fn of_agent(reason: String) -> Self {
        Self { outcome: Outcome::Failed, reason, verdict: None, cause: Cause::Fault }
    }

    pub fn interruption(verdict: Verdict) -> Self {
        let reason = format!("interrupted: {}", verdict.cause);
        Self { verdict: Some(verdict), cause: Cause::Interruption, ..Self::of_agent(reason) }
    }

    fn refused(reason: String) -> Self {
        Self { outcome: Outcome::Reset, ..Self::of_agent(reason) }
    }
}

enum Judgement {
    /// Committed or a no-op, and recorded.
    Accepted,
    /// The agent may be able to mend this.
    Objection(String),
    Failed(Failure),
}

impl Session {
    /// Returns a verdict if the iteration itself ends the run.
    pub(super) fn iterate(
        &mut self,
        runner: &mut dyn Runner,
        ui: &mut dyn Ui,
    ) -> Result<Option<Verdict>> {
        let mut step = self.next_step();
        self.protection.watch(self.tree.repo.root());
        let last = self.run.last_iteration().filter(|last| last.task == self.run.current_task());
        let mut situation = last
            .and_then(|last| last.err.clone())
            .map_or(Situation::Fresh, Situation::AfterFailure);
        let (mut report, mut repairs) = (String::new(), 0);
        let failure = loop {
            match self.ask(situation, &mut step, runner, ui)? {
                // A repair that ends without a word leaves the report as it was.
                Ok(message) if message.trim().is_empty() => {}
                Ok(message) => report = plain(&message),
                Err(failure) => break failure,
            }
            let objection = match self.judge(&report, &mut step, ui)? {
                Judgement::Accepted => return Ok(None),
                Judgement::Failed(failure) => break failure,
                Judgement::Objection(_) if self.control.is_aborted() => break self.interrupted(),
                Judgement::Objection(objection) => objection,
            };
            self.ensure_space()?;
            if repairs == REPAIR_TURNS {
                break Failure::refused(objection);
            }
            (repairs, step.score) = (repairs + 1, None);
            tell(
                ui,
                &format!("repair turn {repairs} of {REPAIR_TURNS}: {}", first_line(&objection)),
            );
            situation = Situation::Repair { report: report.clone(), objection };
        };
        self.roll_back(&failure.reason, &mut step, ui)?;
        let mut claim = None;
        match failure.cause {
            Cause::Interruption if step.attempts.saved.is_empty() => return Ok(failure.verdict),
            Cause::Interruption => {}
            Cause::NoGain => (self.run.progress.fails, self.run.progress.noops) = (0, 0),
            Cause::Fault => rules::tally(&mut self.run, failure.outcome),
            Cause::Blocked(why) => {
                rules::tally(&mut self.run, failure.outcome);
                claim = Some(Claim::Blocked(why));
            }
        }
        let record = self.make_record(&mut step, failure.outcome, &failure.reason, &report, ui);
        rules::note_score(&mut self.run, &record.iteration, first_line(&report));
        self.record(Record { claim, ..record }, ui)?;
        Ok(failure.verdict)
    }

    fn judge(&mut self, report: &str, step: &mut Step, ui: &mut dyn Ui) -> Result<Judgement> {
        let iter = step.attempts.iter;
        let mut snapshot = self.tree.snapshot()?;
        let mut claim = match Marker::find(report) {
            Some(Marker::Blocked(why)) => {
                let patch =
                    self.host.store.run_dir(&self.run.id).join(format!("blocked-{iter}.patch"));
                self.tree.write_patch(&snapshot, &patch)?;
                let cause = Cause::Blocked(why.chars().take(CLAIM_CHARS).collect());
                return Ok(Judgement::Failed(Failure {
                    cause,
                    ..Failure::of_agent(format!("BLOCKED: {why}"))
                }));
            }
            Some(Marker::Done(why)) => Some(Claim::Done(why.chars().take(CLAIM_CHARS).collect())),
            None => self
                .run
                .config
                .stop_when
                .clone()
                .filter(|text| report.contains(text))
                .map(Claim::StopWhen),
        };
        let protected = self.protection.violations(self.tree.repo.root(), &snapshot);
        if !protected.is_empty() {
            let reason = format!("it changed protected paths: {}", list(protected));
            return Ok(Judgement::Failed(Failure::refused(reason)));
        }
        if let Some(objection) = self.tree.objection(&snapshot)? {
            return Ok(Judgement::Objection(objection));
        }
        if (claim.is_some() || !snapshot.changes.is_empty())
            && let Some(objection) = self.check(&mut snapshot, step, ui)?
        {
            return Ok(Judgement::Objection(objection));
        }
        if let Some(judgement) = self.judge_score(&mut snapshot, &mut claim, step, ui)? {
            return Ok(judgement);
        }
        self.tree.keep_published(&mut snapshot)?;
        self.run.progress.good = Some(self.tree.good().to_string());
        self.tree.fold(&snapshot, &mut step.attempts)?;
        if snapshot.changes.is_empty() {
            let headline = format!("no change: {}", first_line(report));
            let record = self.make_record(
                step,
                Outcome::Noop,
                headline.trim_end_matches([':', ' ']),
                report,
                ui,
            );
            rules::tally(&mut self.run, Outcome::Noop);
            self.record(Record { claim, ..record }, ui)?;
            return Ok(Judgement::Accepted);
        }
        self.commit(&snapshot, report, claim, step, ui)
    }

    /// `None` lets the work through. DONE is not believed short of the target.
    fn judge_score(
        &mut self,
        snapshot: &mut Snapshot,
        claim: &mut Option<Claim>,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<Option<Judgement>> {
        let (Some(metric), Some(scores)) = (self.run.config.metric.clone(), &self.run.scores)
        else {
            return Ok(None);
        };
        let best = scores.best;
        if !snapshot.changes.is_empty() {
            let score = match self.measure(&metric.command, snapshot, step, ui)? {
                Ok(score) => *step.score.insert(score),
                Err(objection) => return Ok(Some(Judgement::Objection(objection))),
            };
            if !metric.improves(best, score) {
                let reason = format!("the score {score} does not beat the best, {best}, by enough");
                return Ok(Some(Judgement::Failed(Failure {
                    cause: Cause::NoGain,
                    ..Failure::refused(reason)
                })));
            }
        }
        let is_short = metric.meets_target(step.score.unwrap_or(best)) == Some(false)
            && self.run.tasks.is_empty();
        claim.take_if(|claim| is_short && matches!(claim, Claim::Done(_)));
        Ok(None)
    }

    fn commit(
        &mut self,
        snapshot: &Snapshot,
        report: &str,
        claim: Option<Claim>,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<Judgement> {
        let iter = step.attempts.iter;
        ui.event(&Event::Phase { iter, phase: Phase::Committing });
        let message = CommitMessage::new(report, iter, step.tokens);
        let record = |session: &Self, step: &mut Step, ui: &mut dyn Ui| Record {
            claim: claim.clone(),
            ..session.make_record(step, Outcome::Committed, &message.subject, &message.body, ui)
        };
        // Written first, so that a resume can record a commit that a kill came right after.
        self.run.progress.committing = Some(record(self, step, ui));
        self.host.store.save(&self.run)?;
        let (config, text) = (&self.run.config, message.to_string());

        let landed = match self.tree.commit(
            snapshot,
            &text,
            config,
            &self.protection,
            &mut step.attempts,
        )? {
            Ok(landed) => landed,
            Err(objection) => {
                self.run.progress.committing = None;
                self.host.store.save(&self.run)?;
                return Ok(Judgement::Objection(objection));
            }
        };
        if landed.hooked {
            let saved = step.attempts.saved.len();
            self.tree.roll_back("changed while the commit was made", &mut step.attempts)?;
            self.mention_leftovers("the commit hooks", saved, step, ui);
        }
        let record = record(self, step, ui);
        self.record_commit(record, &landed, ui)?;
        Ok(Judgement::Accepted)
    }

    pub(super) fn roll_back(&mut self, why: &str, step: &mut Step, ui: &mut dyn Ui) -> Result<()> {
        ui.event(&Event::Phase { iter: step.attempts.iter, phase: Phase::RollingBack });
        let rolled_back = self.tree.roll_back(&plain(first_line(why)), &mut step.attempts);
        step.pass_on_notices(ui);
        rolled_back
    }

    pub(super) fn interrupted(&self) -> Failure {
        Failure::interruption(rules::stopped(&self.control))
    }
}
