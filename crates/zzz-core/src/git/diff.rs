//! Comparing trees, and making one tree from another.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::call::Call;
use super::{Objects, Repository, records};
use crate::error::{Error, Result};

/// A file that does not exist. With no index to load, git compares trees far sooner.
const NO_INDEX: &str = "zzz-no-index";
const PATCHES_AT_ONCE: usize = 100;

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

/// Files to replace or, for `None`, remove.
pub(super) type Edits = BTreeMap<BString, Option<Entry>>;

/// Parses `--raw -z` output, without renames.
pub(crate) fn parse_changes(output: &[u8]) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut records = records(output);
    while let Some(record) = records.next() {
        let record = record.to_str_lossy();
        let fields: Vec<_> = record.strip_prefix(':').unwrap_or_default().split(' ').collect();
        if let [old_mode, new_mode, old, new, _] = fields[..] {
            changes.push(Change {
                path: records.next().unwrap_or_default().into(),
                old: Entry::parse(old_mode, old),
                new: Entry::parse(new_mode, new),
            });
        }
    }
    changes
}

impl Repository {
    /// The changes between two trees or commits.
    pub(crate) fn diff(&self, from: ObjectId, to: ObjectId) -> Result<Vec<Change>> {
        Ok(parse_changes(&self.compare("--raw", from, to)?))
    }

    /// Their size, in the words of `--shortstat`.
    pub(crate) fn diff_stat(&self, from: ObjectId, to: ObjectId) -> Result<String> {
        Ok(self.compare("--shortstat", from, to)?.trim_ascii().to_str_lossy().into_owned())
    }

    fn compare(&self, format: &str, from: ObjectId, to: ObjectId) -> Result<Vec<u8>> {
        if from == to {
            return Ok(Vec::new());
        }
        let call = self.git.call("diff-tree -r -z --ignore-submodules=none").arg(format);
        call.index(&self.git_dir.join(NO_INDEX)).id(from).id(to).run()
    }

    /// What each commit changed, as a unified diff of at most about `limit` bytes, without control
    /// sequences. `None` where git no longer has the commit.
    pub fn patches<'a>(
        &'a self,
        commits: &'a [&str],
        limit: usize,
    ) -> impl Iterator<Item = Option<String>> + 'a {
        commits.chunks(PATCHES_AT_ONCE).flat_map(move |commits| {
            let mut whole = self.whole_patches(commits, limit);
            commits.iter().map(move |&commit| {
                let patch = whole.remove(commit).or_else(|| self.patch(commit, limit))?;
                Some(crate::text::plain(&patch))
            })
        })
    }

    /// One process for many small patches. Each follows a line that is its commit's id.
    fn whole_patches(&self, commits: &[&str], limit: usize) -> HashMap<String, String> {
        const END: &str = "end";
        let input = format!("{}\n{END}\n", commits.join("\n"));
        let no_index = self.git_dir.join(NO_INDEX);
        let call = self.patch_call(&no_index).arg("--stdin").input(input);
        let output = call.head(limit.saturating_mul(8)).text().unwrap_or_default();
        let (mut patches, mut current) = (HashMap::new(), (String::new(), String::new()));
        for line in output.split_inclusive('\n') {
            let name = line.trim_end();
            if name == END || commits.contains(&name) {
                let (commit, patch) = std::mem::replace(&mut current, (name.into(), String::new()));
                patches.extend((1..=limit).contains(&patch.len()).then_some((commit, patch)));
            } else {
                current.1 += line;
            }
        }
        patches
    }

    fn patch(&self, commit: &str, limit: usize) -> Option<String> {
        let no_index = self.git_dir.join(NO_INDEX);
        let call = self.patch_call(&no_index).args(["--no-commit-id", "--end-of-options", commit]);
        call.arg("--").head(limit).answer().ok()?
    }

    fn patch_call<'a>(&'a self, no_index: &'a Path) -> Call<'a> {
        self.git.call("diff-tree -p -M").config("core.quotePath=false").index(no_index)
    }

    /// Stores the tree that `edits` make of `base`. Only the folders that change are rebuilt.
    pub(crate) fn overlay(
        &self,
        objects: &Objects,
        base: ObjectId,
        edits: &Edits,
    ) -> Result<ObjectId> {
        if edits.is_empty() {
            return Ok(base);
        }
        let (root, listing) = objects.edited_trees(base, edits)?;
        let stored = self.git.call("mktree -z --batch --missing").input(listing).text()?;
        if !stored.ends_with(&root.to_string()) {
            return Err(Error::damaged(
                &self.git_dir,
                "git made another tree of the edits than zzz",
            ));
        }
        Ok(root)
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
