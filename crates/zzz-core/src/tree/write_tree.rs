//! The tree of the work index, without `git write-tree`.
//!
//! That command rewrites the whole index, which in a large repository costs as much as staging.
//! Here only the folders that changed are rebuilt, and git stores them.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::BString;
use gix::index::State;

use super::WorkTree;
use crate::error::{Error, Result};
use crate::git::Entry;

impl WorkTree {
    pub(super) fn write_tree(&mut self) -> Result<ObjectId> {
        let (good, work) =
            (self.indexes.read_good(&self.repo)?, self.indexes.read_work(&self.repo)?);
        let edits = differences(&good, &work);
        if edits.is_empty() {
            return Ok(self.good_tree);
        }
        let (root, listing) = self.objects.edited_trees(self.good_tree, &edits)?;
        let stored = self.repo.git.call("mktree -z --batch --missing").input(listing).text()?;
        if !stored.ends_with(&root.to_string()) {
            return Err(Error::damaged(&self.indexes.work, "git made another tree of it than zzz"));
        }
        Ok(root)
    }
}

/// Both indexes are sorted by path and have no conflicts.
fn differences(old: &State, new: &State) -> BTreeMap<BString, Option<Entry>> {
    let entry = |entry: &gix::index::Entry| Entry { mode: entry.mode.bits(), id: entry.id };
    let mut edits = BTreeMap::new();
    let mut olds = old.entries().iter().peekable();
    for now in new.entries() {
        let path = now.path(new);
        while let Some(gone) = olds.next_if(|then| then.path(old) < path) {
            edits.insert(gone.path(old).to_owned(), None);
        }
        if olds.next_if(|then| then.path(old) == path).map(entry) != Some(entry(now)) {
            edits.insert(path.to_owned(), Some(entry(now)));
        }
    }
    edits.extend(olds.map(|gone| (gone.path(old).to_owned(), None)));
    edits
}
