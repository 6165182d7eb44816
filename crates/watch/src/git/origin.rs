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

    fn compare(&mut self, version: &[u8], scanner: &Scanner) {
        let theirs = Comment::all(scanner, self.path, version);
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
            return self.compare(files, "HEAD", scanner).map(drop);
        }
        let paths: Vec<_> = files.iter().flat_map(|file| quoted(self.relative(file))).collect();
        let ids = self.run("hash-object --stdin-paths", &paths)?;
        let known = self.run("cat-file --batch-check=%(objectname)", &ids)?;
        for (file, answer) in files.iter_mut().zip(known.split(|&byte| byte == b'\n')) {
            file.in_git.fill(!answer.ends_with(b" missing"));
        }
        if reach == Reach::Watched && !self.touched_recently("index") {
            return self.compare(files, REFS, scanner).map(drop);
        }
        let has_version = self.compare(files, &format!("{REFS} {STAGES}"), scanner)?;
        let new = files.iter_mut().zip(has_version).filter(|(file, has)| !has && file.is_open());
        self.compare_with_deleted(new.map(|(file, _)| file).collect(), scanner)
    }

    /// Compares the open files with their versions at `revisions`, and tells which have any.
    fn compare(
        &self,
        files: &mut [Suspect],
        revisions: &str,
        scanner: &Scanner,
    ) -> io::Result<Vec<bool>> {
        let (mut owners, mut names) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate().filter(|(_, file)| file.is_open()) {
            for revision in revisions.split_whitespace() {
                owners.push(index);
                names.push([revision.as_bytes(), b":", self.relative(file)].concat());
            }
        }
        let mut has_version = vec![false; files.len()];
        self.each_blob(&names, |index, version| {
            has_version[owners[index]] = true;
            files[owners[index]].compare(version, scanner);
        })?;
        Ok(has_version)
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
        self.each_blob(&names, |_, version| {
            new.iter_mut().for_each(|file| file.compare(version, scanner));
        })
    }

    /// Calls `visit` with the index and content of each of `names` that exists.
    fn each_blob(&self, names: &[Vec<u8>], mut visit: impl FnMut(usize, &[u8])) -> io::Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        // `-z` needs git 2.38, so it is kept for the names that need it.
        let needs_nul = names.iter().flatten().any(|byte| b"\r\n".contains(byte));
        let (flag, end) = if needs_nul { (" -z", b'\0') } else { ("", b'\n') };
        let input: Vec<_> =
            names.iter().flat_map(|name| name.iter().copied().chain([end])).collect();
        let output = self.run(&format!("cat-file --batch=%(objectsize){flag}"), &input)?;
        let mut rest = &output[..];
        for (index, name) in names.iter().enumerate() {
            let garbled = || io::Error::other("git's answer cannot be read");
            let blob;
            (blob, rest) = next_blob(rest, name).ok_or_else(garbled)?;
            blob.into_iter().for_each(|blob| visit(index, blob));
        }
        Ok(())
    }

    fn relative<'a>(&self, file: &Suspect<'a>) -> &'a [u8] {
        file.path.strip_prefix(&self.top).unwrap_or(file.path).as_os_str().as_bytes()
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
