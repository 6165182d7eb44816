//! Sorting what is not tracked into new work, ignored files and other repositories.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;

use gix::bstr::BString;

use super::ignore::Rules;
use super::memory::{IgnoreMemory, with_slash};
use crate::error::{IoContext, Result};
use crate::git::{Repository, is_repository};

#[derive(Default)]
pub(super) struct Untracked {
    pub files: Vec<BString>,
    pub repositories: Vec<BString>,
    /// Each `.git` in a tracked folder that was not there when the tree was good.
    pub inner_gits: Vec<BString>,
    /// Ignored now or earlier. Folders end in a slash, and are not entered.
    pub ignored: Vec<BString>,
    /// Those of `ignored` that git no longer ignores.
    pub exposed: Vec<BString>,
    /// Those of `ignored` that are new, and hidden by a catch-all rule that is new too.
    pub swept: BTreeSet<BString>,
}

impl Untracked {
    /// Walks down from `paths`, adding the ignore files that it meets to `rules`.
    pub fn sort(
        repo: &Repository,
        mut paths: Vec<BString>,
        rules: &mut Rules,
        memory: &IgnoreMemory,
    ) -> Result<Self> {
        let mut sorted = Self::default();
        let is_sweeping = memory.is_new_catch_all(rules);
        while let Some(path) = paths.pop() {
            if path.ends_with(b"/.git") {
                sorted.inner_gits.extend(Some(path).filter(|path| !memory.has_seen(path)));
                continue;
            }
            let on_disk = repo.path(&path);
            let kind = match on_disk.symlink_metadata() {
                Err(error) if is_out_of_reach(&error) => continue,
                meta => meta.at("inspect", &on_disk)?.file_type(),
            };
            let marked = with_slash(&path, kind.is_dir());
            if rules.ignores(&path, kind.is_dir()) {
                if is_sweeping
                    && !memory.covers(&path, kind.is_dir(), rules)
                    && !memory.has_paths_below(&path)
                {
                    sorted.swept.insert(marked.clone());
                }
                sorted.ignored.push(marked);
            } else if memory.covers(&path, kind.is_dir(), rules) {
                sorted.exposed.push(marked.clone());
                sorted.ignored.push(marked);
            } else if kind.is_file() || kind.is_symlink() {
                sorted.files.push(path);
            } else if kind.is_dir() && is_repository(&on_disk) {
                sorted.repositories.push(path);
            } else if kind.is_dir() {
                let items = match on_disk.read_dir() {
                    Err(error) if is_out_of_reach(&error) => continue,
                    items => items.at("list", &on_disk)?,
                };
                for item in items {
                    match item.at("list", &on_disk)?.file_name().as_bytes() {
                        b".git" => continue,
                        name => {
                            if name == super::ignore::IGNORE_FILE {
                                rules.load_folder(repo, &marked);
                            }
                            paths.push([&marked, name].concat().into());
                        }
                    }
                }
            }
        }
        Ok(sorted)
    }
}

/// git too passes over what has vanished or is another user's, such as a container's volume.
fn is_out_of_reach(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied)
}
