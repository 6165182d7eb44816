//! Writing revisions and changes.

use std::path::Path;

use rusqlite::params;

use super::columns::{self, Json};
use crate::tree::Location;
use crate::{
    ChangeId, Error, FileState, Loss, NewChange, NewRevision, Result, RevisionId, Status, Store,
    Transaction, Transcript,
};

impl Transaction<'_> {
    /// Begins a revision. If one has the same key, that one is returned as it is.
    pub fn add_revision(&self, new: &NewRevision) -> Result<RevisionId> {
        if let Some(key) = &new.key
            && let Some(id) = self.revision_by_key(key)?
        {
            return Ok(id);
        }
        let mut insert = self.sql().prepare_cached(
            "INSERT INTO revisions (time, used, agent, session, model, key, instructions, uncertain)
             VALUES (?1, ?1, ?, ?, ?, ?, ?, ?)",
        )?;
        let now = self.now().as_microsecond();
        let id = RevisionId(insert.insert((
            now,
            &new.agent,
            &new.session,
            &new.model,
            &new.key,
            &new.instructions,
            new.uncertain,
        ))?);
        if new.transcript != Transcript::default() {
            self.set_transcript(id, &new.transcript)?;
        }
        Ok(id)
    }

    /// Replaces what was said in a revision, which is known only when it ends.
    pub fn set_transcript(&self, id: RevisionId, transcript: &Transcript) -> Result<()> {
        self.update_revision(id, "warm = ?", false)?;
        let conversation =
            (!transcript.conversation.is_empty()).then_some(Json(&transcript.conversation));
        let insert = "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)";
        self.sql().execute(insert, (id, &transcript.response, conversation))?;
        Ok(())
    }

    /// Names the model of a revision.
    pub fn set_model(&self, id: RevisionId, model: &str) -> Result<()> {
        self.update_revision(id, "model = ?", model)
    }

    /// Adds a change to a revision. Its contents must have been stored.
    pub fn add_change(&self, revision: RevisionId, new: &NewChange) -> Result<ChangeId> {
        let redact = |state: &FileState| match state {
            FileState::Absent => FileState::Absent,
            _ => FileState::Unrecoverable(Loss::Outside),
        };
        let (path, before, after) = match self.tree.locate(&new.path)? {
            Location::Inside(path) => (path, new.before.clone(), new.after.clone()),
            Location::Outside(path) => (path, redact(&new.before), redact(&new.after)),
        };
        let now = self.now().as_microsecond();
        self.update_revision(revision, "active = active + 1, used = ?", now)?;
        let mut insert = self.sql().prepare_cached(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let id = ChangeId(insert.insert(params![
            revision,
            now,
            Status::Active,
            columns::bytes(&path),
            before,
            after,
            new.private,
            new.head,
            new.new_folders,
            new.description,
            new.note,
            new.prompt,
            new.message,
            new.model,
        ])?);
        self.added.set(Some((revision, id)));
        (self.progress)();
        Ok(id)
    }

    /// Stores what is at `path` now, following no link. Of a file outside the workspace, nothing is
    /// read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<FileState> {
        match self.tree.locate(path.as_ref())? {
            Location::Inside(path) => {
                Ok(self.tree.look(&path, |file| self.put_file(file))?.into_state())
            }
            Location::Outside(path) if path.symlink_metadata().is_ok() => {
                Ok(FileState::Unrecoverable(Loss::Outside))
            }
            Location::Outside(_) => Ok(FileState::Absent),
        }
    }

    /// Notes the permission bits of a folder, relative to the workspace. Should undo have to make
    /// the folder again, it is no more open to others than this.
    pub fn note_folder(&self, path: &Path, mode: u32) -> Result<()> {
        let path = columns::bytes(path);
        if mode & 0o055 == 0o055 {
            self.sql()
                .prepare_cached("DELETE FROM closed_folders WHERE path = ?")?
                .execute([path])?;
        } else {
            self.sql()
                .prepare_cached("INSERT OR REPLACE INTO closed_folders VALUES (?, ?)")?
                .execute((path, mode & 0o777))?;
        }
        Ok(())
    }

    /// Marks a change as committed, so that it is never undone.
    pub fn supersede(&self, change: ChangeId) -> Result<()> {
        self.set_status(change, Status::Superseded)
    }

    /// Does nothing if the change is gone.
    pub(crate) fn set_status(&self, change: ChangeId, status: Status) -> Result<()> {
        let Some(old) = self.change(change)?.filter(|old| old.status != status) else {
            return Ok(());
        };
        self.sql()
            .prepare_cached("UPDATE changes SET status = ? WHERE id = ?")?
            .execute((status, change))?;
        let from = old.status;
        self.update_revision(
            old.revision,
            &format!("{from} = {from} - ?1, {status} = {status} + ?1"),
            1,
        )
    }

    /// Brings a revision's counts up to date after its changes were removed or copied in bulk.
    pub(super) fn recount(&self, id: RevisionId) -> Result<()> {
        let update = "UPDATE revisions SET (active, reverted, restored, superseded) = (
                          SELECT total(status = ?2), total(status = ?3), total(status = ?4), total(status = ?5)
                          FROM changes WHERE revision = ?1
                      ) WHERE id = ?1";
        self.sql().execute(
            update,
            (id, Status::Active, Status::Reverted, Status::Restored, Status::Superseded),
        )?;
        Ok(())
    }

    fn update_revision(
        &self,
        id: RevisionId,
        assignments: &str,
        value: impl rusqlite::ToSql,
    ) -> Result<()> {
        let update = format!("UPDATE revisions SET {assignments} WHERE id = ?");
        match self.sql().prepare_cached(&update)?.execute((value, id))? {
            0 => Err(Error::NoRevision(id)),
            _ => Ok(()),
        }
    }
}

impl Store {
    /// Counts a revision as just used, so that compaction keeps it longest. Does nothing if it is
    /// gone.
    pub fn touch(&self, id: RevisionId) -> Result<()> {
        self.sql().execute(
            "UPDATE revisions SET used = ? WHERE id = ?",
            (self.now().as_microsecond(), id),
        )?;
        Ok(())
    }
}
