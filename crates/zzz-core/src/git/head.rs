//! Where HEAD is, and putting it back.

use gix::ObjectId;

use super::{Repository, branch_ref};
use crate::error::Result;

/// An operation that git can be left in the middle of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operation {
    pub name: &'static str,
    /// What git keeps in its folder meanwhile.
    marker: &'static str,
    /// Forgets the operation and touches neither files nor branches.
    quit: &'static str,
}

const OPERATIONS: &[Operation] = &[
    Operation { name: "git am", marker: "rebase-apply/applying", quit: "am --quit" },
    Operation { name: "rebase", marker: "rebase-apply", quit: "rebase --quit" },
    Operation { name: "rebase", marker: "rebase-merge", quit: "rebase --quit" },
    Operation { name: "merge", marker: "MERGE_HEAD", quit: "merge --quit" },
    Operation { name: "cherry-pick", marker: "sequencer", quit: "cherry-pick --quit" },
    Operation { name: "bisect", marker: "BISECT_START", quit: "bisect reset HEAD" },
];

/// These markers are refs, so in a reftable repository they are not files.
const REF_OPERATIONS: &[Operation] = &[
    Operation { name: "cherry-pick", marker: "CHERRY_PICK_HEAD", quit: "cherry-pick --quit" },
    Operation { name: "revert", marker: "REVERT_HEAD", quit: "revert --quit" },
];

#[derive(Clone, Debug)]
pub(crate) struct Head {
    /// `None` on a branch with no commit.
    pub commit: Option<ObjectId>,
    /// `None` when detached.
    pub branch: Option<String>,
    pub operations: Vec<Operation>,
}

impl Repository {
    pub(crate) fn head(&self) -> Result<Head> {
        if let Some((branch, commit)) = self.loose_head() {
            let operations = self.operations()?;
            return Ok(Head { commit: Some(commit), branch: Some(branch), operations });
        }
        let both = self.git.call("rev-parse HEAD --symbolic-full-name HEAD --").answer()?;
        let mut lines = both.iter().flat_map(|text| text.lines());
        let commit = lines.next().and_then(|id| id.parse().ok());
        let name = match lines.next() {
            Some(name) => Some(name.to_owned()),
            None => self.git.call("symbolic-ref -q HEAD").answer()?,
        };
        let branch = name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Ok(Head { commit, branch, operations: self.operations()? })
    }

    /// The usual case, read without a process: HEAD names a branch that has a file of its own.
    fn loose_head(&self) -> Option<(String, ObjectId)> {
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let branch = head.strip_prefix("ref: refs/heads/")?.strip_suffix('\n')?;
        Some((branch.to_owned(), self.loose_tip(branch)?))
    }

    fn loose_tip(&self, branch: &str) -> Option<ObjectId> {
        let tip = std::fs::read_to_string(self.common_dir.join(branch_ref(branch))).ok()?;
        tip.strip_suffix('\n')?.parse().ok()
    }

    fn operations(&self) -> Result<Vec<Operation>> {
        let mut operations = OPERATIONS.to_vec();
        operations.retain(|operation| self.git_dir.join(operation.marker).exists());
        if self.git_dir.join("MERGE_MSG").exists() {
            for operation in REF_OPERATIONS {
                operations.extend(self.resolve(operation.marker)?.map(|_| operation));
            }
        }
        Ok(operations)
    }

    pub(crate) fn quit_operations(&self, head: &Head) -> Result<()> {
        for operation in &head.operations {
            // Quitting one can end the next too, so only what is left at the end is a fault.
            self.git.call(operation.quit).output()?;
        }
        if head.operations.is_empty() {
            return Ok(());
        }
        match self.operations()?.first() {
            Some(stuck) => self.git.call(stuck.quit).run().map(drop),
            None => Ok(()),
        }
    }

    /// When HEAD last moved, in seconds, if there is a reflog.
    pub(crate) fn head_moved_at(&self) -> Result<Option<i64>> {
        let entry = self
            .git
            .call("reflog show -1 --no-show-signature --date=unix --format=%gd HEAD --")
            .answer()?;
        Ok(entry.and_then(|entry| entry.strip_prefix("HEAD@{")?.strip_suffix('}')?.parse().ok()))
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        let id = self.git.call("rev-parse -q --verify").arg(name).answer()?;
        Ok(id.and_then(|id| id.parse().ok()))
    }

    pub(crate) fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>> {
        self.loose_tip(branch)
            .map_or_else(|| self.resolve(&branch_ref(branch)), |tip| Ok(Some(tip)))
    }

    pub(crate) fn is_ancestor(&self, ancestor: ObjectId, of: ObjectId) -> Result<bool> {
        Ok(self.git.call("merge-base --is-ancestor").id(ancestor).id(of).answer()?.is_some())
    }

    pub(crate) fn set_ref(&self, name: &str, id: ObjectId, why: &str) -> Result<()> {
        self.git.call("update-ref --no-deref -m").args([why, name]).id(id).run().map(drop)
    }

    /// Points HEAD at a branch and leaves the files alone.
    pub(crate) fn attach(&self, branch: &str, from: Option<&str>) -> Result<()> {
        // In these words, `git switch -` leads back.
        let why = format!("checkout: moving from {} to {branch}", from.unwrap_or("HEAD"));
        self.git.call("symbolic-ref -m").args([&why, "HEAD", &branch_ref(branch)]).run().map(drop)
    }
}
