//! The git guard: has a change been committed since it was made?
//!
//! That a file matches HEAD does not tell: `git checkout .` makes it match too. A change is committed only if HEAD's
//! version of the file has moved since the change, and has the change in it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use super::merge::{self, Merge};
use crate::git::{Git, Objects, Tracked};
use crate::store::columns;
use crate::{Blob, Change, Error, FileState, Result, Status, Store};

pub(super) struct Commits<'a> {
    store: &'a Store,
    head: Option<String>,
    /// For each folder, the one that git is asked in: the workspace, or a repository nested in it.
    owners: HashMap<PathBuf, PathBuf>,
    repositories: HashMap<PathBuf, Option<Repository>>,
}

struct Repository {
    git: Git,
    head: String,
    /// For each earlier commit, the files that differ in HEAD; `None` for one that HEAD lacks.
    moved: HashMap<Option<String>, HashMap<PathBuf, Option<Tracked>>>,
    objects: Option<Objects>,
}

impl<'a> Commits<'a> {
    pub fn new(store: &'a Store, head: Option<String>) -> Self {
        Self { store, head, owners: HashMap::new(), repositories: HashMap::new() }
    }

    pub fn hold(&mut self, change: &Change) -> Result<bool> {
        if change.status == Status::Superseded {
            return Ok(true);
        }
        let store = self.store;
        let folder = change.path.parent().unwrap_or(Path::new(""));
        let owner = self.owners.entry(folder.to_owned()).or_insert_with(|| {
            let nested =
                folder.ancestors().find(|above| Git::is_top(&store.workspace().join(above)));
            nested.unwrap_or(Path::new("")).to_owned()
        });
        let repository = match self.repositories.entry(owner.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Repository::open(store, owner, self.head.as_ref())?),
        };
        let (Some(repository), Ok(path)) = (repository, change.path.strip_prefix(&owner)) else {
            return Ok(false);
        };
        match repository.holds(store, path, change) {
            Ok(Some(answer)) => Ok(answer),
            // Its lines were written over. If a later change did that and was committed, this one is over too.
            Ok(None) => {
                let later = "path = ? AND id > ? AND status = ? LIMIT 1";
                let found = store.changes_where(
                    later,
                    (columns::bytes(&change.path), change.id, Status::Superseded),
                )?;
                Ok(!found.is_empty())
            }
            Err(error) => Err(error),
        }
    }
}

impl Repository {
    fn open(store: &Store, owner: &Path, workspace_head: Option<&String>) -> Result<Option<Self>> {
        let Some(git) = Git::discover(&store.workspace().join(owner)) else { return Ok(None) };
        let head = if owner.as_os_str().is_empty() { workspace_head.cloned() } else { git.head()? };
        Ok(head.map(|head| Self { git, head, moved: HashMap::new(), objects: None }))
    }

    /// `None` if HEAD has a new version of the file that is neither with the change nor without it.
    fn holds(&mut self, store: &Store, path: &Path, change: &Change) -> Result<Option<bool>> {
        if change.head.as_ref() == Some(&self.head) {
            return Ok(Some(false));
        }
        let moved = match self.moved.entry(change.head.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.git.differences(change.head.as_deref(), &self.head)?)
            }
        };
        let tracked = match (moved.get(path), &change.before, &change.after) {
            (None, ..) | (Some(Some(_)), _, FileState::Absent) => return Ok(Some(false)),
            (Some(None), _, FileState::Absent) | (Some(Some(_)), FileState::Absent, _) => {
                return Ok(Some(true));
            }
            (Some(None), ..) => return Ok(None),
            (Some(Some(tracked)), ..) => tracked.clone(),
        };
        let objects = match &mut self.objects {
            Some(objects) => objects,
            none => none.insert(self.git.objects()?),
        };
        let Some((blob, text)) = objects.read(&tracked.id, merge::LIMIT)? else { return Ok(None) };

        let (before, after) = (as_git_sees(&change.before), as_git_sees(&change.after));
        let committed = Some((blob, tracked.mode));
        if before == after || before == committed {
            return Ok(Some(false));
        }
        if let (Some(before), Some(after)) = (before, after) {
            if before.0 != after.0 && blob == after.0
                || before.1 != after.1 && tracked.mode == after.1
            {
                return Ok(Some(true));
            }
            if let Some(answer) =
                text.map(|text| has_lines(store, change, &text)).transpose()?.flatten()
            {
                return Ok(Some(answer));
            }
        }
        // A filter, such as Git LFS, makes the committed bytes differ from the file's.
        let Some(after) = change.after.content() else { return Ok(None) };
        if !store.holds(after)? {
            return Ok((blob == after).then_some(true));
        }
        let id = self.git.id_as(path, |input| store.stream(after, input))?;
        Ok((id == tracked.id).then_some(true))
    }
}

/// The content and the mode that git would keep, filters aside.
fn as_git_sees(state: &FileState) -> Option<(Blob, u32)> {
    match state {
        FileState::File { content, mode } => {
            Some((*content, if mode & 0o100 == 0 { 0o100_644 } else { 0o100_755 }))
        }
        FileState::Symlink { target } => Some((Blob::of(columns::bytes(target)), 0o120_000)),
        _ => None,
    }
}

/// Whether taking the change out of `committed` would alter it. Line endings are git's to convert, and do not count.
fn has_lines(store: &Store, change: &Change, committed: &[u8]) -> Result<Option<bool>> {
    let plain =
        |text: &[u8]| text.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>();
    let side = |state: &FileState| match state
        .content()
        .filter(|blob| blob.size <= merge::LIMIT)
        .map(|b| store.read(b))
    {
        None | Some(Err(Error::Damaged(_))) => Ok(None),
        Some(text) => text.map(|text| Some(plain(&text))),
    };
    let (Some(before), Some(after)) = (side(&change.before)?, side(&change.after)?) else {
        return Ok(None);
    };
    let committed = plain(committed);
    Ok(match merge::lines(&after, &committed, &before) {
        Merge::Clean(without) => Some(without != committed),
        Merge::Conflict | Merge::Binary => None,
    })
}
