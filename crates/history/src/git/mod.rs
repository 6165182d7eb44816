//! Asking the user's git. Nothing here changes a repository.

mod commits;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub(crate) use commits::{Difference, Objects, Tracked};

use crate::{Error, Result};

/// Set inside git's own hooks, where they would point every call at another repository or index.
const REDIRECTIONS: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// git, run in one folder of a work tree.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
}

impl Git {
    /// `None` if `folder` is in no repository. This starts no process.
    pub fn discover(folder: &Path) -> Option<Self> {
        folder.ancestors().any(Self::is_top).then(|| Self { folder: folder.to_owned() })
    }

    /// Whether a work tree begins at `folder`.
    pub fn is_top(folder: &Path) -> bool {
        folder.join(".git/HEAD").exists() || folder.join(".git").is_file()
    }

    /// The one place where git is started: it never prompts, fetches, or refreshes the index.
    pub fn command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        #[expect(clippy::disallowed_methods, reason = "this is the crate's one constructor")]
        let mut command = Command::new("git");
        command.args(args).current_dir(&self.folder).stdin(Stdio::null());
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
        ]);
        for name in REDIRECTIONS {
            command.env_remove(name);
        }
        command
    }

    /// What git prints, given `input`. Any exit code but 0 is an error.
    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(complaint(args, &output)) }
    }

    /// The commit that is checked out; `None` before the first.
    pub fn head(&self) -> Result<Option<String>> {
        self.resolve("HEAD")
    }

    /// The id of the commit `name`; `None` if there is no such commit.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        let args =
            ["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{name}^{{commit}}")];
        let output = self.output(&args, b"")?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(output.stdout.trim_ascii()).into_owned())),
            Some(1) => Ok(None),
            _ => Err(complaint(&args, &output)),
        }
    }

    fn output(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = self.command(args);
        let output = if input.is_empty() {
            command.output()
        } else {
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .and_then(|mut child| {
                    let stdin = child.stdin.take();
                    std::thread::scope(|scope| {
                        // If git stops reading, its exit code says why.
                        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
                        child.wait_with_output()
                    })
                })
        };
        output.map_err(|error| failure(args, error.to_string()))
    }
}

fn complaint(args: &[&str], output: &Output) -> Error {
    failure(args, String::from_utf8_lossy(output.stderr.trim_ascii()).into_owned())
}

fn failure(args: &[&str], message: String) -> Error {
    Error::Git { command: args.first().copied().unwrap_or_default().to_owned(), message }
}
