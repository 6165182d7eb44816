//! Finding the files that git holds byte for byte, which need no copy until they change.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};

use bstr::{BString, ByteSlice};
use gix::ObjectId;
use gix::index::entry::{Mode, Stage};
use gix::objs::FindHeader;
use rustix::fs::Stat;

use super::Repo;
use super::objects::blob_id;
use crate::capture::item::as_path;
use crate::git::Git;

/// The files that git may convert without changing their size. Line endings always change it.
const CONVERTED: &str = ":(exclude,attr:!filter !ident !working-tree-encoding)";

pub(in crate::capture) struct Lender<'a> {
    repo: &'a Repo,
    index: &'a gix::index::File,
    /// No commit has what the index has for these, so `git gc` may drop it at any time.
    staged: HashSet<BString>,
    converted: HashSet<BString>,
}

impl<'a> Lender<'a> {
    /// `None` if git cannot vouch for anything.
    pub fn new(repo: &'a Repo) -> Option<Self> {
        let head = repo.checkout.head.as_deref().filter(|_| repo.may_lend())?;
        let git = Git::discover(&repo.work_dir)?;
        let paths = |args: &[&str]| {
            let output = git
                .run(
                    &[&["-c", "core.fsmonitor=false", "--no-literal-pathspecs"], args].concat(),
                    b"",
                )
                .ok()?;
            Some(output.split_str("\0").map(BString::from).collect())
        };
        let (converted, (staged, index)) = rayon::join(
            || paths(&["ls-files", "-z", "--", CONVERTED]),
            || {
                let index = repo.index();
                (
                    paths(&[
                        "diff-index",
                        "--cached",
                        "--name-only",
                        "--no-renames",
                        "-z",
                        head,
                        "--",
                    ]),
                    index,
                )
            },
        );
        Some(Self { repo, index: index?, staged: staged?, converted: converted? })
    }

    /// A handle for one thread.
    pub fn objects(&self) -> gix::OdbHandle {
        let mut objects = self.repo.shared.to_thread_local().objects;
        objects.ignore_replacements = true;
        objects
    }

    /// The blob that has exactly the bytes of the regular file at `path`.
    pub fn blob(&self, objects: &gix::OdbHandle, path: &[u8], stat: &Stat) -> Option<ObjectId> {
        let path = self.repo.relative(path).as_bstr();
        let entry = self.index.entry_by_path_and_stage(path, Stage::Unconflicted)?;
        let size = stat.st_size.cast_unsigned();
        if !matches!(entry.mode, Mode::FILE | Mode::FILE_EXECUTABLE)
            || self.staged.contains(path)
            || objects.try_header(&entry.id).ok()??.size != size
        {
            return None;
        }
        let hash = || {
            let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::CLOEXEC;
            let path = self.repo.work_dir.join(as_path(path));
            let file = File::from(rustix::fs::open(path, flags, rustix::fs::Mode::empty()).ok()?);
            blob_id(entry.id.kind(), size, |out| io::copy(&mut file.take(size), out).is_ok())
        };
        let is_vouched = !self.converted.contains(path) && self.is_as_indexed(entry, stat);
        (is_vouched || hash() == Some(entry.id)).then_some(entry.id)
    }

    /// Whatever flags tell git to assume. The index keeps the low 32 bits of each field.
    #[allow(clippy::unnecessary_cast)]
    fn is_as_indexed(&self, entry: &gix::index::Entry, now: &Stat) -> bool {
        let (then, written) = (&entry.stat, self.index.timestamp());
        let changed = (now.st_ctime as u32, now.st_ctime_nsec as u32);
        // A file written in the index's own tick may have been written again unnoticed.
        changed < (written.unix_seconds() as u32, written.nanoseconds())
            && (then.ctime.secs, then.ctime.nsecs) == changed
            && (then.mtime.secs, then.mtime.nsecs)
                == (now.st_mtime as u32, now.st_mtime_nsec as u32)
            && (then.size, then.ino) == (now.st_size as u32, now.st_ino as u32)
    }
}
