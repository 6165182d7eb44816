//! The work tree of a run: what changed in it, and committing or undoing that.
//!
//! The agent may do anything to git's index, so zzz keeps two of its own. The *good* index is
//! the last good commit. The *work* index is made from it for each [`Snapshot`]. The real one is
//! only ever replaced by one of them.

mod attempt;
mod commit;
mod history;
mod ignore;
mod index;
mod inspect;
mod listings;
mod memory;
mod protect;
mod rollback;
mod snapshot;
mod tracked;
mod untracked;
mod write_tree;

use std::collections::BTreeMap;
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::BString;

pub(crate) use attempt::{Attempts, attempt_number, files_dir};
pub(crate) use commit::NewCommit;
use index::Indexes;
use listings::Listings;
use memory::IgnoreMemory;
pub(crate) use protect::Protection;
pub(crate) use snapshot::Snapshot;

use crate::error::Result;
use crate::files;
use crate::git::{Objects, Repository};

pub(crate) struct WorkTree {
    pub repo: Repository,
    objects: Objects,
    /// Holds the indexes and the memory of ignored files.
    state_dir: PathBuf,
    indexes: Indexes,
    listings: Listings,
    memory: IgnoreMemory,
    owner: Owner,
    good: ObjectId,
    good_tree: ObjectId,
    submodules: BTreeMap<BString, WorkTree>,
}

/// Whose HEAD this is.
enum Owner {
    /// The run's, on this branch, which is the only one that zzz moves.
    Run { branch: String },
    /// The user's, as in a submodule, and on this branch when first seen.
    User { branch: Option<String>, prefix: BString },
}

impl WorkTree {
    /// Follows a work tree whose last good commit is `good`, whatever state it is in now.
    pub fn open(
        repo: Repository,
        state_dir: PathBuf,
        branch: &str,
        good: ObjectId,
    ) -> Result<Self> {
        Self::open_for(Owner::Run { branch: branch.to_owned() }, repo, state_dir, good)
    }

    /// Follows a work tree whose HEAD is detached at `good`. No branch is moved.
    pub fn open_detached(repo: Repository, state_dir: PathBuf, good: ObjectId) -> Result<Self> {
        Self::open_for(
            Owner::User { branch: None, prefix: BString::default() },
            repo,
            state_dir,
            good,
        )
    }

    fn open_for(
        owner: Owner,
        repo: Repository,
        state_dir: PathBuf,
        good: ObjectId,
    ) -> Result<Self> {
        files::create_private_dir(&state_dir)?;
        let objects = Objects::open(&repo)?;
        let good_tree = objects.commit(good)?.tree;
        Ok(Self {
            indexes: Indexes::open(&repo, &state_dir, good_tree)?,
            listings: Listings::probe(&repo.git_dir),
            memory: IgnoreMemory::load(&repo, &state_dir)?,
            good_tree,
            submodules: BTreeMap::new(),
            repo,
            objects,
            state_dir,
            owner,
            good,
        })
    }

    pub fn good(&self) -> ObjectId {
        self.good
    }

    /// Makes `commit` the one that changes are measured from and rollbacks return to.
    pub fn measure_from(&mut self, commit: ObjectId) -> Result<()> {
        if commit != self.good {
            let tree = self.objects.commit(commit)?.tree;
            self.indexes.rebuild(&self.repo, tree)?;
            (self.good, self.good_tree) = (commit, tree);
        }
        Ok(())
    }

    pub fn committed_at(&self, commit: ObjectId) -> Result<i64> {
        Ok(self.objects.commit(commit)?.committer.time.seconds)
    }

    /// The path of this tree below the run's root: empty, or with a final slash.
    fn prefix(&self) -> &[u8] {
        match &self.owner {
            Owner::Run { .. } => b"",
            Owner::User { prefix, .. } => prefix,
        }
    }
}
