//! Saving work before it is undone.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use gix::ObjectId;

use super::{Snapshot, WorkTree};
use crate::error::{IoContext, Result};
use crate::files;
use crate::git::{Change, attempts_prefix, path_of};

/// Where one iteration's undone work goes, and what there is to tell of it.
pub(crate) struct Attempts {
    run: String,
    run_dir: PathBuf,
    pub iter: u32,
    /// The names of the saved attempts: `<iter>.<n>`.
    pub saved: BTreeSet<String>,
    pub notices: Vec<String>,
}

impl Attempts {
    pub fn new(run: &str, run_dir: PathBuf, iter: u32) -> Self {
        Self { run: run.to_owned(), run_dir, iter, saved: BTreeSet::new(), notices: Vec::new() }
    }

    pub(super) fn ref_name(&self, name: &str) -> String {
        format!("{}{name}", attempts_prefix(&self.run))
    }
}

/// The `n` of an attempt named `<iter>.<n>`.
pub(crate) fn attempt_number(name: &str, iter: u32) -> Option<u32> {
    name.strip_prefix(&format!("{iter}."))?.parse().ok()
}

/// The part of an attempt that its ref cannot hold, laid out like the work tree.
pub(crate) fn files_dir(run_dir: &Path, name: &str) -> PathBuf {
    run_dir.join("attempts").join(name)
}

impl WorkTree {
    /// Saves a snapshot as a commit on the last good one, with `also` as further parents.
    /// Returns the folder for whatever else must be kept.
    pub(super) fn save(
        &self,
        snapshot: &Snapshot,
        also: &[ObjectId],
        why: &str,
        attempts: &mut Attempts,
    ) -> Result<PathBuf> {
        let name = self.next_attempt(attempts)?;
        let message = format!("zzz: attempt {name} of run {}\n\n{why}\n", attempts.run);
        let commit =
            self.repo.commit_tree(snapshot.tree, &[&[self.good], also].concat(), &message)?;
        let objects = self
            .repo
            .git
            .call("rev-list --objects --no-object-names --missing=allow-any")
            .id(commit);
        for id in objects.args(["--not", "--remotes"]).id(self.good).text()?.lines() {
            self.objects.sync(id)?;
        }
        self.unlock_attempt(&attempts.ref_name(&name))?;
        // The empty old value refuses to replace an earlier attempt.
        let create = self.repo.git.call("update-ref").config("core.fsync=reference");
        create.arg(attempts.ref_name(&name)).id(commit).arg("").run()?;

        let dir = files_dir(&attempts.run_dir, &name).join(path_of(self.prefix()));
        attempts.saved.insert(name);
        for change in &snapshot.changes {
            let path = self.repo.path(&change.path);
            self.keep_exact_bytes(change, &path, &dir).at("keep a copy of", &path)?;
        }
        Ok(dir)
    }

    /// Listing the run's refs instead would take longer with every attempt.
    fn next_attempt(&self, attempts: &Attempts) -> Result<String> {
        let mut number = 1;
        loop {
            let name = format!("{}.{number}", attempts.iter);
            if self.repo.resolve(&attempts.ref_name(&name))?.is_none() {
                return Ok(name);
            }
            number += 1;
        }
    }

    /// Only this run writes the ref, so a lock on it is that of a git that was killed.
    pub(super) fn unlock_attempt(&self, ref_name: &str) -> Result<()> {
        files::remove(&self.repo.common_dir.join(format!("{ref_name}.lock")))
    }

    /// Clean filters and line-ending conversion can drop bytes on the way into git.
    fn keep_exact_bytes(&self, change: &Change, path: &Path, dir: &Path) -> std::io::Result<()> {
        let Some(entry) = change.new.filter(|entry| entry.is_file()) else { return Ok(()) };
        let Some(mut file) = files::unless_missing(File::open(path).map(Some))? else {
            return Ok(());
        };
        let (kind, length) = (gix::objs::Kind::Blob, file.metadata()?.len());
        let (progress, interrupt) = (&mut gix::progress::Discard, &AtomicBool::new(false));
        let raw = gix::objs::compute_stream_hash(
            self.repo.hash,
            kind,
            &mut file,
            length,
            progress,
            interrupt,
        );
        if raw.ok() != Some(entry.id) {
            let copy = dir.join(path_of(&change.path));
            fs::create_dir_all(copy.parent().unwrap_or(dir))?;
            fs::copy(path, &copy)?;
            File::open(&copy)?.sync_data()?;
        }
        Ok(())
    }

    /// Writes the changes of a snapshot as a patch that `git apply` takes.
    pub fn write_patch(&self, snapshot: &Snapshot, path: &Path) -> Result<()> {
        let call = self.repo.git.call("diff-tree -p --binary --output").arg(path);
        call.id(self.good_tree).id(snapshot.tree).run().map(drop)
    }
}
