//! Looking at single paths, at a cost that does not depend on the size of the tree.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use rustix::fs::{CWD, FileType};
use serde::{Deserialize, Serialize};

use super::calls::Open;
use super::item::{Item, as_path};
use super::journal::{self, Shift};
use super::repo::{Checkout, Repo};
use super::rules::{IGNORE_FILE, Rules};
use super::scan::fill;
use super::stamp::Stamp;
use super::tables::{Binary, binary};
use super::{Limits, Sight, snapshot};
use crate::store::columns::bytes;
use crate::tree::Location;
use crate::{Loss, Result, Store, Transaction};

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// A path that an edit tool may write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Target {
    /// Relative to the workspace, or absolute outside it.
    pub path: BString,
    /// How many of the folders above it were missing.
    missing_folders: u32,
}

/// Where writing to `paths` may land: on each link along the way, since a tool may follow it or
/// replace it.
pub(super) fn targets(store: &Store, paths: &[PathBuf]) -> Vec<Target> {
    let mut targets = Vec::new();
    for path in paths {
        let follow = |(link, _): &(PathBuf, u32)| {
            Some(resolve_folders(&link.parent()?.join(link.read_link().ok()?)))
        };
        let first = resolve_folders(&store.workspace().join(path));
        for (path, missing_folders) in std::iter::successors(Some(first), follow).take(MOST_LINKS) {
            if let Ok(Location::Inside(path) | Location::Outside(path)) = store.tree.locate(&path) {
                targets.push(Target { path: bytes(&path).into(), missing_folders });
            }
        }
    }
    targets.sort_by(|a, b| a.path.cmp(&b.path));
    targets.dedup_by(|a, b| a.path == b.path);
    targets
}

/// The path with no link among its folders, and how many of those do not exist.
fn resolve_folders(path: &Path) -> (PathBuf, u32) {
    let resolve = |(missing, folder): (u32, &Path)| {
        Some((folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?), missing))
    };
    (0..).zip(path.ancestors().skip(1)).find_map(resolve).unwrap_or((path.to_owned(), 0))
}

/// Looks at each target. If a call is open, `is_watched`, differences go into the journal.
pub(super) fn look(
    tx: &Transaction<'_>,
    targets: &[Target],
    limits: Limits,
    is_watched: bool,
) -> Result<Sight> {
    let mut repos = Vec::new();
    for Target { path, missing_folders } in targets {
        let after = item(tx, path, limits, &mut repos)?;
        if is_watched && let Some(before) = last_seen(tx, path)? {
            let (path, after) = (path.clone(), after.clone());
            journal::note(tx, &Shift { path, before, after, new_folders: *missing_folders })?;
        }
        remember(tx, path, &after)?;
    }
    let checkouts: Vec<Checkout> = repos.into_iter().map(|repo| repo.checkout).collect();
    Ok(Sight { checkouts, warnings: Vec::new() })
}

/// By a glance, or else by the snapshot.
pub(super) fn last_seen(store: &Store, path: &[u8]) -> Result<Option<Item>> {
    match store.rows("SELECT item FROM capture_glances WHERE path = ?", [path], binary)?.pop() {
        None => snapshot::item(store, path),
        glanced => Ok(glanced),
    }
}

pub(super) fn remember(tx: &Transaction<'_>, path: &[u8], item: &Item) -> Result<()> {
    let insert = "REPLACE INTO capture_glances (path, item, pin) VALUES (?, ?, ?)";
    tx.sql().prepare_cached(insert)?.execute((path, Binary(item), item.pin()))?;
    Ok(())
}

fn item(tx: &Transaction<'_>, path: &[u8], limits: Limits, repos: &mut Vec<Repo>) -> Result<Item> {
    let is_outside = path.starts_with(b"/");
    let private = !is_outside && is_ignored(tx.workspace(), path, repos);
    let now = SystemTime::now();
    let stat = match rustix::fs::lstat(tx.workspace().join(as_path(path))) {
        Ok(stat) if !FileType::from_raw_mode(stat.st_mode).is_dir() => stat,
        _ => return Ok(Item::default()),
    };
    let (stamp, size) = (Stamp::new(&stat, now), stat.st_size.cast_unsigned());
    let lost = |loss: Loss| Item { stamp, private, content: loss.into() };
    if is_outside {
        Ok(lost(Loss::Outside))
    } else if limits.allows_file(size, false) {
        fill(&tx.tree, path, lost(Loss::Unreadable), |file| tx.put_reader(file.take(size)))
    } else {
        Ok(lost(Loss::TooLarge { size }))
    }
}

/// Whether a rule names the path or a folder above it. The index, which may be large, is not asked.
pub(super) fn is_ignored(root: &Path, path: &[u8], repos: &mut Vec<Repo>) -> bool {
    let mut rules = Rules::without_git();
    let (mut is_ignored, mut prefix) = (false, &path[..0]);
    loop {
        let folder = root.join(as_path(prefix));
        let is_open = |repo: &&Repo| repo.checkout.prefix == prefix;
        if !repos.iter().any(|repo| is_open(&repo)) && folder.join(".git").exists() {
            repos.extend(Repo::open(root, prefix));
        }
        if let Some(repo) = repos.iter().find(is_open) {
            (rules, is_ignored) = (repo.rules.clone(), false);
        }
        rules = rules.within(prefix, CWD, &folder.join(IGNORE_FILE));
        let Some(name) = path[prefix.len()..].find_byte(b'/') else {
            return is_ignored || rules.ignore(path, false);
        };
        is_ignored |= rules.ignore(&path[..prefix.len() + name], true);
        prefix = &path[..=prefix.len() + name];
    }
}

/// What was seen at a path after the last snapshot.
pub(super) struct Glance {
    pub id: i64,
    pub path: BString,
    item: Item,
}

impl Glance {
    /// Hands the path back to a snapshot that is newer.
    pub fn yield_to_snapshot(&self, tx: &Transaction<'_>, open: &[Open]) -> Result<()> {
        let seen = snapshot::item(tx, &self.path)?;
        let has_it =
            seen.as_ref().is_some_and(|seen| seen.loss().is_none() || !self.item.is_same(seen));
        if let Some(after) = seen.filter(|_| !open.is_empty()) {
            journal::note(
                tx,
                &Shift {
                    path: self.path.clone(),
                    before: self.item.clone(),
                    after,
                    new_folders: 0,
                },
            )?;
        }
        if has_it || !open.iter().any(|call| call.edits(&self.path)) {
            tx.sql()
                .prepare_cached("DELETE FROM capture_glances WHERE id = ?")?
                .execute([self.id])?;
        }
        Ok(())
    }
}

pub(super) fn all(store: &Store) -> Result<Vec<Glance>> {
    store.rows("SELECT item, id, path FROM capture_glances", [], |row| {
        Ok(Glance { item: binary(row)?, id: row.get(1)?, path: row.get::<_, Vec<u8>>(2)?.into() })
    })
}

/// Every later glance has a greater id.
pub(super) fn last(store: &Store) -> Result<i64> {
    Ok(store
        .sql()
        .query_row("SELECT coalesce(max(id), 0) FROM capture_glances", [], |row| row.get(0))?)
}
