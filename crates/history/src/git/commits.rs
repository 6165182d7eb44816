//! Reading what was committed.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use super::{Git, complaint, failure};
use crate::{Blob, Result};

/// A file in a commit.
#[derive(Clone, Debug)]
pub(crate) struct Tracked {
    pub mode: u32,
    pub id: String,
}

/// A file in two commits. `None` in the one that lacks it.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub old: Option<Tracked>,
    pub new: Option<Tracked>,
}

/// A running `git cat-file`, which answers for any number of objects.
pub(crate) struct Objects {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Git {
    /// The files below this folder that differ between two commits. If `old` is unknown to the
    /// repository, all of them do.
    pub fn differences(
        &self,
        old: Option<&str>,
        new: &str,
    ) -> Result<HashMap<PathBuf, Difference>> {
        let old = match old.map(|old| self.resolve(old)).transpose()?.flatten() {
            Some(old) => old,
            None => self.hash(&["-t", "tree", "--stdin"].map(OsStr::new), |_| Ok(()))?,
        };
        let listing =
            self.run(&["diff-tree", "-r", "-z", "--no-renames", "--relative", &old, new], b"")?;
        let mut fields = listing.split(|&byte| byte == 0);
        let mut files = HashMap::new();
        while let (Some(summary), Some(path)) = (fields.next(), fields.next()) {
            let summary = String::from_utf8_lossy(summary);
            let words: Vec<_> = summary.trim_start_matches(':').split(' ').collect();
            let side = |index: usize| {
                let mode =
                    u32::from_str_radix(words.get(index)?, 8).ok().filter(|&mode| mode != 0)?;
                Some(Tracked { mode, id: (*words.get(index + 2)?).to_owned() })
            };
            files.insert(OsStr::from_bytes(path).into(), Difference { old: side(0), new: side(1) });
        }
        Ok(files)
    }

    /// The id that git would give the content that `fill` writes, as the file at `path`, after its
    /// filters.
    pub fn id_as(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<String> {
        self.hash(&["--stdin".as_ref(), "--path".as_ref(), path.as_os_str()], fill)
    }

    fn hash(
        &self,
        args: &[&OsStr],
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<String> {
        const NAME: &[&str] = &["hash-object"];
        let mut command = self.command(NAME);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| failure(NAME, error.to_string()))?;
        let filled = child.stdin.take().map_or(Ok(()), |mut input| fill(&mut input));
        let output = child.wait_with_output().map_err(|error| failure(NAME, error.to_string()))?;
        if !output.status.success() {
            return Err(complaint(NAME, &output));
        }
        filled.map(|()| String::from_utf8_lossy(output.stdout.trim_ascii()).into_owned())
    }

    pub fn objects(&self) -> Result<Objects> {
        let mut command = self.command(Objects::ARGS);
        let started =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let objects = started.and_then(|mut child| {
            let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
            Ok(Objects { child, answers })
        });
        objects.map_err(|error| failure(Objects::ARGS, error.to_string()))
    }
}

impl Objects {
    const ARGS: &[&str] = &["cat-file", "--batch"];

    /// Names an object's content, and gives it too if it has at most `limit` bytes. `None` if git
    /// lacks it.
    pub fn read(&mut self, id: &str, limit: u64) -> Result<Option<(Blob, Option<Vec<u8>>)>> {
        self.ask(id, limit).map_err(|error| failure(Self::ARGS, error.to_string()))
    }

    fn ask(&mut self, id: &str, limit: u64) -> io::Result<Option<(Blob, Option<Vec<u8>>)>> {
        self.child
            .stdin
            .as_ref()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<u64>) else {
            return Ok(None);
        };
        let object = if size <= limit {
            let mut bytes = vec![0; size as usize];
            self.answers.read_exact(&mut bytes)?;
            (Blob::of(&bytes), Some(bytes))
        } else {
            (Blob::of_reader(self.answers.by_ref().take(size))?, None)
        };
        self.answers.read_exact(&mut [0])?;
        Ok(Some(object))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // It only reads, and may be stuck on an answer that no one will take.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
