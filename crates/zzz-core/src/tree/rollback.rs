//! Undoing work. Nothing is overwritten or removed unless it was saved a moment before.
//!
//! There is no `reset --hard` and no `clean` here. A two-way `read-tree` goes from the saved
//! snapshot to the target, touches only the paths in which they differ, and refuses if one of
//! them has changed again since.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use gix::ObjectId;
use gix::bstr::BString;

use super::index::clear_stale_locks;
use super::memory::with_slash;
use super::snapshot::Untracking;
use super::{Attempts, Owner, Snapshot, WorkTree, ignore};
use crate::error::{Error, Result};
use crate::git::{Change, Entry, Head, is_repository, path_of};
use crate::{files, text};

/// A second pass is needed only when the tree changes under the first.
const PASSES: usize = 5;

impl WorkTree {
    /// Saves all that differs from the last good commit, and returns files, index, HEAD and the
    /// run's branch to it.
    pub fn roll_back(&mut self, why: &str, attempts: &mut Attempts) -> Result<()> {
        self.clear_stale_locks()?;
        self.roll_back_submodules(self.good_tree, why, attempts)?;
        let mut snapshot = self.snapshot_with(Untracking::Overrule)?;
        // The rule may be in a file that git does not track, and then nothing else differs.
        snapshot.unstorable.append(&mut snapshot.swept);
        let mut also = self.stray_commits(&snapshot)?;
        also.extend(self.staged_only(&snapshot)?);
        if !also.is_empty() && self.matches(&snapshot, self.good_tree) {
            self.save(&snapshot, &also, why, attempts)?;
        }
        snapshot = self.rewind(snapshot, self.good_tree, also, why, attempts)?;
        self.reattach(&snapshot.head, attempts)?;
        self.settle(&snapshot, attempts)
    }

    /// Saves and undoes what has changed since the tree `wanted`, and leaves HEAD and git's index alone.
    pub fn return_to(
        &mut self,
        wanted: ObjectId,
        why: &str,
        attempts: &mut Attempts,
    ) -> Result<Snapshot> {
        self.roll_back_submodules(wanted, why, attempts)?;
        let snapshot = self.snapshot()?;
        self.rewind(snapshot, wanted, Vec::new(), why, attempts)
    }

    fn matches(&self, snapshot: &Snapshot, tree: ObjectId) -> bool {
        snapshot.tree == tree && snapshot.is_whole()
    }

    /// Returns the snapshot that proves the files to be `target`.
    fn rewind(
        &mut self,
        mut snapshot: Snapshot,
        target: ObjectId,
        mut also: Vec<ObjectId>,
        why: &str,
        attempts: &mut Attempts,
    ) -> Result<Snapshot> {
        let mut failure = None;
        for _ in 0..PASSES {
            if self.matches(&snapshot, target) {
                return Ok(snapshot);
            }
            let dir = self.save(&snapshot, &std::mem::take(&mut also), why, attempts)?;
            let undo = self.repo.diff(snapshot.tree, target)?;
            self.unlock_folders(&undo);
            self.clear_the_way(&snapshot, &undo, &dir, attempts)?;
            let merge = self.repo.git.call("read-tree -m -u").index(&self.indexes.work);
            failure = merge.id(snapshot.tree).id(target).run().err();
            if failure.is_none() && target == self.good_tree {
                self.indexes.promote_work()?;
                self.repopulate_submodules(&undo)?;
            }
            let after = self.snapshot_with(snapshot.untracking)?;
            let before = std::mem::replace(&mut snapshot, after);
            if before.tree == snapshot.tree && before.is_whole() {
                break;
            }
        }
        if self.matches(&snapshot, target) {
            return Ok(snapshot);
        }
        Err(failure.unwrap_or_else(|| Error::StillDirty(text::list(snapshot.changed_paths()))))
    }

    /// Tools such as Go's module cache leave folders read-only, and git would skip their files.
    fn unlock_folders(&self, undo: &[Change]) {
        let folders: BTreeSet<_> =
            undo.iter().flat_map(|change| ignore::folders_above(&change.path)).collect();
        for folder in folders.into_iter().filter_map(|folder| folder.strip_suffix(b"/")) {
            let folder = self.repo.path(folder);
            if let Ok(meta) = folder.symlink_metadata()
                && meta.is_dir()
                && meta.mode() & 0o200 == 0
            {
                // If this fails, so does the rollback, with the paths.
                let _ = fs::set_permissions(&folder, Permissions::from_mode(meta.mode() | 0o200));
            }
        }
    }

    /// Moves into `dir` what the attempt's ref does not hold and the rollback would destroy.
    fn clear_the_way(
        &self,
        snapshot: &Snapshot,
        undo: &[Change],
        dir: &Path,
        attempts: &mut Attempts,
    ) -> Result<()> {
        let is_link = |entry: Option<Entry>| entry.is_some_and(Entry::is_gitlink);
        let added_submodules =
            undo.iter().filter(|change| is_link(change.old) && !is_link(change.new));
        let repositories = added_submodules.map(|change| &change.path).chain(&snapshot.nested);
        // Where ignored files would move too, the next pass finds an ordinary folder.
        let mut paths: Vec<BString> = repositories
            .map(|path| match self.memory.has_paths_below(path) {
                true => [path, &b"/.git"[..]].concat().into(),
                false => path.clone(),
            })
            .collect();
        paths.extend_from_slice(&snapshot.unstorable);
        if undo.iter().any(|change| change.path == ignore::IGNORE_FILE) {
            paths.extend_from_slice(&snapshot.swept);
        }
        for change in undo.iter().filter(|change| change.old.is_none()) {
            let folder = with_slash(&change.path, true);
            let in_the_way = |ignored: &&BString| {
                ignored.starts_with(&folder)
                    || (!ignored.ends_with(b"/") && folder.starts_with(&with_slash(ignored, true)))
            };
            paths.extend(snapshot.ignored.iter().filter(in_the_way).cloned());
        }
        paths.sort();
        paths.dedup();
        for path in &paths {
            let path = path.strip_suffix(b"/").unwrap_or(path);
            files::move_to(&self.repo.path(path), &dir.join(path_of(path)))?;
        }
        if !paths.is_empty() {
            attempts.notices.push(format!("moved {} to {}", text::list(&paths), dir.display()));
        }
        Ok(())
    }

    /// Returns each submodule to the commit that the tree `wanted` records.
    fn roll_back_submodules(
        &mut self,
        wanted: ObjectId,
        why: &str,
        attempts: &mut Attempts,
    ) -> Result<()> {
        if !self.repo.root().join(".gitmodules").exists() && self.submodules.is_empty() {
            return Ok(());
        }
        for (path, recorded) in self.scan()?.survey.gitlinks {
            let Some(submodule) = self.submodules.get_mut(&path) else { continue };
            submodule.measure_from(self.objects.entry(wanted, &path)?.unwrap_or(recorded))?;
            submodule.roll_back(why, attempts)?;
        }
        Ok(())
    }

    /// Checks out again, from what git still has, the submodules that an attempt deleted.
    fn repopulate_submodules(&mut self, undo: &[Change]) -> Result<()> {
        for path in undo.iter().map(|change| &change.path) {
            if self.submodules.contains_key(path) && !is_repository(&self.repo.path(path)) {
                let update =
                    self.repo.git.call("submodule update --checkout --recursive --no-fetch --");
                update.arg(path_of(path)).index(&self.indexes.work).output()?;
            }
        }
        Ok(())
    }

    pub(super) fn clear_stale_locks(&self) -> Result<()> {
        let branch = match &self.owner {
            Owner::Run { branch } => Some(branch.as_str()),
            Owner::User { .. } => None,
        };
        clear_stale_locks(&self.repo, branch, &self.state_dir)
    }

    /// Puts HEAD back on the last good commit. The commits that it leaves have been saved.
    pub(super) fn reattach(&self, head: &Head, attempts: &mut Attempts) -> Result<()> {
        const WHY: &str = "zzz: back to the last good commit";
        self.repo.quit_operations(head)?;
        let is_on = |branch| head.branch.as_ref() == Some(branch);
        let branch = match &self.owner {
            Owner::Run { branch } if is_on(branch) && head.commit == Some(self.good) => {
                return Ok(());
            }
            Owner::User { .. } if head.commit == Some(self.good) => return Ok(()),
            Owner::Run { branch } => {
                self.repo.set_ref(&crate::git::branch_ref(branch), self.good, WHY)?;
                branch
            }
            Owner::User { branch: Some(branch), .. }
                if self.repo.branch_tip(branch)? == Some(self.good) =>
            {
                branch
            }
            Owner::User { .. } => return self.repo.set_ref("HEAD", self.good, WHY),
        };
        if is_on(branch) {
            return Ok(());
        }
        if let Some(other) = &head.branch {
            attempts
                .notices
                .push(format!("found HEAD on the branch {other}, and left that branch as it is, with any commits made on it"));
        }
        self.repo.attach(branch, head.branch.as_deref())
    }

    /// Makes the snapshot, which HEAD now holds, the state that git and the next scan start from.
    pub(super) fn settle(&mut self, snapshot: &Snapshot, attempts: &mut Attempts) -> Result<()> {
        self.indexes.promote_work()?;
        self.indexes.publish_work(&self.repo)?;
        self.memory.remember_rules(&snapshot.rules)?;
        self.hide_exposed(snapshot, attempts)
    }

    /// Keeps the next `git add -A` or `git clean`, anybody's, away from once-ignored files.
    pub(super) fn hide_exposed(&self, snapshot: &Snapshot, attempts: &mut Attempts) -> Result<()> {
        let hidden = ignore::exclude(&self.repo, &snapshot.exposed)?;
        if !hidden.is_empty() {
            attempts.notices.push(format!(
                "left uncommitted, and listed in git's info/exclude, what was ignored earlier in this run: {}",
                text::list(hidden)
            ));
        }
        Ok(())
    }
}
