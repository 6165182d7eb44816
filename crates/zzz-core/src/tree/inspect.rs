//! Reasons not to commit a snapshot, in words that tell the agent what to mend.

use std::collections::HashSet;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::{Owner, Snapshot, WorkTree};
use crate::error::Result;
use crate::git::{Change, Entry, Repository};
use crate::text::list;

/// Larger files are not searched for conflict markers.
const LARGEST_TEXT: u64 = 32 << 20;

impl WorkTree {
    pub fn objection(&self, snapshot: &Snapshot) -> Result<Option<String>> {
        if let Some(operation) = snapshot.head.operations.first() {
            return Ok(Some(format!(
                "a {} was left half done; finish or abort it",
                operation.name
            )));
        }
        if let Some(objection) = self.undone_work(snapshot)? {
            return Ok(Some(objection));
        }
        let changes = &snapshot.changes;
        let objections = [
            (
                &snapshot.nested,
                "a nested git repository cannot be committed; remove its .git, or ignore it",
            ),
            (&snapshot.unstorable, "git cannot read these files"),
            (
                &snapshot.dirty_submodules,
                "changes inside a submodule cannot be committed; undo them",
            ),
            (
                &self.select(changes, Self::is_unpublished)?,
                "a submodule points to a commit that no remote has",
            ),
            (&self.select(changes, Self::adds_conflict)?, "conflict markers were left"),
        ];
        let found = objections.into_iter().find(|(paths, _)| !paths.is_empty());
        Ok(found.map(|(paths, what)| format!("{what}: {}", list(paths))))
    }

    fn select(
        &self,
        changes: &[Change],
        test: fn(&Self, &Change) -> Result<bool>,
    ) -> Result<Vec<BString>> {
        let mut paths = Vec::new();
        for change in changes {
            if test(self, change)? {
                paths.push(change.path.clone());
            }
        }
        Ok(paths)
    }

    /// After a reset or a switch the files may lack earlier iterations, and committing them
    /// would revert those. An amend or a soft reset keeps the files, and passes.
    fn undone_work(&self, snapshot: &Snapshot) -> Result<Option<String>> {
        let Owner::Run { branch } = &self.owner else { return Ok(None) };
        let is_on_branch = snapshot.head.branch.as_ref() == Some(branch);
        let Some(head) = snapshot.head.commit else {
            return Ok(
                (!is_on_branch).then(|| format!("HEAD is on an orphan branch; return to {branch}"))
            );
        };
        if head == self.good || self.repo.is_ancestor(self.good, head)? {
            return Ok(None);
        }
        let good = self.good;
        let objection = format!(
            "HEAD was moved off the last good commit, which would undo earlier work; make the \
             change on top of {good}, on the branch {branch}"
        );
        let fork = self.repo.git.call("merge-base").id(good).id(head).answer()?;
        let Some(fork) = fork.and_then(|id| id.parse().ok()).filter(|_| is_on_branch) else {
            return Ok(Some(objection));
        };
        for earlier in self.repo.diff(fork, good)? {
            let now = self.objects.entry(snapshot.tree, &earlier.path)?;
            if self.drops(&earlier, now)? {
                return Ok(Some(objection));
            }
        }
        Ok(None)
    }

    /// Whether the blob `now` has none of what `earlier` added to its path.
    fn drops(&self, earlier: &Change, now: Option<ObjectId>) -> Result<bool> {
        let [old, new] = [earlier.old, earlier.new].map(|entry| entry.map(|entry| entry.id));
        if now == new || now == old {
            return Ok(now != new);
        }
        if earlier.new.is_none_or(|entry| !entry.is_file()) {
            return Ok(false);
        }
        let text = |id: Option<ObjectId>| -> Result<Vec<u8>> {
            let blob = id.map(|id| self.objects.small_blob(id, LARGEST_TEXT)).transpose()?;
            Ok(blob.flatten().unwrap_or_default())
        };
        let (old, new, now) = (text(old)?, text(new)?, text(now)?);
        let before: HashSet<_> = old.lines().collect();
        let added: HashSet<_> = new.lines().filter(|line| !before.contains(line)).collect();
        Ok(!added.is_empty() && !now.lines().any(|line| added.contains(line)))
    }

    fn is_unpublished(&self, change: &Change) -> Result<bool> {
        let Some(link) = change.new.filter(|entry| entry.is_gitlink()) else { return Ok(false) };
        let submodule = Repository::open(&self.repo.path(&change.path))?;
        let only_here = submodule.git.call("rev-list -1").id(link.id).args(["--not", "--remotes"]);
        Ok(!only_here.text()?.is_empty())
    }

    fn adds_conflict(&self, change: &Change) -> Result<bool> {
        let count = |entry: Option<Entry>| -> Result<usize> {
            let Some(entry) = entry.filter(|entry| entry.is_file()) else { return Ok(0) };
            Ok(self.objects.small_blob(entry.id, LARGEST_TEXT)?.map_or(0, |text| conflicts(&text)))
        };
        let now = count(change.new)?;
        Ok(now > 0 && now > count(change.old)?)
    }
}

/// The lines that open or close a conflict. `=======` alone also underlines headings.
fn conflicts(text: &[u8]) -> usize {
    let is_binary = text[..text.len().min(8000)].contains(&0);
    let is_marker = |line: &&[u8]| {
        let rest = line.strip_prefix(b"<<<<<<<").or_else(|| line.strip_prefix(b">>>>>>>"));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b" "))
    };
    if is_binary { 0 } else { text.lines().filter(is_marker).count() }
}

#[cfg(test)]
mod tests {
    use super::conflicts;

    #[test]
    fn markers_are_told_from_headings_and_rules() {
        assert_eq!(conflicts(b"<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> other\r\n"), 2);
        assert_eq!(conflicts(b"Heading\n=======\n<<<<<<<<<<<<\n  <<<<<<< quoted\n"), 0);
        assert_eq!(conflicts(b"\0\n<<<<<<< HEAD\n"), 0);
    }
}
