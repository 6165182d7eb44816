//! Asking the user's git. Nothing here changes a repository.

mod origin;
mod patch_files;
mod starts;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub(crate) use origin::{Reach, Suspect};
pub(crate) use starts::Starts;

/// A filter or a dead network mount can make git hang.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Set inside git's own hooks, where they would point every call at another repository or index.
const REDIRECTIONS: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX \
    GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE";

/// A work tree: a repository, a linked worktree or a submodule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Repo {
    pub top: PathBuf,
}

/// What a repository's settings say about ignoring.
#[derive(Default)]
pub(crate) struct IgnoreSettings {
    pub excludes_file: Option<PathBuf>,
    pub ignore_case: bool,
    /// The files that these were read from.
    pub sources: Vec<PathBuf>,
}

impl Repo {
    pub fn at(folder: &Path) -> Option<Self> {
        let git = folder.join(".git");
        let is_top = git.is_file() || (git.join("HEAD").exists() && git.join("objects").exists());
        is_top.then(|| Self { top: folder.into() })
    }

    /// The innermost that holds `path`.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The folder with its index and HEAD.
    fn git_dir(&self) -> PathBuf {
        let git = self.top.join(".git");
        pointer(&git, b"gitdir: ").unwrap_or(git)
    }

    /// The folder with its settings and `info/exclude`.
    pub fn common_dir(&self) -> PathBuf {
        let git_dir = self.git_dir();
        pointer(&git_dir.join("commondir"), b"").unwrap_or(git_dir)
    }

    /// If git cannot say, the defaults: that failure is reported when a marker is judged.
    pub fn ignore_settings(&self) -> IgnoreSettings {
        let listed = self.run("config -z --show-origin --list", b"").unwrap_or_default();
        let fields: Vec<_> = listed.split(|&byte| byte == 0).collect();
        let mut settings = IgnoreSettings::default();
        for [origin, setting] in fields.as_chunks().0 {
            settings.sources.extend(origin.strip_prefix(b"file:").map(|file| self.path(file)));
            // git is asked again for these two, so that it expands `~` and reads the boolean.
            if setting.starts_with(b"core.excludesfile\n") {
                let file = self.run("config --type=path --get core.excludesfile", b"");
                settings.excludes_file = file.ok().map(|file| self.path(file.trim_ascii_end()));
            } else if setting.starts_with(b"core.ignorecase") {
                let value = self.run("config --type=bool --get core.ignorecase", b"");
                settings.ignore_case = value.is_ok_and(|value| value.starts_with(b"true"));
            }
        }
        settings.sources.dedup();
        settings
    }

    fn path(&self, bytes: &[u8]) -> PathBuf {
        self.top.join(OsStr::from_bytes(bytes))
    }

    /// The one place where git is started. It never prompts, fetches or refreshes the index.
    fn run(&self, args: &str, input: &[u8]) -> io::Result<Vec<u8>> {
        #[expect(clippy::disallowed_methods, reason = "this is the crate's one constructor")]
        let mut command = Command::new("git");
        command.args(["-c", "core.fsmonitor=false", "-c", "core.safecrlf=false"]);
        command.args(args.split(' ')).current_dir(&self.top);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        command.env("GIT_NO_LAZY_FETCH", "1");
        for name in REDIRECTIONS.split_whitespace() {
            command.env_remove(name);
        }
        // Files, unlike pipes, need no thread to fill or drain them, and the input is mostly small.
        let (mut stdin, mut stderr) = (scratch()?, scratch()?);
        stdin.write_all(input)?;
        io::Seek::rewind(&mut stdin)?;
        command.stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        // Out of the terminal's group, so that Ctrl-C does not pass for a failure of git.
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let cannot = |error: io::Error| io::Error::other(format!("cannot run git: {error}"));
        let mut child = command.spawn().map_err(cannot)?;

        let (done, output) = crossbeam_channel::bounded(1);
        let stdout = child.stdout.take();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let read = stdout.map_or(Ok(0), |mut stdout| stdout.read_to_end(&mut bytes));
            done.send(read.map(|_| bytes))
        });
        let Ok(output) = output.recv_timeout(TIME_LIMIT) else {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::other(format!("`git {args}` did not answer")));
        };
        if child.wait()?.success() {
            return output;
        }
        io::Seek::rewind(&mut stderr)?;
        let said = io::read_to_string(stderr).unwrap_or_default();
        Err(io::Error::other(format!("git failed: {}", said.lines().next().unwrap_or(args))))
    }
}

/// A file with no name, in memory where the system has such, so that a full disk is no obstacle.
fn scratch() -> io::Result<std::fs::File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("git", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    tempfile::tempfile()
}

/// The folder that a small file of git's names.
fn pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let text = file.is_file().then(|| std::fs::read(file).ok())??;
    let target = OsStr::from_bytes(text.strip_prefix(prefix)?.trim_ascii_end());
    file.parent()?.join(target).canonicalize().ok()
}
