//! The one pass over the tracked files: which of them may differ from an index.
//!
//! This only narrows the field, on every core. git decides what has really changed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Mode};
use gix::index::{Entry, State};
use rayon::prelude::*;
use rustix::fs::{AtFlags, Dir, FileType, OFlags, Stat};
use rustix::io::Errno;

use super::ignore::IGNORE_FILE;
use super::listings::Listings;
use crate::error::{IoContext, Result};
use crate::git::Repository;

/// Paths are relative to the root, and those of folders end in a slash where noted.
#[derive(Default)]
pub(super) struct Survey {
    /// Tracked files that are missing, or whose metadata is not the index's.
    pub suspects: Vec<BString>,
    /// Tracked paths where something of another kind is now in the way.
    pub displaced: Vec<BString>,
    /// Tracked paths that now hold what git cannot store, such as a pipe.
    pub unstorable: Vec<BString>,
    /// Untracked entries of tracked folders.
    pub strangers: Vec<BString>,
    pub gitlinks: Vec<(BString, ObjectId)>,
    /// Folders, with a slash, that have an ignore file; its id if it is only in the index.
    pub ignore_files: Vec<(BString, Option<ObjectId>)>,
    /// The keys of the folders that hold nothing untracked.
    all_tracked: Vec<u64>,
}

impl Survey {
    pub fn take(repo: &Repository, index: &State, listings: &mut Listings) -> Result<Self> {
        let root = File::open(repo.root()).at("open", repo.root())?;
        let walk = Walk {
            repo,
            root: root.as_fd(),
            index,
            listings,
            sparse: repo.flag("core.sparsecheckout"),
            fold_case: repo.flag("core.ignorecase"),
            precompose: repo.flag("core.precomposeunicode"),
        };
        let mut survey = walk.folder(b"", index.entries())?;
        listings.replace(survey.all_tracked.drain(..));
        Ok(survey)
    }

    fn merge(mut self, other: Self) -> Self {
        self.suspects.extend(other.suspects);
        self.displaced.extend(other.displaced);
        self.unstorable.extend(other.unstorable);
        self.strangers.extend(other.strangers);
        self.gitlinks.extend(other.gitlinks);
        self.ignore_files.extend(other.ignore_files);
        self.all_tracked.extend(other.all_tracked);
        self
    }
}

struct Walk<'a> {
    repo: &'a Repository,
    root: BorrowedFd<'a>,
    index: &'a State,
    listings: &'a Listings,
    sparse: bool,
    fold_case: bool,
    precompose: bool,
}

impl Walk<'_> {
    /// `prefix` is empty or ends in a slash, and `entries` are all that start with it.
    fn folder(&self, prefix: &[u8], mut entries: &[Entry]) -> Result<Survey> {
        let name = prefix.strip_suffix(b"/").unwrap_or(b".");
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let dir = match rustix::fs::openat(self.root, name, flags, rustix::fs::Mode::empty()) {
            Ok(dir) => File::from(dir),
            Err(Errno::NOENT) => {
                return Ok(Survey { suspects: self.on_disk(entries), ..Survey::default() });
            }
            Err(Errno::NOTDIR | Errno::LOOP) => {
                let (displaced, strangers) = (self.on_disk(entries), vec![name.into()]);
                return Ok(Survey { displaced, strangers, ..Survey::default() });
            }
            Err(error) => return Err(error).at("open", &self.repo.path(name)),
        };
        let mut survey = Survey::default();
        let mut names = Vec::new();
        let mut subfolders = Vec::new();
        while let Some(entry) = entries.first() {
            let path: &[u8] = entry.path(self.index);
            let mut name = &path[prefix.len()..];
            let mut count = 1;
            if let Some(slash) = name.find_byte(b'/') {
                name = &name[..slash];
                let inner = &path[..=prefix.len() + slash];
                count = entries.partition_point(|entry| entry.path(self.index).starts_with(inner));
                subfolders.push((inner, &entries[..count]));
            } else {
                self.file(&dir, prefix, name, entry, &mut survey)?;
            }
            names.push(name);
            entries = &entries[count..];
        }
        if names.contains(&IGNORE_FILE) && survey.ignore_files.is_empty() {
            survey.ignore_files.push((prefix.into(), None));
        }
        let key = self.listings.key(&dir, &names, self.index.timestamp().unix_seconds());
        let mut strangers = Vec::new();
        if !key.is_some_and(|key| self.listings.is_all_tracked(key)) {
            strangers = self.strangers(dir, &names).at("list", &self.repo.path(name))?;
        }
        survey.all_tracked.extend(key.filter(|_| strangers.is_empty()));
        for stranger in strangers {
            if stranger == b".git" && prefix.is_empty() {
                continue;
            }
            if stranger == IGNORE_FILE {
                survey.ignore_files.push((prefix.into(), None));
            }
            survey.strangers.push([prefix, &stranger].concat().into());
        }
        let inner =
            subfolders.into_par_iter().map(|(prefix, entries)| self.folder(prefix, entries));
        Ok(survey.merge(inner.try_reduce(Survey::default, |a, b| Ok(a.merge(b)))?))
    }

    fn file(
        &self,
        dir: &File,
        prefix: &[u8],
        name: &[u8],
        entry: &Entry,
        survey: &mut Survey,
    ) -> Result<()> {
        let path = entry.path(self.index);
        let stat = match rustix::fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) if is_hidden(entry) => {
                if name == IGNORE_FILE {
                    survey.ignore_files.push((prefix.into(), Some(entry.id)));
                }
                return Ok(());
            }
            Err(Errno::NOENT) => {
                survey.suspects.push(path.into());
                return Ok(());
            }
            Err(error) => return Err(error).at("inspect", &self.repo.path(path)),
            Ok(stat) => stat,
        };
        // Outside a sparse checkout the flags are the user's way to hide their own edits.
        if is_hidden(entry) && !(self.sparse && entry.flags.contains(Flags::SKIP_WORKTREE)) {
            return Ok(());
        }
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory if entry.mode == Mode::COMMIT => {
                survey.gitlinks.push((path.into(), entry.id));
            }
            FileType::Directory => {
                survey.displaced.push(path.into());
                survey.strangers.push(path.into());
            }
            FileType::RegularFile | FileType::Symlink if self.is_unchanged(entry, &stat) => {}
            FileType::RegularFile | FileType::Symlink => survey.suspects.push(path.into()),
            _ => survey.unstorable.push(path.into()),
        }
        Ok(())
    }

    /// The index keeps the low 32 bits of each field, whose types differ between systems.
    #[allow(clippy::unnecessary_cast)]
    fn is_unchanged(&self, entry: &Entry, now: &Stat) -> bool {
        let then = &entry.stat;
        // A file written in the index's own second may have been written again unnoticed.
        i64::from(then.mtime.secs) < self.index.timestamp().unix_seconds()
            && (then.mtime.secs, then.mtime.nsecs)
                == (now.st_mtime as u32, now.st_mtime_nsec as u32)
            && (then.ctime.secs, then.ctime.nsecs)
                == (now.st_ctime as u32, now.st_ctime_nsec as u32)
            && (then.size, then.ino) == (now.st_size as u32, now.st_ino as u32)
    }

    /// The names in a folder that are not among `tracked`.
    fn strangers(&self, dir: File, tracked: &[&[u8]]) -> rustix::io::Result<Vec<Vec<u8>>> {
        let tracked: HashSet<_> = tracked.iter().map(|name| self.spelling(name)).collect();
        let mut strangers = Vec::new();
        for item in Dir::new(dir)? {
            let item = item?;
            let name = item.file_name().to_bytes();
            if !matches!(name, b"." | b"..") && !tracked.contains(&self.spelling(name)) {
                strangers.push(name.to_vec());
            }
        }
        Ok(strangers)
    }

    /// One form for all the names that this file system takes to be the same.
    fn spelling<'n>(&self, name: &'n [u8]) -> Cow<'n, [u8]> {
        let mut name = Cow::Borrowed(name);
        if self.precompose {
            name = gix::utils::str::precompose_bstr(name.as_bstr().into()).to_vec().into();
        }
        if self.fold_case {
            name.to_mut().make_ascii_lowercase();
        }
        name
    }

    /// The paths of the entries that git expects to find in the work tree.
    fn on_disk(&self, entries: &[Entry]) -> Vec<BString> {
        let expected = entries.iter().filter(|entry| !is_hidden(entry));
        expected.map(|entry| entry.path(self.index).into()).collect()
    }
}

fn is_hidden(entry: &Entry) -> bool {
    entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
}
