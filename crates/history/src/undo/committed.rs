//! The git guard: has a change been committed since it was made?
//!
//! That a file matches HEAD does not tell: `git checkout .` makes it match too. A change is
//! committed only if HEAD's version of the file has moved since the change, and has the change in
//! it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use super::merge::{self, Merge};
use crate::git::{Difference, Git, Objects, Tracked};
use crate::store::columns;
use crate::{Blob, Change, FileState, Result, Status, Store};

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
    /// For each earlier commit, the files that differ in HEAD.
    moved: HashMap<Option<String>, HashMap<PathBuf, Difference>>,
    objects: Option<Objects>,
}

impl<'a> Commits<'a> {
    pub fn new(store: &'a Store, head: Option<String>) -> Self {
        Self { store, head, owners: HashMap::new(), repositories: HashMap::new() }
    }

    /// The commit that is checked out in the repository that `path` belongs to.
    pub fn head_for(&mut self, path: &Path) -> Result<Option<String>> {
        Ok(self.repository_of(path)?.map(|(repository, _)| repository.head.clone()))
    }

    pub fn hold(&mut self, change: &Change) -> Result<bool> {
        if change.status == Status::Superseded {
            return Ok(true);
        }
        let store = self.store;
        let Some((repository, path)) = self.repository_of(&change.path)? else { return Ok(false) };
        if let Some(answer) = repository.holds(store, path, change)? {
            return Ok(answer);
        }
        // Its lines were written over. If a later change did that and was committed, this one is
        // over too.
        let later = "path = ? AND id > ? AND status = ? LIMIT 1";
        Ok(!store
            .changes_where(later, (columns::bytes(&change.path), change.id, Status::Superseded))?
            .is_empty())
    }

    /// Also gives the path as that repository spells it. `None` outside git, and before the first
    /// commit.
    fn repository_of<'p>(&mut self, path: &'p Path) -> Result<Option<(&mut Repository, &'p Path)>> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let owner = self.owners.entry(folder.to_owned()).or_insert_with(|| {
            let nested =
                folder.ancestors().find(|above| Git::is_top(&self.store.workspace().join(above)));
            nested.unwrap_or(Path::new("")).to_owned()
        });
        let repository = match self.repositories.entry(owner.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Repository::open(self.store, owner, self.head.as_ref())?)
            }
        };
        Ok(repository.as_mut().zip(path.strip_prefix(owner).ok()))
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
        let Some(Difference { old, new }) = moved.get(path).cloned() else {
            return Ok(Some(false));
        };
        let new = match (new, &change.before, &change.after) {
            (new, _, FileState::Absent) => return Ok(Some(new.is_none())),
            (Some(_), FileState::Absent, _) => return Ok(Some(true)),
            (None, ..) => return Ok(None),
            (Some(new), ..) => new,
        };
        let Some(head) = self.version(&new)? else { return Ok(None) };
        let base = old.map(|old| self.version(&old)).transpose()?.flatten();
        if let Some(answer) = judge(store, change, base.as_ref(), &head)? {
            return Ok(Some(answer));
        }
        // A filter, such as Git LFS, makes the committed bytes differ from the file's.
        let Some(after) = change.after.content() else { return Ok(None) };
        if !store.holds(after)? {
            return Ok(None);
        }
        Ok((self.git.id_as(path, |input| store.stream(after, input))? == new.id).then_some(true))
    }

    fn version(&mut self, tracked: &Tracked) -> Result<Option<Version>> {
        let objects = match &mut self.objects {
            Some(objects) => objects,
            none => none.insert(self.git.objects()?),
        };
        let version = |(content, text)| Version { seen: (content, tracked.mode), text };
        Ok(objects.read(&tracked.id, merge::LIMIT)?.map(version))
    }
}

/// A file in a commit.
struct Version {
    /// As from [`as_git_sees`].
    seen: (Blob, u32),
    /// Unless it is too large.
    text: Option<Vec<u8>>,
}

/// Whether `head` has the change, which was made on top of `base`. `None` if the contents do not
/// tell.
fn judge(
    store: &Store,
    change: &Change,
    base: Option<&Version>,
    head: &Version,
) -> Result<Option<bool>> {
    let (Some(before), Some(after)) = (as_git_sees(&change.before), as_git_sees(&change.after))
    else {
        return Ok(None);
    };
    // A change that only returned the file to `base` threw work away, and left nothing to commit.
    if before == after || before == head.seen || base.is_some_and(|base| base.seen == after) {
        return Ok(Some(false));
    }
    if before.0 != after.0 && head.seen.0 == after.0
        || before.1 != after.1 && head.seen.1 == after.1
    {
        return Ok(Some(true));
    }

    let recorded =
        |state: &FileState| match state.content().filter(|blob| blob.size <= merge::LIMIT) {
            Some(content) if store.holds(content)? => {
                store.read(content).map(|text| Some(without_returns(&text)))
            }
            _ => Ok(None),
        };
    let committed = |version: &Version| version.text.as_deref().map(without_returns);
    let (Some(before), Some(after), Some(head)) =
        (recorded(&change.before)?, recorded(&change.after)?, committed(head))
    else {
        return Ok(None);
    };
    if base.and_then(committed).is_some_and(|base| base == after) {
        return Ok(Some(false));
    }
    Ok(match merge::lines(&after, &head, &before) {
        Merge::Clean(undone) => Some(undone != head),
        Merge::Conflict | Merge::Binary => None,
    })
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

/// Line endings are git's to convert, and do not count.
fn without_returns(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != b'\r').collect()
}
