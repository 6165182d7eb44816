//! Writing recorded content back. Each call plans without touching anything, puts the plan in the
//! journal, and only then carries it out.

mod apply;
mod audit;
mod committed;
mod journal;
mod merge;
mod plan;
mod recover;
mod report;

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::PathBuf;

pub use audit::AuditEntry;
pub use report::{Action, Effect, FileReport, Outcome, Reason, Recovery, Report, Request};

use crate::store::columns::Json;
use crate::{Change, Error, Result, RevisionId, Status, Store};
use journal::Operation;
use plan::Planner;

impl Store {
    /// Takes back a revision's changes wherever that loses no one's work, and reports on every
    /// file.
    ///
    /// A file is left alone if it is no longer as the revision left it, or if the change was
    /// committed since.
    #[track_caller]
    pub fn undo(&self, request: &Request) -> Result<Report> {
        self.reverse(Action::Undo, request, Location::caller())
    }

    /// Puts back what an undo took out, with the same care.
    #[track_caller]
    pub fn redo(&self, request: &Request) -> Result<Report> {
        self.reverse(Action::Redo, request, Location::caller())
    }

    fn reverse(&self, action: Action, request: &Request, site: &Location<'_>) -> Result<Report> {
        let _lock = self.lock()?;
        self.resume()?;
        let scopes =
            request.paths.iter().map(|path| self.tree.scope(path)).collect::<Result<Vec<_>>>()?;
        let nothing =
            || if action == Action::Undo { Error::NothingToUndo } else { Error::NothingToRedo };
        let revision = match request.revision {
            Some(revision) => revision,
            None => self.default_revision(action, &scopes)?.ok_or_else(nothing)?,
        };

        let mut changes = self.changes(revision)?;
        if let Some(scope) =
            scopes.iter().find(|scope| !changes.iter().any(|change| change.path.starts_with(scope)))
        {
            return Err(Error::NotRecorded(scope.clone()));
        }
        let wants_reverted = action == Action::Redo;
        changes.retain(|change| {
            within(&scopes, change) && (change.status == Status::Reverted) == wants_reverted
        });
        if changes.is_empty() {
            return Err(nothing());
        }

        let head = self.head()?;
        let mut planner = Planner::new(self, action, request.merge, head.clone());
        let steps =
            by_path(changes).into_iter().map(|(path, changes)| planner.step(path, &changes));
        let mut operation = Operation::new(action, revision, head, steps.collect::<Result<_>>()?);
        self.check_steps(&mut operation.steps)?;
        let dropped = if scopes.is_empty() { self.revision(revision)?.counts.dropped } else { 0 };
        let report = if request.dry_run {
            operation.report()
        } else {
            self.perform(operation, &request.caller, site)?
        };
        Ok(Report { dropped, ..report })
    }

    fn default_revision(&self, action: Action, scopes: &[PathBuf]) -> Result<Option<RevisionId>> {
        let query = match action {
            Action::Undo => {
                "SELECT id, id IN (SELECT revision FROM operations WHERE action = ?) FROM revisions
                 WHERE active + restored + superseded > 0 AND NOT uncertain ORDER BY id DESC"
            }
            _ => {
                "SELECT revisions.id, true FROM revisions
                 LEFT JOIN operations ON revision = revisions.id AND action = ? AND effective
                 WHERE reverted > 0 GROUP BY revisions.id
                 ORDER BY max(operations.id) DESC, revisions.id"
            }
        };
        let candidates = self
            .rows(query, [Json(Action::Undo)], |row| Ok((row.get(0)?, row.get::<_, bool>(1)?)))?;
        for (revision, tried) in candidates {
            let is_open = |change: &Change| match action {
                // What can never be undone is reported once, and then does not hide older
                // revisions.
                Action::Undo if tried => change.status.in_effect() && change.loss().is_none(),
                Action::Undo => change.status != Status::Reverted,
                _ => change.status == Status::Reverted,
            };
            if self
                .changes(revision)?
                .iter()
                .any(|change| within(scopes, change) && is_open(change))
            {
                return Ok(Some(revision));
            }
        }
        Ok(None)
    }
}

fn within(scopes: &[PathBuf], change: &Change) -> bool {
    scopes.is_empty() || scopes.iter().any(|scope| change.path.starts_with(scope))
}

/// Keeps the order of each file's changes.
fn by_path(changes: impl IntoIterator<Item = Change>) -> BTreeMap<PathBuf, Vec<Change>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        files.entry(change.path.clone()).or_default().push(change);
    }
    files
}
