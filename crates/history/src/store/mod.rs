//! The store: one SQLite database that holds revisions, changes and contents.

mod archive;
mod blobs;
pub(crate) mod columns;
mod compact;
mod gaps;
mod list;
mod log;
mod prune;
mod record;
mod verify;

use std::cell::Cell;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::ops::Deref;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

pub use blobs::Packed;
pub use compact::{Cleared, Compaction, Policy};
pub use gaps::Gap;
pub use list::Filter;
pub use verify::{Damage, Verification};

use crate::git::Git;
use crate::tree::Tree;
use crate::{ChangeId, Error, Report, Result, RevisionId};

const FORMAT: u32 = 1;
const DATABASE: &str = "history.db";
/// How long to wait for another process.
const PATIENCE: Duration = Duration::from_secs(60);

/// The history of one workspace. Any number of processes may have the same store open.
pub struct Store {
    db: Connection,
    folder: PathBuf,
    pub(crate) tree: Tree,
    clock: Box<dyn Fn() -> Timestamp + Send>,
    progress: Box<dyn Fn() + Send>,
    /// The newest change of the transaction under way.
    added: Cell<Option<(RevisionId, ChangeId)>>,
    new_gap: Option<Gap>,
    pub(crate) keeps_stacks: bool,
    pub(crate) resumed: Option<Report>,
}

impl Store {
    /// Opens the store in `folder`, creating it if need be, for the files under `workspace`.
    ///
    /// Keep `folder` outside the workspace, where an agent's `git clean` cannot reach it. An undo
    /// that a killed process left half done is finished now: see [`resumed`](Self::resumed).
    pub fn open(folder: impl AsRef<Path>, workspace: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let tree = Tree::open(workspace.as_ref())?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .map_err(Error::io("create", folder))?;
        let folder = std::path::absolute(folder).map_err(Error::io("find", folder))?;
        let db = Connection::open(folder.join(DATABASE))?;
        db.busy_timeout(PATIENCE)?;
        // A checkpoint waits for the disk twice, which a capture has no time for.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        let mut store = Self {
            db,
            folder,
            tree,
            clock: Box::new(Timestamp::now),
            progress: Box::new(|| ()),
            added: Cell::new(None),
            new_gap: None,
            keeps_stacks: true,
            resumed: None,
        };
        match store.format()? {
            0 => store.create()?,
            FORMAT => {}
            found => return Err(store.newer(found, FORMAT)),
        }
        store.new_gap = store.find_gap()?;
        // On a full disk the store must still open for reading. The next undo or compaction tries
        // again, and says why not.
        store.resumed = store.resume_if_abandoned().unwrap_or(None);
        Ok(store)
    }

    /// Takes the time from `clock` instead of the system.
    #[must_use]
    pub fn with_clock(mut self, clock: impl Fn() -> Timestamp + Send + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Calls `progress` for each piece of content that is read or stored and for each change, so
    /// that a caller with a deadline can tell a long job from one that is stuck.
    #[must_use]
    pub fn with_progress(mut self, progress: impl Fn() + Send + 'static) -> Self {
        self.progress = Box::new(progress);
        self
    }

    /// Puts only the source line of each call into the audit record, and not the stack. Looking up
    /// a stack's names can take ten times as long as an undo, and finds none in a stripped program.
    #[must_use]
    pub fn without_stacks(mut self) -> Self {
        self.keeps_stacks = false;
        self
    }

    /// Where the store is kept.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The workspace, with symbolic links resolved.
    pub fn workspace(&self) -> &Path {
        self.tree.root()
    }

    /// A path as changes spell it: relative to the workspace, or absolute if it lies outside.
    pub fn relative(&self, path: &Path) -> Result<PathBuf> {
        self.tree.scope(path)
    }

    /// The commit that the workspace has checked out. `None` outside git and before the first
    /// commit.
    pub fn head(&self) -> Result<Option<String>> {
        Git::discover(self.workspace()).map_or(Ok(None), |git| git.head())
    }

    /// Runs `work` as one transaction: other processes see all of it or, if it fails or is killed,
    /// none.
    ///
    /// Other writers wait meanwhile. Content is safe from compaction only once a change names it,
    /// so store both in the same transaction.
    pub fn write<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let open = self.begin_writing()?;
        let value = work(&Transaction { store: self })?;
        open.commit().map_err(Error::from)?;
        self.leave_mark();
        Ok(value)
    }

    /// Runs `work` as [`write`](Self::write) does, and then takes it all back.
    fn rehearse<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let _open = self.begin_writing()?;
        work(&Transaction { store: self })
    }

    fn begin_writing(&self) -> Result<rusqlite::Transaction<'_>> {
        let open = rusqlite::Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        self.added.set(None);
        Ok(open)
    }

    /// Runs several reads on one state of the store.
    pub(crate) fn consistently<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _snapshot =
            self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        work()
    }

    pub(crate) fn sql(&self) -> &Connection {
        &self.db
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// Excludes other undos and compactions until the file is dropped. `None` if one is running.
    pub(crate) fn try_lock(&self) -> Result<Option<File>> {
        self.try_lock_named("lock")
    }

    fn try_lock_named(&self, name: &str) -> Result<Option<File>> {
        let path = self.folder.join(name);
        let file = File::options().create(true).append(true).mode(0o600).open(&path);
        let file = file.map_err(Error::io("open", &path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path)(error)),
        }
    }

    pub(crate) fn lock(&self) -> Result<File> {
        self.lock_named("lock")
    }

    /// Waits for the lock on the file `name` in the store's folder.
    pub(crate) fn lock_named(&self, name: &str) -> Result<File> {
        let began = Instant::now();
        loop {
            match self.try_lock_named(name)? {
                Some(lock) => return Ok(lock),
                None if began.elapsed() < PATIENCE => sleep(Duration::from_millis(2)),
                None => return Err(Error::Busy(self.folder.clone())),
            }
        }
    }

    fn format(&self) -> Result<u32> {
        Ok(self.db.query_row("PRAGMA user_version", [], |row| row.get(0))?)
    }

    fn create(&self) -> Result<()> {
        // SQLite does not wait its turn to change the journal mode.
        let _lock = self.lock()?;
        if self.format()? != 0 {
            return Ok(());
        }
        let path = self.folder.join(DATABASE);
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        fs::set_permissions(&path, private).map_err(Error::io("protect", &path))?;
        self.db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        self.write(|_| {
            self.db.execute_batch(include_str!("schema.sql"))?;
            Ok(self.db.pragma_update(None, "user_version", FORMAT)?)
        })
    }

    pub(crate) fn newer(&self, found: u32, supported: u32) -> Error {
        Error::NewerFormat { path: self.folder.join(DATABASE), found, supported }
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store")
            .field("folder", &self.folder)
            .field("workspace", &self.workspace())
            .finish()
    }
}

/// A store that is being written to: see [`Store::write`]. Reads through it see its own writes.
#[derive(Debug)]
pub struct Transaction<'a> {
    store: &'a Store,
}

impl Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
