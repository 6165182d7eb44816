//! Bringing a saved attempt back into the work tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::ObjectId;

use crate::error::{Error, RefusalKind, Result};
use crate::git::{
    Change, Objects, Repository, attempts_prefix, is_repository, parse_changes, path_of,
};
use crate::tree::{attempt_number, files_dir};
use crate::{Run, Store, files, text};

/// Which saved work to restore. It parses from `3` or `3.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttemptId {
    /// The iteration.
    pub iter: u32,
    /// One of its attempts, from 1; or all of them, each over the one before.
    pub attempt: Option<u32>,
}

impl std::str::FromStr for AttemptId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.split_once('.') {
            Some((iter, attempt)) => Self { iter: iter.parse()?, attempt: Some(attempt.parse()?) },
            None => Self { iter: text.parse()?, attempt: None },
        })
    }
}

/// What [`Store::restore`] did.
#[derive(Debug, Default)]
pub struct Restored {
    /// The work tree that now has the changes.
    pub root: PathBuf,
    /// The attempts that were applied, oldest first.
    pub attempts: Vec<String>,
    /// The files that conflict with later commits, and now have conflict markers.
    pub conflicts: Vec<PathBuf>,
}

/// The part of the saved work that belongs to one repository: the run's, or a submodule.
struct Part {
    repo: Repository,
    prefix: PathBuf,
    /// One commit with all the changes, on the commit that they were made from.
    combined: ObjectId,
    names: Vec<(u32, String)>,
}

impl Store {
    /// Applies saved work to the run's work tree, which must be clean, as uncommitted changes.
    pub fn restore(&self, run: &Run, which: AttemptId) -> Result<Restored> {
        let root = run.main_root.as_ref().filter(|_| !run.repo_root.exists());
        let repo = Repository::open(root.unwrap_or(&run.repo_root))?;
        let _lock = repo.lock()?;
        let mut parts = Vec::new();
        collect(repo.clone(), PathBuf::new(), &run.id, which, &mut parts)?;
        if parts.is_empty() {
            let saved =
                self.iterations(&run.id)?.into_iter().flat_map(|iteration| iteration.attempts);
            let remedy = match text::list(saved) {
                none if none.is_empty() => "it rolled nothing back".to_owned(),
                saved => format!("it saved {saved}"),
            };
            let reason = format!("run {} has no such attempt in iteration {}", run.id, which.iter);
            return Err(RefusalKind::NotFound.error(reason, remedy));
        }
        repo.head()?.ensure_idle()?;
        repo.ensure_clean("commit or stash them, then restore again")?;
        parts.iter().try_for_each(Part::ensure_room)?;

        let mut restored = Restored { root: repo.root().to_owned(), ..Restored::default() };
        let mut names: Vec<_> = parts.iter().flat_map(|part| part.names.clone()).collect();
        names.sort();
        names.dedup();
        restored.attempts = names.into_iter().map(|(_, name)| name).collect();
        for part in &parts {
            let conflicts = part.apply(&self.run_dir(&run.id), &run.id)?;
            restored.conflicts.extend(conflicts.iter().map(|path| part.prefix.join(path)));
        }
        Ok(restored)
    }
}

fn collect(
    repo: Repository,
    prefix: PathBuf,
    run: &str,
    which: AttemptId,
    parts: &mut Vec<Part>,
) -> Result<()> {
    for (path, _) in &repo.gitlinks()? {
        if is_repository(&repo.path(path)) {
            collect(
                Repository::open(&repo.path(path))?,
                prefix.join(path_of(path)),
                run,
                which,
                parts,
            )?;
        }
    }
    let numbered = |name: String| Some((attempt_number(&name, which.iter)?, name));
    let mut names: Vec<_> = repo.attempt_refs(run)?.into_iter().filter_map(numbered).collect();
    names.retain(|(number, _)| which.attempt.is_none_or(|wanted| wanted == *number));
    names.sort();
    let (mut before, mut after, mut base) = (BTreeMap::new(), BTreeMap::new(), None);
    for (_, name) in &names {
        let (parent, changes) = changes_of(&repo, run, name)?;
        base = Some(parent);
        // A submodule comes back with its folder, from the run's files.
        for change in changes.into_iter().filter(|c| c.new.is_none_or(|new| !new.is_gitlink())) {
            before.entry(change.path.clone()).or_insert(change.old);
            after.insert(change.path, change.new);
        }
    }
    if let Some(base) = base {
        let objects = Objects::open(&repo)?;
        let base = objects.commit(base)?.tree;
        let tree_with = |edits| repo.overlay(&objects, base, edits);
        let parent = repo.commit_tree(tree_with(&before)?, &[], "before the attempt")?;
        let combined = repo.commit_tree(tree_with(&after)?, &[parent], "the saved attempt")?;
        parts.push(Part { repo, prefix, combined, names });
    }
    Ok(())
}

/// The commit that an attempt was made on, and what it changed.
fn changes_of(repo: &Repository, run: &str, name: &str) -> Result<(ObjectId, Vec<Change>)> {
    let id =
        repo.git.call("rev-parse").arg(format!("{}{name}", attempts_prefix(run))).object_id()?;
    let parent = Objects::open(repo)?.commit(id)?.parents.first().copied();
    let parent = parent
        .ok_or_else(|| Error::damaged(&repo.git_dir, format!("attempt {name} has no parent")))?;
    Ok((parent, repo.diff(parent, id)?))
}

impl Part {
    /// git would overwrite an ignored file without a word.
    fn ensure_room(&self) -> Result<()> {
        let head = self.repo.head()?.ensure_commit()?;
        let written =
            self.repo.git.call("diff-tree -r -z --raw --no-commit-id").id(self.combined).run()?;
        let objects = Objects::open(&self.repo)?;
        let tree = objects.commit(head)?.tree;
        let mut in_the_way = Vec::new();
        for change in parse_changes(&written).into_iter().filter(|change| change.new.is_some()) {
            let exists = self.repo.path(&change.path).symlink_metadata().is_ok();
            if exists && objects.entry(tree, &change.path)?.is_none() {
                in_the_way.push(change.path);
            }
        }
        if in_the_way.is_empty() {
            return Ok(());
        }
        let reason =
            format!("the attempt would overwrite ignored files: {}", text::list(in_the_way));
        Err(RefusalKind::DirtyTree.error(reason, "move them away, then restore again"))
    }

    /// Returns the paths in conflict.
    fn apply(&self, run_dir: &Path, run: &str) -> Result<Vec<PathBuf>> {
        let git = &self.repo.git;
        let pick = git
            .call("cherry-pick --no-commit")
            .config("rerere.enabled=false")
            .id(self.combined)
            .run();
        let mut conflicts = Vec::new();
        if let Err(error) = pick {
            conflicts.extend(self.repo.unmerged()?.iter().map(|path| path_of(path).to_owned()));
            if conflicts.is_empty() {
                return Err(error);
            }
        }
        self.bring_back_files(run_dir, run)?;
        git.call("reset --quiet --no-refresh").run()?;
        Ok(conflicts)
    }

    /// Adds what the refs could not hold, once they have been applied and staged.
    fn bring_back_files(&self, run_dir: &Path, run: &str) -> Result<()> {
        let folders = self
            .names
            .iter()
            .rev()
            .map(|(_, name)| (name, files_dir(run_dir, name).join(&self.prefix)));
        let kept: Vec<_> = folders.filter(|(_, folder)| folder.exists()).collect();
        if kept.is_empty() {
            return Ok(());
        }
        let git = &self.repo.git;
        // Only where the merged file is the very one that was saved do its exact bytes apply.
        let staged = parse_changes(&git.call("diff-index --cached -z --raw HEAD --").run()?);
        for (name, kept) in kept {
            for change in changes_of(&self.repo, run, name)?.1 {
                let copy = kept.join(path_of(&change.path));
                let merged = staged.binary_search_by(|other| other.path.cmp(&change.path));
                if copy.is_file() && merged.is_ok_and(|at| staged[at].new == change.new) {
                    files::copy(&copy, &self.repo.path(&change.path))?;
                }
            }
            files::copy_missing(&kept, self.repo.root())?;
        }
        Ok(())
    }
}
