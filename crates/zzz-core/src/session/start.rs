//! Starting a new run.

use std::path::{Path, PathBuf};

use super::{Session, ensure_can_commit};
use crate::error::{RefusalKind, Result};
use crate::git::{Repository, branch_ref};
use crate::store::{FORMAT_VERSION, Journal, Lock};
use crate::tree::{Protection, WorkTree};
use crate::{Config, Host, Mode, Run, Store, Task, files};

/// What a new run is to do, and where.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The goal, in the person's words.
    pub objective: String,
    /// Objectives to take one after another, for which `objective` is the common purpose.
    pub tasks: Vec<Task>,
    /// Any folder in the work tree.
    pub dir: PathBuf,
    /// Where to commit.
    pub mode: Mode,
    /// How to behave.
    pub config: Config,
}

impl Plan {
    /// A plan with the default mode and settings.
    pub fn new(objective: impl Into<String>, dir: impl Into<PathBuf>) -> Self {
        Self {
            objective: objective.into(),
            tasks: Vec::new(),
            dir: dir.into(),
            mode: Mode::default(),
            config: Config::default(),
        }
    }
}

impl Session {
    /// Checks the preconditions, then records a new run and makes its branch.
    /// An [`Error::Refused`](crate::Error::Refused) has changed nothing.
    pub fn start(host: Host, Plan { objective, tasks, dir, mode, config }: Plan) -> Result<Self> {
        if objective.trim().is_empty() {
            return Err(RefusalKind::BadSetting
                .error("the objective is empty", "say what the agent should do"));
        }
        let started_at = (host.clock)();
        let id = Store::new_id(started_at);
        let mut repo = host.supervise(Repository::discover(&dir)?, &id, &config)?;
        let in_place = mode != Mode::Worktree;
        let tree_lock = in_place.then(|| repo.lock()).transpose()?;
        let head = repo.head()?;
        let base = head.ensure_commit()?;
        let mut notices = Vec::new();
        if in_place {
            head.ensure_idle()?;
        } else if !repo.is_clean()? {
            notices
                .push("the worktree starts from HEAD, without your uncommitted changes".to_owned());
        }
        let branch = match (mode, &head.branch) {
            (Mode::Current, Some(branch)) => branch.clone(),
            (Mode::Current, None) => {
                let remedy = "switch to a branch, or leave out --current-branch";
                return Err(RefusalKind::NoBranch
                    .error("HEAD is detached, so there is no current branch", remedy));
            }
            _ if repo.has_branch("zzz")? => {
                let remedy = "rename it with `git branch -m zzz NAME`, or use --current-branch";
                return Err(RefusalKind::NoBranch
                    .error("a branch named zzz keeps git from making zzz/<id>", remedy));
            }
            _ => format!("zzz/{id}"),
        };
        ensure_store_is_outside(&host.store, &repo)?;
        let started_in = folder_below(repo.root(), &dir);
        let protection = Protection::new(&config.protect, repo.root(), started_in.as_deref())?;
        let remote = ensure_can_commit(&repo, &config, &branch, base)?;

        let run_lock = host.store.lock(&id)?;
        let main_root = (!in_place).then(|| repo.root().to_owned());
        let take_tree = || -> Result<(WorkTree, Lock)> {
            let tree_lock = match tree_lock {
                Some(lock) => lock,
                None => {
                    let path = host.store.worktree_dir(&id);
                    files::create_private_dir(path.parent().unwrap_or(&path))?;
                    repo = repo.add_worktree(&path, &branch)?;
                    repo.lock()?
                }
            };
            let mut tree = WorkTree::open(repo.clone(), host.tree_dir(&id), &branch, base)?;
            if in_place {
                let uncommitted = tree.first_look()?;
                repo.ensure_none_of(&uncommitted, &dirty_tree_remedy(&host, &repo, &uncommitted))?;
            } else {
                tree.learn_ignored()?;
            }
            Ok((tree, tree_lock))
        };
        let (tree, tree_lock) =
            take_tree().inspect_err(|_| drop(files::remove_all(&host.store.run_dir(&id))))?;
        tree_lock.sign(&id)?;
        let mut run = Run {
            version: FORMAT_VERSION,
            worktree: (!in_place).then(|| repo.root().to_owned()),
            repo_root: repo.root().to_owned(),
            base: Some(base.to_string()),
            base_branch: head.branch.clone(),
            id,
            objective,
            branch,
            mode,
            started_at,
            main_root,
            started_in,
            tasks,
            config,
            ..Run::default()
        };
        run.progress.good = run.base.clone();
        host.store.create(&run)?;
        if mode == Mode::Branch {
            repo.set_ref(&branch_ref(&run.branch), base, "branch: Created from HEAD")?;
            repo.attach(&run.branch, head.branch.as_deref())?;
        }
        Ok(Self {
            journal: Journal::open(&host.store, &run)?,
            _held: (run_lock.heartbeat()?, [tree_lock, run_lock]),
            control: repo.git.oversight.control.clone(),
            killed_at: None,
            tree,
            host,
            run,
            protection,
            remote,
            notices,
        })
    }
}

fn dirty_tree_remedy<T>(host: &Host, repo: &Repository, uncommitted: &[T]) -> String {
    let last = repo.last_run().filter(|_| !uncommitted.is_empty());
    match last.and_then(|id| host.store.load(&id).ok()).filter(Run::is_unsettled) {
        Some(run) => format!(
            "run {0} was cut off here: `zzz resume {0}` saves these changes and carries on; or commit or stash them",
            run.id
        ),
        None => "commit or stash them, or use --worktree to leave them alone".to_owned(),
    }
}

/// State inside the work tree would be committed, or rolled back, with the agent's work.
fn ensure_store_is_outside(store: &Store, repo: &Repository) -> Result<()> {
    let existing = store.root().ancestors().find_map(|dir| Some((dir, dir.canonicalize().ok()?)));
    let Some((dir, real)) = existing
        .filter(|(_, real)| real.starts_with(repo.root()) && !real.starts_with(&repo.git_dir))
    else {
        return Ok(());
    };
    let runs = real.join(store.root().strip_prefix(dir).unwrap_or(dir)).join("runs");
    if repo.git.call("check-ignore --quiet").arg(runs).answer()?.is_some() {
        return Ok(());
    }
    Err(RefusalKind::BadSetting.error(
        format!("zzz's state folder {} is inside the work tree", store.root().display()),
        "set BEE_HOME to a folder outside it, or have git ignore that folder",
    ))
}

fn folder_below(root: &Path, dir: &Path) -> Option<String> {
    let dir = dir.canonicalize().ok()?;
    let below = dir.strip_prefix(root).ok()?.to_string_lossy();
    (!below.is_empty()).then(|| below.into_owned())
}
