//! The commits and staged files that an agent made, made fit to keep under a ref of ours.

use std::collections::{BTreeMap, HashMap, HashSet};

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::WriteTo;

use super::{Owner, Snapshot, WorkTree};
use crate::error::{IoContext, Result};
use crate::git::{Change, parse_changes};

impl WorkTree {
    /// HEAD and the run's branch, where they have left the last good commit. Ignored files are
    /// taken out of their history.
    pub(super) fn stray_commits(&self, snapshot: &Snapshot) -> Result<Vec<ObjectId>> {
        let mut tips = Vec::from_iter(snapshot.head.commit);
        if let Owner::Run { branch } = &self.owner
            && snapshot.head.branch.as_ref() != Some(branch)
        {
            tips.extend(self.repo.branch_tip(branch)?);
        }
        tips.dedup();
        tips.retain(|&tip| tip != self.good);
        if tips.is_empty() {
            return Ok(tips);
        }
        let list = self.repo.git.call("rev-list --reverse --topo-order");
        let list = list.args(tips.iter().map(ObjectId::to_string)).args(["--not", "--remotes"]);
        let commits = list.id(self.good).text()?;
        let added = "diff-tree --stdin -r -m --root -z --raw --no-commit-id --diff-filter=A";
        let added = parse_changes(&self.repo.git.call(added).input(format!("{commits}\n")).run()?);
        let ignored = self.ignored_among(&added, snapshot)?;
        if ignored.is_empty() {
            return Ok(tips);
        }
        let removals = ignored.into_iter().map(|path| (path, None)).collect();
        let mut rewritten = HashMap::new();
        for id in commits.lines().filter_map(|id| id.parse().ok()) {
            let mut commit = self.objects.commit(id)?;
            commit.tree = self.repo.overlay(&self.objects, commit.tree, &removals)?;
            for parent in &mut commit.parents {
                *parent = *rewritten.get(parent).unwrap_or(parent);
            }
            commit.extra_headers.retain(|(name, _)| !name.starts_with(b"gpgsig"));
            let mut bytes = Vec::new();
            commit.write_to(&mut bytes).at("rewrite a commit in", self.repo.root())?;
            let store = self.repo.git.call("hash-object -t commit -w --stdin");
            rewritten.insert(id, store.input(bytes).object_id()?);
        }
        Ok(tips.iter().map(|tip| *rewritten.get(tip).unwrap_or(tip)).collect())
    }

    /// Moves the last good commit up to what a remote has of the run's branch, if the agent
    /// pulled or pushed. Folding those commits would make every later push fail.
    pub fn keep_published(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let (Owner::Run { branch }, Some(head)) = (&self.owner, snapshot.head.commit) else {
            return Ok(());
        };
        if head == self.good || snapshot.head.branch.as_ref() != Some(branch) {
            return Ok(());
        }
        let tips = self.repo.git.call("for-each-ref --format=%(objectname)");
        for tip in tips.arg(format!("refs/remotes/*/{branch}")).text()?.lines() {
            let shared = self.repo.git.call("merge-base").id(head).arg(tip).answer()?;
            if let Some(shared) = shared.and_then(|id| id.parse().ok())
                && shared != self.good
                && self.repo.is_ancestor(self.good, shared)?
            {
                self.measure_from(shared)?;
                *snapshot = self.snapshot()?;
            }
        }
        Ok(())
    }

    /// A commit of the versions that exist only in git's index, if there are any.
    pub(super) fn staged_only(&self, snapshot: &Snapshot) -> Result<Option<ObjectId>> {
        let differences = |from| -> Result<Vec<Change>> {
            // A damaged index holds nothing to keep.
            let diff = self.repo.git.call("diff-index --cached -z --raw").id(from).output()?;
            Ok(parse_changes(&diff.data))
        };
        let mut staged = differences(snapshot.head.commit.unwrap_or(self.good))?;
        if staged.is_empty() {
            return Ok(None);
        }
        let unlike_files: HashSet<_> =
            differences(snapshot.tree)?.into_iter().map(|c| c.path).collect();
        let ignored = self.ignored_among(&staged, snapshot)?;
        staged.retain(|change| {
            change.new.is_some_and(|entry| !entry.is_gitlink())
                && unlike_files.contains(&change.path)
                && !ignored.contains(&change.path)
        });
        if staged.is_empty() {
            return Ok(None);
        }
        let edits: BTreeMap<_, _> =
            staged.into_iter().map(|change| (change.path, change.new)).collect();
        let tree = self.repo.overlay(&self.objects, self.good_tree, &edits)?;
        self.repo.commit_tree(tree, &[self.good], "zzz: what was only staged").map(Some)
    }

    /// The paths that these changes write which have been ignored, and are not tracked anyway.
    pub(super) fn ignored_among(
        &self,
        changes: &[Change],
        snapshot: &Snapshot,
    ) -> Result<HashSet<BString>> {
        let is_ignored = |change: &&Change| {
            change.new.is_some_and(|entry| {
                let (path, is_dir) = (&change.path, entry.is_gitlink());
                snapshot.rules.ignores(path, is_dir)
                    || self.memory.covers(path, is_dir, &snapshot.rules)
            })
        };
        let mut paths = HashSet::new();
        for change in changes.iter().filter(is_ignored) {
            if self.objects.entry(self.good_tree, &change.path)?.is_none() {
                paths.insert(change.path.clone());
            }
        }
        Ok(paths)
    }
}
