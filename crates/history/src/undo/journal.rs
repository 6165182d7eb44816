//! The write-ahead log of an undo, which stays as its audit record.

use std::backtrace::Backtrace;
use std::collections::BTreeSet;
use std::panic::Location;
use std::path::{Path, PathBuf};

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::recover::RECOVERY;
use super::{Action, FileReport, Outcome, Reason, Report};
use crate::store::columns::{self, Json};
use crate::{
    ChangeId, FileState, NewChange, NewRevision, Result, RevisionId, Status, Store, Transaction,
};

const STEPS: &str =
    "SELECT steps.id, path, found, wanted, new_folders, changes, outcome FROM steps";

/// One undo, redo or recovery.
pub(super) struct Operation {
    id: i64,
    pub action: Action,
    pub revision: RevisionId,
    pub head: Option<String>,
    /// The name under which each file is written before it takes its place.
    pub scratch: String,
    pub steps: Vec<Step>,
}

/// What an operation does to one file.
pub(super) struct Step {
    pub id: i64,
    pub path: PathBuf,
    pub found: FileState,
    pub wanted: FileState,
    /// The content of `wanted`, while the store does not have it yet.
    pub merged: Option<Vec<u8>>,
    /// The folders above the file that come and go with it.
    pub new_folders: u32,
    pub changes: Touched,
    pub outcome: Outcome,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Touched {
    /// Those that the step undoes, redoes or recovers from.
    pub done: Vec<ChangeId>,
    pub superseded: Vec<ChangeId>,
    /// The commit on top of which a redo or a recovery writes, in the file's own repository.
    pub head: Option<String>,
}

impl Operation {
    pub fn new(
        action: Action,
        revision: RevisionId,
        head: Option<String>,
        steps: Vec<Step>,
    ) -> Self {
        Self {
            id: 0,
            action,
            revision,
            head,
            scratch: format!(".undo-{:016x}.tmp", fastrand::u64(..)),
            steps,
        }
    }

    pub fn report(self) -> Report {
        let files = self
            .steps
            .into_iter()
            .map(|step| FileReport { path: step.path, outcome: step.outcome });
        Report {
            action: self.action,
            revision: self.revision,
            files: files.collect(),
            dropped: 0,
            recorded: None,
        }
    }
}

/// The folders that came with the files that `steps` remove, and go with them if they are empty.
pub(super) fn folders_going(steps: &[Step]) -> BTreeSet<&Path> {
    let removals = steps.iter().filter(|step| step.removes());
    removals
        .flat_map(|step| step.path.ancestors().skip(1).take(step.new_folders as usize))
        .collect()
}

impl Store {
    /// Saves every file that is about to be replaced, and the plan, and waits until the disk has
    /// both.
    pub(super) fn begin(
        &self,
        operation: &mut Operation,
        caller: &str,
        site: &Location<'_>,
    ) -> Result<()> {
        let stack = self.keeps_stacks.then(|| Backtrace::force_capture().to_string());
        let backtrace = format!("called at {site}\n{}", stack.unwrap_or_default());
        self.sql().execute_batch("PRAGMA synchronous = FULL")?;
        let begun = self.write(|tx| {
            let Operation { action, revision, head, scratch, .. } = &*operation;
            let mut insert = tx.sql().prepare(
                "INSERT INTO operations VALUES (NULL, ?, true, false, ?, ?, ?, ?, ?, ?)",
            )?;
            let now = tx.now().as_microsecond();
            operation.id =
                insert.insert((now, Json(action), revision, head, scratch, caller, &backtrace))?;
            for folder in folders_going(&operation.steps) {
                self.tree
                    .folder_mode(folder)
                    .map_or(Ok(()), |mode| tx.note_folder(folder, mode))?;
            }
            operation.steps.iter_mut().try_for_each(|step| tx.add_step(operation.id, step))
        });
        self.sql().execute_batch("PRAGMA synchronous = NORMAL")?;
        begun
    }

    /// Records what came of each step.
    pub(super) fn finish(&self, operation: Operation) -> Result<Report> {
        let recorded = self.write(|tx| -> Result<_> {
            let mut recorded = None;
            for step in &operation.steps {
                let mut update = tx.sql().prepare_cached(
                    "UPDATE steps SET wanted = iif(?, wanted, NULL), outcome = ? WHERE id = ?",
                )?;
                update.execute((step.writes(), Json(&step.outcome), step.id))?;
                recorded = tx.settle_changes(&operation, step)?.or(recorded);
            }
            let effective = operation.steps.iter().any(|step| step.outcome.effect().is_some());
            let close = "UPDATE operations SET pending = false, effective = ? WHERE id = ?";
            tx.sql().execute(close, (effective, operation.id))?;
            tx.touch(operation.revision)?;
            Ok(recorded)
        })?;
        Ok(Report { recorded, ..operation.report() })
    }

    /// The operation that was begun and not finished.
    pub(super) fn pending(&self) -> Result<Option<Operation>> {
        let query = "SELECT id, action, revision, head, scratch FROM operations WHERE pending";
        let mut found = self.rows(query, [], |row| {
            let (id, Json(action), revision, head, scratch) = row.try_into()?;
            Ok(Operation { id, action, revision, head, scratch, steps: Vec::new() })
        })?;
        let Some(mut operation) = found.pop() else { return Ok(None) };
        operation.steps =
            self.rows(&format!("{STEPS} WHERE operation = ? ORDER BY id"), [operation.id], step)?;
        Ok(Some(operation))
    }

    /// The last undo or redo of `revision` that wrote to `path`.
    pub(super) fn last_step(&self, revision: RevisionId, path: &Path) -> Result<Option<Step>> {
        let query = format!(
            "{STEPS} CROSS JOIN operations ON operations.id = operation
             WHERE path = ? AND revision = ? AND action != ? AND found != wanted
             ORDER BY steps.id DESC LIMIT 1"
        );
        Ok(self.rows(&query, (columns::bytes(path), revision, Json(Action::Recover)), step)?.pop())
    }
}

impl Transaction<'_> {
    fn add_step(&self, operation: i64, step: &mut Step) -> Result<()> {
        if let Some(text) = step.merged.take() {
            self.put(&text)?;
        }
        if let Some(content) = step.found.content().filter(|_| step.writes())
            && !self.holds(content)?
            && self.save(&step.path)? != step.found
        {
            step.skip(Reason::Edited);
        }
        let mut insert =
            self.sql().prepare_cached("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        // A file that is left alone was not saved, so nothing may name its content.
        let (found, wanted) = step.writes().then_some((&step.found, &step.wanted)).unzip();
        let (changes, outcome) = (Json(&step.changes), Json(&step.outcome));
        step.id = insert.insert((
            operation,
            columns::bytes(&step.path),
            found,
            wanted,
            step.new_folders,
            changes,
            outcome,
        ))?;
        Ok(())
    }

    /// Gives the revision that records a recovery.
    fn settle_changes(&self, operation: &Operation, step: &Step) -> Result<Option<RevisionId>> {
        step.changes.superseded.iter().try_for_each(|&change| self.supersede(change))?;
        for &change in &step.changes.done {
            match operation.action {
                Action::Undo => self.set_status(change, Status::Reverted)?,
                Action::Redo => {
                    // It is a new edit on top of whatever was committed meanwhile.
                    let mut update =
                        self.sql().prepare_cached("UPDATE changes SET head = ? WHERE id = ?")?;
                    update.execute((&step.changes.head, change))?;
                    self.set_status(change, Status::Restored)?;
                }
                Action::Recover => return self.record_recovery(operation, step, change).map(Some),
            }
        }
        Ok(None)
    }

    fn record_recovery(
        &self,
        operation: &Operation,
        step: &Step,
        source: ChangeId,
    ) -> Result<RevisionId> {
        let revision = self.add_revision(&NewRevision {
            key: Some(operation.scratch.clone()),
            instructions: format!("Recover from revision {}", operation.revision),
            agent: Some(RECOVERY.to_owned()),
            ..NewRevision::default()
        })?;
        let change = NewChange {
            path: step.path.clone(),
            before: step.found.clone(),
            after: step.wanted.clone(),
            description: RECOVERY.to_owned(),
            private: self.change(source)?.is_none_or(|source| source.private),
            head: step.changes.head.clone(),
            new_folders: step.new_folders,
            ..NewChange::default()
        };
        self.add_change(revision, &change)?;
        Ok(revision)
    }
}

fn step(row: &Row<'_>) -> rusqlite::Result<Step> {
    Ok(Step {
        id: row.get(0)?,
        path: columns::path(row, 1)?,
        found: row.get::<_, Option<_>>(2)?.unwrap_or_default(),
        wanted: row.get::<_, Option<_>>(3)?.unwrap_or_default(),
        merged: None,
        new_folders: row.get(4)?,
        changes: row.get::<_, Json<_>>(5)?.0,
        outcome: row.get::<_, Json<_>>(6)?.0,
    })
}
