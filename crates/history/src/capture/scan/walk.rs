//! The one pass over the tree: a stat for each file, relative to its open folder, on every core.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustix::fs::{Dir, Mode, OFlags, Stat};
use rustix::io::Errno;

use super::inspect::{Inspector, Next, Terms, update};
use super::place::Place;
use super::{Origin, Survey, Unread, Visit};
use crate::capture::item::{Item, as_path};
use crate::capture::repo::{Checkout, Repo};
use crate::capture::rules::IGNORE_FILE;
use crate::capture::snapshot::{Encoded, Entry, Folder, Node, Standing};
use crate::capture::stamp::{Stamp, permissions, stamps_folders};
use crate::{Error, Result, Store};

/// Each level holds a descriptor and some stack.
const DEEPEST: usize = 200;
/// A snapshot of fewer bytes is walked before threads could start.
const WORTH_THREADS: usize = 50_000;

pub(super) struct Walk<'a> {
    root: &'a Path,
    folders: &'a Encoded,
    checkouts: &'a [Checkout],
    terms: Terms,
    is_parallel: bool,
    store_folder: Stat,
    /// Folders that share a device with this one are listed only when their stamp changes.
    stamping: Option<Stat>,
    /// The entries that a first snapshot has met outside any repository or in a nested one.
    loose: AtomicU64,
    survey: Mutex<Survey>,
}

impl<'a> Walk<'a> {
    pub fn run(
        store: &'a Store,
        folders: &'a Encoded,
        checkouts: &'a [Checkout],
        terms: Terms,
    ) -> Result<Survey> {
        let root = store.workspace();
        let dir = open(rustix::fs::CWD, root).map_err(Error::io("open", root))?;
        let walk = Self {
            root,
            folders,
            checkouts,
            terms,
            is_parallel: folders.is_empty()
                || folders.values().map(Vec::len).sum::<usize>() > WORTH_THREADS,
            store_folder: rustix::fs::stat(store.folder())
                .map_err(Error::io("find", store.folder()))?,
            stamping: rustix::fs::fstat(&dir).ok().filter(|_| stamps_folders(&dir)),
            loose: AtomicU64::new(0),
            survey: Mutex::default(),
        };
        walk.folder(dir.as_fd(), Place::root())?;
        Ok(walk.survey.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn report(&self, add: impl FnOnce(&mut Survey)) {
        add(&mut self.survey.lock().unwrap_or_else(PoisonError::into_inner));
    }

    fn failure(&self, path: &[u8]) -> impl FnOnce(Errno) -> Error {
        move |error| Error::io("read", &self.root.join(as_path(path)))(error)
    }

    /// Brings one folder, and those in it, up to date. Says what its parent should note.
    fn folder(&self, dir: BorrowedFd<'_>, mut place: Place) -> Result<Node> {
        let stat = rustix::fs::fstat(dir).map_err(self.failure(&place.prefix))?;
        if (stat.st_dev, stat.st_ino) == (self.store_folder.st_dev, self.store_folder.st_ino) {
            return Ok(Node::Skipped);
        }
        let known = self.folders.get(&place.prefix).and_then(|encoded| Folder::decode(encoded));
        let mut is_changed = known.is_none();
        if known.is_some() {
            place.origin = Origin::Known;
        }
        let mut folder = known.unwrap_or_default();
        let stamp = Stamp::new(&stat, self.terms.now);
        let is_listed = folder.stamp.vouches_for(stamp)
            && self.stamping.is_some_and(|root| root.st_dev == stat.st_dev);
        if !is_listed {
            is_changed |= relist(dir, &mut folder).map_err(self.failure(&place.prefix))?
                || folder.stamp != stamp;
            folder.stamp = stamp;
        }
        if folder.position(b".git").is_some() && !self.enter_repository(&mut place) {
            return Ok(Node::Skipped);
        }
        self.count(&place, &folder)?;
        if folder.position(IGNORE_FILE.as_bytes()).is_some() {
            place.rules = place.rules.within(&place.prefix, dir, Path::new(IGNORE_FILE));
        }
        let rules = if place.is_ignored { 0 } else { place.rules.key };
        let keeps_rules = std::mem::replace(&mut folder.rules, rules) == rules;
        is_changed |= !keeps_rules;

        let (mut unread, mut subfolders) = (Vec::new(), Vec::new());
        let inspector = Inspector { dir, place: &place, is_listed, keeps_rules, terms: self.terms };
        for (position, entry) in folder.entries.iter_mut().enumerate() {
            match inspector.inspect(entry, &mut is_changed).map_err(self.failure(&place.prefix))? {
                Next::Nothing => {}
                Next::Read { stat, was_known } => unread.push(Unread { position, stat, was_known }),
                Next::Descend => subfolders.push(entry),
            }
        }

        let descend = |entry: &mut Entry| self.descend(dir, &place, entry);
        is_changed |= if self.is_parallel {
            subfolders.into_par_iter().map(descend).try_reduce(|| false, |a, b| Ok(a | b))?
        } else {
            subfolders.into_iter().map(descend).try_fold(false, |a, b| b.map(|b| a | b))?
        };
        if is_changed || !unread.is_empty() {
            let Place { prefix, origin, repo, .. } = place;
            self.report(|survey| {
                survey.visits.push(Visit {
                    prefix,
                    mode: permissions(&stat),
                    origin,
                    repo,
                    folder,
                    unread,
                })
            });
        }
        Ok(Node::Folder)
    }

    /// Says whether the entry changed.
    fn descend(&self, dir: BorrowedFd<'_>, place: &Place, entry: &mut Entry) -> Result<bool> {
        let inner = place.inner(entry);
        let opened = if inner.depth > DEEPEST {
            Err(Errno::NAMETOOLONG)
        } else {
            open(dir, as_path(&entry.name))
        };
        let walked = match opened {
            Ok(opened) => self.folder(opened.as_fd(), inner),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(Node::File(Item::default())),
            Err(error) => Err(self.failure(&inner.prefix)(error)),
        };
        let node = match walked {
            // Running out of descriptors or memory says nothing about the folder.
            Err(Error::Io { path, source, .. })
                if !matches!(
                    Errno::from_io_error(&source),
                    Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM)
                ) =>
            {
                if entry.node != Node::Skipped {
                    let warning =
                        format!("changes in {} are not recorded: {source}", path.display());
                    self.report(|survey| survey.warnings.push(warning));
                }
                Node::Skipped
            }
            other => other?,
        };
        Ok(update(&mut entry.node, node))
    }

    /// False if the folder is another work tree of some repository, which has a history of its own.
    fn enter_repository(&self, place: &mut Place) -> bool {
        let Some(repo) = Repo::open(self.root, &place.prefix) else { return true };
        if place.depth > 0 && repo.is_linked() {
            return false;
        }
        self.report(|survey| survey.checkouts.push(repo.checkout.clone()));
        place.enter(repo, self.checkouts);
        true
    }

    /// Gives up on a first snapshot as soon as it is plain that this folder is no project.
    fn count(&self, place: &Place, folder: &Folder) -> Result<()> {
        let in_own_repo = place.repo.as_ref().is_some_and(|repo| repo.checkout.prefix.is_empty());
        if self.folders.is_empty() && !in_own_repo {
            let more = folder.entries.len() as u64;
            let is_over = !self
                .terms
                .limits
                .allows_copying(self.loose.fetch_add(more, Ordering::Relaxed) + more, 0);
            let mut is_project = false;
            self.report(|survey| is_project = survey.is_git());
            if is_over && !is_project {
                return Err(self.terms.limits.refusal(self.root));
            }
        }
        Ok(())
    }
}

fn open(from: BorrowedFd<'_>, path: &Path) -> rustix::io::Result<OwnedFd> {
    rustix::fs::openat(
        from,
        path,
        OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )
}

/// Makes the entries those of `dir`; a new one starts as an absent file. Says whether any came or
/// went.
fn relist(dir: BorrowedFd<'_>, folder: &mut Folder) -> rustix::io::Result<bool> {
    let mut names = Vec::new();
    for entry in Dir::read_from(dir)? {
        names.push(entry?.file_name().to_bytes().to_vec());
    }
    names.retain(|name| name != b"." && name != b"..");
    names.sort_unstable();
    names.dedup();
    if names.iter().eq(folder.entries.iter().map(|entry| &*entry.name)) {
        return Ok(false);
    }
    let mut old = std::mem::take(&mut folder.entries).into_iter().peekable();
    for name in names {
        while old.next_if(|entry| *entry.name < name).is_some() {}
        let kept = old.next_if(|entry| *entry.name == name);
        let new = || Entry {
            name: name.into(),
            standing: Standing::Plain,
            node: Node::File(Item::default()),
        };
        folder.entries.push(kept.unwrap_or_else(new));
    }
    Ok(true)
}
