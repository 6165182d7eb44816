//! Bringing a run's commits onto the branch that it started from.

mod underway;

use gix::ObjectId;

use underway::Tree;
pub(crate) use underway::Underway;

use crate::error::{Error, IoContext, RefusalKind, Result};
use crate::exec::Stdout;
use crate::git::Repository;
use crate::text::{self, first_line};
use crate::tree::{Attempts, WorkTree};
use crate::{CommitMessage, Control, Host, Mode, Run};

/// A commit, with its iteration if it is the run's own.
type Pick = (String, Option<u32>);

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
    /// files that the check may need. A landing that a kill or a full disk has cut off is first
    /// finished, if the base had moved, or else undone.
    pub fn land(&self, id: &str, landing: &Landing) -> Result<Landed> {
        let id = self.store.load(id)?.id;
        let _run_lock = self.store.lock(&id)?;
        let run = self.store.load(&id)?;
        let base = base_of(&run)?;
        let mut repo = self.supervise(Repository::open_for(&run)?, &id, &run.config)?;
        repo.git.oversight.control = landing.control.clone();
        let _tree_lock = repo.lock()?;
        let mut attempts = Attempts::new(&id, self.store.run_dir(&id), 0);
        let site = Site { host: self, run: &run, repo: &repo, base };
        let mut landed = None;
        if let Some(cut_off) = Underway::load(&self.store, &id)? {
            self.supervisor.end_orphans(&id).at("end the processes left in", repo.root())?;
            attempts.notices.push("took up a landing that had been cut off".to_owned());
            landed = cut_off.wind_up(&site, Tree::Unknown, &mut attempts)?;
        }
        let (commit, commits) = match landed {
            Some(landed) => landed,
            None => site.land(landing, &mut attempts)?,
        };
        let mut notices = attempts.notices;
        let set_aside =
            |name| format!("set aside, as attempt {name}, what the landing left behind");
        notices.extend(attempts.saved.iter().map(set_aside));
        Ok(Landed { base: base.to_owned(), commit: commit.to_string(), commits, notices })
    }
}

/// Where a landing takes place, with its locks held.
struct Site<'a> {
    host: &'a Host,
    run: &'a Run,
    repo: &'a Repository,
    base: &'a str,
}

impl Site<'_> {
    /// Returns the base's new tip, and how many commits it gained.
    fn land(&self, landing: &Landing, attempts: &mut Attempts) -> Result<(ObjectId, usize)> {
        let Self { host, run, repo, base } = *self;
        let before = repo.head()?;
        before.ensure_idle()?;
        repo.ensure_clean("commit or stash them, then land again")?;
        let [onto, tip] = [repo.existing_tip(base)?, repo.existing_tip(&run.branch)?];
        let picks = self.picks(landing, onto, tip)?;
        let commits = if landing.squash { 1 } else { picks.len() };

        let mut underway = Underway::begin(self, &before, tip)?;
        let mut attempt = || -> Result<ObjectId> {
            repo.set_ref("HEAD", before.ensure_commit()?, "zzz: land")?;
            let mut landed = self.replay(&picks, onto, tip)?;
            if landing.squash {
                landed = squash(repo, run, onto, landed)?;
            }
            self.check_again(landed, attempts)?;
            underway.about_to_land(&host.store, &run.id, landed, commits)?;
            repo.fast_forward_anywhere(base, landed)?;
            Ok(landed)
        };
        let tried = attempt();
        let is_tidy = tried.is_ok() || repo.is_clean().unwrap_or(false);
        let tree = if is_tidy { Tree::Tidy } else { Tree::Unknown };
        match (tried, underway.wind_up(self, tree, attempts)) {
            // A hook may fail after the base has moved.
            (_, Ok(Some(landed))) => Ok(landed),
            (Ok(_), Ok(None)) => Err(Error::NotLanded(format!("{base} was moved back meanwhile"))),
            (Err(error), Ok(None)) => Err(error),
            (tried, Err(error)) => {
                Err(Error::LandingCutOff(Box::new(tried.err().unwrap_or(error))))
            }
        }
    }

    /// Checks out the picks on top of `onto`, and returns the last.
    fn replay(&self, picks: &[Pick], onto: ObjectId, tip: ObjectId) -> Result<ObjectId> {
        let repo = self.repo;
        let ahead = repo.git.call("rev-list --count").arg(format!("{onto}..{tip}")).text()?;
        if ahead == picks.len().to_string() && repo.is_ancestor(onto, tip)? {
            return repo.switch(&tip.to_string(), true).map(|()| tip);
        }
        repo.switch(&onto.to_string(), true)?;
        cherry_pick(repo, self.run, picks)
    }

    /// The commits to replay, oldest first.
    fn picks(&self, landing: &Landing, onto: ObjectId, tip: ObjectId) -> Result<Vec<Pick>> {
        let Self { host, run, repo, .. } = *self;
        let list =
            repo.git.call("rev-list --reverse --topo-order --no-merges --cherry-pick --right-only");
        let ahead = list.arg(format!("{onto}...{tip}")).text()?;
        let iterations = host.store.iterations(&run.id)?;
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

    fn open_tree(&self, at: ObjectId) -> Result<WorkTree> {
        WorkTree::open_detached(self.repo.clone(), self.host.tree_dir(&self.run.id), at)
    }

    fn check_again(&self, at: ObjectId, attempts: &mut Attempts) -> Result<()> {
        let Self { run, repo, .. } = *self;
        let Some(check) = &run.config.check else { return Ok(()) };
        let mut tree = self.open_tree(at)?;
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

fn cherry_pick(repo: &Repository, run: &Run, picks: &[Pick]) -> Result<ObjectId> {
    let pick = repo
        .git
        .call("cherry-pick --ff --keep-redundant-commits --allow-empty-message")
        .arg(sign_flag(run));
    let picked =
        pick.config("rerere.enabled=false").args(picks.iter().map(|(id, _)| id)).logged().run();
    let Err(error) = picked else { return repo.head()?.ensure_commit() };
    let stuck = repo.resolve("CHERRY_PICK_HEAD")?.map(|id| id.to_string());
    let unmerged = repo.unmerged()?;
    repo.git.call("cherry-pick --abort").output()?;
    let paths = text::list(unmerged);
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
