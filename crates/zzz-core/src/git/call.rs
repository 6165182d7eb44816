//! One invocation of the user's git.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gix::ObjectId;
use gix::bstr::ByteSlice;

use crate::Launcher;
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Limits, Output, Stdout};

/// Plumbing takes this long only if a filter or the file system hangs.
const PLUMBING_TIMEOUT: Duration = Duration::from_secs(30 * 60);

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

/// Starts git, and the user's commands, in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub dir: PathBuf,
    pub launcher: Launcher,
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
        let limits = Limits { timeout: Some(PLUMBING_TIMEOUT), control: None };
        Call { runs_hooks: false, ..self.with_hooks(words, limits) }
    }

    /// A call that may run the user's hooks, a signing program or ssh.
    pub fn with_hooks<'a>(&'a self, words: &str, limits: Limits<'a>) -> Call<'a> {
        Call {
            git: self,
            settings: SETTINGS.iter().map(|&setting| setting.to_owned()).collect(),
            args: words.split(' ').map(OsString::from).collect(),
            index: None,
            input: Vec::new(),
            runs_hooks: true,
            stdout: Stdout::Data,
            limits,
        }
    }

    pub fn shell(&self, script: &str, env: &[(&str, &str)], limits: Limits<'_>) -> Result<Output> {
        let mut command = self.command("sh", true);
        command.args(["-c", script]).envs(env.iter().copied());
        exec::run(command, b"", Stdout::Log, limits).at("run sh in", &self.dir)
    }

    fn command(&self, program: &str, supervised: bool) -> Command {
        let mut command = match self.launcher.prefix.split_first().filter(|_| supervised) {
            Some((wrapper, args)) => {
                let mut command = exec::command(wrapper, &self.dir);
                command.args(args).arg(program);
                command
            }
            None => exec::command(program, &self.dir),
        };
        command.envs(self.launcher.env.iter().cloned());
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
    runs_hooks: bool,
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

    /// Caps standard output too, for a call whose hooks may print without end.
    pub fn logged(mut self) -> Self {
        self.stdout = Stdout::Log;
        self
    }

    /// Runs it, whatever its exit status.
    pub fn output(&self) -> Result<Output> {
        let mut command = self.git.command("git", self.runs_hooks);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(&self.args);
        command.envs(self.index.map(|path| ("GIT_INDEX_FILE", path)));
        command.envs(self.git.ceiling.iter().map(|path| ("GIT_CEILING_DIRECTORIES", path)));
        if !self.runs_hooks {
            command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        }
        exec::run(command, &self.input, self.stdout, self.limits).at("run git in", &self.git.dir)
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

    fn failure(&self, message: String) -> Error {
        let command = format!("git {}", self.args[0].display());
        Error::Command { command, dir: self.git.dir.clone(), message }
    }
}
