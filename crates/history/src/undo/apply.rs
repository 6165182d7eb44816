//! Carrying out a plan. Every step can be run twice, which is how an interrupted plan is finished.

use std::collections::HashMap;
use std::panic::Location;
use std::path::PathBuf;

use super::journal::{Operation, Step, folders_going};
use super::plan::staleness;
use super::{Reason, Report};
use crate::tree::Replaced;
use crate::{FileState, Result, Store};

impl Store {
    /// The undo, redo or recovery that a killed process had left half done, and that opening the
    /// store finished.
    pub fn resumed(&self) -> Option<&Report> {
        self.resumed.as_ref()
    }

    /// The caller holds the lock.
    pub(super) fn perform(
        &self,
        mut operation: Operation,
        caller: &str,
        site: &Location<'_>,
    ) -> Result<Report> {
        self.begin(&mut operation, caller, site)?;
        self.apply(&mut operation)?;
        self.finish(operation)
    }

    /// Like [`resume`](Self::resume), unless the operation's process is still at work.
    pub(crate) fn resume_if_abandoned(&self) -> Result<Option<Report>> {
        if self.rows("SELECT 1 FROM operations WHERE pending", [], |_| Ok(()))?.is_empty() {
            return Ok(None);
        }
        self.try_lock()?.map_or(Ok(None), |_lock| self.resume())
    }

    /// Finishes the operation that was interrupted, if there is one. The caller holds the lock.
    pub(crate) fn resume(&self) -> Result<Option<Report>> {
        let Some(mut operation) = self.pending()? else { return Ok(None) };
        // The git guard passed each step under the commit of that time.
        let head_moved = self.head().ok().flatten() != operation.head;
        for step in operation.steps.iter_mut().filter(|step| step.writes()) {
            self.tree.discard(&step.path, &operation.scratch);
            if head_moved
                && !self.inspect(&step.path).is_ok_and(|found| found.into_state() == step.wanted)
            {
                step.skip(Reason::Interrupted);
            }
        }
        self.apply(&mut operation)?;
        self.finish(operation).map(Some)
    }

    /// Removals go first: they make room where a file has become a folder, or a folder a file.
    fn apply(&self, operation: &mut Operation) -> Result<()> {
        let closed = self.closed_folders()?.into_iter().collect();
        let Operation { steps, scratch, .. } = operation;
        for step in steps.iter_mut().filter(|step| step.removes()) {
            self.apply_step(step, scratch, &closed);
        }
        folders_going(steps).into_iter().rev().for_each(|folder| self.tree.remove_if_empty(folder));
        for step in steps.iter_mut().filter(|step| step.writes() && !step.removes()) {
            self.apply_step(step, scratch, &closed);
        }
        Ok(())
    }

    fn apply_step(&self, step: &mut Step, scratch: &str, closed: &HashMap<PathBuf, u32>) {
        let fill = |content, file: &mut dyn std::io::Write| self.stream(content, file);
        let reached = match step.found {
            FileState::Absent => self.tree.make_folders(&step.path, closed),
            _ => Ok(()),
        };
        match reached
            .and_then(|()| self.tree.replace(&step.path, &step.found, &step.wanted, scratch, fill))
        {
            Ok(Replaced::Yes) => {}
            Ok(Replaced::Stale(current)) => step.skip(staleness(&step.found, &current)),
            Ok(Replaced::Obstructed) => step.skip(Reason::Obstructed),
            Err(error) => step.skip(error.into()),
        }
    }
}
