//! Bringing the snapshot of the whole tree up to date.

mod apply;
mod inspect;
mod place;
mod read;
mod walk;

use std::sync::Arc;
use std::time::SystemTime;

use rustix::fs::Stat;

use self::apply::Apply;
use self::inspect::Terms;
pub(super) use self::read::fill;
use self::walk::Walk;
use super::repo::{Checkout, Repo};
use super::snapshot::{self, Folder};
use super::{Limits, Sight, calls, glance, locks, undone};
use crate::{Result, Store, Transaction};

/// What a walk found.
#[derive(Default)]
struct Survey {
    visits: Vec<Visit>,
    checkouts: Vec<Checkout>,
    warnings: Vec<String>,
}

impl Survey {
    fn is_git(&self) -> bool {
        self.checkouts.iter().any(|checkout| checkout.prefix.is_empty())
    }
}

/// A folder that is not as the snapshot has it.
struct Visit {
    prefix: Vec<u8>,
    mode: u32,
    origin: Origin,
    repo: Option<Arc<Repo>>,
    folder: Folder,
    unread: Vec<Unread>,
}

/// What the snapshot knew of a folder.
#[derive(Clone, Copy)]
enum Origin {
    Known,
    /// That it was not there, with this many folders counted from it upwards.
    New(u32),
    /// Nothing, so what is in it is no change.
    Unseen,
}

/// An entry whose content has to be looked at.
struct Unread {
    position: usize,
    stat: Stat,
    was_known: bool,
}

impl Unread {
    fn size(&self) -> u64 {
        self.stat.st_size.cast_unsigned()
    }
}

/// Takes a snapshot, and runs `then` in the transaction that stores it.
///
/// Snapshots take turns. Other writers wait only while this one is stored.
pub(super) fn scan<T>(
    store: &Store,
    limits: Limits,
    then: impl FnOnce(&Transaction<'_>, Sight) -> Result<T>,
) -> Result<T> {
    let _turn = locks::snapshot(store)?;
    let open = calls::all(store)?;
    if undone::overdue(store, &open)?.is_some() {
        store.write(undone::catch_up)?;
    }
    let (folders, known, last_glance) = store.consistently(|| {
        Ok((snapshot::folders(store)?, snapshot::checkouts(store)?, glance::last(store)?))
    })?;
    let keeps_folders = open.iter().any(|call| call.is_live() && call.paths.is_none());
    let terms = Terms { limits, keeps_folders, now: SystemTime::now() };
    let survey = Walk::run(store, &folders, &known, terms)?;
    let is_project = survey.is_git() || !folders.is_empty();
    let Survey { mut visits, mut checkouts, mut warnings } = survey;
    visits.sort_by(|a, b| a.prefix.cmp(&b.prefix));
    checkouts.sort_by(|a, b| a.prefix.cmp(&b.prefix));

    let mut jobs = read::to_copy(&mut visits, limits);
    let left = jobs.len() - read::allowed(&jobs, limits);
    if left > 0 && !is_project {
        return Err(limits.refusal(store.workspace()));
    } else if left > 0 {
        let budget = limits.budget();
        warnings.push(format!("{left} files were not saved: a snapshot copies at most {budget}"));
        jobs.truncate(jobs.len() - left);
    }
    store.write(|tx| {
        read::copy(tx, &jobs, &mut visits)?;
        // An undo may have ended during the walk.
        undone::catch_up(tx)?;
        let open = calls::all(tx)?;
        let glances = glance::all(tx)?;
        let glanced = glances.iter().map(|glance| &glance.path).collect();
        let apply = Apply { tx, folders: &folders, is_watched: !open.is_empty(), glanced };
        visits.iter().try_for_each(|visit| apply.visit(visit))?;
        for glance in glances.iter().filter(|glance| glance.id <= last_glance) {
            glance.yield_to_snapshot(tx, &open)?;
        }
        if checkouts != known {
            snapshot::set_checkouts(tx, &checkouts)?;
        }
        then(tx, Sight { checkouts, warnings })
    })
}
