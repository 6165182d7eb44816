//! zzz's two indexes, and handing one to git.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gix::ObjectId;

use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::git::Repository;

/// How long a lock of git's may stand before it is taken for the remains of a killed process.
const STALE_AFTER: Duration = Duration::from_secs(3);

pub(super) struct Indexes {
    pub good: PathBuf,
    pub work: PathBuf,
    sparse_patterns: Vec<u8>,
    /// The good and the work index as last read. One often becomes the other.
    parsed: [Option<Arc<Parsed>>; 2],
}

pub(super) struct Parsed {
    state: gix::index::State,
    identity: Option<(u64, u64)>,
    /// Open, so that no other file can take its identity.
    _file: File,
}

impl std::ops::Deref for Parsed {
    type Target = gix::index::State;

    fn deref(&self) -> &Self::Target {
        &self.state
    }
}

impl Parsed {
    /// Whether git has recorded that it is just this tree, as it does after a commit or checkout.
    fn holds(&self, tree: ObjectId) -> bool {
        let entries = self.entries().len().try_into().ok();
        !self.is_sparse()
            && self.tree().is_some_and(|root| (root.id, root.num_entries) == (tree, entries))
    }
}

impl Indexes {
    pub fn open(repo: &Repository, dir: &Path, good_tree: ObjectId) -> Result<Self> {
        for name in ["good-index.lock", "work-index.lock"] {
            files::remove(&dir.join(name))?;
        }
        let mut indexes = Self {
            good: dir.join("good-index"),
            work: dir.join("work-index"),
            sparse_patterns: Vec::new(),
            parsed: [None, None],
        };
        indexes.rebuild(repo, good_tree)?;
        Ok(indexes)
    }

    /// Makes the good index from the real one, whose file metadata and flags are worth keeping.
    pub fn rebuild(&mut self, repo: &Repository, good_tree: ObjectId) -> Result<()> {
        self.sparse_patterns = sparse_patterns(repo)?;
        let is_copied = replace(&repo.git_dir.join("index"), &self.good).is_ok();
        if is_copied && self.read_good(repo).is_ok_and(|index| index.holds(good_tree)) {
            return Ok(());
        }
        let reset = repo.git.call("read-tree --reset").id(good_tree).index(&self.good);
        if is_copied && reset.run().is_ok() {
            return Ok(());
        }
        // The real index is missing or damaged.
        files::remove(&self.good)?;
        reset.run().map(drop)
    }

    /// Files that leave a sparse checkout are not deletions, so a change of its patterns is followed.
    pub fn follow_sparse_checkout(&mut self, repo: &Repository, good_tree: ObjectId) -> Result<()> {
        if sparse_patterns(repo)? == self.sparse_patterns {
            Ok(())
        } else {
            self.rebuild(repo, good_tree)
        }
    }

    pub fn read_good(&mut self, repo: &Repository) -> Result<Arc<Parsed>> {
        let good = self.read(repo, &self.good)?;
        self.parsed = [Some(Arc::clone(&good)), None];
        Ok(good)
    }

    pub fn read_work(&mut self, repo: &Repository) -> Result<Arc<Parsed>> {
        let work = self.read(repo, &self.work)?;
        self.parsed[1] = Some(Arc::clone(&work));
        Ok(work)
    }

    fn read(&self, repo: &Repository, path: &Path) -> Result<Arc<Parsed>> {
        let identity = identity(path);
        if let Some(known) = self.parsed.iter().flatten().find(|known| known.identity == identity) {
            return Ok(Arc::clone(known));
        }
        let file = File::open(path).at("open", path)?;
        let index = gix::index::File::at(path, repo.hash, true, Default::default());
        let state = index.map_err(|error| Error::damaged(path, error))?.into();
        Ok(Arc::new(Parsed { state, identity, _file: file }))
    }

    /// Whether git's index is known to be the good one still.
    pub fn is_good_published(&self, repo: &Repository) -> bool {
        identity(&repo.git_dir.join("index")) == identity(&self.good)
    }

    pub fn reset_work(&self) -> Result<()> {
        replace(&self.good, &self.work).at("write", &self.work)
    }

    pub fn promote_work(&self) -> Result<()> {
        replace(&self.work, &self.good).at("write", &self.good)
    }

    /// Replaces git's index with the work index, by git's own locking protocol.
    pub fn publish_work(&self, repo: &Repository) -> Result<()> {
        let (index, lock) = (repo.git_dir.join("index"), repo.git_dir.join("index.lock"));
        let started = Instant::now();
        // An editor's `git status` holds the lock for a moment now and then.
        while let Err(error) = duplicate(&self.work, &lock) {
            if error.kind() != io::ErrorKind::AlreadyExists || started.elapsed() > STALE_AFTER {
                return Err(error).at("create", &lock);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        if identity(&index) == identity(&lock) {
            // Renaming one link over another to the same file would leave both.
            return files::remove(&lock);
        }
        fs::rename(&lock, &index).at("replace", &index)
    }
}

/// Moves away the locks that a killed git left behind, each of which would fail every later step.
pub(super) fn clear_stale_locks(repo: &Repository, branch: Option<&str>, to: &Path) -> Result<()> {
    let own = ["index.lock", "HEAD.lock", "reftable/tables.list.lock"]
        .map(|name| repo.git_dir.join(name));
    let branch = branch.map(|branch| format!("refs/heads/{branch}.lock"));
    let shared = branch.as_deref().into_iter().chain(["reftable/tables.list.lock"]);
    let started = Instant::now();
    for lock in own.into_iter().chain(shared.map(|name| repo.common_dir.join(name))) {
        let Some(first_seen) = identity(&lock) else { continue };
        let stamp = || fs::metadata(&lock).and_then(|meta| meta.modified()).ok();
        let modified = stamp();
        while identity(&lock) == Some(first_seen) && stamp() == modified {
            if started.elapsed() > STALE_AFTER {
                files::move_to(&lock, &to.join("stale-lock"))?;
            } else {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
    }
    Ok(())
}

fn sparse_patterns(repo: &Repository) -> Result<Vec<u8>> {
    files::read_or_empty(&repo.git_dir.join("info/sparse-checkout"))
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|meta| (meta.dev(), meta.ino()))
}

fn replace(from: &Path, to: &Path) -> io::Result<()> {
    files::unless_missing(fs::remove_file(to))?;
    duplicate(from, to)
}

/// git never rewrites an index in place, so a hard link serves as a copy. A copy must keep the
/// time, by which git knows which entries to distrust.
fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    let mut source = File::open(from)?;
    let mut target = File::create_new(to)?;
    let copied = io::copy(&mut source, &mut target).and(source.metadata());
    copied.and_then(|meta| target.set_modified(meta.modified()?)).inspect_err(|_| {
        let _ = fs::remove_file(to);
    })
}
