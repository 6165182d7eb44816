//! The record of every write-back and every refusal.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Action, Outcome};
use crate::store::columns::{self, Json};
use crate::{Result, RevisionId, Store};

/// One file that an undo, a redo or a recovery wrote, or refused to write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When the call was made.
    pub time: Timestamp,
    /// Which call it was.
    pub action: Action,
    /// The revision that it was about, which may be gone by now.
    pub revision: RevisionId,
    /// The file.
    pub path: PathBuf,
    /// What was done, or why not.
    pub outcome: Outcome,
    /// See [`Request::caller`](crate::Request::caller).
    pub caller: String,
    /// The source line of the call, then the stack. The stack has names only in a program that
    /// keeps its symbols.
    pub backtrace: Arc<str>,
}

impl Store {
    /// The audit record, newest call first: all of it, or `limit` entries. A dry run leaves none.
    pub fn audit(&self, limit: Option<usize>) -> Result<Vec<AuditEntry>> {
        let mut entries = Vec::new();
        let limit = limit.unwrap_or(usize::MAX);
        let mut query = self.sql().prepare(
            "SELECT id, time, action, revision, caller, backtrace FROM operations
             WHERE NOT pending ORDER BY id DESC",
        )?;
        let mut operations = query.query([])?;
        while entries.len() < limit
            && let Some(operation) = operations.next()?
        {
            let backtrace: Arc<str> = operation.get(5)?;
            let steps = "SELECT path, outcome FROM steps WHERE operation = ? ORDER BY id";
            entries.extend(self.rows(steps, [operation.get::<_, i64>(0)?], |step| {
                Ok(AuditEntry {
                    time: columns::time(operation, 1)?,
                    action: operation.get::<_, Json<_>>(2)?.0,
                    revision: operation.get(3)?,
                    path: columns::path(step, 0)?,
                    outcome: step.get::<_, Json<_>>(1)?.0,
                    caller: operation.get(4)?,
                    backtrace: Arc::clone(&backtrace),
                })
            })?);
        }
        entries.truncate(limit);
        Ok(entries)
    }
}
