//! Making a snapshot the run's next commit.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;

use gix::ObjectId;

use super::{Attempts, Owner, Protection, Snapshot, WorkTree};
use crate::Config;
use crate::error::Result;
use crate::git::{Locations, branch_ref};
use crate::text::list;
use crate::threads::side_by_side;

/// The hooks that a commit runs.
const HOOKS: &[&str] =
    &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction"];

/// A commit on the run's branch, right after the last good one.
pub(crate) struct NewCommit {
    pub commit: ObjectId,
    pub diff_stat: String,
    /// Hooks ran, and may have left files behind.
    pub hooked: bool,
}

impl WorkTree {
    /// Takes the agent's own commits off the branch and keeps its files, so that the iteration
    /// can become one commit.
    pub fn fold(&mut self, snapshot: &Snapshot, attempts: &mut Attempts) -> Result<()> {
        self.clear_stale_locks()?;
        let mut tips = self.stray_commits(snapshot)?;
        if !tips.is_empty() {
            let name = attempts.ref_name(&format!("{}.commits", attempts.iter));
            tips.extend(self.repo.resolve(&name)?);
            let kept = self.repo.commit_tree(
                snapshot.tree,
                &tips,
                "zzz: commits made during an iteration",
            )?;
            self.unlock_attempt(&name)?;
            self.repo.set_ref(&name, kept, "zzz: fold")?;
        }
        self.reattach(&snapshot.head, attempts)?;
        if snapshot.tree == self.good_tree {
            self.settle(snapshot, attempts)
        } else {
            self.hide_exposed(snapshot, attempts)
        }
    }

    /// Commits a [folded](Self::fold) snapshot. The inner error is why a hook or the signing
    /// refused it; the work is then still in the tree.
    pub fn commit(
        &mut self,
        snapshot: &Snapshot,
        message: &str,
        config: &Config,
        protection: &Protection,
        attempts: &mut Attempts,
    ) -> Result<Result<NewCommit, String>> {
        if config.sign || has_hooks(&snapshot.locations) {
            let made = match self.commit_with_hooks(message, config)? {
                Ok(made) => self.admit(made, snapshot, protection)?,
                refused => refused,
            };
            if made.is_err() {
                self.keep_only_fixes(snapshot, attempts)?;
            }
            return Ok(made);
        }
        // `git commit` would scan the whole tree again.
        let (repo, good, own_ref) = (&self.repo, self.good, self.own_ref());
        let commit = || -> Result<ObjectId> {
            let commit = repo.commit_tree(snapshot.tree, &[good], message)?;
            let why = format!("commit: {}", message.lines().next().unwrap_or_default());
            repo.git.call("update-ref -m").args([why, own_ref]).id(commit).id(good).run()?;
            Ok(commit)
        };
        let (commit, diff_stat) = side_by_side(commit, || repo.diff_stat(good, snapshot.tree));
        let (commit, diff_stat) = (commit?, diff_stat?);
        (self.good, self.good_tree) = (commit, snapshot.tree);
        self.settle(snapshot, attempts)?;
        Ok(Ok(NewCommit { commit, diff_stat, hooked: false }))
    }

    fn commit_with_hooks(
        &self,
        message: &str,
        config: &Config,
    ) -> Result<Result<NewCommit, String>> {
        self.indexes.publish_work(&self.repo)?;
        let call = self.repo.git.with_hooks("commit --quiet --cleanup=whitespace --file=-");
        let call = call.arg(if config.sign { "--gpg-sign" } else { "--no-gpg-sign" });
        let output = call
            .args(config.no_verify.then_some("--no-verify"))
            .input(message)
            .logged()
            .output()?;
        // The commit stands even if a hook after it failed or hung.
        let refusal =
            || format!("git commit, or one of its hooks, refused: {}", output.complaint());
        Ok(self.landed()?.ok_or_else(refusal))
    }

    /// Takes the commit back if a hook has added to it what must not be committed.
    fn admit(
        &mut self,
        landed: NewCommit,
        snapshot: &Snapshot,
        protection: &Protection,
    ) -> Result<Result<NewCommit, String>> {
        let by_hooks = self.repo.diff(snapshot.tree, landed.commit)?;
        let mut forbidden = self.ignored_among(&by_hooks, snapshot)?;
        forbidden.extend(protection.among(&by_hooks).cloned());
        let links = by_hooks.iter().filter(|change| change.new.is_some_and(|new| new.is_gitlink()));
        forbidden.extend(links.map(|change| change.path.clone()));
        if !forbidden.is_empty() {
            self.repo.set_ref(&self.own_ref(), self.good, "zzz: a hook staged too much")?;
            let paths = list(forbidden);
            return Ok(Err(format!(
                "a commit hook staged ignored or protected paths, or a repository: {paths}"
            )));
        }
        self.measure_from(landed.commit)?;
        self.memory.remember_rules(&snapshot.rules)?;
        Ok(Ok(landed))
    }

    /// A formatting hook often refuses a commit and mends its files. That is kept for the repair
    /// turn, and whatever else the hooks left is set aside.
    fn keep_only_fixes(&mut self, before: &Snapshot, attempts: &mut Attempts) -> Result<()> {
        let after = self.snapshot()?;
        let committed: HashSet<_> = before.changed_paths().collect();
        let by_hooks = self.repo.diff(before.tree, after.tree)?.into_iter();
        let fixes = by_hooks.filter(|change| committed.contains(&change.path));
        let fixes = fixes.map(|fix| (fix.path, fix.new)).collect();
        let wanted = self.repo.overlay(&self.objects, before.tree, &fixes)?;
        self.return_to(wanted, "left by a hook that refused the commit", attempts).map(drop)
    }

    /// The commit of iteration `iter`, if it was made before the run was killed and is fit to keep.
    pub fn landed_unrecorded(&mut self, iter: u32) -> Result<Option<NewCommit>> {
        let Some(landed) = self.landed()? else { return Ok(None) };
        let trailer = format!("\nzzz-iter: {iter}\n");
        if !self.objects.commit(landed.commit)?.message.to_string().contains(&trailer) {
            return Ok(None);
        }
        let changes = self.repo.diff(self.good, landed.commit)?;
        let snapshot = self.snapshot()?;
        Ok(self.ignored_among(&changes, &snapshot)?.is_empty().then_some(landed))
    }

    fn landed(&self) -> Result<Option<NewCommit>> {
        let since = self.repo.git.call("rev-list --first-parent").arg(format!(
            "{}..{}",
            self.good,
            self.own_ref()
        ));
        let first = since.arg("--").answer()?.and_then(|ids| ids.lines().last()?.parse().ok());
        let Some(commit) = first else { return Ok(None) };
        if self.objects.commit(commit)?.parents[..] != [self.good] {
            return Ok(None);
        }
        Ok(Some(NewCommit {
            commit,
            diff_stat: self.repo.diff_stat(self.good, commit)?,
            hooked: true,
        }))
    }

    fn own_ref(&self) -> String {
        match &self.owner {
            Owner::Run { branch } => branch_ref(branch),
            Owner::User { .. } => "HEAD".to_owned(),
        }
    }
}

fn has_hooks(locations: &Locations) -> bool {
    let runs = |name| {
        let meta = locations.hooks_dir.join(name).metadata();
        meta.is_ok_and(|meta| meta.permissions().mode() & 0o111 != 0)
    };
    locations.has_configured_hooks || HOOKS.iter().any(runs)
}
