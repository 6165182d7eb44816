//! The user's own commands: the setup, the check and the metric. None leaves anything to commit.

use super::Session;
use super::drive::tell;
use super::iteration::Step;
use crate::error::Result;
use crate::exec::{Output, Stdout};
use crate::metric::{Scores, last_number};
use crate::rules::{self, Verdict};
use crate::text::plain;
use crate::tree::Snapshot;
use crate::{Event, Phase, Status, Ui};

impl Session {
    /// Sets the work tree up and measures it, unless that is done. Returns why the run ends, if
    /// either fails.
    pub(super) fn prepare(&mut self, ui: &mut dyn Ui) -> Result<Option<Verdict>> {
        let mut step = self.next_step();
        step.attempts.iter = 0;
        let mut failure = self.set_up(&mut step, ui)?;
        if failure.is_none() {
            failure = self.measure_baseline(&mut step, ui)?;
        }
        Ok(failure.map(|why| match self.control.is_aborted() {
            true => rules::stopped(&self.control),
            false => Status::Failed.because(why),
        }))
    }

    fn set_up(&mut self, step: &mut Step, ui: &mut dyn Ui) -> Result<Option<String>> {
        let Some(setup) = self.run.config.setup.clone().filter(|_| !self.run.progress.is_set_up)
        else {
            return Ok(None);
        };
        let output = self.shell(&setup, Phase::SettingUp, Stdout::Log, step, ui)?;
        self.tree.keep_out_untracked()?;
        self.tree.roll_back("changed by the setup", &mut step.attempts)?;
        self.mention_leftovers("the setup", 0, step, ui);
        self.run.progress.is_set_up = output.succeeded();
        self.host.store.save(&self.run)?;
        Ok((!output.succeeded())
            .then(|| format!("the setup `{setup}` failed: {}", output.complaint())))
    }

    fn measure_baseline(&mut self, step: &mut Step, ui: &mut dyn Ui) -> Result<Option<String>> {
        let command = self.run.config.metric.as_ref().map(|metric| metric.command.clone());
        self.run.scores.take_if(|scores| Some(&scores.command) != command.as_ref());
        let commit = self.tree.good().to_string();
        let is_known = self.run.scores.as_ref().is_some_and(|scores| scores.commit == commit);
        let Some(command) = command.filter(|_| !is_known) else { return Ok(None) };
        let mut snapshot = self.tree.snapshot()?;
        let best = match self.measure(&command, &mut snapshot, step, ui)? {
            Ok(score) => score,
            Err(why) => return Ok(Some(format!("there is no baseline: {why}"))),
        };
        tell(ui, &format!("the score to beat is {best}"));
        let baseline = self.run.scores.as_ref().map_or(best, |scores| scores.baseline);
        self.run.scores = Some(Scores { command, baseline, best, commit, tried: Vec::new() });
        self.host.store.save(&self.run)?;
        Ok(None)
    }

    /// Returns why the check failed.
    pub(super) fn check(
        &mut self,
        snapshot: &mut Snapshot,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<Option<String>> {
        let Some(check) = self.run.config.check.clone() else { return Ok(None) };
        let output = self.shell(&check, Phase::Checking, Stdout::Log, step, ui)?;
        self.undo_leftovers("the check", snapshot, step, ui)?;
        step.check_passed = Some(output.succeeded());
        Ok((!output.succeeded())
            .then(|| format!("the check `{check}` failed: {}", output.complaint())))
    }

    /// Returns the score, or why there is none.
    pub(super) fn measure(
        &mut self,
        command: &str,
        snapshot: &mut Snapshot,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<Result<f64, String>> {
        let mut output =
            self.shell(command, Phase::Measuring, Stdout::Ends { head: 0, tail: 4000 }, step, ui)?;
        self.undo_leftovers("the metric", snapshot, step, ui)?;
        let printed = plain(&String::from_utf8_lossy(&output.data));
        let score = last_number(&printed).or_else(|| last_number(&output.log));
        output.log = format!("{printed}\n{}", output.log).trim().to_owned();
        Ok(match score {
            _ if !output.succeeded() => {
                Err(format!("the metric `{command}` failed: {}", output.complaint()))
            }
            None => Err(format!("the metric `{command}` printed no number\n{}", output.log)
                .trim()
                .to_owned()),
            Some(score) => Ok(score),
        })
    }

    fn shell(
        &self,
        script: &str,
        phase: Phase,
        stdout: Stdout,
        step: &Step,
        ui: &mut dyn Ui,
    ) -> Result<Output> {
        let iter = step.attempts.iter;
        ui.event(&Event::Phase { iter, phase });
        self.tree.repo.git.shell(script, &self.run.variables(iter), stdout)
    }

    /// Makes the tree again what `snapshot` says.
    fn undo_leftovers(
        &mut self,
        of: &str,
        snapshot: &mut Snapshot,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) -> Result<()> {
        let saved = step.attempts.saved.len();
        *snapshot = self.tree.return_to(
            snapshot.tree,
            &format!("changed while {of} ran"),
            &mut step.attempts,
        )?;
        self.mention_leftovers(of, saved, step, ui);
        Ok(())
    }

    pub(super) fn mention_leftovers(
        &self,
        of: &str,
        saved_before: usize,
        step: &mut Step,
        ui: &mut dyn Ui,
    ) {
        let saved = &step.attempts.saved;
        if let Some(name) = saved.last().filter(|_| saved.len() > saved_before) {
            step.attempts
                .notices
                .push(format!("set aside, as attempt {name}, what changed during {of}"));
        }
        step.pass_on_notices(ui);
    }
}
