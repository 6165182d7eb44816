//! A workspace with a store beside it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use history::{
    Effect, NewChange, NewRevision, Outcome, Reason, Report, Request, RevisionId, Status, Store,
};
use tempfile::TempDir;

pub use crate::common::{open, shell};

pub const RESTORED: Outcome = Outcome::Done(Effect::Restored);
pub const REMOVED: Outcome = Outcome::Done(Effect::Removed);
pub const MERGED: Outcome = Outcome::Done(Effect::Merged);
pub const UNCHANGED: Outcome = Outcome::Done(Effect::Unchanged);
pub const EDITED: Outcome = Outcome::Skipped(Reason::Edited);
pub const COMMITTED: Outcome = Outcome::Skipped(Reason::Committed);

pub struct Scene {
    pub store: Store,
    pub home: TempDir,
}

impl Scene {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("work")).unwrap();
        let config =
            "[user]\nname = test\nemail = test@example.invalid\n[maintenance]\nauto = false\n";
        fs::write(home.path().join(".gitconfig"), config).unwrap();
        Self { store: open(home.path()), home }
    }

    /// A repository whose first commit holds what `script` makes.
    pub fn repository(script: &str) -> Self {
        let scene = Self::new();
        scene.sh(&format!("git init -qb main; {script}; git add -A; git commit -qm first"));
        scene
    }

    pub fn sh(&self, script: &str) -> String {
        let output = shell(self.home.path(), script).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.store.workspace().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o7777
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub fn revision(&self) -> RevisionId {
        self.store.write(|tx| tx.add_revision(&NewRevision::default())).unwrap()
    }

    /// Records what `act` does to `paths`.
    pub fn record(
        &self,
        revision: RevisionId,
        paths: &[impl AsRef<Path>],
        act: impl FnOnce(),
    ) -> RevisionId {
        record(&self.store, revision, paths, act);
        revision
    }

    /// Records what `script` does to `paths` as a new revision.
    pub fn agent(&self, paths: &[&str], script: &str) -> RevisionId {
        self.record(self.revision(), paths, || drop(self.sh(script)))
    }

    /// Records the writing of one file in `revision`.
    pub fn edit(&self, revision: RevisionId, name: &str, content: impl AsRef<[u8]>) -> RevisionId {
        self.record(revision, &[name], || self.write(name, content))
    }

    pub fn undo(&self) -> Vec<Outcome> {
        outcomes(self.store.undo(&Request::default()).unwrap())
    }

    pub fn undo_merging(&self) -> Vec<Outcome> {
        outcomes(self.store.undo(&Request { merge: true, ..Request::default() }).unwrap())
    }

    pub fn redo(&self) -> Vec<Outcome> {
        outcomes(self.store.redo(&Request::default()).unwrap())
    }

    pub fn statuses(&self, revision: RevisionId) -> Vec<Status> {
        self.store.changes(revision).unwrap().iter().map(|change| change.status).collect()
    }

    /// Flips a bit of the stored content that has `size` bytes.
    pub fn damage(&self, size: usize) {
        let db = rusqlite::Connection::open(self.store.folder().join("history.db")).unwrap();
        let chunk = "blob = (SELECT id FROM blobs WHERE size = ?1) AND position = 0";
        let select = format!("SELECT data FROM chunks WHERE {chunk}");
        let mut data: Vec<u8> = db.query_row(&select, [size as i64], |row| row.get(0)).unwrap();
        data[1] ^= 1;
        db.execute(&format!("UPDATE chunks SET data = ?2 WHERE {chunk}"), (size as i64, data))
            .unwrap();
    }
}

pub fn record(store: &Store, revision: RevisionId, paths: &[impl AsRef<Path>], act: impl FnOnce()) {
    let head = store.head().unwrap();
    let missing = |path: &Path| {
        path.ancestors().skip(1).filter(|up| !store.workspace().join(up).is_dir()).count()
    };
    let look = |tx: &history::Transaction<'_>| -> history::Result<Vec<_>> {
        paths
            .iter()
            .map(|path| Ok((path.as_ref(), tx.save(path)?, missing(path.as_ref()) as u32)))
            .collect()
    };
    let recorded = store.write(|tx| {
        let earlier = look(tx)?;
        act();
        for (path, before, new_folders) in earlier {
            let (after, head) = (tx.save(path)?, head.clone());
            tx.add_change(
                revision,
                &NewChange {
                    path: path.into(),
                    before,
                    after,
                    head,
                    new_folders,
                    ..NewChange::default()
                },
            )?;
        }
        history::Result::<()>::Ok(())
    });
    recorded.unwrap();
}

pub fn of(revision: RevisionId) -> Request {
    Request { revision: Some(revision), ..Request::default() }
}

pub fn outcomes(report: Report) -> Vec<Outcome> {
    report.files.into_iter().map(|file| file.outcome).collect()
}

/// Bytes that do not compress.
pub fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Twelve numbered lines, with some replaced.
pub fn lines(replaced: &[(usize, &str)]) -> String {
    let line = |number: usize| {
        replaced
            .iter()
            .find(|(at, _)| *at == number)
            .map_or(number.to_string(), |(_, text)| (*text).into())
    };
    (1..=12).map(|number| line(number) + "\n").collect()
}
