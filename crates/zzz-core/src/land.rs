//! Bringing a run's commits onto the branch that it started from.

use gix::ObjectId;

use crate::error::{Error, RefusalKind, Result};
use crate::exec::Stdout;
use crate::git::{Repository, attempts_prefix, branch_ref, records};
use crate::text::{self, first_line};
use crate::tree::{Attempts, WorkTree};
use crate::{CommitMessage, Control, Host, Mode, Run};

/// How [`Host::land`] shapes the commits.
#[derive(Clone, Debug, Default)]
pub struct Landing {
    /// Makes one commit of them all.
    pub squash: bool,
    /// Leaves out the commits of these iterations.
    pub drop: Vec<u32>,
    /// An abort stops the check, and nothing is landed.
    pub control: Control,
}

/// What [`Host::land`] did.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Landed {
    /// The branch that moved.
    pub base: String,
    /// Its new tip.
    pub commit: String,
    /// How many commits it gained.
    pub commits: usize,
    /// Anything else that the person should know.
    pub notices: Vec<String>,
}

impl Host {
    /// Rebases a run's branch onto its base branch, runs the check again and fast-forwards the
    /// base. After a conflict or a failed check, both branches and the work tree are as before.
    ///
    /// The work is done on a detached HEAD in the run's own work tree, which has the ignored
    /// files that the check may need.
    pub fn land(&self, id: &str, landing: &Landing) -> Result<Landed> {
        let id = self.store.load(id)?.id;
        let _run_lock = self.store.lock(&id)?;
        let run = self.store.load(&id)?;
        let base = base_of(&run)?;
        let mut repo = self.supervise(Repository::open_for(&run)?, &id, &run.config)?;
        repo.git.oversight.control = landing.control.clone();
        let _tree_lock = repo.lock()?;
        let before = repo.head()?;
        before.ensure_idle()?;
        repo.ensure_clean("commit or stash them, then land again")?;
        let [onto, tip] = [repo.existing_tip(base)?, repo.existing_tip(&run.branch)?];
        let picks = self.picks(&run, &repo, landing, onto, tip)?;
        let back_to = before.branch.clone().unwrap_or(before.ensure_commit()?.to_string());

        let mut attempts = Attempts::new(&id, self.store.run_dir(&id), 0);
        let mut attempt = || -> Result<ObjectId> {
            repo.switch(&onto.to_string(), true)?;
            let mut landed = replay(&repo, &run, &picks)?;
            if landing.squash {
                landed = squash(&repo, &run, onto, landed)?;
            }
            self.check_again(&run, &repo, landed, &mut attempts)?;
            repo.fast_forward_anywhere(base, landed)?;
            Ok(landed)
        };
        let landed = attempt()
            .or_else(|error| repo.switch(&back_to, before.branch.is_none()).and(Err(error)))?;

        if landed != tip {
            // The records name the commits as they were, and a dropped one is wanted again at times.
            repo.set_ref(&format!("{}before-{landed}", attempts_prefix(&id)), tip, "zzz: land")?;
            repo.set_ref(&branch_ref(&run.branch), landed, "zzz: land")?;
        }
        let leaves_run = run.mode == Mode::Branch && back_to == run.branch;
        if !leaves_run || repo.switch(base, false).is_err() {
            repo.switch(&back_to, before.branch.is_none())?;
        }
        let mut notices = attempts.notices;
        notices.extend(
            attempts
                .saved
                .iter()
                .map(|name| format!("set aside, as attempt {name}, what changed during the check")),
        );
        let commits = if landing.squash { 1 } else { picks.len() };
        Ok(Landed { base: base.to_owned(), commit: landed.to_string(), commits, notices })
    }

    /// The commits to replay, oldest first, each with its iteration if it is the run's own.
    fn picks(
        &self,
        run: &Run,
        repo: &Repository,
        landing: &Landing,
        onto: ObjectId,
        tip: ObjectId,
    ) -> Result<Vec<(String, Option<u32>)>> {
        let list =
            repo.git.call("rev-list --reverse --topo-order --no-merges --cherry-pick --right-only");
        let ahead = list.arg(format!("{onto}...{tip}")).text()?;
        let iterations = self.store.iterations(&run.id)?;
        let iter_of = |id: &str| {
            let made_it = |commit: &String| id.starts_with(commit.as_str());
            iterations
                .iter()
                .find(|row| row.commit.as_ref().is_some_and(made_it))
                .map(|row| row.iter)
        };
        let mut picks: Vec<_> = ahead.lines().map(|id| (id.to_owned(), iter_of(id))).collect();
        if let Some(iter) =
            landing.drop.iter().find(|&&iter| !picks.iter().any(|pick| pick.1 == Some(iter)))
        {
            let reason = format!("iteration {iter} has no commit waiting to land");
            return Err(
                RefusalKind::NotFound.error(reason, format!("`zzz show {}` lists them", run.id))
            );
        }
        picks.retain(|(_, iter)| iter.is_none_or(|iter| !landing.drop.contains(&iter)));
        if picks.is_empty() {
            let reason = format!("run {} has nothing to land", run.id);
            return Err(RefusalKind::NotFound
                .error(reason, "its commits are landed already, or it has none left"));
        }
        Ok(picks)
    }

    fn check_again(
        &self,
        run: &Run,
        repo: &Repository,
        at: ObjectId,
        attempts: &mut Attempts,
    ) -> Result<()> {
        let Some(check) = &run.config.check else { return Ok(()) };
        let mut tree = WorkTree::open_detached(repo.clone(), self.tree_dir(&run.id), at)?;
        tree.learn_ignored()?;
        let output = repo.git.shell(check, &run.variables(run.iter_count), Stdout::Log)?;
        tree.roll_back("changed while the check ran", attempts)?;
        if output.succeeded() {
            return Ok(());
        }
        Err(Error::NotLanded(format!("the check `{check}` failed: {}", output.complaint())))
    }
}

fn base_of(run: &Run) -> Result<&str> {
    let refuse = |why: &str, remedy: String| {
        RefusalKind::NoBranch.error(format!("run {} {why}", run.id), remedy)
    };
    match &run.base_branch {
        _ if run.is_unsettled() => {
            Err(refuse("was cut off", format!("`zzz resume {}` settles it", run.id)))
        }
        _ if run.mode == Mode::Current => Err(refuse(
            "committed straight to its base",
            format!("its commits are on {}", run.branch),
        )),
        None => {
            Err(refuse("has no base branch on record", format!("merge {} with git", run.branch)))
        }
        Some(base) => Ok(base),
    }
}

fn sign_flag(run: &Run) -> &'static str {
    if run.config.sign { "--gpg-sign" } else { "--no-gpg-sign" }
}

fn replay(repo: &Repository, run: &Run, picks: &[(String, Option<u32>)]) -> Result<ObjectId> {
    let pick = repo
        .git
        .call("cherry-pick --ff --keep-redundant-commits --allow-empty-message")
        .arg(sign_flag(run));
    let picked =
        pick.config("rerere.enabled=false").args(picks.iter().map(|(id, _)| id)).logged().run();
    let Err(error) = picked else { return repo.head()?.ensure_commit() };
    let stuck = repo.resolve("CHERRY_PICK_HEAD")?.map(|id| id.to_string());
    let unmerged = repo.git.call("diff-files -z --name-only --diff-filter=U").run()?;
    repo.git.call("cherry-pick --abort").output()?;
    let paths = text::list(records(&unmerged).map(String::from_utf8_lossy));
    Err(match picks.iter().find(|(id, _)| Some(id) == stuck.as_ref() && !paths.is_empty()) {
        Some((_, Some(iter))) => {
            Error::NotLanded(format!("iteration {iter} has a conflict in {paths}"))
        }
        Some((id, None)) => Error::NotLanded(format!("commit {id} has a conflict in {paths}")),
        None => error,
    })
}

fn squash(repo: &Repository, run: &Run, onto: ObjectId, tip: ObjectId) -> Result<ObjectId> {
    let log = repo.git.call("log --reverse --no-show-signature").arg("--format=- %s");
    let steps = log.arg(format!("{onto}..{tip}")).arg("--").text()?;
    let subject = CommitMessage::new(first_line(&run.objective), 0, run.tokens).subject;
    let commit = repo
        .git
        .call("commit-tree")
        .arg(sign_flag(run))
        .arg("-p")
        .id(onto)
        .arg(format!("{tip}^{{tree}}"));
    let squashed =
        commit.input(format!("{subject}\n\n{steps}\n\nzzz-run: {}\n", run.id)).object_id()?;
    repo.set_ref("HEAD", squashed, "zzz: squash")?;
    Ok(squashed)
}
