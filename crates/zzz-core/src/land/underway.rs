//! The record by which a landing is wound up, even after a kill.
//!
//! A landing changes files only while HEAD is detached. So with this record on disk, a detached
//! work tree is the landing's to put back, and one on a branch is the user's.

use std::path::PathBuf;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::Site;
use crate::error::{Error, IoContext, Result};
use crate::git::{Head, attempts_prefix, branch_ref};
use crate::tree::Attempts;
use crate::{Mode, Store, files};

const WHY: &str = "zzz: land";

#[derive(Serialize, Deserialize)]
pub(crate) struct Underway {
    /// Where HEAD was.
    branch: Option<String>,
    head: String,
    /// Where the run's branch was.
    tip: String,
    /// The commit that has passed the check, and how many the base gains with it.
    landing: Option<(String, usize)>,
}

/// What the work tree holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tree {
    Tidy,
    /// Perhaps half a checkout, a conflict, or what the user has done since.
    Unknown,
}

impl Underway {
    pub(super) fn begin(site: &Site<'_>, before: &Head, tip: ObjectId) -> Result<Self> {
        let underway = Self {
            branch: before.branch.clone(),
            head: before.ensure_commit()?.to_string(),
            tip: tip.to_string(),
            landing: None,
        };
        underway.save(&site.host.store, &site.run.id)?;
        Ok(underway)
    }

    pub(super) fn about_to_land(
        &mut self,
        store: &Store,
        run: &str,
        commit: ObjectId,
        commits: usize,
    ) -> Result<()> {
        self.landing = Some((commit.to_string(), commits));
        self.save(store, run)
    }

    pub(super) fn load(store: &Store, run: &str) -> Result<Option<Self>> {
        let path = path(store, run);
        let json = Some(files::read_or_empty(&path)?).filter(|json| !json.is_empty());
        let parsed = json.map(|json| serde_json::from_slice(&json)).transpose();
        parsed.map_err(|error| Error::damaged(&path, error))
    }

    pub fn forget(store: &Store, run: &str) -> Result<()> {
        files::remove(&path(store, run))
    }

    fn save(&self, store: &Store, run: &str) -> Result<()> {
        let path = path(store, run);
        files::write_atomically(&path, &serde_json::to_vec(self).at("write", &path)?)
    }

    /// Finishes the landing if the base has its commit, and returns that. Otherwise undoes it.
    pub(super) fn wind_up(
        self,
        site: &Site<'_>,
        tree: Tree,
        attempts: &mut Attempts,
    ) -> Result<Option<(ObjectId, usize)>> {
        let Site { host, run, repo, base } = *site;
        let id = |hex: &str| {
            hex.parse().map_err(|error| Error::damaged(&path(&host.store, &run.id), error))
        };
        let (head, tip): (ObjectId, ObjectId) = (id(&self.head)?, id(&self.tip)?);
        let mut landed = None;
        if let Some((commit, commits)) = &self.landing
            && repo.is_ancestor(id(commit)?, repo.existing_tip(base)?)?
        {
            landed = Some((id(commit)?, *commits));
        }
        let now = repo.head()?;
        let mut is_detached = now.branch.is_none();
        if is_detached && (tree == Tree::Unknown || !now.operations.is_empty()) {
            site.open_tree(head)?.roll_back("left by a landing that was cut off", attempts)?;
        }
        if let Some((commit, _)) = landed.filter(|&(commit, _)| commit != tip)
            && repo.branch_tip(&run.branch)? == Some(tip)
        {
            if now.branch.as_ref() == Some(&run.branch) {
                repo.ensure_clean("commit or stash them, then land again")?;
                repo.set_ref("HEAD", tip, WHY)?;
                is_detached = true;
            }
            // The records name the commits as they were, and a dropped one is wanted again at times.
            repo.set_ref(&format!("{}before-{commit}", attempts_prefix(&run.id)), tip, WHY)?;
            repo.set_ref(&branch_ref(&run.branch), commit, WHY)?;
        }
        if is_detached {
            let go_to = |branch: &str| {
                repo.switch(&branch_ref(branch), true)?;
                repo.switch(branch, false)
            };
            let leaves_run = landed.is_some()
                && run.mode == Mode::Branch
                && self.branch.as_ref() == Some(&run.branch);
            match &self.branch {
                Some(_) if leaves_run && go_to(base).is_ok() => {}
                Some(branch) => go_to(branch)?,
                None => repo.switch(&self.head, true)?,
            }
        }
        Self::forget(&host.store, &run.id)?;
        Ok(landed)
    }
}

fn path(store: &Store, run: &str) -> PathBuf {
    store.run_dir(run).join("landing.json")
}
