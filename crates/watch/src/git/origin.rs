//! Whether a comment was typed here, or came out of git.
//!
//! git writes a checkout's files before it moves the index and HEAD, and `stash pop` leaves no ref
//! behind. So the first question needs no ref: does git hold a blob with just this content? The
//! versions that refs name are for a file that has been edited since.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use super::Repo;
use crate::Scanner;
use crate::ledger::{Comment, pair};

/// Where commands leave what they brought into the work tree.
const REFS: &str = "HEAD ORIG_HEAD MERGE_HEAD AUTO_MERGE CHERRY_PICK_HEAD REBASE_HEAD \
    REVERT_HEAD^ FETCH_HEAD refs/stash refs/stash^3";
/// The index: merged, ours and theirs.
const STAGES: &str = ":0 :2 :3";
/// For this long after git has touched the index, it may be the writer of any file.
const RECENT: Duration = Duration::from_secs(2);
/// How many deleted files are tried as the old name of a new one.
const RENAME_LIMIT: usize = 1000;
/// The versions of this many files are fetched before it is known that they are needed.
const FEW: usize = 8;

/// How far to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Only in the last commit.
    Head,
    /// For a file whose every change was seen. It spares reading the index.
    Watched,
    /// For a file that may have been edited or renamed since git wrote it.
    Unwatched,
}

/// A file, by its full path, and for each of its comments whether git has it.
pub(crate) struct Suspect<'a> {
    pub path: &'a Path,
    pub comments: Vec<&'a Comment>,
    pub in_git: Vec<bool>,
}

impl Suspect<'_> {
    fn is_open(&self) -> bool {
        self.in_git.contains(&false)
    }

    pub(super) fn compare(&mut self, version: &[u8], scanner: &Scanner) {
        let (theirs, _) = Comment::all(scanner, self.path, version);
        for index in pair(&theirs.iter().collect::<Vec<_>>(), &self.comments).into_iter().flatten()
        {
            self.in_git[index] = true;
        }
    }
}

impl Repo {
    /// Whether git has just begun to change the work tree. An old lock is stale, or an editor's.
    pub fn is_busy(&self) -> bool {
        self.touched_recently("index.lock")
    }

    fn touched_recently(&self, name: &str) -> bool {
        let modified = self.git_dir().join(name).metadata().and_then(|meta| meta.modified());
        modified.is_ok_and(|at| at.elapsed().unwrap_or_else(|ahead| ahead.duration()) < RECENT)
    }

    /// Fills in [`Suspect::in_git`].
    pub fn trace(&self, files: &mut [Suspect], reach: Reach, scanner: &Scanner) -> io::Result<()> {
        if reach == Reach::Head {
            return self.versions(files, "HEAD")?.compare(files, scanner).map(drop);
        }
        let spares_index = reach == Reach::Watched && !self.touched_recently("index");
        let revisions = if spares_index { REFS.into() } else { format!("{REFS} {STAGES}") };
        // Starting git is most of the time from a save to its request.
        let (known, early) = std::thread::scope(|scope| {
            let fetch = || self.versions(files, &revisions);
            let early = (files.len() <= FEW).then(|| scope.spawn(fetch));
            (self.has_blobs(files), early.and_then(|early| early.join().ok()))
        });
        files.iter_mut().zip(known?).for_each(|(file, is_known)| file.in_git.fill(is_known));
        self.compare_with_patches(files, scanner);
        let versions = early.unwrap_or_else(|| self.versions(files, &revisions))?;
        let has_version = versions.compare(files, scanner)?;
        if spares_index {
            return Ok(());
        }
        let new = files.iter_mut().zip(has_version).filter(|(file, has)| !has && file.is_open());
        self.compare_with_deleted(new.map(|(file, _)| file).collect(), scanner)
    }

    /// For each file, whether git has a blob with just its content.
    fn has_blobs(&self, files: &[Suspect]) -> io::Result<Vec<bool>> {
        let paths: Vec<_> = files.iter().flat_map(|file| quoted(self.relative(file))).collect();
        let ids = self.run("hash-object --stdin-paths", &paths)?;
        let known = self.run("cat-file --batch-check=%(objectname)", &ids)?;
        let answers = known.split_inclusive(|&byte| byte == b'\n');
        Ok(answers.map(|answer| !answer.ends_with(b" missing\n")).collect())
    }

    /// Those of the open files at `revisions`.
    fn versions(&self, files: &[Suspect], revisions: &str) -> io::Result<Versions> {
        let (mut owners, mut names) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate().filter(|(_, file)| file.is_open()) {
            for revision in revisions.split_whitespace() {
                owners.push(index);
                names.push([revision.as_bytes(), b":", self.relative(file)].concat());
            }
        }
        Ok(Versions { owners, blobs: self.blobs(names)? })
    }

    fn compare_with_deleted(
        &self,
        mut new: Vec<&mut Suspect>,
        scanner: &Scanner,
    ) -> io::Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let deleted = self.run("ls-files --deleted -z", b"")?;
        let is_source = |path: &&[u8]| scanner.may_scan(Path::new(OsStr::from_bytes(path)));
        let deleted = deleted.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        let names = deleted.filter(is_source).take(RENAME_LIMIT);
        let names: Vec<_> = names.map(|path| [b":0:", path].concat()).collect();
        self.blobs(names)?.each(|_, version| {
            new.iter_mut().for_each(|file| file.compare(version, scanner));
        })
    }

    fn blobs(&self, names: Vec<Vec<u8>>) -> io::Result<Blobs> {
        if names.is_empty() {
            return Ok(Blobs { names, output: Vec::new() });
        }
        // `-z` needs git 2.38, so it is kept for the names that need it.
        let needs_nul = names.iter().flatten().any(|byte| b"\r\n".contains(byte));
        let (flag, end) = if needs_nul { (" -z", b'\0') } else { ("", b'\n') };
        let input: Vec<_> =
            names.iter().flat_map(|name| name.iter().copied().chain([end])).collect();
        let output = self.run(&format!("cat-file --batch=%(objectsize){flag}"), &input)?;
        Ok(Blobs { names, output })
    }

    pub(super) fn relative<'a>(&self, file: &Suspect<'a>) -> &'a [u8] {
        file.path.strip_prefix(&self.top).unwrap_or(file.path).as_os_str().as_bytes()
    }
}

/// git's answers for some names of blobs.
struct Blobs {
    names: Vec<Vec<u8>>,
    output: Vec<u8>,
}

impl Blobs {
    /// Calls `visit` with the index and content of each that exists.
    fn each(&self, mut visit: impl FnMut(usize, &[u8])) -> io::Result<()> {
        let mut rest = &self.output[..];
        for (index, name) in self.names.iter().enumerate() {
            let garbled = || io::Error::other("git's answer cannot be read");
            let blob;
            (blob, rest) = next_blob(rest, name).ok_or_else(garbled)?;
            blob.into_iter().for_each(|blob| visit(index, blob));
        }
        Ok(())
    }
}

/// Blobs, each with the index of the suspect that it is a version of.
struct Versions {
    owners: Vec<usize>,
    blobs: Blobs,
}

impl Versions {
    /// Compares the files with them, and tells which have any.
    fn compare(&self, files: &mut [Suspect], scanner: &Scanner) -> io::Result<Vec<bool>> {
        let mut has_version = vec![false; files.len()];
        self.blobs.each(|index, version| {
            has_version[self.owners[index]] = true;
            files[self.owners[index]].compare(version, scanner);
        })?;
        Ok(has_version)
    }
}

/// Splits the answer for `name` from the rest of a batch.
fn next_blob<'a>(output: &'a [u8], name: &[u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
    let unanswered = output.strip_prefix(name).unwrap_or(output);
    let (header, rest) = unanswered.split_at(memchr::memchr(b'\n', unanswered)? + 1);
    match str::from_utf8(header).ok()?.trim_end().parse::<usize>() {
        Ok(size) => Some((Some(rest.get(..size)?), rest.get(size + 1..)?)),
        Err(_) => Some((None, rest)),
    }
}

/// A path as a line for `--stdin-paths`.
fn quoted(path: &[u8]) -> Vec<u8> {
    let escaped: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{escaped}\"\n").into_bytes()
}
