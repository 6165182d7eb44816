//! Bringing back a file by its path.

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::PathBuf;

use super::committed::Commits;
use super::journal::{Operation, Step};
use super::plan::staleness;
use super::{Action, Outcome, Reason, Recovery, Report, by_path};
use crate::{Change, Error, FileState, Result, Status, Store};

/// The agent of a revision that records a recovery.
pub(super) const RECOVERY: &str = "recover";

impl Store {
    /// Brings back a file: a missing one as it was last seen, any other as it was before the
    /// revision changed it.
    ///
    /// It never removes anything, and works on changes of any status. The recovery is recorded as a
    /// new revision.
    #[track_caller]
    pub fn recover(&self, request: &Recovery) -> Result<Report> {
        let site = Location::caller();
        let _lock = self.lock()?;
        self.resume()?;
        let mut revisions = BTreeMap::<_, Vec<_>>::new();
        for change in self.changes_to(&request.path)?.into_iter().rev() {
            revisions.entry(change.revision).or_default().push(change);
        }
        if let Some(revision) = request.revision {
            self.revision(revision)?;
            revisions.retain(|id, _| *id == revision);
        }

        // With `force` nothing is asked of git, so that a broken repository does not stand in the
        // way.
        let head = if request.force { self.head().ok().flatten() } else { self.head()? };
        let mut commits = Commits::new(self, head.clone());
        for (revision, changes) in revisions.into_iter().rev() {
            let is_recovery = self.revision(revision)?.agent.as_deref() == Some(RECOVERY);
            let mut steps = Vec::new();
            for (path, changes) in by_path(changes) {
                steps.extend(match request.revision {
                    None if is_recovery => self.still_recovered(path, &changes),
                    _ => self.recovery_step(path, &changes, request.force, &mut commits)?,
                });
            }
            // A recovery of some files in a folder does not answer for the rest of it.
            let is_one_file =
                matches!(&steps[..], [step] if step.path == self.tree.scope(&request.path)?);
            if steps.is_empty() || request.revision.is_none() && is_recovery && !is_one_file {
                continue;
            }
            self.check_steps(&mut steps)?;
            let operation = Operation::new(Action::Recover, revision, head, steps);
            return if request.dry_run {
                Ok(operation.report())
            } else {
                self.perform(operation, &request.caller, site)
            };
        }
        Err(Error::NotRecorded(request.path.clone()))
    }

    /// Asking twice must not go further back, nor take the first answer back.
    fn still_recovered(&self, path: PathBuf, changes: &[Change]) -> Option<Step> {
        let current = self.inspect(&path).ok()?.into_state();
        (changes.last()?.after == current).then(|| Step::new(path, current))
    }

    /// `None` if the changes hold no content to bring back.
    fn recovery_step(
        &self,
        path: PathBuf,
        changes: &[Change],
        force: bool,
        commits: &mut Commits<'_>,
    ) -> Result<Option<Step>> {
        let current = match self.inspect(&path) {
            Ok(found) => found.into_state(),
            Err(reason) => return Ok(Some(Step::skipped(path, reason))),
        };
        let (Some(last), Some(wanted)) = (changes.last(), content_to_recover(changes, &current))
        else {
            return Ok(None);
        };
        let mut step = Step::new(path, current);
        let is_guarded = !force && step.found != FileState::Absent;
        if let Some(loss) = wanted.loss() {
            step.skip(Reason::Unrecoverable(loss));
        } else if *wanted == step.found {
            return Ok(Some(step));
        } else if is_guarded && step.found != last.after {
            step.skip(staleness(&last.after, &step.found));
        } else if is_guarded && last.status != Status::Reverted && commits.hold(last)? {
            step.changes.superseded.push(last.id);
            step.skip(Reason::Committed);
        } else {
            step.wanted = wanted.clone();
            step.new_folders = self.tree.missing_folders(&step.path);
            step.changes.done.push(last.id);
            step.changes.head = commits.head_for(&step.path).unwrap_or(None);
            step.outcome = Outcome::Done(step.plain_effect());
        }
        Ok(Some(step))
    }
}

/// `changes` are one file's in one revision, oldest first.
fn content_to_recover<'a>(changes: &'a [Change], current: &FileState) -> Option<&'a FileState> {
    let exists = |state: &&FileState| **state != FileState::Absent;
    if *current == FileState::Absent {
        return changes
            .iter()
            .rev()
            .flat_map(|change| [&change.after, &change.before])
            .find(exists);
    }
    // Only the last unbroken run: before it lies someone else's edit, which must survive.
    let run = changes.chunk_by(Change::leads_to).next_back()?;
    let end = &run.last()?.after;
    run.iter()
        .map(|change| &change.before)
        .filter(exists)
        .find(|state| *state != end || state.loss().is_some())
}
