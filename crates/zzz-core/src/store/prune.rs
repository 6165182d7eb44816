//! Removing old runs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::{LOCK, META, Run, Status, Store};
use crate::error::{Error, RefusalKind, Result};
use crate::git::Repository;
use crate::{Mode, files};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Which runs [`Store::prune`] removes: those that are past every threshold that is set.
#[derive(Clone, Debug)]
pub struct PruneOptions {
    /// Keeps runs that ended more recently than this. Default: 14 days.
    pub max_age: Option<Duration>,
    /// Keeps this many of the newest ended runs. Default: 20.
    pub keep_newest: Option<usize>,
    /// Removes a killed run once it is this old. Default: 7 days.
    pub stale_running_age: Option<Duration>,
    /// Removes a run's worktree with it. Off, the worktree stays. Default: on.
    pub worktrees: bool,
    /// Only reports what would go.
    pub dry_run: bool,
}

impl Default for PruneOptions {
    fn default() -> Self {
        Self {
            max_age: Some(14 * DAY),
            keep_newest: Some(20),
            stale_running_age: Some(7 * DAY),
            worktrees: true,
            dry_run: false,
        }
    }
}

/// What [`Store::prune`] did.
#[derive(Debug, Default)]
pub struct Pruned {
    /// Ended runs that were removed.
    pub removed: Vec<String>,
    /// Killed runs that were removed.
    pub reaped: Vec<String>,
    /// Worktrees that were removed.
    pub worktrees: Vec<PathBuf>,
    /// Why a run that was due, or could not be read, stays.
    pub errors: Vec<Error>,
}

impl Store {
    /// Removes old runs with their attempts. It never removes a live run, a run whose worktree
    /// has uncommitted changes, or a branch with commits that its base lacks.
    pub fn prune(&self, options: &PruneOptions, now: Timestamp) -> Result<Pruned> {
        let listing = self.list()?;
        let errors = listing.unreadable.into_iter().map(|unreadable| unreadable.error).collect();
        let mut pruned = Pruned { errors, ..Pruned::default() };
        let mut repositories = HashMap::new();
        for run in due(&listing.runs, options, now).filter(|run| !self.is_live(&run.id)) {
            let root = run.main_root.as_ref().unwrap_or(&run.repo_root);
            let main = repositories.entry(root).or_insert_with(|| Repository::open(root).ok());
            match self.remove(run, main.as_ref(), options) {
                Ok(worktree) => {
                    let killed = run.status == Status::Running;
                    if killed { &mut pruned.reaped } else { &mut pruned.removed }
                        .push(run.id.clone());
                    pruned.worktrees.extend(worktree);
                }
                Err(error) => pruned.errors.push(error),
            }
        }
        for id in self.never_started(options, now)? {
            let root = self.worktree_dir(&id);
            let worktree = root.exists().then_some(root);
            let unrecorded = Run { id, worktree, ..Run::default() };
            match self.remove(&unrecorded, None, options) {
                Ok(worktree) => {
                    pruned.reaped.push(unrecorded.id);
                    pruned.worktrees.extend(worktree);
                }
                Err(error) => pruned.errors.push(error),
            }
        }
        Ok(pruned)
    }

    /// The folders of runs that were killed before they had a record, and so before any turn.
    fn never_started(&self, options: &PruneOptions, now: Timestamp) -> Result<Vec<String>> {
        let is_stale = |dir: &Path| {
            let changed = Timestamp::try_from(dir.metadata().ok()?.modified().ok()?).ok()?;
            Some(Duration::try_from(now.duration_since(changed)).ok()? > options.stale_running_age?)
        };
        let mut ids = files::names_in(&self.root.join("runs"))?;
        ids.retain(|id| {
            let dir = self.run_dir(id);
            dir.join(LOCK).exists()
                && !self.is_recorded(id)
                && self.notes(id).is_ok_and(|notes| notes.is_empty())
                && is_stale(&dir) == Some(true)
                && !self.is_live(id)
        });
        Ok(ids)
    }

    /// `main` is the work tree that the run was started from, unless that is gone.
    fn remove(
        &self,
        run: &Run,
        main: Option<&Repository>,
        options: &PruneOptions,
    ) -> Result<Option<PathBuf>> {
        let _lock = self.lock(&run.id)?;
        let worktree = run.worktree.clone().filter(|path| options.worktrees && path.exists());
        let tree = worktree.as_deref().map(Repository::open).transpose()?;
        if let Some(tree) = &tree {
            tree.ensure_clean("commit or remove them, then prune again")?;
            if tree.current_branch()?.is_none() {
                let reason = format!(
                    "{} has a detached HEAD, whose commits would be lost",
                    tree.root().display()
                );
                return Err(
                    RefusalKind::NoBranch.error(reason, "put them on a branch, then prune again")
                );
            }
        }
        if options.dry_run {
            return Ok(worktree);
        }
        if let Some(repo) = tree.as_ref().or(main) {
            repo.delete_attempts(&run.id)?;
        }
        tree.as_ref().map(Repository::remove_this_worktree).transpose()?;
        if let (Some(main), Some(base), false) = (main, &run.base_branch, run.mode == Mode::Current)
        {
            main.delete_if_merged(&run.branch, base)?;
        }
        // The record goes last, so that a prune that is cut off leaves the run for the next.
        let dir = self.run_dir(&run.id);
        for name in files::names_in(&dir)?.iter().filter(|&name| name != META) {
            files::remove_all(&dir.join(name))?;
        }
        files::remove_all(&dir)?;
        Ok(worktree)
    }
}

/// `runs` is newest first.
fn due<'a>(
    runs: &'a [Run],
    options: &PruneOptions,
    now: Timestamp,
) -> impl Iterator<Item = &'a Run> {
    let mut ended = 0;
    runs.iter().filter(move |run| {
        let last_step = run.progress.last.as_ref().map(|last| last.iteration.time);
        let age = now.duration_since(run.ended_at.or(last_step).unwrap_or(run.started_at));
        let older_than = |limit| Duration::try_from(age).is_ok_and(|age| age > limit);
        if run.status == Status::Running {
            return options.stale_running_age.is_some_and(older_than);
        }
        ended += 1;
        (options.max_age.is_some() || options.keep_newest.is_some())
            && options.max_age.is_none_or(older_than)
            && options.keep_newest.is_none_or(|keep| ended > keep)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_must_pass_every_threshold_that_is_set() {
        let now = Timestamp::UNIX_EPOCH + 100 * DAY;
        let run = |days: u32, status| Run {
            id: days.to_string(),
            started_at: now - days * DAY,
            status,
            ..Run::default()
        };
        let ended = [1, 2, 20, 30].map(|days| run(days, Status::Completed));
        let runs = [&ended[..], &[run(3, Status::Running), run(40, Status::Running)]].concat();
        for (days, keep_newest, stale, expected) in [
            (Some(14), Some(3), None, "30"),
            (Some(14), None, None, "20 30"),
            (None, Some(1), None, "2 20 30"),
            (None, None, None, ""),
            (None, None, Some(7), "40"),
        ] {
            let options = PruneOptions {
                max_age: days.map(|days: u32| days * DAY),
                keep_newest,
                stale_running_age: stale.map(|days: u32| days * DAY),
                ..PruneOptions::default()
            };
            let ids: Vec<_> = due(&runs, &options, now).map(|run| run.id.as_str()).collect();
            assert_eq!(ids.join(" "), expected);
        }
    }
}
