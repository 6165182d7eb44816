//! Reading revisions and changes. Nothing here reads a file's content.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Params, Row, named_params};

use super::columns::{self, Json};
use crate::{
    Change, ChangeId, Counts, Error, NewChange, Result, Revision, RevisionId, Store, Tier,
    Transcript,
};

const REVISIONS: &str = "SELECT id, time, warm, active, reverted, restored, superseded, dropped, \
                         agent, session, model, instructions, uncertain FROM revisions";
/// Matches the file `:path` and all below it, by a range so that the index serves: `0` follows `/`.
const AT_OR_BELOW: &str =
    "(path = :path OR path > CAST(:path || '/' AS BLOB) AND path < CAST(:path || '0' AS BLOB))";

/// Which revisions to list. The default is all that changed something.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// At most this many, the newest.
    pub limit: Option<usize>,
    /// Only those older than this one, to page through a listing.
    pub before: Option<RevisionId>,
    /// Only those begun at this time or later.
    pub since: Option<Timestamp>,
    /// Only those of this agent.
    pub agent: Option<String>,
    /// Only those of this session.
    pub session: Option<String>,
    /// Only those that changed this file, or a file below this folder.
    pub path: Option<PathBuf>,
    /// Also those that changed nothing.
    pub include_empty: bool,
}

impl Store {
    /// Revisions, newest first.
    pub fn revisions(&self, filter: &Filter) -> Result<Vec<Revision>> {
        let path = filter
            .path
            .as_deref()
            .map(|path| self.tree.scope(path))
            .transpose()?
            .unwrap_or_default();
        let query = format!(
            "{REVISIONS} WHERE id < :before AND time >= :since
             AND (:empty OR active + reverted + restored + superseded > 0)
             AND (:agent IS NULL OR agent = :agent) AND (:session IS NULL OR session = :session)
             AND (:path = x'' OR id IN (SELECT revision FROM changes WHERE {AT_OR_BELOW}))
             ORDER BY id DESC LIMIT :limit"
        );
        let values = named_params! {
            ":before": filter.before.unwrap_or(RevisionId(i64::MAX)),
            ":since": filter.since.map_or(i64::MIN, Timestamp::as_microsecond),
            ":empty": filter.include_empty,
            ":agent": filter.agent,
            ":session": filter.session,
            ":path": columns::bytes(&path),
            ":limit": filter.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1),
        };
        self.rows(&query, values, revision)
    }

    /// As [`revisions`](Self::revisions), each with the files that it changed, in order.
    pub fn revisions_with_files(&self, filter: &Filter) -> Result<Vec<(Revision, Vec<PathBuf>)>> {
        self.consistently(|| {
            let mut query = self.sql().prepare("SELECT path FROM changes WHERE revision = ?")?;
            let with_files = |revision: Revision| {
                let files = query.query_map([revision.id], |row| columns::path(row, 0))?;
                let mut files = files.collect::<Result<Vec<_>, _>>()?;
                files.sort();
                files.dedup();
                Ok((revision, files))
            };
            self.revisions(filter)?.into_iter().map(with_files).collect()
        })
    }

    /// One revision.
    pub fn revision(&self, id: RevisionId) -> Result<Revision> {
        self.rows(&format!("{REVISIONS} WHERE id = ?"), [id], revision)?
            .pop()
            .ok_or(Error::NoRevision(id))
    }

    /// The revision that was recorded with `key`.
    pub fn revision_by_key(&self, key: &str) -> Result<Option<RevisionId>> {
        Ok(self.rows("SELECT id FROM revisions WHERE key = ?", [key], |row| row.get(0))?.pop())
    }

    /// What was said in a revision.
    pub fn transcript(&self, id: RevisionId) -> Result<Transcript> {
        self.revision(id)?;
        let query =
            "SELECT response, coalesce(conversation, '[]') FROM transcripts WHERE revision = ?";
        let found = self.sql().query_row(query, [id], |row| {
            Ok(Transcript { response: row.get(0)?, conversation: row.get::<_, Json<_>>(1)?.0 })
        });
        Ok(found.optional()?.unwrap_or_default())
    }

    /// A revision's changes, oldest first. A file may have several.
    pub fn changes(&self, id: RevisionId) -> Result<Vec<Change>> {
        self.revision(id)?;
        self.changes_where("revision = ? ORDER BY id", [id])
    }

    /// One change.
    pub fn change(&self, id: ChangeId) -> Result<Option<Change>> {
        Ok(self.changes_where("id = ?", [id])?.pop())
    }

    /// The changes to a file, or to the files below a folder, newest first. The empty path gives
    /// every change.
    pub fn changes_to(&self, path: impl AsRef<Path>) -> Result<Vec<Change>> {
        let path = self.tree.scope(path.as_ref())?;
        match columns::bytes(&path) {
            [] => self.changes_where("true ORDER BY id DESC", []),
            path => self.changes_where(&format!("{AT_OR_BELOW} ORDER BY id DESC"), [path]),
        }
    }

    /// The files that were changed after `time`, each once, in order.
    pub fn files_changed_since(&self, time: Timestamp) -> Result<Vec<PathBuf>> {
        let query = "SELECT DISTINCT path FROM changes WHERE time > ? ORDER BY path";
        self.rows(query, [time.as_microsecond()], |row| columns::path(row, 0))
    }

    pub(crate) fn closed_folders(&self) -> Result<Vec<(PathBuf, u32)>> {
        self.rows("SELECT path, mode FROM closed_folders", [], |row| {
            Ok((columns::path(row, 0)?, row.get(1)?))
        })
    }

    pub(crate) fn changes_where(
        &self,
        condition: &str,
        values: impl Params,
    ) -> Result<Vec<Change>> {
        self.rows(&format!("SELECT * FROM changes WHERE {condition}"), values, change)
    }

    pub(crate) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.sql().prepare_cached(query)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

fn revision(row: &Row<'_>) -> rusqlite::Result<Revision> {
    Ok(Revision {
        id: row.get(0)?,
        time: columns::time(row, 1)?,
        tier: if row.get(2)? { Tier::Warm } else { Tier::Hot },
        counts: Counts {
            active: row.get(3)?,
            reverted: row.get(4)?,
            restored: row.get(5)?,
            superseded: row.get(6)?,
            dropped: row.get(7)?,
        },
        agent: row.get(8)?,
        session: row.get(9)?,
        model: row.get(10)?,
        instructions: row.get(11)?,
        uncertain: row.get(12)?,
    })
}

fn change(row: &Row<'_>) -> rusqlite::Result<Change> {
    Ok(Change {
        id: row.get(0)?,
        revision: row.get(1)?,
        time: columns::time(row, 2)?,
        status: row.get(3)?,
        recorded: NewChange {
            path: columns::path(row, 4)?,
            before: row.get(5)?,
            after: row.get(6)?,
            private: row.get(7)?,
            head: row.get(8)?,
            new_folders: row.get(9)?,
            description: row.get(10)?,
            note: row.get(11)?,
            prompt: row.get(12)?,
            message: row.get(13)?,
            model: row.get(14)?,
        },
    })
}
