//! One invocation of the user's git.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gix::ObjectId;
use gix::bstr::ByteSlice;

use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Limits, Output, Runs, Stdout};
use crate::{Control, Launcher, files};

/// Plumbing is slow only if a filter or the file system hangs. It gets the run's time limit,
/// within these bounds.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// An abort still has a rollback to finish, so it stops only plumbing that drags on.
const ABORT_IMMUNITY: Duration = Duration::from_secs(10);

/// The plumbing of each iteration that never reads a file through a filter.
const INERT: &[&str] =
    &["commit-tree", "config", "diff-tree", "mktree", "rev-parse", "symbolic-ref", "update-ref"];

/// No daemon may start, and other runs in the repository may hold its refs for a moment.
const SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "core.filesRefLockTimeout=5000",
    "core.packedRefsTimeout=5000",
    "reftable.lockTimeout=5000",
];

/// What a run imposes on every command that it starts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Oversight {
    pub launcher: Launcher,
    pub timeout: Option<Duration>,
    pub control: Control,
}

/// Starts git, and the user's commands, in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub dir: PathBuf,
    pub oversight: Oversight,
    /// Keeps git from finding an outer repository, should this one's `.git` vanish.
    pub ceiling: Option<PathBuf>,
}

impl Git {
    /// A plumbing call, which runs no hook. `words` is split at spaces.
    pub fn call(&self, words: &str) -> Call<'_> {
        self.query(words).config("core.hooksPath=/dev/null")
    }

    /// A call that only reads, and so may see where the hooks are.
    pub fn query(&self, words: &str) -> Call<'_> {
        let mut call = self.with_hooks(words);
        let timeout = call.limits.timeout.unwrap_or(LONGEST_TIMEOUT);
        call.limits.timeout = Some(timeout.clamp(SHORTEST_TIMEOUT, LONGEST_TIMEOUT));
        call.limits.immunity = ABORT_IMMUNITY;
        let is_inert = words.split(' ').next().is_some_and(|verb| INERT.contains(&verb));
        call.runs = if is_inert { Runs::Itself } else { Runs::Filters };
        call
    }

    /// A call that may run the user's hooks, a signing program or ssh.
    pub fn with_hooks(&self, words: &str) -> Call<'_> {
        Call {
            git: self,
            settings: SETTINGS.iter().map(|&setting| setting.to_owned()).collect(),
            args: words.split(' ').map(OsString::from).collect(),
            index: None,
            input: Vec::new(),
            runs: Runs::Anything,
            stdout: Stdout::Data,
            limits: self.limits(),
        }
    }

    pub fn shell(&self, script: &str, env: &[(&str, OsString)], stdout: Stdout) -> Result<Output> {
        let mut command = self.command("sh", Runs::Anything);
        command.args(["-c", script]).envs(env.iter().cloned());
        exec::run(command, b"", stdout, self.limits()).at("run sh in", &self.dir)
    }

    fn limits(&self) -> Limits<'_> {
        let Oversight { timeout, control, .. } = &self.oversight;
        Limits { timeout: *timeout, control: Some(control), immunity: Duration::ZERO }
    }

    fn command(&self, program: &str, runs: Runs) -> Command {
        let supervised = runs == Runs::Anything;
        let mut command = match self.oversight.launcher.prefix.split_first().filter(|_| supervised)
        {
            Some((wrapper, args)) => {
                let mut command = exec::command(wrapper, &self.dir, runs);
                command.args(args).arg(program);
                command
            }
            None => exec::command(program, &self.dir, runs),
        };
        command.envs(self.oversight.launcher.env.iter().cloned());
        command
    }
}

#[must_use]
pub(crate) struct Call<'a> {
    git: &'a Git,
    settings: Vec<String>,
    args: Vec<OsString>,
    index: Option<&'a Path>,
    input: Vec<u8>,
    runs: Runs,
    stdout: Stdout,
    limits: Limits<'a>,
}

impl<'a> Call<'a> {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn id(self, id: ObjectId) -> Self {
        self.arg(id.to_string())
    }

    pub fn config(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    /// Works on an index of our own, kept whole and in one file so that it can be read alone.
    pub fn index(mut self, path: &'a Path) -> Self {
        self.index = Some(path);
        self.config("core.splitIndex=false").config("index.sparse=false")
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Feeds NUL-terminated records.
    pub fn records(mut self, records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        for record in records {
            self.input.extend(record.as_ref());
            self.input.push(0);
        }
        self
    }

    /// Shortens the time limit.
    pub fn within(mut self, most: Duration) -> Self {
        self.limits.timeout = Some(self.limits.timeout.map_or(most, |limit| limit.min(most)));
        self
    }

    /// Lets it finish even if this program dies or is interrupted meanwhile.
    pub fn uninterrupted(mut self) -> Self {
        (self.runs, self.limits.immunity) = (Runs::Filters, ABORT_IMMUNITY);
        self
    }

    /// Caps standard output too, for a call whose hooks may print without end.
    pub fn logged(mut self) -> Self {
        self.stdout = Stdout::Log;
        self
    }

    /// Keeps only so many bytes of standard output.
    pub fn head(mut self, head: usize) -> Self {
        self.stdout = Stdout::Ends { head, tail: 0 };
        self
    }

    /// Runs it, whatever its exit status.
    pub fn output(&self) -> Result<Output> {
        let mut command = self.git.command("git", self.runs);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(&self.args);
        command.envs(self.index.map(|path| ("GIT_INDEX_FILE", path)));
        command.envs(self.git.ceiling.iter().map(|path| ("GIT_CEILING_DIRECTORIES", path)));
        if self.runs != Runs::Anything {
            command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        }
        let output = exec::run(command, &self.input, self.stdout, self.limits)
            .at("run git in", &self.git.dir)?;
        // Plumbing that was cut off has not answered no.
        if self.runs != Runs::Anything && output.was_cut_off() {
            return Err(self.failure(output.complaint()));
        }
        Ok(output)
    }

    pub fn run(&self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.succeeded() { Ok(output.data) } else { Err(self.failure(output.complaint())) }
    }

    /// Its output, or `None` if git answers no.
    pub fn answer(&self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.succeeded().then(|| output.data.trim_ascii().to_str_lossy().into_owned()))
    }

    pub fn text(&self) -> Result<String> {
        Ok(self.run()?.trim_ascii().to_str_lossy().into_owned())
    }

    pub fn object_id(&self) -> Result<ObjectId> {
        let text = self.text()?;
        text.parse().map_err(|_| self.failure(format!("expected an object id, got {text:?}")))
    }

    fn failure(&self, mut message: String) -> Error {
        // git often says only that it could not write.
        if let Err(full @ Error::DiskFull(_)) = files::ensure_space(&self.git.dir) {
            message = format!("{full}; {message}");
        }
        let command = format!("git {}", self.args[0].display());
        Error::Command { command, dir: self.git.dir.clone(), message }
    }
}
