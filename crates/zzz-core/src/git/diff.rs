//! Comparing trees, and making one tree from another.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::{Repository, records};
use crate::error::{IoContext, Result};

/// A file that does not exist. With no index to load, git compares trees far sooner.
const NO_INDEX: &str = "zzz-no-index";

/// What a tree holds at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub mode: u32,
    pub id: ObjectId,
}

impl Entry {
    pub fn is_file(self) -> bool {
        self.mode & 0o170000 == 0o100000
    }

    pub fn is_gitlink(self) -> bool {
        self.mode == 0o160000
    }

    fn parse(mode: &str, id: &str) -> Option<Self> {
        let mode = u32::from_str_radix(mode, 8).ok().filter(|&mode| mode != 0)?;
        Some(Self { mode, id: id.parse().ok()? })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub path: BString,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Diff {
    pub changes: Vec<Change>,
    /// The `--shortstat` line, if it was asked for.
    pub stat: String,
}

impl Diff {
    /// Parses `--raw -z` output, without renames.
    pub fn parse(output: &[u8]) -> Self {
        let mut diff = Self::default();
        let mut records = records(output);
        while let Some(record) = records.next() {
            let record = record.to_str_lossy();
            let fields: Vec<_> = record.strip_prefix(':').unwrap_or_default().split(' ').collect();
            let [old_mode, new_mode, old, new, _] = fields[..] else {
                diff.stat = record.trim().to_owned();
                continue;
            };
            diff.changes.push(Change {
                path: records.next().unwrap_or_default().into(),
                old: Entry::parse(old_mode, old),
                new: Entry::parse(new_mode, new),
            });
        }
        diff
    }
}

impl Repository {
    /// The changes between two trees or commits.
    pub(crate) fn diff(&self, from: ObjectId, to: ObjectId) -> Result<Diff> {
        if from == to {
            return Ok(Diff::default());
        }
        let call = self.git.call("diff-tree -r -z --raw --shortstat --ignore-submodules=none");
        let no_index = self.git_dir.join(NO_INDEX);
        Ok(Diff::parse(&call.index(&no_index).id(from).id(to).run()?))
    }

    /// What a commit changed, as a unified diff of at most about `limit` bytes, without control
    /// sequences. `None` if git no longer has the commit.
    pub fn patch(&self, commit: &str, limit: usize) -> Result<Option<String>> {
        let call = self
            .git
            .call("diff-tree -p -M --no-commit-id --end-of-options")
            .config("core.quotePath=false");
        let patch =
            call.arg(commit).arg("--").index(&self.git_dir.join(NO_INDEX)).head(limit).answer()?;
        Ok(patch.map(|text| crate::text::plain(&text)))
    }

    /// The tree of `base` with these paths replaced or, for `None`, removed.
    pub(crate) fn overlay(
        &self,
        base: ObjectId,
        edits: &BTreeMap<BString, Option<Entry>>,
    ) -> Result<ObjectId> {
        let scratch =
            tempfile::tempdir_in(&self.git_dir).at("create a folder in", &self.git_dir)?;
        let index = scratch.path().join("index");
        let row = |(path, entry): (&BString, &Option<Entry>)| {
            let Entry { mode, id } = entry.unwrap_or(Entry { mode: 0, id: self.hash.null() });
            [format!("{mode:o} {id}\t").as_bytes(), path].concat()
        };
        self.git.call("read-tree").id(base).index(&index).run()?;
        let update = self.git.call("update-index -z --index-info").index(&index);
        update.records(edits.iter().map(row)).run()?;
        self.git.call("write-tree").index(&index).object_id()
    }

    /// An unsigned commit that no branch points to.
    pub(crate) fn commit_tree(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let parents = parents.iter().flat_map(|id| ["-p".to_owned(), id.to_string()]);
        self.git.call("commit-tree --no-gpg-sign").id(tree).args(parents).input(message).object_id()
    }
}
