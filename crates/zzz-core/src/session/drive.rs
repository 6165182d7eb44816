//! The loop, and the records that it keeps.

use std::time::Instant;

use super::Session;
use super::iteration::Step;
use crate::error::{Error, Result};
use crate::rules::{self, Verdict};
use crate::store::Record;
use crate::text::{first_line, plain, shorten};
use crate::tree::{Attempts, NewCommit};
use crate::{Event, Iteration, Outcome, Phase, Run, Runner, Status, TaskState, Ui, files};

const NOTE_BYTES: usize = 16 * 1024;
const SUBJECT_CHARS: usize = 120;

impl Session {
    /// Runs iterations until a rule ends the run, and returns its final state.
    ///
    /// A fault such as a full disk ends it as [`Status::Failed`], with the cause. The unfinished
    /// work then stays in the tree for a resume to save.
    pub fn drive(mut self, runner: &mut dyn Runner, ui: &mut dyn Ui) -> Run {
        let _listening = self.host.store.inbox(&self.run.id).listen(self.control.clone());
        ui.event(&Event::Started { run: &self.run });
        for notice in self.notices.drain(..) {
            tell(ui, &notice);
        }
        let verdict = self.iterate_until_verdict(runner, ui).unwrap_or_else(|error| {
            self.run.progress.unsettled = true;
            let status = if self.control.is_aborted() { Status::Aborted } else { Status::Failed };
            let cause = error.to_string();
            match self.ensure_space() {
                Err(full @ Error::DiskFull(_)) if !cause.contains(&full.to_string()) => {
                    status.because(format!("{full}; {cause}"))
                }
                _ => status.because(cause),
            }
        });
        self.run.status = verdict.status;
        self.run.stop_cause = Some(verdict.cause);
        self.run.ended_at = Some((self.host.clock)());
        if let Err(error) = self.host.store.save(&self.run) {
            tell(ui, &format!("the end of the run could not be recorded: {error}"));
            self.run.status = Status::Failed;
        }
        ui.event(&Event::Finished { run: &self.run });
        self.run
    }

    fn iterate_until_verdict(
        &mut self,
        runner: &mut dyn Runner,
        ui: &mut dyn Ui,
    ) -> Result<Verdict> {
        if let Some(killed_at) = self.killed_at {
            self.recover(killed_at, ui)?;
        }
        self.push(ui)?;
        if let Some(verdict) = self.prepare(ui)? {
            return Ok(verdict);
        }
        loop {
            if let Some(verdict) = rules::verdict(&self.run, &self.control, (self.host.clock)()) {
                return Ok(verdict);
            }
            let commits = self.run.commits.len();
            if let Some(verdict) = self.iterate(runner, ui)? {
                return Ok(verdict);
            }
            if self.run.commits.len() > commits {
                self.push(ui)?;
            }
        }
    }

    /// A push that fails is reported and made up for by the next; the commits are safe here.
    fn push(&mut self, ui: &mut dyn Ui) -> Result<()> {
        let run = &mut self.run;
        let behind = run.pushed_commits.last() != run.commits.last();
        let Some(remote) = self.remote.as_ref().filter(|_| behind && !self.control.is_aborted())
        else {
            return Ok(());
        };
        ui.event(&Event::Phase { iter: run.iter_count, phase: Phase::Pushing });
        match self.tree.repo.push(remote, &run.branch) {
            Ok(()) => run.pushed_commits.clone_from(&run.commits),
            Err(error) => {
                tell(ui, &format!("the push failed: {error}"));
                run.push_failed_iters.push(run.iter_count);
                run.push_failed_iters.dedup();
            }
        }
        self.host.store.save(run)
    }

    pub(super) fn ensure_space(&self) -> Result<()> {
        [self.tree.repo.root(), &self.tree.repo.common_dir, self.host.store.root()]
            .into_iter()
            .try_for_each(files::ensure_space)
    }

    pub(super) fn next_step(&self) -> Step {
        let run = &self.run;
        Step {
            attempts: Attempts::new(&run.id, self.host.store.run_dir(&run.id), run.iter_count + 1),
            started: Instant::now(),
            tokens: crate::Tokens::default(),
            operator_notes: Vec::new(),
            remarks: Vec::new(),
            check_passed: None,
            score: None,
        }
    }

    /// `headline` is the commit's subject or the reason for the failure.
    pub(super) fn make_record(
        &self,
        step: &mut Step,
        outcome: Outcome,
        headline: &str,
        body: &str,
        ui: &mut dyn Ui,
    ) -> Record {
        step.pass_on_notices(ui);
        let failed = matches!(outcome, Outcome::Failed | Outcome::Reset);
        let headline = plain(headline);
        let mut paragraphs = Vec::new();
        if failed {
            paragraphs.push(format!("Rolled back: {headline}"));
        }
        paragraphs.extend(step.score.map(|score| format!("Score: {score}")));
        paragraphs.push(shorten(plain(body).trim(), NOTE_BYTES));
        paragraphs.extend(
            step.operator_notes.iter().map(|note| format!("Operator: {}", plain(&note.text))),
        );
        paragraphs.extend(step.remarks.iter().map(|remark| format!("zzz {remark}")));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        let iteration = Iteration {
            iter: step.attempts.iter,
            outcome,
            time: (self.host.clock)(),
            tokens: step.tokens,
            subject: first_line(&headline).chars().take(SUBJECT_CHARS).collect(),
            diff_stat: None,
            check_passed: step.check_passed,
            score: step.score,
            task: self.run.current_task(),
            commit: None,
            err: failed.then(|| shorten(&headline, NOTE_BYTES)),
            attempts: step.attempts.saved.iter().cloned().collect(),
            duration_ms: step.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
        };
        Record {
            iteration,
            note: paragraphs.join("\n\n"),
            claim: None,
            told: step.operator_notes.iter().filter_map(|note| note.file.clone()).collect(),
        }
    }

    pub(super) fn record_commit(
        &mut self,
        mut record: Record,
        landed: &NewCommit,
        ui: &mut dyn Ui,
    ) -> Result<()> {
        let commit = landed.commit.to_string();
        record.iteration.commit = Some(commit.clone());
        record.iteration.diff_stat = Some(landed.diff_stat.clone());
        self.run.commits.push(commit.clone());
        self.run.progress.good = Some(commit);
        rules::tally(&mut self.run, Outcome::Committed);
        rules::note_score(&mut self.run, &record.iteration, "");
        self.record(record, ui)
    }

    /// Saving `meta.json` is the moment at which an iteration has happened.
    pub(super) fn record(&mut self, record: Record, ui: &mut dyn Ui) -> Result<()> {
        self.run.iter_count = record.iteration.iter;
        self.run.progress.claim = record.claim.clone();
        self.run.progress.committing = None;
        self.run.progress.last = Some(record.clone());
        rules::close_task(&mut self.run);
        self.host.store.save(&self.run)?;
        self.journal.append(&record)?;
        record.told.iter().try_for_each(|note| files::remove(note))?;
        ui.event(&Event::Iteration(&record.iteration));
        if let Some(task) = record.iteration.task.and_then(|at| self.run.tasks.get(at)) {
            match &task.state {
                TaskState::Open => {}
                TaskState::Done => tell(ui, &format!("task done: {}", first_line(&task.text))),
                TaskState::SetAside(why) => {
                    tell(ui, &format!("task set aside: {} ({why})", first_line(&task.text)))
                }
            }
        }
        Ok(())
    }
}

pub(super) fn tell(ui: &mut dyn Ui, message: &str) {
    ui.event(&Event::Notice { message });
}
