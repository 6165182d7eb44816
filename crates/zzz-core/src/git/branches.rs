//! Moving branches: to a remote, onto a base, and in and out of worktrees.

use std::path::Path;
use std::time::Duration;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::{Repository, attempts_prefix, branch_ref, is_repository, path_of, records};
use crate::Run;
use crate::error::{RefusalKind, Result};

/// The longest that an operation here may take, with its hooks and the network.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);

impl Repository {
    /// The branch that is checked out, or `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        Ok(self.head()?.branch)
    }

    /// Whether a local branch exists.
    pub fn has_branch(&self, branch: &str) -> Result<bool> {
        Ok(self.branch_tip(branch)?.is_some())
    }

    /// Updates the remote-tracking branches of `remote`. Returns `false` if there is no such
    /// remote, which is no fault in a local repository.
    pub fn fetch(&self, remote: &str) -> Result<bool> {
        if self.git.call("remote get-url --").arg(remote).answer()?.is_none() {
            return Ok(false);
        }
        self.git.with_hooks("fetch --quiet --").within(TIMEOUT).arg(remote).logged().run()?;
        Ok(true)
    }

    /// Replays the current branch, and no other, onto `onto`. A conflict is an error that
    /// leaves the rebase in progress: see [`abort_rebase`](Self::abort_rebase).
    pub fn rebase(&self, onto: &str) -> Result<()> {
        let call = self.git.with_hooks("rebase --no-autostash --no-gpg-sign --").within(TIMEOUT);
        call.config("rebase.updateRefs=false").arg(onto).logged().run().map(drop)
    }

    /// Whether a rebase is in progress.
    pub fn is_rebasing(&self) -> Result<bool> {
        Ok(self.head()?.operations.first().is_some_and(|operation| operation.name == "rebase"))
    }

    /// Returns to where the rebase in progress began. Does nothing if there is none.
    pub fn abort_rebase(&self) -> Result<()> {
        if self.is_rebasing()? {
            self.git.call("rebase --abort").run()?;
        }
        Ok(())
    }

    /// Moves the branch `base` forward to `branch`, with its files where it is checked out.
    /// Fails, changing nothing, if that is not a fast-forward or would overwrite a file.
    pub fn fast_forward(&self, base: &str, branch: &str) -> Result<()> {
        self.fast_forward_anywhere(base, self.existing_tip(branch)?)
    }

    pub(crate) fn fast_forward_anywhere(&self, base: &str, to: ObjectId) -> Result<()> {
        let holder = self.worktree_on(base)?;
        let call = match &holder {
            Some(holder) => holder
                .git
                .with_hooks("merge --quiet --ff-only --no-autostash --no-overwrite-ignore")
                .id(to),
            None => self
                .git
                .with_hooks("fetch --no-tags --no-write-fetch-head .")
                .arg(format!("{to}:{}", branch_ref(base))),
        };
        // Half a checkout would be left in the user's own work tree.
        call.within(TIMEOUT).uninterrupted().logged().run().map(drop)
    }

    /// The work tree that has this branch checked out.
    fn worktree_on(&self, branch: &str) -> Result<Option<Self>> {
        let list = self.git.call("worktree list --porcelain -z").run()?;
        let wanted = format!("branch {}", branch_ref(branch));
        let entry = list
            .split_str("\0\0")
            .find(|entry| records(entry).any(|field| field == wanted.as_bytes()));
        let root = entry.and_then(|entry| records(entry).next()?.strip_prefix(b"worktree "));
        root.map(|root| self.open_related(path_of(root))).transpose()
    }

    pub(crate) fn existing_tip(&self, branch: &str) -> Result<ObjectId> {
        self.branch_tip(branch)?.ok_or_else(|| {
            RefusalKind::NoBranch
                .error(format!("the branch {branch} is gone"), "make it again, or start a new run")
        })
    }

    /// Checks out a branch or, detached, a commit. It overwrites no uncommitted or ignored file.
    pub(crate) fn switch(&self, to: &str, detach: bool) -> Result<()> {
        let call = self
            .git
            .call("switch --quiet --no-overwrite-ignore")
            .args(detach.then_some("--detach"));
        call.arg(to).run().map(drop)
    }

    /// The work tree of a run. A worktree that was removed is made again from the run's branch.
    pub(crate) fn open_for(run: &Run) -> Result<Self> {
        let Some(main_root) = run.main_root.as_ref().filter(|_| !run.repo_root.exists()) else {
            return Self::open(&run.repo_root);
        };
        let main = Self::open(main_root)?;
        main.existing_tip(&run.branch)?;
        main.add_worktree(&run.repo_root, &run.branch)
    }

    /// Deletes a branch if `base` has all its commits and it is checked out nowhere.
    pub(crate) fn delete_if_merged(&self, branch: &str, base: &str) -> Result<()> {
        let is_merged = self.git.call("merge-base --is-ancestor");
        if is_merged.args([branch, base].map(branch_ref)).answer()?.is_some() {
            self.git.call("branch -D").arg(branch).output()?;
        }
        Ok(())
    }

    fn remotes(&self) -> impl Iterator<Item = &str> {
        self.config.keys().filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url"))
    }

    /// The remote that git itself would push this branch to.
    pub(crate) fn push_remote(&self, branch: &str) -> Result<String> {
        let keys = [
            format!("branch.{branch}.pushremote"),
            "remote.pushdefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        let remotes: Vec<_> = self.remotes().collect();
        let chosen = keys.iter().filter_map(|key| self.setting(key)).find(|name| *name != ".");
        let usual = || remotes.iter().copied().find(|name| *name == "origin" || remotes.len() == 1);
        chosen.or_else(usual).map(str::to_owned).ok_or_else(|| {
            RefusalKind::NoRemote.error(
                "there is no remote to push to",
                "add one with `git remote add origin URL`, set remote.pushDefault, or leave out --push",
            )
        })
    }

    /// Pushes one branch to its own name, without force, whatever the configuration adds.
    pub(crate) fn push(&self, remote: &str, branch: &str) -> Result<()> {
        let name = branch_ref(branch);
        let tracked = self.setting(&format!("branch.{branch}.merge")).is_some();

        let push = "push --quiet --no-follow-tags --recurse-submodules=no";
        let call = self.git.with_hooks(push).within(TIMEOUT);
        call.config(format!("remote.{remote}.mirror=false"))
            .args((!tracked).then_some("--set-upstream"))
            .args(["--", remote, &format!("{name}:{name}")])
            .logged()
            .run()
            .map(drop)
    }

    /// Checks out `branch` in a new worktree, making it at HEAD if it does not exist.
    pub(crate) fn add_worktree(&self, path: &Path, branch: &str) -> Result<Self> {
        let add = self.git.with_hooks("worktree add --quiet").within(TIMEOUT).logged();
        if self.has_branch(branch)? {
            // Clears git's record of a worktree whose folder was deleted.
            self.git.call("worktree remove").arg(path).output()?;
            add.arg(path).arg(branch).run()?;
        } else {
            add.args(["--no-track", "-b", branch]).arg(path).arg("HEAD").run()?;
        }
        let worktree = self.open_related(path)?;
        self.share_submodules(&worktree)?;
        Ok(worktree)
    }

    /// Gives a new worktree the submodules that are checked out here, without the network.
    fn share_submodules(&self, worktree: &Self) -> Result<()> {
        if !worktree.root().join(".gitmodules").exists() {
            return Ok(());
        }
        for (path, commit) in worktree.gitlinks()? {
            if is_repository(&self.path(&path)) {
                let (source, target) =
                    (self.open_related(&self.path(&path))?, worktree.path(&path));
                source
                    .git
                    .call("worktree add --quiet --force --detach")
                    .arg(&target)
                    .arg(commit)
                    .run()?;
                source.share_submodules(&self.open_related(&target)?)?;
            }
        }
        Ok(())
    }

    /// The submodules in git's index, each with its commit.
    pub(crate) fn gitlinks(&self) -> Result<Vec<(BString, String)>> {
        let index = self.git.call("ls-files --stage -z").run()?;
        let link = |row: &[u8]| {
            let (fields, path) = row.strip_prefix(b"160000 ")?.split_once_str("\t")?;
            Some((path.into(), fields.fields().next()?.to_str_lossy().into_owned()))
        };
        Ok(records(&index).filter_map(link).collect())
    }

    /// The caller has seen that it is clean; the force is for its submodules.
    pub(crate) fn remove_this_worktree(&self) -> Result<()> {
        self.git.call("worktree remove --force").arg(self.root()).run().map(drop)
    }

    /// The names under `refs/zzz/<run>/`.
    pub(crate) fn attempt_refs(&self, run: &str) -> Result<Vec<String>> {
        let list = self.git.call("for-each-ref --format=%(refname:lstrip=3)");
        Ok(list.arg(attempts_prefix(run)).text()?.lines().map(str::to_owned).collect())
    }

    pub(crate) fn delete_attempts(&self, run: &str) -> Result<()> {
        for path in self.gitlinks()?.iter().map(|(path, _)| self.path(path)) {
            if is_repository(&path) {
                self.open_related(&path)?.delete_attempts(run)?;
            }
        }
        let delete = |name: &String| format!("delete {}{name}\n", attempts_prefix(run));
        let script: String = self.attempt_refs(run)?.iter().map(delete).collect();
        if script.is_empty() {
            return Ok(());
        }
        self.git.call("update-ref --no-deref --stdin").input(script).run().map(drop)
    }
}
