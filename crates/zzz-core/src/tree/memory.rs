//! Everything that has been ignored at any point in a run. It is on disk before it matters.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};

use super::ignore::{Rules, folders_above};
use crate::error::Result;
use crate::files;
use crate::git::{Repository, records};

pub(super) struct IgnoreMemory {
    dir: PathBuf,
    /// Paths seen while ignored. Folders end in a slash.
    paths: BTreeSet<BString>,
    /// The rules at the start of the run and at its last good commit, which also cover files
    /// that did not exist then. A failed attempt's rules are not kept: a stray `*` would hide
    /// all later work.
    rules: [Rules; 2],
}

const PATHS: &str = "ignored-paths";
const RULES: [&str; 2] = ["ignore-rules-first", "ignore-rules-good"];

impl IgnoreMemory {
    pub fn load(repo: &Repository, dir: &Path) -> Result<Self> {
        let mut rules = [Rules::new(repo), Rules::new(repo)];
        for (rules, name) in rules.iter_mut().zip(RULES) {
            let stored = files::read_or_empty(&dir.join(name))?;
            let mut fields = stored.split_str("\0");
            while let (Some(folder), Some(text)) = (fields.next(), fields.next()) {
                rules.add(folder, text);
            }
        }
        let stored = files::read_or_empty(&dir.join(PATHS))?;
        let whole = &stored[..stored.rfind_byte(0).map_or(0, |end| end + 1)];
        if whole.len() < stored.len() {
            files::write_atomically(&dir.join(PATHS), whole)?;
        }
        Ok(Self { dir: dir.to_owned(), paths: records(whole).map(BString::from).collect(), rules })
    }

    /// Whether a path that `now` does not ignore must be treated as ignored all the same.
    pub fn covers(&self, path: &[u8], is_dir: bool, now: &Rules) -> bool {
        self.has_seen(&with_slash(path, is_dir))
            || folders_above(path).any(|folder| self.has_seen(folder))
            || (self.rules.iter().any(|rules| rules.ignores(path, is_dir))
                && !now.includes(path, is_dir))
    }

    pub fn has_seen(&self, marked: &[u8]) -> bool {
        self.paths.contains(marked.as_bstr())
    }

    /// Whether the rules have gained a catch-all since the tree was last known to be good.
    pub fn is_new_catch_all(&self, now: &Rules) -> bool {
        now.has_catch_all() && self.has_rules() && !self.rules.iter().any(Rules::has_catch_all)
    }

    fn has_rules(&self) -> bool {
        self.rules[0].texts().next().is_some()
    }

    pub fn has_paths_below(&self, folder: &[u8]) -> bool {
        let folder = with_slash(folder, true);
        self.paths.range(folder.clone()..).next().is_some_and(|path| path.starts_with(&folder))
    }

    pub fn remember_paths<'a>(
        &mut self,
        paths: impl IntoIterator<Item = &'a BString>,
    ) -> Result<()> {
        let new: Vec<_> = paths.into_iter().filter(|path| !self.paths.contains(*path)).collect();
        if !new.is_empty() {
            files::append(&self.dir.join(PATHS), &terminated(new.iter().copied()))?;
            self.paths.extend(new.into_iter().cloned());
        }
        Ok(())
    }

    /// Keeps the rules of a tree that is known to be good.
    pub fn remember_rules(&mut self, now: &Rules) -> Result<()> {
        let slot = usize::from(self.has_rules());
        if !self.rules.contains(now) {
            let fields = now.texts().flat_map(|(folder, text)| [folder, text]);
            files::write_atomically(&self.dir.join(RULES[slot]), &terminated(fields))?;
            self.rules[slot] = now.clone();
        }
        Ok(())
    }
}

pub(super) fn with_slash(path: &[u8], is_dir: bool) -> BString {
    [path, if is_dir { b"/" } else { b"" }].concat().into()
}

fn terminated<'a>(fields: impl Iterator<Item = &'a BString>) -> Vec<u8> {
    fields.flat_map(|field| field.iter().copied().chain([0])).collect()
}
