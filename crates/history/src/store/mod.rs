//! The store: one SQLite database that holds revisions, changes and contents.

mod archive;
mod blobs;
pub(crate) mod columns;
mod compact;
mod list;
mod prune;
mod record;
mod verify;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::ops::Deref;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

pub use blobs::Packed;
pub use compact::{Cleared, Compaction, Policy};
pub use list::Filter;
pub use verify::{Damage, Verification};

use crate::git::Git;
use crate::tree::Tree;
use crate::{Error, Report, Result};

const FORMAT: u32 = 1;
const DATABASE: &str = "history.db";
/// Each process that opens the store reads the whole write-ahead log, so it is emptied when it
/// grows past this.
const LOG_LIMIT: u64 = 2 << 20;
/// How long to wait for another process.
const PATIENCE: Duration = Duration::from_secs(60);

/// The history of one workspace. Any number of processes may have the same store open.
pub struct Store {
    db: Connection,
    folder: PathBuf,
    pub(crate) tree: Tree,
    clock: Box<dyn Fn() -> Timestamp + Send>,
    pub(crate) resumed: Option<Report>,
}

/// Tables that another module keeps in the store's database.
pub(crate) struct Extension {
    pub name: &'static str,
    pub version: u32,
    pub schema: &'static str,
    /// Tables and columns that hold a `Hash`, `Blob` or `FileState` whose content must outlive
    /// compaction.
    pub pins: &'static [(&'static str, &'static str)],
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
        let mut store = Self { db, folder, tree, clock: Box::new(Timestamp::now), resumed: None };
        match store.format()? {
            0 => store.create()?,
            FORMAT => {}
            found => return Err(store.newer(found, FORMAT)),
        }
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
        let open = rusqlite::Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate);
        let open = open.map_err(Error::from)?;
        let value = work(&Transaction { store: self })?;
        open.commit().map_err(Error::from)?;
        Ok(value)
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

    /// Creates the extension's tables unless they exist.
    pub(crate) fn extend(&self, extension: &Extension) -> Result<()> {
        let installed = || -> Result<bool> {
            let query = "SELECT version FROM extensions WHERE name = ?";
            match self.db.query_row(query, [extension.name], |row| row.get(0)).optional()? {
                Some(found) if found != extension.version => {
                    Err(self.newer(found, extension.version))
                }
                found => Ok(found.is_some()),
            }
        };
        if installed()? {
            return Ok(());
        }
        self.write(|_| {
            if !installed()? {
                self.db.execute_batch(extension.schema)?;
                self.db.execute(
                    "INSERT INTO extensions VALUES (?, ?)",
                    (extension.name, extension.version),
                )?;
                for pin in extension.pins {
                    self.db.execute("INSERT INTO pins VALUES (?, ?)", *pin)?;
                }
            }
            Ok(())
        })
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

    /// Moves the write-ahead log into the database, unless another process is using it.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        self.db.busy_timeout(Duration::ZERO)?;
        let done = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        self.db.busy_timeout(PATIENCE)?;
        Ok(done?)
    }

    fn log_size(&self) -> u64 {
        fs::metadata(self.folder.join(format!("{DATABASE}-wal"))).map_or(0, |log| log.len())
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

    fn newer(&self, found: u32, supported: u32) -> Error {
        Error::NewerFormat { path: self.folder.join(DATABASE), found, supported }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.log_size() > LOG_LIMIT {
            // Nothing is lost if this fails: the log stays, and the next process tries again.
            let _ = self.checkpoint();
        }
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
