//! Taking up a run again, after a clean end or a kill.

use std::time::SystemTime;

use gix::ObjectId;

use super::{Session, ensure_can_commit};
use crate::error::{IoContext, RefusalKind, Result};
use crate::git::Repository;
use crate::land::Underway;
use crate::store::{FORMAT_VERSION, HEARTBEAT, Journal};
use crate::tree::{Protection, WorkTree};
use crate::{Config, Host, Outcome, Run, Status, TaskState, Ui, rules};

impl Session {
    /// Takes up a stored run with `config`, which is usually [`Run::config`], perhaps with
    /// higher limits. Totals carry on.
    ///
    /// If the run [is unsettled](Run::is_unsettled), [`drive`](Self::drive) first saves and
    /// undoes what it left half done. Otherwise the work tree must be clean.
    pub fn resume(host: Host, id: &str, config: Config) -> Result<Self> {
        let id = host.store.load(id)?.id;
        let run_lock = host.store.lock(&id)?;
        host.store.inbox(&id).forget_requests()?;
        let mut run = Run { config, version: FORMAT_VERSION, ..host.store.load(&id)? };
        let killed_at = run.is_unsettled().then(|| run_lock.last_alive()).transpose()?;
        if let Some(limit) = rules::limit(&run, (host.clock)()).filter(|_| killed_at.is_none()) {
            let remedy = format!("to go on, raise it: `zzz resume {id}` with {}", limit.flag);
            return Err(
                RefusalKind::LimitReached.error(format!("run {id} has {}", limit.cause), remedy)
            );
        }
        let mut notices = Vec::new();
        if killed_at.is_some() {
            match host
                .supervisor
                .end_orphans(&id)
                .at("end the processes left in", &run.repo_root)?
            {
                0 => {}
                count => notices.push(format!("ended {count} orphaned processes of this run")),
            }
        }
        run.progress.is_set_up &= run.repo_root.exists();
        let repo = host.supervise(Repository::open_for(&run)?, &id, &run.config)?;
        let tree_lock = repo.lock()?;
        // After another run has used the tree, what is in it is no longer this run's to undo.
        let killed_at =
            killed_at.filter(|_| repo.last_run().is_none_or(|last| last.is_empty() || last == id));
        let good = last_good(&run, &repo, killed_at.is_some())?;
        let protection =
            Protection::new(&run.config.protect, repo.root(), run.started_in.as_deref())?;
        let remote = ensure_can_commit(&repo, &run.config, &run.branch, good)?;

        let open = |good| WorkTree::open(repo.clone(), host.tree_dir(&id), &run.branch, good);
        let head = repo.head()?;
        let is_elsewhere = head.branch.as_ref() != Some(&run.branch);
        let is_users_tree = match killed_at {
            Some(killed_at) => {
                is_elsewhere && repo.head_moved_at()?.is_some_and(|at| is_well_after(at, killed_at))
            }
            None => true,
        };
        if is_users_tree {
            head.ensure_idle()?;
            let uncommitted = open(head.ensure_commit()?)?.uncommitted()?;
            repo.ensure_none_of(&uncommitted, "commit or stash them, then resume again")?;
            if is_elsewhere {
                repo.switch(&run.branch, false)?;
            }
        }
        let mut tree = open(good)?;
        if killed_at.is_none() {
            tree.learn_ignored()?;
            run.progress.committing = None;
        }
        if run.status != Status::Running {
            (run.progress.fails, run.progress.noops, run.progress.claim) = (0, 0, None);
            if run.current_task().is_none() {
                let set_aside = run.tasks.iter_mut().filter(|task| task.state != TaskState::Done);
                set_aside.for_each(|task| task.state = TaskState::Open);
            }
        }
        (run.status, run.ended_at, run.stop_cause) = (Status::Running, None, None);
        (run.progress.good, run.progress.unsettled) = (Some(good.to_string()), false);
        Underway::forget(&host.store, &id)?;
        tree_lock.sign(&id)?;
        host.store.save(&run)?;
        Ok(Self {
            journal: Journal::open(&host.store, &run)?,
            _held: (run_lock.heartbeat()?, [tree_lock, run_lock]),
            control: repo.git.oversight.control.clone(),
            host,
            run,
            tree,
            protection,
            remote,
            notices,
            killed_at,
        })
    }

    /// Brings the branch, the tree and the records back into agreement after a kill.
    pub(super) fn recover(&mut self, killed_at: SystemTime, ui: &mut dyn Ui) -> Result<()> {
        if let Some(record) = self.run.progress.committing.clone()
            && let Some(landed) = self.tree.landed_unrecorded(record.iteration.iter)?
        {
            self.tree.measure_from(landed.commit)?;
            self.record_commit(record, &landed, ui)?;
        }
        self.run.progress.committing = None;
        self.keep_later_commits(killed_at, ui)?;

        const WHY: &str = "the run was killed or cut off during this iteration";
        let mut step = self.next_step();
        self.tree.roll_back(WHY, &mut step.attempts)?;
        // The refs also count what an earlier, killed recovery saved.
        let refs = self.tree.repo.attempt_refs(&self.run.id)?.into_iter();
        let iter = step.attempts.iter;
        step.attempts
            .saved
            .extend(refs.filter(|name| crate::tree::attempt_number(name, iter).is_some()));
        if step.attempts.saved.is_empty() {
            super::drive::tell(ui, "the run was interrupted, and left nothing half done");
            return self.host.store.save(&self.run);
        }
        super::drive::tell(
            ui,
            "the run was interrupted; its half-done work is saved as an attempt",
        );
        // Being killed is no fault of the agent's, so the streaks stay as they were.
        let record = self.make_record(&mut step, Outcome::Failed, WHY, "", ui);
        self.record(record, ui)
    }

    /// Commits made on the branch well after the kill are the user's, not the agent's.
    fn keep_later_commits(&mut self, killed_at: SystemTime, ui: &mut dyn Ui) -> Result<()> {
        let (repo, good) = (&self.tree.repo, self.tree.good());
        let Some(tip) = repo.branch_tip(&self.run.branch)?.filter(|&tip| tip != good) else {
            return Ok(());
        };
        if is_well_after(self.tree.committed_at(tip)?, killed_at) {
            super::drive::tell(
                ui,
                &format!("kept the commits made on {} since the run went down", self.run.branch),
            );
            self.tree.measure_from(tip)?;
            self.run.progress.good = Some(tip.to_string());
        }
        Ok(())
    }
}

/// Whether a time in git's seconds is too long after the last heartbeat to be the agent's doing.
fn is_well_after(seconds: i64, killed_at: SystemTime) -> bool {
    let latest = (killed_at + 3 * HEARTBEAT).duration_since(SystemTime::UNIX_EPOCH);
    u64::try_from(seconds).is_ok_and(|at| at > latest.unwrap_or_default().as_secs())
}

/// After a clean end the branch is the truth, with whatever the user has added to it.
fn last_good(run: &Run, repo: &Repository, killed: bool) -> Result<ObjectId> {
    match run.progress.good.as_ref().and_then(|id| id.parse().ok()).filter(|_| killed) {
        Some(recorded) => Ok(recorded),
        None => repo.existing_tip(&run.branch),
    }
}
