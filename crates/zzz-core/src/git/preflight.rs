//! What must hold in a repository before an agent is paid to work in it.

use std::time::Duration;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::{Head, Repository, path_of, records};
use crate::error::{RefusalKind, Result};
use crate::store::Lock;
use crate::text;

const SIGNING_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_FILE: &str = "zzz-lock";

impl Repository {
    /// Whether git sees no uncommitted change and no untracked file, in submodules either.
    pub fn is_clean(&self) -> Result<bool> {
        Ok(self.uncommitted()?.is_empty())
    }

    pub(crate) fn uncommitted(&self) -> Result<Vec<BString>> {
        self.uncommitted_among(&[])
    }

    /// With no paths, it looks everywhere.
    pub(crate) fn uncommitted_among(&self, paths: &[BString]) -> Result<Vec<BString>> {
        let status = "status --porcelain -z --no-renames -unormal --ignore-submodules=none --";
        let literal = |path: &BString| path_of(&[b":(literal)", &path[..]].concat()).to_owned();
        let output = self.git.call(status).args(paths.iter().map(literal)).run()?;
        Ok(records(&output).filter_map(|row| Some(row.get(3..)?.into())).collect())
    }

    /// The paths in conflict.
    pub(crate) fn unmerged(&self) -> Result<Vec<BString>> {
        let paths = self.git.call("diff-files -z --name-only --diff-filter=U").run()?;
        Ok(records(&paths).map(BString::from).collect())
    }

    pub(crate) fn ensure_clean(&self, remedy: &str) -> Result<()> {
        self.ensure_none_of(&self.uncommitted()?, remedy)
    }

    pub(crate) fn ensure_none_of(&self, uncommitted: &[BString], remedy: &str) -> Result<()> {
        if uncommitted.is_empty() {
            return Ok(());
        }
        let (root, paths) = (self.root().display(), text::list(uncommitted));
        let reason = format!("the work tree {root} is dirty, with uncommitted changes in {paths}");
        Err(RefusalKind::DirtyTree.error(reason, remedy))
    }

    pub(crate) fn ensure_identity(&self) -> Result<()> {
        for (role, variable) in
            [("author", "GIT_AUTHOR_IDENT"), ("committer", "GIT_COMMITTER_IDENT")]
        {
            let configured = |field| {
                let keys = [format!("{role}.{field}"), format!("user.{field}")];
                keys.iter().find_map(|key| self.setting(key)).is_some_and(|v| !v.trim().is_empty())
            };
            // Otherwise git guesses an address from the host's name.
            let ask = self.git.call("var").arg(variable).config("user.useConfigOnly=true");
            if !(configured("name") && configured("email")) && ask.answer()?.is_none() {
                return Err(RefusalKind::NoIdentity.error(
                    "git has no identity to commit with",
                    "set one: `git config --global user.name NAME` and `git config --global user.email ADDRESS`",
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn ensure_can_sign(&self, commit: ObjectId) -> Result<()> {
        let call = self.git.with_hooks("commit-tree -S -m test").within(SIGNING_TIMEOUT);
        let output = call.arg(format!("{commit}^{{tree}}")).output()?;
        if output.succeeded() {
            return Ok(());
        }
        Err(RefusalKind::CannotSign.error(
            format!("git cannot sign a commit unattended: {}", output.complaint()),
            "unlock the key in gpg-agent or ssh-agent, or leave out --sign",
        ))
    }

    /// Claims the work tree. The lock is in git's folder so that every store contends for it.
    pub(crate) fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.git_dir.join(LOCK_FILE))?.ok_or_else(|| {
            let (root, holder) = (self.root().display(), self.last_run().unwrap_or_default());
            RefusalKind::Busy.error(
                format!("another run is already running in {root}: {holder}"),
                "wait for it, stop it, or start this one with --worktree",
            )
        })
    }

    /// The run that last held this work tree.
    pub(crate) fn last_run(&self) -> Option<String> {
        Some(std::fs::read(self.git_dir.join(LOCK_FILE)).ok()?.to_str_lossy().into_owned())
    }
}

impl Head {
    pub(crate) fn ensure_commit(&self) -> Result<ObjectId> {
        self.commit.ok_or_else(|| {
            RefusalKind::NoCommit.error(
                "the repository has no commit yet",
                "make a first one: `git add -A && git commit --allow-empty -m init`",
            )
        })
    }

    pub(crate) fn ensure_idle(&self) -> Result<()> {
        let Some(operation) = self.operations.first() else { return Ok(()) };
        let reason = format!("a {} is in progress in the work tree", operation.name);
        Err(RefusalKind::DirtyTree.error(reason, "finish or abort it; `git status` says how"))
    }
}
