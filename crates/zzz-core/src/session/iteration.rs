//! One iteration: ask, inspect, check, and commit or roll back.

use std::time::Instant;

use super::Session;
use super::drive::tell;
use crate::error::Result;
use crate::rules::{self, Verdict};
use crate::store::{Claim, Record};
use crate::text::prompt::Situation;
use crate::text::{first_line, list, plain};
use crate::tree::{Attempts, Snapshot};
use crate::{CommitMessage, Event, Marker, Outcome, Phase, Runner, Tokens, Ui};

const REPAIR_TURNS: u32 = 2;

/// What an iteration gathers on its way.
pub(super) struct Step {
    pub attempts: Attempts,
    pub started: Instant,
    pub tokens: Tokens,
    pub operator_notes: Vec<String>,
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
    /// It came from outside, so it is an iteration only if there was work to save.
    pub is_interruption: bool,
}

impl Failure {
    pub fn of_agent(reason: String) -> Self {
        Self { outcome: Outcome::Failed, reason, verdict: None, is_interruption: false }
    }

    pub fn interruption(verdict: Verdict) -> Self {
        let reason = format!("interrupted: {}", verdict.cause);
        Self { verdict: Some(verdict), is_interruption: true, ..Self::of_agent(reason) }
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
        let mut situation = self
            .run
            .last_error()
            .map_or(Situation::Fresh, |error| Situation::AfterFailure(error.to_owned()));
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
            repairs += 1;
            tell(
                ui,
                &format!("repair turn {repairs} of {REPAIR_TURNS}: {}", first_line(&objection)),
            );
            situation = Situation::Repair { report: report.clone(), objection };
        };
        self.roll_back(&failure.reason, &mut step, ui)?;
        if !failure.is_interruption {
            rules::tally(&mut self.run, failure.outcome);
        } else if step.attempts.saved.is_empty() {
            return Ok(failure.verdict);
        }
        let record = self.make_record(&mut step, failure.outcome, &failure.reason, &report, ui);
        self.record(record, ui)?;
        Ok(failure.verdict)
    }

    fn judge(&mut self, report: &str, step: &mut Step, ui: &mut dyn Ui) -> Result<Judgement> {
        let iter = step.attempts.iter;
        let mut snapshot = self.tree.snapshot()?;
        let claim = match Marker::find(report) {
            Some(Marker::Blocked(why)) => {
                let patch =
                    self.host.store.run_dir(&self.run.id).join(format!("blocked-{iter}.patch"));
                self.tree.write_patch(&snapshot, &patch)?;
                return Ok(Judgement::Failed(Failure::of_agent(format!("BLOCKED: {why}"))));
            }
            Some(Marker::Done(why)) => Some(Claim::Done(why.chars().take(500).collect())),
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
        if (claim.is_some() || !snapshot.diff.changes.is_empty())
            && let Some(objection) = self.check(&mut snapshot, step, ui)?
        {
            return Ok(Judgement::Objection(objection));
        }
        self.tree.keep_published(&mut snapshot)?;
        self.run.progress.good = Some(self.tree.good().to_string());
        self.tree.fold(&snapshot, &mut step.attempts)?;
        if snapshot.diff.changes.is_empty() {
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

    /// Returns why the check failed. Either way the tree is again as the agent left it.
    fn check(
        &mut self,
        snapshot: &mut Snapshot,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<Option<String>> {
        let Some(check) = self.run.config.check.clone() else { return Ok(None) };
        let iter = step.attempts.iter;
        ui.event(&Event::Phase { iter, phase: Phase::Checking });
        let env = [("ZZZ_RUN", self.run.id.as_str()), ("ZZZ_ITER", &iter.to_string())];
        let output = self.tree.repo.git.shell(&check, &env)?;
        let saved = step.attempts.saved.len();
        *snapshot = self.tree.return_to(
            snapshot.tree,
            "changed while the check ran",
            &mut step.attempts,
        )?;
        self.mention_leftovers("the check", saved, step, ui);
        Ok((!output.succeeded())
            .then(|| format!("the check `{check}` failed: {}", output.complaint())))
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

    fn mention_leftovers(&self, of: &str, saved_before: usize, step: &mut Step, ui: &mut dyn Ui) {
        if let Some(name) =
            step.attempts.saved.last().filter(|_| step.attempts.saved.len() > saved_before)
        {
            step.attempts
                .notices
                .push(format!("set aside, as attempt {name}, what changed during {of}"));
        }
        step.pass_on_notices(ui);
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
